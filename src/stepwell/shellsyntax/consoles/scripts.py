"""Python, Ruby and mongosh's JavaScript. Pygments says what each value stands within."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import ClassVar, NamedTuple

from stepwell.shellsyntax.consoles.base import HOLE, LEAVES, NUMBER, Role, Statement, Syntax, Unfinished, in_comment
from stepwell.shellsyntax.guessing import Risk, code_risk, gravest
from stepwell.shellsyntax.quoting import Unquotable
from stepwell.shellsyntax.tables.statements import MONGO_READS

STAND_IN = "x"  # for a value, while the text is read
LETTERS = {"\n": "n", "\t": "t", "\\": "\\", "'": "'", '"': '"'}


class Stretch(NamedTuple):
    kind: str  # "Code", "Comment", or the kind of string: "Double", "Single", "Heredoc", "Regex"...
    start: int
    end: int


class Script(Syntax):
    """A block is one statement, which the console compiles whole before it runs any of it."""

    lexer: ClassVar[str]

    def split(self, text: str) -> list[Statement]:
        body, _, last = text.rstrip().rpartition("\n")
        if not LEAVES.fullmatch(last):
            return [Statement(0, len(text.rstrip()))] if text.strip() else []
        return [*self.split(body), Statement(len(text.rstrip()) - len(last), len(text.rstrip()), "leave")]

    def rate(self, text: str) -> Risk:
        return "read" if LEAVES.fullmatch(text.strip()) else code_risk(text)

    def _stretches(self, text: str) -> Iterator[Stretch]:
        from pygments.lexers import get_lexer_by_name  # slow to import

        kind, position, pieces = "Code", 0, []
        for _, token, piece in get_lexer_by_name(self.lexer).get_tokens_unprocessed(f"{text}\n"):
            path = str(token).split(".")
            if "String" not in path or path[-1] in ("Affix", "Delimiter"):
                kind = "Comment" if "Comment" in path else "Code"
            elif path[-1] == "Symbol":
                kind = "Double" if piece == ':"' else "Single" if piece[:2] == ":'" else "Code"
            elif path[-1] != "Escape":
                kind = path[-1]
            pieces.append(Stretch(kind, position, position := position + len(piece)))
        for kind, group in groupby(pieces, key=lambda each: each.kind):
            same = list(group)
            yield Stretch(kind, same[0].start, same[-1].end)

    def _fill(self, text: str, values: Iterator[str]) -> str:
        pieces = list(text)
        for stretch in self._stretches(text.replace(HOLE, STAND_IN)) if HOLE in text else ():
            for hole in re.compile(HOLE).finditer(text, stretch.start, stretch.end):
                at, value = hole.start(), next(values)
                if stretch.kind == "Comment":
                    pieces[at] = in_comment(value)
                elif stretch.kind == "Code":
                    pieces[at] = self._in_code(value, text[max(0, at - 200) : at], text[at + 1 : at + 2])
                elif re.search(r"(?<!\\)(?:\\\\)*\\\Z", text[max(0, at - 200) : at]):
                    raise Unquotable("a value cannot follow a backslash")
                else:
                    pieces[at] = self._in_string(value, stretch, text)
        if HOLE in (filled := "".join(pieces)):
            raise Unquotable("no value can be put into this code, as it cannot be told what the value stands within")
        return filled

    def _in_code(self, value: str, before: str, after: str) -> str:
        if re.search(r"(?:[\w@$\0]|(?<!\.)\.|(?<![\w\"'?]):|::|\bimport )\Z", before) or re.match(r"[\w.(:\0]", after):
            if not re.fullmatch(r"\w+(?:::\w+)*", value):
                raise Unquotable("a value that is part of a name must be one plain word, or it could be taken for code")
            return value
        return value if NUMBER.fullmatch(value) or value in self.booleans else f'"{self._escaped(value)}"'

    booleans: ClassVar[tuple[str, str]] = ("true", "false")

    def _in_string(self, value: str, stretch: Stretch, text: str) -> str:
        if stretch.kind in ("Double", "Single", "Doc") or re.fullmatch(r"\w[\w.-]*", value):
            return self._escaped(value)
        raise Unquotable("a value in this kind of string must be one plain word: put it in ordinary quotes")

    def _escaped(self, value: str) -> str:
        """With no sign left that could end a string, or begin code within one."""
        return re.sub(r"[^\w .,:;@/+=*!?<>|&~^()\[\]\u00a1-\u2027\u2030-\ud7ff\ue000-\U0010ffff-]", _escape, value)


def _escape(found: re.Match[str]) -> str:
    if (letter := LETTERS.get(found[0])) is not None:
        return f"\\{letter}"
    return f"\\x{code:02x}" if (code := ord(found[0])) < 128 else f"\\u{code:04x}"


class Python(Script):
    lexer, booleans = "python", ("True", "False")

    def _in_string(self, value: str, stretch: Stretch, text: str) -> str:
        is_raw = re.search(r"(?i)r[bf]?\Z", text[max(0, stretch.start - 2) : stretch.start])
        return super()._in_string(value, stretch._replace(kind="Raw") if is_raw else stretch, text)

    def result(self, output: str) -> str:
        """A string that the console shows is saved without its quotes."""
        import ast

        with suppress(SyntaxError, ValueError):
            if (
                output[:1] in ("'", '"')
                and output.count("\n") == 1
                and isinstance(text := ast.literal_eval(output), str)
            ):
                return f"{text}\n"
        return output


class Ruby(Script):
    lexer = "ruby"

    def _in_string(self, value: str, stretch: Stretch, text: str) -> str:
        escaped = super()._in_string(value, stretch, text)
        if stretch.kind == "Single":  # which knows no escape but \'. Ruby joins literals that stand side by side.
            return escaped if escaped == value.replace("'", "\\'") else f"' \"{escaped}\" '"
        return re.sub("^@", r"\\x40", escaped)  # after a #, it would name a variable

    def result(self, output: str) -> str:
        """The last value, or if that is nil what was printed. Rails prints its log too."""
        import json

        if (value := "".join(re.findall(r"(?m)^=> (.*)", output)[-1:])) in ("", "nil"):
            return re.sub(r"(?m)^=> .*\n", "", output)
        with suppress(ValueError):
            value = json.loads(value) if value.startswith('"') else value
        return f"{value}\n"


class Mongo(Script):
    """mongosh runs each line as soon as its brackets are closed."""

    lexer = "javascript"

    def code(self, text: str) -> str:
        """The text, with spaces for its comments and quotation marks for all that is in its strings."""
        signs = {"Code": "", "Comment": " "}
        stretches = ((signs.get(kind, '"'), text[start:end]) for kind, start, end in self._stretches(text))
        return "".join(
            re.sub("." if sign == " " else "(?s).", sign, piece) if sign else piece for sign, piece in stretches
        )

    def split(self, text: str) -> list[Statement]:
        code, found, start, depth = self.code(text), [], None, 0
        if re.search(r"['`]|/\*", code):
            raise Unfinished("a quote or a comment is never closed")
        for line in re.finditer(r"\S(?:[^\n]*\S)?", code):
            start = line.start() if start is None else start
            depth += len(re.findall(r"[(\[{]", line[0])) - len(re.findall(r"[)\]}]", line[0]))
            goes_on = line[0][-1] in ",.=+&|?:" or re.compile(r"\s*(?:\.(?!exit)|else\b|catch\b)").match(
                code, line.end()
            )
            if depth <= 0 and not goes_on:
                found.append(Statement(start, line.end(), self.role(code[start : line.end()])))
                start, depth = None, 0
        if start is not None:
            raise Unfinished("a bracket is never closed" if depth else "its last line breaks off")
        return found

    def role(self, statement: str) -> Role:
        if LEAVES.fullmatch(statement):
            return "leave"
        roles: dict[Role, str] = {
            "begin": r"\.startTransaction\(",
            "commit": r"\.commitTransaction\(",
            "rollback": r"\.abortTransaction\(",
            "context": r"^use\b|^db\s*=\s*(?:db\.getSiblingDB|connect)\(",
            "setting": r"^db\.auth\(|\.setReadPref\(",
        }
        return next((role for role, pattern in roles.items() if re.search(pattern, statement)), "")

    def rate(self, text: str) -> Risk:
        try:
            return gravest(self._risk(text[each.start : each.end]) for each in self.split(text))
        except Unfinished:
            return code_risk(text)

    def _risk(self, statement: str) -> Risk:
        code = self.code(statement)
        if re.fullmatch(r"(?:show \w+|use [\w-]+|it|db);?", code) or LEAVES.fullmatch(code):
            return "read"
        calls = re.findall(r"(\w*)\s*\(", code)
        acts = re.search(r"(?<![=!<>])=(?!=)|\+\+|--|\bdelete\b", code) or re.search(
            r"\$(?:out|merge|where|function|accumulator)\b|[`\\]", statement
        )
        return "read" if calls and MONGO_READS.issuperset(calls) and not acts else code_risk(statement)

    def _in_string(self, value: str, stretch: Stretch, text: str) -> str:
        return self._escaped(value) if stretch.kind == "Backtick" else super()._in_string(value, stretch, text)


SCRIPTS: dict[str, type[Script]] = {"python": Python, "ruby": Ruby, "mongo": Mongo}
