"""What an author says outright: attributes after a fence's language, or in a comment, as JSON or as name=value."""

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
    annotated: bool = False  # its author has given it some that only a block to be run would have
    problems: tuple[Problem, ...] = ()
    title: str = ""  # often the name of a file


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


def _prompts(text: str) -> bool:
    """Runme's spellings. With `auto`, or any other word, it asks for what has no value yet."""
    return text.lower() not in ("0", "false", "no", "never")


READERS: Mapping[str, Callable[[str], Any]] = {
    **dict.fromkeys(("name", "cwd", "interpreter"), str),
    **dict.fromkeys(("background", "interactive", "excludeFromRunAll", "ignore"), _truth),
    "on": _matching(r".*\S.*", "a command that opens a shell"),
    "save": _matching(r"[A-Za-z_]\w*", "a variable's name"),
    "retries": _matching(r"\d{1,4}", "a whole number below 10,000", int),
    "risk": _matching("read|change|destroy", "read, change or destroy"),
    "timeout": seconds,
    **dict.fromkeys(("transform", "run", "optional", "alternative", "append"), _truth),
    **dict.fromkeys(("where", "file"), _matching(r".*\S.*", "a name")),
    **dict.fromkeys(("values", "fixed"), lambda text: tuple(filter(None, map(str.strip, text.split(","))))),
    "console": _matching(r"[\w+-]+", "a language, such as sql"),
    "promptEnv": _prompts,
    "list": _matching("steps|prose|choice", "steps, prose or choice"),
    "section": _matching("optional|required", "optional or required"),
    "subsections": _matching("sequence|choice", "sequence or choice"),
}
OF_SECTIONS = ("section", "subsections")
# These say how a block is to be run, and so that it is. Runme gives every cell an `id`, and sites add titles.
SPELLINGS = {name.lower(): name for name in READERS}
SAY_SO = frozenset(
    {"name", "cwd", "interpreter", "background", "interactive", "excludeFromRunAll", "on", "save", "retries", "risk"}
    | {"timeout", "promptEnv", "run", "console", "category", "tag"}
)


def language(info: str) -> str:
    return _split(info)[0]


def _split(info: str) -> tuple[str, str]:
    tag, rest = re.findall(r"(?s)^(?:\{\s*\.(?=\w)|\{(?=[a-z]+\}))?([\w+#-]*)(.*)", info)[0]
    return tag.lower(), rest.strip()


def fence(info: str, line: int, commented: Mapping[str, Any]) -> Fence:
    """`commented` is what a comment above it says."""
    tag, rest = _split(info)
    try:
        given = _given(rest) if rest else {}
    except ValueError as error:
        # Among them may be an `on` or an `ignore`, so the block cannot run without them.
        return Fence(tag, {}, True, (Problem(line, f"bad fence attributes: {error}", "error"),))
    attributes, problems = _checked(given, line, ours=False)
    attributes = {**commented, **attributes}
    annotated = not SAY_SO.isdisjoint([*given, *attributes])
    return Fence(tag, attributes, annotated, tuple(problems), given.get("title") or given.get("filename", ""))


def from_comment(comment: str, line: int) -> tuple[dict[str, Any], list[Problem]]:
    """`stepwell: where=db1`. Any other comment says nothing."""
    if not (found := re.match(r"(?is)stepwell ?:(.*)", comment)):
        return {}, []
    try:
        return _checked(_given(found[1].strip(), ours=True), line, ours=True)
    except ValueError as error:
        return {}, [Problem(line, f"bad attributes: {error}", "error")]


def _checked(given: Mapping[str, str], line: int, ours: bool) -> tuple[dict[str, Any], list[Problem]]:
    """On a fence, an unknown name may be another tool's. In a comment of ours, it may be a misspelt guard."""
    attributes, problems = {}, []
    for key, text in given.items():
        if name := SPELLINGS.get(key.lower()):
            try:
                attributes[name] = READERS[name](text)
            except ValueError as error:
                problems.append(Problem(line, f"the attribute {name} must be {error}, not {text!r}", "error"))
            continue
        meant = next((name for name in READERS if len(name) > 3 and is_typo(key.lower(), name.lower())), None)
        if meant or ours:
            advice = f"; did you mean {meant}?" if meant else ""
            problems.append(Problem(line, f"there is no attribute {key}{advice}", "error" if ours else "warning"))
    if attributes.get("transform") is False or attributes.get("run") is False:
        attributes["ignore"] = True
    return attributes, problems


def _given(text: str, ours: bool = False) -> dict[str, str]:
    if re.match(r'\{\s*["\'“]', text):
        import json

        try:
            given = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"they are not valid JSON ({getattr(error, 'msg', 'too large')})") from None
        return {key: value if isinstance(value, str) else json.dumps(value) for key, value in given.items()}
    inside = text.removeprefix("{").removesuffix("}")
    if re.search(rf"(?<![\w:./-])(?:{'|'.join(READERS)}) *:", re.sub(r"=\s*(\"[^\"]*\"|'[^']*'|\S*)", "", inside)):
        raise ValueError('write them as { name=value } or as {"name": "value"}')
    given = {}
    for found in re.finditer(PAIR, inside):
        if (value := found[2]) is not None:
            quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
            given[found[1]] = value[1:-1].replace('\\"', '"') if quoted else value
        elif ours or READERS.get(found[1]) is _truth:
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
