"""Commands for redis-cli: one on each line, rated by name."""

import re
from collections.abc import Iterator, Sequence

from stepwell.shellsyntax.consoles.base import HOLE, Role, Statement, Syntax, Unfinished, in_comment
from stepwell.shellsyntax.guessing import Risk, gravest
from stepwell.shellsyntax.literals import to_bytes, to_text
from stepwell.shellsyntax.tables.statements import REDIS_DESTROYS, REDIS_READS

ARGUMENT = re.compile(r"""([^\s"']*+)(?:"((?:[^"\\]|\\.)*+)"|'((?:\\'|[^'])*+)')?(?:\s+|$)""")
COMMENT = re.compile(r"(?m)^[ \t]*#.*|[ \t]#(?: [^\"'\n]*)?$")
LETTERS = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"b": b"\b", b"a": b"\a"}
ROLES: dict[str, Role] = {
    "multi": "begin", "exec": "commit", "discard": "rollback", "watch": "state",
    "select": "context", "connect": "context", "auth": "setting", "readonly": "setting", "hello": "setting",
    **dict.fromkeys(("monitor", "subscribe", "psubscribe", "ssubscribe"), "endless"),
}  # fmt: skip


class Redis(Syntax):
    def split(self, text: str) -> list[Statement]:
        return super().split(COMMENT.sub(lambda comment: " " * len(comment[0]), text))

    def role(self, statement: str) -> Role:
        return ROLES.get(arguments(statement)[0].lower(), "")

    def rate(self, text: str) -> Risk:
        try:
            return gravest(command_risk(arguments(text[each.start : each.end])) for each in self.split(text))
        except Unfinished:
            return gravest(["change", *(command_risk(line.split()) for line in text.split("\n"))])

    def _fill(self, text: str, values: Iterator[str]) -> str:
        def filled(argument: str) -> str:
            return quote(re.sub(HOLE, lambda _: next(values), argument), r'[\x00-\x1f\x7f"\\]')

        lines = []
        for line in text.split("\n"):
            cut = comment.start() if (comment := COMMENT.search(line)) else len(line)
            code = " ".join(map(filled, arguments(line[:cut]))) if HOLE in line[:cut] else line[:cut]
            lines.append(code + re.sub(HOLE, lambda _: in_comment(next(values)), line[cut:]))
        return "\n".join(lines)

    def result(self, output: str) -> str:
        """Each element on a line, without its number, type or quotes."""
        lines = []
        for line in output.splitlines():
            line = re.sub(r"^(?: *\d+[)~] )*(?:\((?:integer|double)\) )?", "", line)
            if re.fullmatch(r'"(?:[^"\\]|\\.)*+"', line):
                lines.append(_unescaped(line[1:-1]))
            elif not line.startswith("(empty "):
                lines.append("" if line == "(nil)" else line)
        return "".join(f"{line}\n" for line in lines)


def arguments(line: str) -> list[str]:
    """As redis-cli reads them. Raises Unfinished."""
    found, position, line = [], 0, line.strip()
    while position < len(line):
        if not (argument := ARGUMENT.match(line, position)):
            raise Unfinished("a quote is never closed, or no space follows it")
        found.append(argument[1] + _unescaped(argument[2] or "") + (argument[3] or "").replace("\\'", "'"))
        position = argument.end()
    return found


def _unescaped(text: str) -> str:
    def byte(escape: re.Match[bytes]) -> bytes:
        return bytes.fromhex(escape[1].decode()) if escape[1] else LETTERS.get(escape[2], escape[2])

    return to_text(re.sub(rb"(?s)\\(?:x([0-9a-fA-F]{2})|(.))", byte, to_bytes(text)))


def quote(argument: str, special: str = r'[^ -~]|["\\]') -> str:
    """By default in ASCII, which any terminal passes on."""
    if argument and not re.search(rf"{special}|[\s'#]", argument):
        return argument

    def escaped(found: re.Match[str]) -> str:
        return "\\" + found[0] if found[0] in '"\\' else "".join(f"\\x{byte:02x}" for byte in to_bytes(found[0]))

    return f'"{re.sub(special, escaped, argument)}"'


def command_risk(words: Sequence[str]) -> Risk:
    """A number before the command repeats it."""
    words = [word.lower() for word in words[bool(words) and words[0].isdigit() :][:2]]
    names = {"".join(words[:1]), "|".join(words)}
    return "destroy" if names & REDIS_DESTROYS else "read" if names & REDIS_READS else "change"
