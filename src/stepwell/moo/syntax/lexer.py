"""Splits source into tokens."""

import math
import re
from typing import NamedTuple

from stepwell.moo.syntax import BadSyntax
from stepwell.moo.values import ERRORS, Obj, Value, wrap

OPENERS = ("if", "for", "while", "fork", "try")
CLOSERS = frozenset(("elseif", "else", "except", "finally", *(f"end{opener}" for opener in OPENERS)))
KEYWORDS = CLOSERS | {*OPENERS, "in", "return", "break", "continue", "any"}
TOKEN = re.compile(
    r"""[ \t\r\f\v]*+(?:
      (?P<name>[A-Za-z_]\w*)
    | (?P<float>(?:\d+\.(?!\.)\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)
    | (?P<integer>\d+)
    | (?P<object>\#-?\d+)
    | (?P<string>"(?:[^"\\\n]++|\\.)*+")
    | (?P<gap>\n|/\*(?s:.*?)\*/|//[^\n]*|\Z)
    | (?P<mark>\.\.|->|=>|[=!<>]=|&&|\|\||<<|>>|[&|^]\.(?!\.)|/\*|.)
    )""",
    re.VERBOSE | re.ASCII,
)
UNFINISHED = {'"': "Missing quote", "/*": "End of program while in a comment", "#": "Malformed object number"}
QUOTED = re.compile(r"\\(.)")


class Token(NamedTuple):
    kind: str  # "name", "literal", "end", or the keyword or mark itself
    value: Value
    line: int


def tokens(source: str) -> list[Token]:
    found, line = [], 1
    for match in TOKEN.finditer(source):
        group = match.lastgroup or ""
        text = match[group]
        if group == "gap":
            # In code that was joined into one line, this kind of comment would swallow the rest unnoticed.
            if text.startswith("//") and "\n" not in source:
                raise BadSyntax(line)
            line += text.count("\n")
        elif group == "name":
            found.append(_word(text, line))
        elif group != "mark":
            found.append(Token("literal", _literal(group, text, line), line))
        elif text in UNFINISHED:
            raise BadSyntax(line, UNFINISHED[text])
        else:
            found.append(Token(text, None, line))
    return [*found, Token("end", None, found[-1].line if found else 1)]


def _word(text: str, line: int) -> Token:
    if text.lower() in KEYWORDS:
        return Token(text.lower(), None, line)
    if text.upper() in ERRORS:
        return Token("literal", ERRORS[text.upper()], line)
    return Token("name", text, line)


def _literal(group: str, text: str, line: int) -> Value:
    if group == "string":
        return QUOTED.sub(r"\1", text[1:-1]) if "\\" in text else text[1:-1]
    if group == "float":
        if math.isinf(number := float(text)):
            raise BadSyntax(line, "Floating-point literal out of range")
        return number
    # Digits before the last 64 make no difference to a number that wraps.
    whole = wrap(int(text.lstrip("#-")[-64:]) * (-1 if "-" in text else 1))
    return Obj(whole) if group == "object" else whole
