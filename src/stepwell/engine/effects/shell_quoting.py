"""Reads just enough of the shell's grammar to know which quoting stands around each value, and quotes it to suit.

Each value's place is a NUL in the text that is scanned. Messages never quote a value, as it may be a secret.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from stepwell.engine.signals import Failure

HOLE = "\0"
PLAIN = re.compile(r"[\w@%+:,./=-]+")
SIMPLE = re.compile(r"\w[\w.-]*")
NUMBER = re.compile(r"-?[0-9]+")
NAME = r"[A-Za-z_][A-Za-z0-9_]*"
OPENING_KEYWORDS = frozenset({"if", "then", "elif", "else", "while", "until", "do", "time", "coproc", "!", "{"})
KEYWORDS = OPENING_KEYWORDS | {"fi", "done", "for", "select", "case", "in", "esac", "function"}
NUMERIC_TESTS = frozenset({"-eq", "-ne", "-lt", "-le", "-gt", "-ge"})


class HereDocument(NamedTuple):
    delimiter: str
    literal: bool
    strips_tabs: bool


class Word(NamedTuple):
    text: str
    values: list[str]


def fill(sources: Sequence[str], values: Sequence[str]) -> str:
    if any(HOLE in text for text in (*sources, *values)):
        raise Failure("a command cannot hold a NUL character, and a value for this one does", "variable")
    text = HOLE.join(sources) + HOLE * (len(values) == len(sources))
    try:
        return _Scanner(text, iter(values)).commands()
    except RecursionError:
        raise Failure("this command is nested too deeply to put a value into it") from None


def _refuse(place: str, problem: str) -> Failure:
    return Failure(f"a value {place} {problem}, or the shell could take it for code", "variable")


def _require_numbers(values: list[str]) -> None:
    if not all(map(NUMBER.fullmatch, values)):
        raise _refuse("in arithmetic", "must be a whole number")


def _require_simple(values: list[str], place: str) -> None:
    if not all(map(SIMPLE.fullmatch, values)):
        raise _refuse(place, "must be one plain word")


def _in_single_quotes(value: str) -> str:
    return value.replace("'", "'\\''")


def _escaped(value: str, special: str) -> str:
    return re.sub(f"[{re.escape(special)}]", r"\\\g<0>", value)


def _in_double_quotes(value: str) -> str:
    return _escaped(value, '\\"$`')


def _single_quoted(value: str) -> str:
    return f"'{_in_single_quotes(value)}'"


class _Scanner:
    """Each method reads one construct and returns it with its values filled in."""

    def __init__(
        self, text: str, values: Iterator[str], in_substitution: bool = False, in_document: bool = False
    ) -> None:
        self._text = text
        self._at = 0
        self._values = values
        self._in_substitution = in_substitution
        self._in_document = in_document
        self._placed: list[str] = []  # the values so far, but for those that belong to a command of their own
        self._awaited: list[HereDocument] = []

    def _peek(self, pattern: str) -> str:
        match = re.compile(pattern, re.S).match(self._text, self._at)
        return match[0] if match else ""

    def _take(self, pattern: str) -> str:
        text = self._peek(pattern)
        self._at += len(text)
        return text

    def _filled(self, text: str, quote: Callable[[str], str]) -> str:
        def place(_: re.Match[str]) -> str:
            self._placed.append(value := next(self._values))
            return quote(value)

        return re.sub(HOLE, place, text)

    def commands(self, closer: str = "") -> str:
        """To the end of the text, or through the `)` that closes a substitution."""
        out, command = "", list[Word]()
        unclosed: list[str] = []  # "(" and "case", whose patterns end in a lone ")"
        while self._at < len(self._text):
            if gap := self._take(r"([ \t]|\\\n)+|<<<"):
                out += gap
            elif comment := self._take(r"#[^\n]*"):
                out += self._filled(comment, lambda value: value.replace("\n", "\n# "))
            elif self._peek("<<"):
                out += self._here_operator()
            elif opening := self._take(r"\(\("):
                out += opening + self._arithmetic("(", ")", depth=2)
            elif opening := self._take(r"[<>]\("):
                out += opening + self._substitution() + self._word(command, "...").text
            elif redirection := self._take(r"[<>][&|]?"):
                out += redirection
            elif operator := self._take(r"[;&|()\n]"):
                out += operator + (self._here_documents() if operator == "\n" else "")
                if operator == closer and not unclosed:
                    break
                _follow_operator(operator, command, unclosed)
            else:
                word = self._word(command)
                out += word.text
                _follow_word(word, command, unclosed)
        return out

    def _substitution(self) -> str:
        outer = self._placed, self._awaited, self._in_substitution
        self._placed, self._awaited, self._in_substitution = [], [], True
        out = self.commands(")")
        self._placed, self._awaited, self._in_substitution = outer
        return out

    def _word(self, command: list[Word], so_far: str = "") -> Word:
        out, first = "", len(self._placed)
        if self._peek(rf"({NAME}|\0)?\[[^\]\s][^\]\n]*\]\+?="):
            out = self._filled(self._take(r"[^\[]*\["), _single_quoted_unless_simple) + self._subscript()
        while self._peek(r"[^ \t\n;&|()<>]|[(](?<=[?*+@!][(])"):
            if self._take(HOLE):
                self._placed.append(value := next(self._values))
                out += value if self._is_harmless(value, so_far + out, command) else _single_quoted(value)
            elif opening := self._take(r"\("):  # of an extended pattern
                out += opening + self._until(")", _single_quoted_unless_simple) + self._take(r"\)")
            else:
                out += self._piece(quoted=False)
        return Word(out, self._placed[first:])

    def _is_harmless(self, value: str, before: str, command: list[Word]) -> bool:
        """Whether it means the same without quotes, after this much of its word."""
        if not PLAIN.fullmatch(value) or before + value in KEYWORDS:
            return False
        if self._peek(r"[0-9\0]*[<>]|\(") and not re.search(r"[^0-9@+]", value[-1]):  # a descriptor, or a pattern
            return False
        if "{" in before or "[" in before or _in_test(command):
            return value.isalnum()
        return "=" not in value or any("=" not in word.text for word in command)

    def _piece(self, quoted: bool) -> str:
        """One character, escape, expansion or quoted string. `quoted`: in double quotes or a here-document."""
        if text := self._take(r"[\\$](?=\0)"):
            return "\\" + text
        if text := self._take(rf"\${NAME}(?=\0)"):
            return f"${{{text[1:]}}}"
        if text := self._take(r"\\.|\$\$"):
            return text
        if self._peek(r"\$[({\[]|`"):
            return self._expansion(quoted)
        if not quoted and self._peek(r"\$?'|\""):
            return self._string()
        return self._take(r"[\w/.-]+|.")

    def _string(self) -> str:
        if opening := self._take('"'):
            return opening + self._until('"', _in_double_quotes, quoted=True) + self._take('"')
        if text := self._take(r"'[^']*'?"):
            return self._filled(text, _in_single_quotes)
        text = self._take(r"\$'([^'\\]|\\.)*'?")
        # An escape that is still open would swallow the start of the value.
        text = re.sub(r"(\\(?:[0-7]{1,2}|[xuU][0-9a-fA-F]*|c)?)(?=\0)|\\.", _close_escape, text, flags=re.S)
        return self._filled(text, lambda value: _escaped(value, "\\'"))

    def _until(self, closer: str, quote: Callable[[str], str], quoted: bool = False) -> str:
        out = ""
        while self._at < len(self._text) and not (closer and self._text.startswith(closer, self._at)):
            out += self._filled(HOLE, quote) if self._take(HOLE) else self._piece(quoted)
        return out

    def _expansion(self, quoted: bool) -> str:
        opening = self._take(r"\$\(\(|\$[({\[]|`")
        match opening:
            case "$((":
                return opening + self._arithmetic("(", ")", depth=2)
            case "$[":
                return opening + self._arithmetic("[", "]", depth=1)
            case "$(":
                return opening + self._substitution()
            case "${":
                return opening + self._parameter(quoted) + self._take("}")
        return opening + self._backticks(quoted) + self._take("`")

    def _arithmetic(self, opener: str, closer: str, depth: int) -> str:
        out, first = "", len(self._placed)
        while depth and self._at < len(self._text):
            piece = self._filled(HOLE, str) if self._take(HOLE) else self._piece(quoted=False)
            depth += (piece == opener) - (piece == closer)
            out += piece
        _require_numbers(self._placed[first:])
        return out

    def _subscript(self) -> str:
        first = len(self._placed)
        out = self._until("]", str) + self._take(r"\]")
        _require_simple(self._placed[first:], "in an array's subscript")
        return out

    def _parameter(self, quoted: bool) -> str:
        out = self._take(rf"[#!]?({NAME}|[0-9]+)|[-@*#?$!]")
        if bracket := self._take(r"\["):
            out += bracket + self._subscript()
        first = len(self._placed)
        if operator := self._take(r":?[-=+?]|[#%/^,]"):
            return (
                out + operator + (self._quoted_operand() if quoted else self._until("}", _single_quoted_unless_simple))
            )
        is_range = bool(self._peek(":"))
        out += self._until("}", lambda value: f" {value}" if value.startswith("-") else value)
        if not is_range and self._placed[first:]:
            raise _refuse("cannot be part of a variable's name:", "put it outside the braces")
        _require_numbers(self._placed[first:])
        return out

    def _quoted_operand(self) -> str:
        """In "${x:-...}", double quotes nest. What single quotes mean depends on the operator and the shell."""
        out = ""
        while self._peek("[^}]"):
            first = len(self._placed)
            if self._take(HOLE):
                out += self._filled(
                    HOLE, lambda value: value if SIMPLE.fullmatch(value) else f'"{_in_double_quotes(value)}"'
                )
            elif self._peek(r"\"|\$?'[^']*'"):
                out += (text := self._string())
                if not text.startswith('"'):
                    _require_simple(self._placed[first:], 'in single quotes within "${...}"')
            else:
                out += self._piece(quoted=True)
            if self._in_document and any('"' in value for value in self._placed[first:]):  # bash 4 misreads \" here
                raise _refuse("in a here-document's ${...}", "must hold no double quote")
        return out

    def _backticks(self, quoted: bool) -> str:
        """The shell takes one layer of backslashes off the text, and reads what is left as commands."""
        text = self._take(r"([^`\\]|\\.)*")
        if HOLE not in text:
            return text
        inner = re.sub(r'\\([\\`$"])' if quoted else r"\\([\\`$])", r"\1", text)
        return _escaped(_Scanner(inner, self._values, in_substitution=True).commands(), "\\`")

    def _here_operator(self) -> str:
        operator = self._take(r"<<-?[ \t]*")
        word = self._take(r"""('[^']*'|"[^"]*"|\\.|[^ \t\n;&|()<>])*""")
        if HOLE in word:
            raise _refuse("cannot be a here-document's delimiter:", "write the delimiter out")
        delimiter = re.sub(r"""'([^']*)'|"([^"]*)"|\\(.)""", r"\1\2\3", word)
        self._awaited.append(HereDocument(delimiter, literal=delimiter != word, strips_tabs="-" in operator))
        return operator + word

    def _here_documents(self) -> str:
        awaited, self._awaited = self._awaited, []
        return "".join(map(self._here_document, awaited))

    def _here_document(self, document: HereDocument) -> str:
        body = self._text[self._at :]
        body = body[: self._end_of(document, body)]
        self._at += len(body)
        values = [next(self._values) for _ in range(body.count(HOLE))]
        scanner = _Scanner(body, iter(values), in_document=True)
        if document.literal:
            out = scanner._filled(body, str)
        else:
            out = scanner._until("", lambda value: _escaped(value, "\\$`"), quoted=True)
        if values:
            self._check_here_document(document, body, out, values)
        return out + self._take(r"\t*" * document.strips_tabs + re.escape(document.delimiter) + r"\n?")

    def _check_here_document(self, document: HereDocument, body: str, out: str, values: list[str]) -> None:
        if self._end_of(document, out + "\n") <= len(out) - (not document.delimiter):
            raise _refuse("in a here-document", f"must not make a line of its delimiter, {document.delimiter}")
        starts_line = [not before.rpartition("\n")[2].strip("\t") for before in body.split(HOLE)]
        for value, first in zip(values, starts_line, strict=False):
            if document.strips_tabs and re.search("\n\t", "\n" * first + value):
                raise Failure("a value in a <<- here-document would lose the tabs that start its lines", "variable")
        # Lines are joined before a $(...) in the document is read, and by bash 4 also before one around it is.
        joins_inside = not document.literal and len(_joints(out)) != len(_joints(body))
        if joins_inside or (self._in_substitution and out.count("\\\n") != body.count("\\\n")):
            raise _refuse("in a here-document with $(...)", "must not end a line with a backslash")

    def _end_of(self, document: HereDocument, text: str) -> int:
        """Where the line that ends it starts. Within $(...), bash also takes `EOF)` for one."""
        start = 0
        for line in re.findall(r"[^\n]*\n?" if document.literal else r"(?:[^\n\\]|\\.?)*\n?", text, re.S):
            joined = (line if document.literal else line.replace("\\\n", "")).removesuffix("\n")
            joined = joined.lstrip("\t") if document.strips_tabs else joined
            closes = self._in_substitution and joined.startswith(document.delimiter) and ")" in joined
            if joined == document.delimiter or closes:
                break
            start += len(line)
        return start


def _joints(text: str) -> list[str]:
    return [escape for escape in re.findall(r"\\.", text, re.S) if escape == "\\\n"]


def _single_quoted_unless_simple(value: str) -> str:
    return value if SIMPLE.fullmatch(value) else _single_quoted(value)


def _close_escape(match: re.Match[str]) -> str:
    if match[1] is None:
        return match[0]
    return "\\" + match[1] if match[1] in ("\\", "\\c") else match[1] + "'$'"


def _in_test(command: list[Word]) -> bool:
    return bool(command) and command[0].text == "[[" and all(word.text != "]]" for word in command)


def _follow_operator(operator: str, command: list[Word], unclosed: list[str]) -> None:
    if operator == "(":
        unclosed.append(operator)
    elif operator == ")" and unclosed[-1:] == ["("]:
        unclosed.pop()
    if not _in_test(command):
        command.clear()


def _follow_word(word: Word, command: list[Word], unclosed: list[str]) -> None:
    """Keeps the words of the current command, and checks those that bash will evaluate as arithmetic."""
    if not command and word.text == "case":
        unclosed.append(word.text)
    elif word.text == "esac" and unclosed[-1:] == ["case"] and not command:
        unclosed.pop()
    if _in_test(command):
        if word.text in NUMERIC_TESTS:
            _require_numbers(command[-1].values)
        elif command[-1].text in NUMERIC_TESTS:
            _require_numbers(word.values)
        elif command[-1].text == "-v":
            _require_simple(word.values, "after -v")
    elif command and command[0].text == "let":
        _require_numbers(word.values)
    if command or word.text not in OPENING_KEYWORDS:
        command.append(word)
