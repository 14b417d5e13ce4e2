"""SQL as its consoles cut it up. sqlglot cannot do this part, since it knows nothing of their own commands."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple, cast

from stepwell.shellsyntax.consoles.base import Unfinished

Kind = Literal["comment", "hint", "string", "name", "body", "word", "sign", "client", "end"]

STRING, QUOTED_NAME, BACKQUOTED = r"'(?:[^']|'')*+'", r'"(?:[^"]|"")*+"', r"`(?:[^`]|``)*+`"
ESCAPED_STRING = r"'(?:[^'\\]|\\.|'')*+'"
WORD = r"[\w\0\x80-\U0010ffff][\w$\0\x80-\U0010ffff]*+"
PATTERNS = {
    "psql": {
        "comment": r"--[^\n\r]*",
        "string": rf"[Ee]{ESCAPED_STRING}|(?:[Uu]&|[BbXxNn])?{STRING}",
        "name": QUOTED_NAME,
        "body": r"\$(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$",
        "client": r"\\[^\n]*",
    },
    "mysql": {
        "hint": r"/\*(?:M?!|\+).*?\*/",  # the server runs what stands in /*! */
        "comment": r"(?:--(?=\s|\Z)|#)[^\n]*|/\*.*?\*/",
        "string": rf'{ESCAPED_STRING}|"(?:[^"\\]|\\.|"")*+"',
        "name": BACKQUOTED,
        "end": r"\\[gG];?",
        "client": r"\\[^N][^\n]*",
    },
    "sqlite": {
        "comment": r"--[^\n]*|/\*.*?\*/",
        "string": rf"[Xx]?{STRING}",
        "name": rf"{QUOTED_NAME}|{BACKQUOTED}|\[[^\]]*\]",
    },
}
OPENINGS = {"psql": r"""['"]|\$(?:[^\W\d]\w*)?\$""", "mysql": r"""['"`]|/\*""", "sqlite": r"""['"`[]|/\*"""}
# The console's own commands that are such only where a statement would begin.
FIRST_WORDS = {
    "psql": r"(?i:exit|quit|help)[ \t;]*(?=\n|\Z)",
    "mysql": r"(?i:delimiter|system)\b[^\n]*|(?i:use|source|status|exit|quit|connect|charset"
    r"|(?:no)?(?:pager|tee|warnings?)|prompt|edit|help|rehash)\b(?:`[^`\n]*`|[^\n;])*;?",
    "sqlite": r"\.[^\n]*|(?i:exit|quit)[ \t;]*(?=\n|\Z)",
}
SENDS = re.compile(r"\\(?:g|gx|gset|gexec|gdesc|watch|crosstabview)\b")  # psql's commands that end a statement
HAS_BLOCK = re.compile(r"create (?:or replace |temp |temporary )?(?:function|procedure|trigger)\b")


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@cache
def _pattern(dialect: str) -> re.Pattern[str]:
    kinds = {**PATTERNS[dialect], "open": OPENINGS[dialect], "word": WORD, "sign": r"::|\S"}
    return re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items()), re.S)


def statements(text: str, dialect: str) -> Iterator[list[Token]]:
    """The tokens of each. The last needs no `;`. A comment between two comes alone. Raises Unfinished."""
    pending: list[Token] = []
    position, brackets, blocks, delimiter = 0, 0, 0, ";"
    while token := _next(text, position, dialect, delimiter, is_first=not pending):
        position = token.end
        if token.kind == "client" and pending and not (dialect == "psql" and SENDS.match(token.text)):
            raise Unfinished(f"the statement before {token.text.split()[0]} has no ;")
        if token.kind == "client" and (changed := re.fullmatch(r"(?i)delimiter\s+(\S+)\s*", token.text)):
            delimiter = changed[1]
            continue
        if token.kind == "end" and (brackets or blocks) and token.text == ";":
            token = token._replace(kind="sign")
        pending.append(token)
        if token.kind == "sign":
            brackets = max(0, brackets + (token.text == "(") - (token.text == ")"))
        elif token.kind == "word" and dialect != "mysql" and not brackets:
            blocks += _nesting(token.text.lower(), pending, blocks)
        elif token.kind in ("client", "end") or (token.kind == "comment" and len(pending) == 1):
            if len(pending) > 1 or token.kind != "end":
                # A delimiter of the page's own is left out, as is the command that chose it.
                yield pending[:-1] if token.text == delimiter != ";" else pending
            pending, brackets, blocks = [], 0, 0
    if brackets or blocks:
        raise Unfinished("a ( is never closed" if brackets else "a BEGIN has no END")
    if pending:
        yield pending


def _next(text: str, position: int, dialect: str, delimiter: str, is_first: bool) -> Token | None:
    if not (found := re.compile(r"\S").search(text, position)):
        return None
    start = found.start()
    if is_first and (command := re.compile(FIRST_WORDS[dialect]).match(text, start)):
        return Token("client", command[0].rstrip(), start)
    if text.startswith(delimiter, start):
        return Token("end", delimiter, start)
    if dialect == "psql" and text.startswith("/*", start):
        return Token("comment", text[start : _end_of_nested_comment(text, start)], start)
    token = _pattern(dialect).match(text, start)
    assert token
    if token.lastgroup == "open":
        raise Unfinished(f"a {token[0]} is never closed")
    own = token[0].partition(delimiter)[0] if token.lastgroup == "word" else token[0]  # END$$
    return Token(cast(Kind, token.lastgroup), own.rstrip(), start)


def _end_of_nested_comment(text: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"/\*|\*/").finditer(text, start):
        if not (depth := depth + (1 if mark[0] == "/*" else -1)):
            return mark.end()
    raise Unfinished("a /* is never closed")


def _nesting(word: str, pending: list[Token], depth: int) -> int:
    """The body of a trigger or a function has statements of its own."""
    if word == "begin":
        return bool(HAS_BLOCK.match(words(pending[:8])))
    return (word == "case") - (word == "end") if depth else 0


def words(tokens: list[Token]) -> str:
    """The statement in lower case, with single spaces, no comments, and a mark for whatever is quoted."""
    marks = {"string": "''", "name": '""', "body": "$$"}
    return " ".join(marks.get(each.kind, each.text.lower()) for each in tokens if each.kind not in ("comment", "end"))
