"""Bash's words: quotes, expansions, and what they hide."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from stepwell.shellsyntax.literals import ANSI_QUOTED, unquote

MAX_DEPTH = 40
BLANK = "\ufdd0"  # stands for each character of a placeholder, which bash would take for redirections
# In a word's shape: text that is known only when it runs. It stays within its word, may split, or is meant as several.
QUOTED, UNQUOTED, SEVERAL = "\ufdd1", "\ufdd2", "\ufdd3"
UNKNOWN = QUOTED + UNQUOTED + SEVERAL

SPACE = re.compile(r"(?:[ \t]|\\\n)*")
PLAIN = re.compile(r"[^ \t\n|&;()<>'\"\\$`]+")
SIMPLE_WORD = re.compile(rf"[\w{BLANK}%,./:=-]++(?![^ \t\n|&;)])")
NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
OLD_ARITHMETIC = re.compile(r"\$\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]")
SPECIAL_PARAMETER = re.compile(r"[-@*#?$!0-9]")
PARAMETER = r"(?a)[#!]?([A-Za-z_]\w*)(?:\[[^\]$]{0,99}\])?(:?[-=+])?"
SPECIAL = re.compile(r"[\\$`\"'(){}]")
LIST = re.compile(r"\$(?:[@*]|\{(?:[@*]|!?\w+\[[@*]\]|!\w+[@*]))")
PATTERN = re.compile(r"[*?\[]|\{(?=[^{}]{0,200}(?:,|\.\.))")
# An expansion starts it, and no path or address follows; or one is in an option's name; or it is several words.
MAYBE_OPTION = re.compile(rf"[{UNKNOWN}]++(?![/:.@])|-[^=]*[{UNKNOWN}]|.*{SEVERAL}", re.DOTALL)
COUNTED = r"(?a)\b([A-Za-z_]\w*+)\s*+(?:[-+*/%]?=(?!=)|\+\+|--)"


class ShellError(Exception):
    def __init__(self, message: str, position: int, unfinished: bool = False) -> None:
        super().__init__(message)
        self.position = position
        self.unfinished = unfinished  # more lines could complete it


class UnterminatedHeredoc(ShellError):
    pass


class Word(NamedTuple):
    text: str  # without its quotes; expansions stay as written
    start: int
    end: int
    shape: str = ""  # the text with a mark for each expansion and wildcard; empty if it has none
    expands: bool = False  # a variable or a substitution is in it
    variables: tuple[str, ...] = ()  # those that it expands, at any depth

    @property
    def may_be_option(self) -> bool:
        return bool(self.shape and MAYBE_OPTION.match(self.shape))

    @property
    def is_list(self) -> bool:
        return SEVERAL in self.shape

    @property
    def may_split(self) -> bool:
        """Whether it may well be several words, as `$FLAGS` may. `$user:$password` is taken for one."""
        return self.is_list or (UNQUOTED in self.shape and not self.shape.strip(UNKNOWN))


class Region(NamedTuple):
    """A construct's extent, for whoever must know what stands around a position."""

    kind: str
    start: int
    end: int
    detail: str = ""


class Assignment(NamedTuple):
    name: str
    value: Word | None  # None if it may be anything in its line, as for `read`


class Redirect:
    def __init__(self, operator: str, target: Word) -> None:
        self.operator = operator
        self.target = target
        self.body: Word | None = None  # of a here-document


class Call:
    """A simple command."""

    def __init__(self, top: bool = False) -> None:
        self.words: list[Word] = []
        self.assigned: list[str] = []
        self.redirects: list[Redirect] = []
        self.top = top  # not inside a loop, a group or a substitution
        self.fed = False  # by a pipe
        self.upstream: Sequence[Call] = ()  # what writes into that pipe, directly or through other stages
        self.background = False


class Line:
    """A logical line, flattened to what analysis needs. Dicts serve as ordered sets."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.end = 0
        self.calls: list[Call] = []  # at any depth
        self.stages: list[Call | None] = []  # of its last pipeline; None for a compound command
        self.reads: dict[str, None] = {}
        self.sets: dict[str, None] = {}
        self.bound: set[str] = set()  # also those set only in a subshell or a function, or tested for
        self.assignments: list[Assignment] = []  # also those for one program only
        self.expanded: list[str] = []  # each variable that it expands, as often as it does
        self.functions: list[str] = []  # and aliases, that it defines
        self.quoted: list[tuple[int, int]] = []
        self.comments: list[tuple[int, int]] = []
        self.regions: list[Region] = []
        self.tests: list[list[Word]] = []  # the words of each [[ ]]
        self.compound = False
        self.opaque = False  # part of it is only parsed when it runs


class Scanner:
    def __init__(self, text: str, position: int = 0) -> None:
        self.text = text
        self.position = position
        self.end = len(text)
        self.line = Line(position)
        self.depth = 0
        self.subshells = 0
        self.functions = 0
        self.unknown: list[tuple[int, int]] = []  # the outermost expansions so far

    def commands_until(self, closer: str) -> None:
        """Parse the commands of a substitution, and its closer if it has one."""
        raise NotImplementedError

    def at(self, prefix: str | tuple[str, ...]) -> bool:
        return self.text.startswith(prefix, self.position, self.end)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position, self.end):
            self.position = found.end()
        return found

    @contextmanager
    def deeper(self, subshell: bool = False) -> Iterator[None]:
        if self.depth >= MAX_DEPTH:
            raise ShellError(f"it is nested more than {MAX_DEPTH} deep", self.position)
        self.depth += 1
        self.subshells += subshell
        try:
            yield
        finally:
            self.depth -= 1
            self.subshells -= subshell

    @contextmanager
    def within(self, start: int, end: int) -> Iterator[None]:
        """Look into a stretch that bash parses only when it runs, so that a fault there is no syntax error."""
        outside = self.position, self.end
        self.position, self.end = start, end
        try:
            yield
        except ShellError:
            self.line.opaque = True
            self.line.regions.append(Region("unparsed", start, end))
        finally:
            self.position, self.end = outside

    def note(self, kind: str, start: int) -> None:
        """A construct ends here."""
        self.line.regions.append(Region(kind, start, self.position))

    def _escape(self) -> None:
        self.line.regions.append(Region("escape", self.position, self.position + 1))
        self.position = min(self.position + 2, self.end)

    def assign(self, name: str, local: bool = False, noted: bool = False) -> None:
        if not noted:
            self.line.assignments.append(Assignment(name, None))
        self.line.bound.add(name)
        if not local and not self.subshells:
            self.line.sets[name] = None

    def word(self) -> Word | None:
        start = part_start = self.position
        if simple := self.take(SIMPLE_WORD):  # most words
            return Word(simple[0], start, self.position)
        parts, shapes = [], []
        first = known = len(self.unknown)
        variables = len(self.line.expanded)
        while self.position < self.end and (part := self._part(start)) is not None:
            parts.append(part)
            shapes.append(self._shape(part, part_start, self.unknown[known:]))
            part_start, known = self.position, len(self.unknown)
        if not parts:
            return None
        self.note("word", start)
        text, shape = "".join(parts), "".join(shapes)
        if shape == text or text in ("[", "[["):
            return Word(text, start, self.position)
        return Word(text, start, self.position, shape, known > first, tuple(self.line.expanded[variables:]))

    def _shape(self, part: str, start: int, expansions: list[tuple[int, int]]) -> str:
        opening = self.text[start]
        if not expansions:
            if opening in "'\"\\$<>(":
                return part
            return PATTERN.sub(lambda found: SEVERAL if found[0] == "{" and not found.start() else QUOTED, part)
        if opening != '"':
            return SEVERAL if LIST.match(part) or re.match(r"\$\{.*\s", part) else UNQUOTED
        shape, position = "", start + 1
        for first, last in expansions:
            shape += self.text[position:first] + (SEVERAL if LIST.match(self.text, first) else QUOTED)
            position = last
        return shape + self.text[position : self.position - 1]

    def _part(self, word_start: int) -> str | None:
        if plain := self.take(PLAIN):
            return plain[0]
        start = self.position
        match self.text[start]:
            case "\\":
                self._escape()
                return self.text[start + 1 : self.position].strip("\n")
            case "'":
                return self._single_quoted()
            case '"':
                return self._double_quoted()
            case "$" if self.at("$'"):
                if not (found := self.take(re.compile(ANSI_QUOTED, re.DOTALL))):
                    raise ShellError("a $' is never closed", start, unfinished=True)
                self.line.quoted.append(found.span())
                self.note("ansi", start)
                self.line.opaque |= bool(re.search(r"\\[xuUc0]", found[0]))  # shells differ on these
                return unquote(found[0])
            case "$" | "`":
                self._expansion()
            case "<" | ">" if self.at(("<(", ">(")):
                known = len(self.unknown)
                self._substitution()
                del self.unknown[known:]  # whatever is in it, it is the name of a pipe
            case "(" if start > word_start and self.text[start - 1] in "?*+@!":
                self.position += 1
                self._until(")", "(")
                self.note("pattern", start)
            case _:
                return None
        return self.text[start : self.position]

    def _single_quoted(self) -> str:
        start = self.position
        if (close := self.text.find("'", start + 1, self.end)) < 0:
            raise ShellError("a ' is never closed", start, unfinished=True)
        self.position = close + 1
        self.line.quoted.append((start, close))
        self.note("single", start)
        return self.text[start + 1 : close]

    def _double_quoted(self) -> str:
        start = self.position
        self.position += 1
        if not self.expansions('"'):
            raise ShellError('a " is never closed', start, unfinished=True)
        self.note("double", start)
        inside = self.text[start + 1 : self.position - 1]
        return re.sub(r'\\(?:\n|(["$`\\]))', r"\1", inside) if "\\" in inside else inside

    def expansions(self, closer: str = "") -> bool:
        """Pass over text in which only $, ` and \\ mean anything. False if it ends before the closer."""
        start = self.position
        while found := SPECIAL.search(self.text, self.position, self.end):
            self.position = found.start()
            if found[0] in "$`":
                self.line.quoted.append((start, self.position))
                self._expansion()
                start = self.position
                continue
            if found[0] == "\\":
                self._escape()
                continue
            self.position += 1
            if found[0] == closer:
                break
        self.line.quoted.append((start, self.position if found else self.end))
        return found is not None

    def _expansion(self) -> None:
        start, known = self.position, len(self.unknown)
        if self.at("`"):
            self._backquoted()
        elif self.at("$((") and self.arithmetic(1):
            pass
        elif self.at("$("):
            self._substitution()
        elif bracketed := self.take(OLD_ARITHMETIC):
            self.line.opaque |= bool(re.search(r"\$\(|`", bracketed[0]))
            self.note("arithmetic", start)
        elif self.at("${"):
            self.position += 2
            if found := re.compile(PARAMETER).match(self.text, self.position, self.end):
                self._parameter(found[1], found[2] or "")
            self._until("}")
            self.note("parameter", start)
            self.line.opaque |= self.text.endswith("@P}", start, self.position)  # expands the value like a prompt
        else:
            self.position += 1
            if name := self.take(NAME):
                self._parameter(name[0], "")
                self.note("variable", start)
            elif not self.take(SPECIAL_PARAMETER):
                self.note("dollar", start)
                return
        self.unknown[known:] = [(start, self.position)]

    def _parameter(self, name: str, fallback: str) -> None:
        self.line.expanded.append(name)
        if fallback.endswith("="):
            self.assign(name)
        elif not fallback and not self.functions and name not in self.line.bound:
            self.line.reads[name] = None

    def _substitution(self) -> None:
        start = self.position
        self.position += 2
        with self.deeper(subshell=True):
            self.commands_until(")")
        self.note("commands", start)

    def _backquoted(self) -> None:
        start = self.position
        if not self.take(re.compile(r"`(?:[^`\\]|\\.)*+`", re.DOTALL)):
            raise ShellError("a ` is never closed", start, unfinished=True)
        self.note("backquotes", start)
        self.line.opaque |= self.text.find("\\`", start, self.position) >= 0
        with self.deeper(subshell=True), self.within(start + 1, self.position - 1):
            self.commands_until("")

    def _until(self, closer: str, opener: str = "") -> None:
        start, open_count = self.position, 1
        with self.deeper():
            while open_count:
                if not (found := SPECIAL.search(self.text, self.position, self.end)):
                    raise ShellError(f"a {closer} is missing", start, unfinished=True)
                self.position = found.start()
                if found[0] in "(){}":
                    self.position += 1
                    open_count += (found[0] == opener) - (found[0] == closer)
                else:
                    self._part(self.position)

    def arithmetic(self, offset: int = 0) -> bool:
        """Pass over (( )), unless the brackets turn out to be one subshell in another."""
        start, open_count = self.position + offset + 2, 1
        for bracket in re.compile(r"[()]").finditer(self.text, start, self.end):
            open_count += 1 if bracket[0] == "(" else -1
            if open_count:
                continue
            if not self.text.startswith("))", bracket.start(), self.end):
                return False
            with self.deeper(), self.within(start, bracket.start()):
                self.expansions()
            for name in re.compile(COUNTED).findall(self.text, start, bracket.start()):
                self.assign(name)
            self.position = bracket.end() + 1
            self.note("arithmetic", start)
            return True
        raise ShellError("a (( is never closed", start, unfinished=True)
