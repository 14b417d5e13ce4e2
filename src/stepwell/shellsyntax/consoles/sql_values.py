"""Puts values into SQL, each as one literal or one name, whichever its place takes."""

import re
from collections.abc import Iterator

from stepwell.shellsyntax.consoles import sql_tokens
from stepwell.shellsyntax.consoles.base import HOLE, NUMBER, in_comment, plain_word
from stepwell.shellsyntax.consoles.sql_tokens import Token
from stepwell.shellsyntax.quoting import Unquotable

# Matched against the words before a place, in the form of `sql_tokens.words`.
BEFORE_LITERAL = re.compile(
    r"(?:[=<>+*/%|~[-]|\b(?:i?like|regexp|rlike|escape|between|when|then|else|limit|offset|password|interval|zone"
    r"|is|identified by|distinct from|until|kill|location|comment|similar to|outfile|return)"
    r"|\bbetween (?:\S+ ){1,3}and|^(?:set|alter .* set) \S+(?: \. \S+)? to|^copy .* (?:to|from)|^kill \w+"
    r"|^purge .*|^attach(?: database)?|^vacuum into)$"
)
BEFORE_NAMES = re.compile(
    r"\b(?:(?:into|table|copy|on|references|vacuum|analyze) \S+(?: \. \S+)?|using|conflict|key|by)$"
)
TAKES_NAMES = ("count", "sum", "avg", "min", "max", "distinct")
MYSQL_ESCAPES = str.maketrans({"\\": "\\\\", "\0": "\\0", "\n": "\\n", "\r": "\\r", "\t": "\\t", "\x1a": "\\Z"})
LOOK_BEHIND = 40  # tokens


def fill(text: str, values: Iterator[str], dialect: str) -> str:
    """`text` has a HOLE for each value."""
    pieces, done = [], 0
    for tokens in sql_tokens.statements(text, dialect):
        code = [token for token in tokens if token.kind != "comment"]
        positions = {token.start: at for at, token in enumerate(code)}
        for token in tokens:
            if HOLE in token.text:
                if HOLE in text[done : token.start]:
                    raise Unquotable("a value cannot be a delimiter")
                pieces += [
                    text[done : token.start],
                    _filled(token, code, positions.get(token.start, 0), values, dialect),
                ]
                done = token.end
    filled = "".join(pieces) + text[done:]
    if HOLE in filled:
        raise Unquotable("a value for this console cannot hold a NUL character")
    return filled


def _filled(token: Token, code: list[Token], at: int, values: Iterator[str], dialect: str) -> str:
    text = token.text
    if token.kind == "body":
        return _in_body(text, values, is_code=bool(re.match(r"do\b|create\b", sql_tokens.words(code[:1]))))
    own = iter([next(values) for _ in range(text.count(HOLE))])
    match token.kind:
        case "comment":
            return re.sub(HOLE, lambda _: in_comment(next(own)), text)
        case "string":
            return _in_string(text, list(own), dialect)
        case "name" if text[0] != "[":
            return re.sub(HOLE, lambda _: next(own).replace(text[0], text[0] * 2), text)
        case "word":
            return _bare(re.sub(HOLE, lambda _: next(own), text), code, at, dialect)
    return re.sub(HOLE, lambda _: plain_word(next(own), "in a console's own command"), text)


def _in_string(string: str, values: list[str], dialect: str) -> str:
    prefix, quote, rest = string.partition(string[-1])
    if prefix.lower() not in ("", "e", "n"):
        values = [plain_word(value, f"in a {prefix}'' string") for value in values]
    has_escapes = dialect == "mysql" or prefix.lower() == "e"
    if dialect == "psql" and not has_escapes and any("\\" in value for value in values):
        # Only in this form does a backslash mean the same whatever standard_conforming_strings is.
        prefix, rest, has_escapes = "E", rest.replace("\\", "\\\\"), True
    if has_escapes:
        rest = re.sub(r"(?s)\\(.)", lambda found: "\\" + found[0] if found[1] == HOLE else found[0], rest)
        values = [
            each.translate(MYSQL_ESCAPES) if dialect == "mysql" else each.replace("\\", "\\\\") for each in values
        ]
    own = iter(values)
    return prefix + quote + re.sub(HOLE, lambda _: next(own).replace(quote, quote * 2), rest)


def _in_body(body: str, values: Iterator[str], is_code: bool) -> str:
    tag = body[: body.index("$", 1) + 1]
    inside = body[len(tag) : -len(tag)]
    inside = fill(inside, values, "psql") if is_code else re.sub(HOLE, lambda _: next(values), inside)
    while tag in f"{inside}$":
        tag = f"{tag[:-1]}q$"
    return tag + inside + tag


def _bare(value: str, code: list[Token], at: int, dialect: str) -> str:
    before = code[at - 1] if at and code[at - 1].end == code[at].start else None
    after = code[at + 1] if code[at + 1 :] and code[at + 1].start == code[at].end else None
    is_part = any(each and each.text in (".", "@") for each in (before, after))
    if NUMBER.fullmatch(value) and not is_part and not _must_be_name(code, at):
        return f" {value}" if before and value[0] == "-" else value  # after a minus it would begin a comment
    if not is_part and _takes_literal(code, at):
        quoted = _in_string(f"'{HOLE}'", [value], dialect) if value not in ("true", "false") else value
    else:
        # Always in quotes, since a plain word may be a keyword: VACUUM full.
        quote = '"' if dialect == "psql" else "`"
        parts = value.split(".") if re.fullmatch(r"\w+(?:\.\w+){1,2}", value) and not is_part else [value]
        quoted = ".".join(quote + part.replace(quote, quote * 2) + quote for part in parts)
    # It must not run into a neighbour, nor become one of psql's :'variables'.
    lead = before is not None and (before.kind != "sign" or before.text in ":&")
    return " " * lead + quoted + " " * (after is not None and after.kind in ("string", "name"))


def _must_be_name(code: list[Token], at: int) -> bool:
    return bool(at) and code[at - 1].text.lower() in ("table", "database", "schema", "join", "update", "role", "user")


def _takes_literal(code: list[Token], at: int) -> bool:
    """Either way the value stays one token. A wrong guess only makes the statement fail, or print the value."""
    first = max(0, at - LOOK_BEHIND)
    if BEFORE_LITERAL.search(sql_tokens.words(code[: min(first, 2)] + code[first:at])):
        return True
    following = sql_tokens.words(code[at + 1 : at + 2])
    if following in ("=", "<", ">", "!", "(", "is", "in", "like"):
        return False
    if following == "::":
        return True
    depth = 0
    for index in range(at - 1, -1, -1):
        word = code[index].text.lower()
        depth += (word == ")") - (word == "(")
        if depth < 0:
            lead = sql_tokens.words(code[max(0, index - 5) : index])
            return not BEFORE_NAMES.search(lead) and not lead.endswith(TAKES_NAMES)
        if not depth and word in ("select", "from", "where", "by"):
            return word == "select" and all(each.text.lower() != "from" for each in code[at:])
    return False
