"""What follows a fence's backquotes: a language, then attributes as JSON or as name=value."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from stepwell.runbook.program import Problem

UNITS = {"ms": 0.001, "millisecond": 0.001, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60}
UNITS |= {"h": 3600, "hr": 3600, "hour": 3600}
PAIR = r"""([\w.-]+)(?:\s*=\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^\s,]*(?:,[^\s,=]+(?![^\s,]))*))?"""


class Fence(NamedTuple):
    language: str
    attributes: dict[str, Any]  # those that mean something here, checked
    annotated: bool = False  # it has some, whoever they are for
    problems: tuple[Problem, ...] = ()


def seconds(text: str) -> float:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?|an?(?= )|one|(?=[a-z]{4}))\s*([a-z]*)", text.strip().lower(), re.ASCII)
    unit = found and (UNITS.get(found[2] or "s") or UNITS.get(found[2].removesuffix("s")))
    amount = float(found[1]) if found and found[1][:1].isdigit() else 1
    if not unit or not amount:
        raise ValueError("a length of time above zero, such as 30, 30s or 5m")
    return amount * unit


def _truth(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError("true or false")
    return text.lower() == "true"


def _matching(pattern: str, wanted: str, convert: Callable[[str], Any] = str) -> Callable[[str], Any]:
    def check(text: str) -> Any:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(wanted)
        return convert(text)

    return check


READERS: Mapping[str, Callable[[str], Any]] = {
    **dict.fromkeys(("name", "cwd", "interpreter"), str),
    **dict.fromkeys(("background", "interactive", "excludeFromRunAll", "ignore"), _truth),
    "on": _matching(r".*\S.*", "a command that opens a shell"),
    "save": _matching(r"[A-Za-z_]\w*", "a variable's name"),
    "retries": _matching(r"\d{1,4}", "a whole number below 10,000", int),
    "risk": _matching("read|change|destroy", "read, change or destroy"),
    "timeout": seconds,
}


def fence(info: str, line: int) -> Fence:
    if info.isalnum() or not info:
        return Fence(info.lower(), {})
    language, rest = re.findall(r"(?s)^(?:\{\s*\.(?=\w))?([\w+#-]*)(.*)", info)[0]
    try:
        given = _given(rest.strip())
    except ValueError as error:
        # Among them may be an `on` or an `ignore`, so the block cannot run without them.
        return Fence(language.lower(), {}, True, (Problem(line, f"bad fence attributes: {error}", "error"),))
    attributes, problems = {}, []
    spellings = {name.lower(): name for name in READERS}
    for key, text in given.items():
        if name := spellings.get(key.lower()):
            try:
                attributes[name] = READERS[name](text)
            except ValueError as error:
                problems.append(Problem(line, f"the attribute {name} must be {error}, not {text!r}", "error"))
        elif meant := next((name for name in READERS if len(name) > 3 and is_typo(key.lower(), name.lower())), None):
            problems.append(Problem(line, f"there is no attribute {key}; did you mean {meant}?"))
    return Fence(language.lower(), attributes, bool(given), tuple(problems))


def _given(text: str) -> dict[str, str]:
    if re.match(r'\{\s*["\'“]', text):
        import json

        try:
            given = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"they are not valid JSON ({getattr(error, 'msg', 'too large')})") from None
        return {key: value if isinstance(value, str) else json.dumps(value) for key, value in given.items()}
    inside = text.removeprefix("{").removesuffix("}")
    if re.search(rf"\b(?:{'|'.join(READERS)}) *:", re.sub(r"=\s*(\"[^\"]*\"|'[^']*'|\S*)", "", inside)):
        raise ValueError('write them as { name=value } or as {"name": "value"}')
    given = {}
    for found in re.finditer(PAIR, inside):
        if (value := found[2]) is not None:
            quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
            given[found[1]] = value[1:-1].replace('\\"', '"') if quoted else value
        elif found[1] in READERS:
            given[found[1]] = "true"
    return given


def is_typo(word: str, meant: str) -> bool:
    """One letter is missing, extra or wrong, or two have changed places."""
    if word == meant or abs(len(word) - len(meant)) > 1:
        return False
    same = next((index for index, pair in enumerate(zip(word, meant, strict=False)) if pair[0] != pair[1]), len(meant))
    left, right = word[min(same, len(word)) :], meant[min(same, len(word)) :]
    swapped = left[:2] == right[1::-1] and left[2:] == right[2:]
    return swapped or left[1:] in (right, right[1:]) or left == right[1:]
