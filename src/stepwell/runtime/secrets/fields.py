"""The value after a credential's name, as JSON, YAML, INI, env listings, headers and query strings write it."""

import re
import string

from stepwell.runtime.secrets.names import (
    NO_VALUES,
    RESOURCE_NAME,
    SHORTEST,
    Kind,
    is_distinctive,
    is_placeholder,
    is_vague,
    kind_of,
    looks_random,
)

Span = tuple[int, int]

LONGEST = 64 * 2**10  # of one value
LOOK_BACK = 200
NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"

QUOTED = re.compile(r"""\\"((?:[^\\\n]|\\\\\\.|\\[^"])*)|"((?:[^"\\\r\n]|\\.)*)|'((?:[^'\r\n]|''|'\\'')*)""")
SCHEME = re.compile(r"(?i:bearer|basic|token|apikey|negotiate) +")
GAP = re.compile(r"[ \t]*(?:[|>][-+]?\r?\n[ \t]+)?")  # a YAML block's text begins on the next line
LINE_LEAD = re.compile(
    r"(?:[\w-]*[./][\w./-]*:)?(?:\d+:)?[\s+<>-]*(?:export |declare -\w+ )?"
)  # also grep's and diff's
WORDS = re.compile(r"([^\s\x1b]+)((?: [A-Za-z\d][^\s\x1b=]*)+(?=\r?\n|\Z))?")
WITHIN_LINE = re.compile(r"""(?:(?![&;,][\w.-]+=|\},|\\[n"])[^\s\x1b"'`])*""")
CODE = re.compile(
    r"[A-Za-z_][\w.]*[(\[](?:.*[)\],;:]|[\W\w]?|['\"].*)|[a-z_]+(?:\.[a-z_]+)+,?|[\[{(&!=:].{0,2}|\([a-z]+|[\[{]['\"{].*|\w+://.*"
)
# Any other `...Secret: some-words` is most likely the name of a Kubernetes object.
SECRET_OWNERS = re.compile(r"(?i:client|app|api|jwt|session|shared|hook|signing|consumer|auth|cookie)|^[A-Z_]+$")


def name_before(text: str, start: int, end: int) -> tuple[str, str]:
    """The whole name, of which text[start:end] is the end, and what stands before it on its line."""
    before = text[max(start - LOOK_BACK, 0) : start].rpartition("\n")[2]
    lead = before.rstrip(NAME_CHARACTERS)
    name = before[len(lead) :] + text[start:end]
    return name.lstrip("-."), lead + name[: len(name) - len(name.lstrip("-."))]


def quoted_value(text: str, start: int) -> Span | None:
    """What is inside the quotes that open here. If they are not closed, the rest of the line."""
    found = QUOTED.match(text, start, start + LONGEST)
    return found.span(found.lastindex or 0) if found else None


def word_value(text: str, start: int) -> Span:
    """A value among other things on its line, less the punctuation that follows it."""
    found = WITHIN_LINE.match(text, start, start + LONGEST)
    return start, start + len(found[0].rstrip(",;)]}\\") if found else "")


def field_value(text: str, name: str, lead: str, separator: str, start: int) -> Span | None:
    """Where the secret is, if this field has one. `start` is just past the separator."""
    kind = "password" if name in ("PWD", "pwd") else kind_of(name)  # ODBC's; a directory is told by its value
    if kind is None or (separator == "=" and text[start : start + 1].isspace()):
        return None
    start = _past(GAP, text, start)
    if quoted := quoted_value(text, start):
        start, end = min(_past(SCHEME, text, quoted[0]), quoted[1]), quoted[1]
        if lead.endswith(text[quoted[0] - 1]) and separator[0] not in "\\\"'":  # "Password: " is a whole string
            return None
    elif (bare := _bare_value(text, name, kind, lead, separator, _past(SCHEME, text, start))) is not None:
        start, end = bare
    else:
        return None
    return (start, end) if _is_credential(name, kind, text[start:end]) else None


def _bare_value(text: str, name: str, kind: Kind, lead: str, separator: str, start: int) -> Span | None:
    """With no quotes, it may as well be prose or code: `token: not found`, `password = read()`."""
    own_line = LINE_LEAD.fullmatch(lead) is not None and "--" not in lead
    end = start + LONGEST if own_line else word_value(text, start)[1]
    if not (words := WORDS.match(text, start, end + 1)):  # with the character that ends it, which may tell code
        return None
    end = words.end(1) if own_line else end
    value, colon = text[start:end], separator.endswith(":")
    if CODE.fullmatch(words[1]) or (colon and name in ("PASS", "pass")):  # a test's verdict
        return None
    if lead.endswith(":") and text[start - 1] == ":":  # part of an ARN
        return None
    if (
        not own_line
        and not looks_random(value)
        and kind_of(value[:LOOK_BACK])
        and (separator != "=" or text[end : end + 1] in ",)")
    ):
        return None
    phrase = own_line and words[2] and kind == "password" and not (colon and name.istitle())  # not after a prompt
    if phrase and not NO_VALUES.intersection(words[0].lower().split()):
        return start, words.end()
    ends_line = text[end : end + 1] in "\r\n"
    if separator == "=" or (own_line and ends_line) or (separator[0] in "\"'" and value.isdigit()):
        return start, end
    return (start, end) if looks_random(value.rstrip(".:,")) or (kind == "password" and is_distinctive(value)) else None


def _is_credential(name: str, kind: Kind, value: str) -> bool:
    if not value.strip() or is_placeholder(value):
        return False
    if kind == "password":
        return len(value) > 2
    if len(value) < (12 if value.isdigit() else SHORTEST) or " " in value or CODE.fullmatch(value):
        return False
    if is_vague(name):
        return looks_random(value)
    return not (kind == "secret" and RESOURCE_NAME.fullmatch(value) and not SECRET_OWNERS.search(name))


def _past(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
