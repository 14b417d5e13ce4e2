"""Regular expressions, in MOO's own syntax and in Perl's. Both are translated for Python's `re`."""

import re
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from stepwell.moo.builtins.declare import builtin
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.values import Err, Limits, MooError, MooList, Value

GROUPS = 9
WORD = "[A-Za-z0-9]"
STARTS, ENDS = f"(?<!{WORD})(?={WORD})", f"(?<={WORD})(?!{WORD})"
PERCENT = {"(": "(", ")": ")", "|": "|", "w": WORD, "W": "[^A-Za-z0-9]", "<": f"(?:{STARTS})", ">": f"(?:{ENDS})"}
PERCENT |= {"b": rf"(?:\A|\Z|{STARTS}|{ENDS})", "B": rf"(?!\A|\Z|{STARTS}|{ENDS})"}
PERCENT |= {str(number): rf"(?:\{number})" for number in range(1, GROUPS + 1)}
MOO_TOKEN = r"(?s)%.|\[\^?+.[^]]*\]|[*+?]+|."
CLASSES = {"alpha": "A-Za-z", "digit": "0-9", "alnum": "A-Za-z0-9", "upper": "A-Z", "lower": "a-z", "word": r"\w"}
CLASSES |= {"space": r"\s", "blank": r" \t", "punct": r"!-/:-@\[-`{-~", "xdigit": "0-9A-Fa-f", "print": " -~"}
CLASSES |= {"graph": "!-~", "cntrl": r"\x00-\x1f\x7f"}
PERL_ESCAPES = {r"\z": r"\Z", r"\Z": r"(?=\n?\Z)", r"\h": r"[ \t]", r"\R": r"(?:\r\n|[\r\n])", r"\e": r"\x1b"}
PERL_TOKEN = r"(?s)\\Q(.*?)(?:\\E|\Z)|\\k<(\w+)>|\(\?[<'](\w+)[>']|\[:(\w+):\]|\\."

#: Gives what does the searching, in a compiled pattern's place.
Searcher = Callable[[re.Pattern[str]], Any]


def _as_it_is(compiled: re.Pattern[str]) -> re.Pattern[str]:
    return compiled


@builtin
def match(subject: str, pattern: str, case_matters: Value = 0, *, searcher: Searcher = _as_it_is) -> list[Value]:
    return _described(searcher(_compiled(_from_moo, pattern, bool(case_matters))).search(subject))


@builtin
def rmatch(subject: str, pattern: str, case_matters: Value = 0, *, searcher: Searcher = _as_it_is) -> list[Value]:
    compiled = searcher(_compiled(_from_moo, pattern, bool(case_matters)))
    tries = (compiled.match(subject, start) for start in range(len(subject), -1, -1))
    return _described(next(filter(None, tries), None))


@builtin
def substitute(limits: Limits, template: str, found: MooList) -> str:
    if [type(part) for part in found] != [int, int, MooList, str] or len(found[2]) != GROUPS:
        raise MooError(Err.INVARG)
    subject, texts = found[3], {"%": "%"}
    for number, span in enumerate([MooList(found[:2]), *found[2]]):
        if type(span) is not MooList or [type(end) for end in span] != [int, int]:
            raise MooError(Err.INVARG)
        if span != [0, -1] and not (span[0] >= 1 and span[0] - 1 <= span[1] <= len(subject)):
            raise MooError(Err.INVARG)
        texts[str(number)] = subject[span[0] - 1 : span[1]] if span[0] else ""
    pieces = re.split(r"(?s)%(.?)", template)
    if not texts.keys() >= set(pieces[1::2]):
        raise MooError(Err.INVARG)
    pieces[1::2] = [texts[mark] for mark in pieces[1::2]]
    limits.allow_string(sum(map(len, pieces)))
    return "".join(pieces)


@builtin
def pcre_match(
    act: Activation,
    subject: str,
    pattern: str,
    case_matters: int = 0,
    find_all: int = 1,
    *,
    searcher: Searcher = _as_it_is,
) -> list[Value]:
    """Each search starts where the last match ended, so an empty match repeats until the limit is met."""
    if not pattern:
        raise MooError(Err.INVARG)
    compiled = searcher(_compiled(_from_perl, pattern, bool(case_matters)))
    names = {number: name for name, number in compiled.groupindex.items()}
    results: list[Value] = []
    start, most = 0, act.realm.options.number("pcre_match_max_iterations")
    while start < len(subject) and (found := compiled.search(subject, start)):
        if len(results) + 1 >= most:
            raise MooError(Err.MAXREC, f"Too many iterations of matching loop: {most}")
        start = found.end()
        groups = (number for number in range(compiled.groups + 1) if found[number] is not None or number in names)
        results.append({names.get(n, str(n)): {"match": found[n] or "", "position": _span(found, n)} for n in groups})
        if not find_all:
            break
    return results


@builtin
def pcre_replace(limits: Limits, subject: str, command: str, *, searcher: Searcher = _as_it_is) -> str:
    """The command is `s/pattern/replacement/flags`, with any mark for the slashes."""
    parts = re.fullmatch(r"(?s)s(.)((?:\\.|(?!\1).)*+)\1((?:\\.|(?!\1).)*+)\1([a-zA-Z]*)", command)
    if parts is None:
        raise MooError(Err.INVARG)
    _, pattern, replacement, flags = parts.groups()
    modes = "".join(f"(?{flag})" for flag in "msx" if flag in flags)
    compiled, made = searcher(_compiled(_from_perl, modes + pattern, "i" not in flags)), 0

    def replace(found: re.Match[str]) -> str:
        def fill(mark: re.Match[str]) -> str:
            nonlocal made
            number = int(mark[1] or mark[2] or 0)
            text = mark[3] or (found[number] or "" if number <= compiled.groups else "")
            limits.allow_string(made := made + len(text))
            return text

        return re.sub(r"(?s)\$(\d{1,2})|\$\{(\d{1,2})\}|\$&|\\?([^$\\]+|.)", fill, replacement)

    return re.sub(r"[\0-\x1f\x7f\xff]", " ", compiled.sub(replace, subject, count=0 if "g" in flags else 1))


@lru_cache(maxsize=128)
def _compiled(translate: Callable[[str], str], pattern: str, case_matters: bool) -> re.Pattern[str]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of what `[[` may come to mean
            return re.compile(translate(pattern), re.ASCII | (0 if case_matters else re.IGNORECASE))
    except (re.error, OverflowError, ValueError) as error:
        raise MooError(Err.INVARG, f"Invalid pattern: {getattr(error, 'msg', error)}") from None


def _from_moo(pattern: str) -> str:
    parts: list[str] = []
    for token in re.findall(MOO_TOKEN, pattern):
        if token in ("%", "["):
            raise re.error(f"unfinished {token}")
        if token[0] == "%":
            parts.append(PERCENT.get(token[1], re.escape(token[1])))
        elif token[0] == "[":
            parts.append("[" + re.sub(r"[][\\]", r"\\\g<0>", token[1:-1]) + "]")
        elif token[0] not in "*+?":
            parts.append(token if token in ".^$" else re.escape(token))
        elif not parts or parts[-1] in ("(", "|", "^", "$"):  # with nothing to repeat, it stands for itself
            parts.append(re.escape(token[0]) + _repeat(token[1:]))
        else:
            parts.append(_repeat(token))
    return "".join(parts)


def _repeat(marks: str) -> str:
    """Several marks in a row repeat a repetition. They do not make it lazy, as they would in Python."""
    return marks[:1] if len(set(marks)) < 2 else "*"


def _from_perl(pattern: str) -> str:
    def translate(token: re.Match[str]) -> str:
        quoted, reference, group, named_class = token.groups()
        if quoted is not None:
            return re.escape(quoted)
        if reference or group:
            return f"(?P={reference})" if reference else f"(?P<{group}>"
        return CLASSES.get(named_class, token[0]) if named_class else PERL_ESCAPES.get(token[0], token[0])

    return re.sub(PERL_TOKEN, translate, pattern)


def _span(found: re.Match[str], group: int) -> list[int]:
    start, end = found.span(group) if group <= found.re.groups else (-1, -1)
    return [start + 1, end]


def _described(found: re.Match[str] | None) -> list[Value]:
    if found is None:
        return []
    return [*_span(found, 0), [_span(found, group) for group in range(1, GROUPS + 1)], found.string]
