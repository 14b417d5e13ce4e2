"""Bash's grammar, one logical line at a time.

tree-sitter-bash is not used, because it misreads without reporting an error: it takes the line after
`a | b | c` for more arguments if that line redirects, and misses substitutions in here-documents. Either would rate
a deletion as harmless. The tests hold this parser against `bash -n`.
"""

import re
from collections.abc import Iterator

from stepwell.shellsyntax.words import (
    NAME,
    QUOTED,
    SPACE,
    Assignment,
    Call,
    Line,
    Redirect,
    Region,
    Scanner,
    ShellError,
    UnterminatedHeredoc,
    Word,
)

KEYWORD = re.compile(
    r"(if|then|elif|else|fi|for|select|while|until|do|done|case|esac|in|function|time|[{}!]|\[\[|\]\])(?![^\s;&|()<>])"
)
CLOSERS = frozenset({"then", "elif", "else", "fi", "do", "done", "esac", "}"})
REDIRECT = re.compile(r"(?:\d*+|\{\w+\})(<<<|<<-|<<|<>|<&|>&|>>|>\||[<>](?!\())|(&>>?)")
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+)(?:\[[^\]\n]*+\])?\+?=", re.ASCII)
COMMENT = re.compile(r"#[^\n]*")
DECLARERS = frozenset({"export", "declare", "typeset", "readonly", "local"})
MAX_UPSTREAM = 16  # keeps a very long pipeline linear
READ_OPTIONS = re.compile(r"-[a-zA-Z]*[dinNptu]")  # those of `read` that take a value


def parse(text: str, with_blanks: bool = False) -> Iterator[Line]:
    """`with_blanks` also gives what stands between the commands, for the sake of its comments."""
    parser = Parser(text)
    while True:
        line = parser.next_line()
        if with_blanks:
            yield parser.gap
        if line is None:
            return
        yield line


class Parser(Scanner):
    def __init__(self, text: str, position: int = 0) -> None:
        super().__init__(text, position)
        self.heredocs: list[Redirect] = []  # their bodies start after the next newline
        self.gap = self.line  # what stood before the latest line

    def next_line(self) -> Line | None:
        self.line = self.gap = Line(self.position)
        self._skip_lines()
        if self.position >= self.end:
            return None
        line = self.line = Line(self.position)
        while self._and_or() and not self._at_line_end():
            pass
        if not self._at_line_end():
            raise self._unexpected()
        line.end = self.position
        had_heredocs = bool(self.heredocs)
        self._newline()
        if had_heredocs:
            line.end = self.position - self.text.endswith("\n", 0, self.position)
        return line

    def commands_until(self, closer: str) -> None:
        outer, self.heredocs = self.heredocs, []
        try:
            self._commands()
        finally:
            self.heredocs = outer + self.heredocs
        if closer:
            self._expect(closer)
        elif self.position < self.end:
            raise self._unexpected()

    def skip(self) -> None:
        if not self.at((" ", "\t", "\\", "#")):
            return
        self.take(SPACE)
        if self.at("#") and (comment := self.take(COMMENT)):
            self.line.comments.append(comment.span())

    def _at_line_end(self) -> bool:
        self.skip()
        return self.position >= self.end or self.at("\n")

    def _skip_lines(self) -> None:
        while self._at_line_end() and self.position < self.end:
            self._newline()

    def _newline(self) -> None:
        self.position = min(self.position + 1, self.end)
        waiting, self.heredocs = self.heredocs, []
        for heredoc in waiting:
            self._heredoc(heredoc)

    def _heredoc(self, heredoc: Redirect) -> None:
        marker, start = heredoc.target, self.position
        expands = marker.text == self.text[marker.start : marker.end]
        continued = False
        while self.position < self.end:
            row_start = self.position
            row_end = found if (found := self.text.find("\n", row_start, self.end)) >= 0 else self.end
            row = self.text[row_start:row_end]
            self.position = min(row_end + 1, self.end)
            if not continued and (row.lstrip("\t") if heredoc.operator == "<<-" else row) == marker.text:
                since = self._counts()
                if expands:
                    with self.within(start, row_start):
                        self.expansions()
                else:
                    self.line.quoted.append((start, row_start))
                kind, tabs = "document" if expands else "literal document", heredoc.operator[2:] or " "
                self.line.regions += [
                    Region("delimiter", marker.start, marker.end),
                    Region(kind, start, row_start, tabs + marker.text),
                ]
                heredoc.body = self._stretch(start, row_start, since)
                return
            continued = expands and (len(row) - len(row.rstrip("\\"))) % 2 == 1
        message = f"the here-document is never ended: no line holds only {marker.text}"
        if marker.text in map(str.strip, self.text[start : self.end].split("\n")):
            message += " (one does, but for the blanks around it)"
        raise UnterminatedHeredoc(message, marker.start, unfinished=True)

    def _counts(self) -> tuple[int, int]:
        return len(self.unknown), len(self.line.expanded)

    def _stretch(self, start: int, end: int, since: tuple[int, int]) -> Word:
        """Source as one word, with what was expanded since `_counts` was called."""
        expands, variables = len(self.unknown) > since[0], tuple(self.line.expanded[since[1] :])
        return Word(self.text[start:end], start, end, QUOTED * expands, expands, variables)

    def _unexpected(self, wanted: str = "") -> ShellError:
        if self.position >= self.end:
            return ShellError(f"`{wanted}` is missing" if wanted else "it is cut short", self.line.start, True)
        token = self.text[self.position : self.position + 20].split("\n")[0].split(" ")[0]
        return ShellError(f"unexpected `{token}`" if token else "unexpected end of line", self.position)

    def _keyword(self) -> str:
        found = KEYWORD.match(self.text, self.position, self.end)
        return found[1] if found else ""

    def _accept(self, token: str) -> bool:
        self.skip()
        if found := self.at(token) if token in "()" else self._keyword() == token:
            self.position += len(token)
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected(token)

    def _commands(self) -> bool:
        """Parse up to whatever closes the construct, and say whether there was anything."""
        found = False
        while True:
            self._skip_lines()
            if self.position >= self.end or self.at((")", ";;", ";&")) or self._keyword() in CLOSERS:
                return found
            found = True
            if not self._and_or() and not self._at_line_end():
                return True

    def _body(self, *closers: str) -> str:
        if self._commands():
            for closer in closers:
                if self._accept(closer):
                    return closer
        raise self._unexpected(closers[-1])

    def _and_or(self) -> bool:
        """Parse `a && b || c`, and say whether a `;` or `&` follows it."""
        first = len(self.line.calls)
        self._pipeline()
        while self.at(("&&", "||")):
            self.position += 2
            self._skip_lines()
            self._pipeline()
        if self.at((";;", ";&")) or not self.at((";", "&")):
            return False
        if self.at("&"):
            for call in self.line.calls[first:]:
                call.background = True
        self.position += 1
        return True

    def _pipeline(self) -> None:
        while (keyword := self._keyword()) in ("!", "time"):
            self.position += len(keyword)
            self.take(re.compile(r"[ \t]+-p\b"))
            if self._at_line_end() or self.at(";"):
                return
        start = len(self.line.calls)
        stages = [self._command()]
        while self.at("|") and not self.at("||"):
            self.position += 2 if self.at("|&") else 1
            self._skip_lines()
            first = len(self.line.calls)
            stages.append(self._command())
            upstream = self.line.calls[max(start, first - MAX_UPSTREAM) : first]
            for call in self.line.calls[first:]:
                call.fed, call.upstream = True, call.upstream or upstream
        if not self.depth:
            self.line.stages = stages

    def _command(self) -> Call | None:
        keyword = self._keyword()
        if keyword in ("", "time") and not self.at("("):
            return self._simple()
        self.line.compound = True
        first = len(self.line.calls)
        with self.deeper(subshell=not keyword and not self.at("((")):
            self._compound(keyword)
        rest = Call()
        self.skip()
        while self._redirect(rest):
            self.skip()
        if any(each.operator.startswith("<") for each in rest.redirects):
            for call in self.line.calls[first:]:
                call.fed, call.upstream = True, call.upstream or [rest]
        if rest.redirects:
            rest.words.append(Word("echo", self.position, self.position))  # stands for what the construct prints
            self.line.calls.append(rest)
        return None

    def _compound(self, keyword: str) -> None:
        if keyword in CLOSERS or keyword in ("in", "]]", "!"):
            raise self._unexpected()
        self.position += len(keyword)
        match keyword:
            case "if":
                self._if()
            case "while" | "until":
                self._body("do")
                self._body("done")
            case "for" | "select":
                self._for()
            case "case":
                self._case()
            case "{":
                self._body("}")
            case "[[":
                self._test()
            case "function":
                self._function(self._needed_word())
            case _ if not (self.at("((") and self.arithmetic()):
                self.position += 1
                self._body(")")

    def _needed_word(self) -> Word:
        self.skip()
        if not (word := self.word()):
            raise self._unexpected()
        return word

    def _if(self) -> None:
        closer = "elif"
        while closer == "elif":
            self._body("then")
            closer = self._body("elif", "else", "fi")
        if closer == "else":
            self._body("fi")

    def _for(self) -> None:
        self.skip()
        if not (self.at("((") and self.arithmetic()):
            name = self._needed_word()
            self._skip_lines()
            if self._accept("in"):
                while not self._at_line_end() and not self.at(";"):
                    self._needed_word()
            self.assign(name.text)
        self.skip()
        self.position += self.at(";")
        self._skip_lines()
        if self._accept("{"):
            self._body("}")
        else:
            self._expect("do")
            self._body("done")

    def _case(self) -> None:
        self._needed_word()
        self._skip_lines()
        self._expect("in")
        self._skip_lines()
        while not self._accept("esac"):
            self._accept("(")
            self._needed_word()
            while not self._accept(")"):
                if not self.at("|"):
                    raise self._unexpected(")")
                self.position += 1
                self._needed_word()
            self._commands()
            if not self.take(re.compile(";;&|;;|;&")):
                self._expect("esac")
                return
            self._skip_lines()

    def _test(self) -> None:
        start, words = self.position, []
        self._skip_lines()
        while not self._accept("]]"):
            self._note_probe()
            if word := self.word():
                words.append(word)
            elif not self.take(re.compile(r"&&|[|()<>]")):
                raise self._unexpected("]]")
            self._skip_lines()
        self.line.tests.append(words)
        self.note("test", start)

    def _note_probe(self) -> None:
        """`-z "$x"` allows for x not being set, so x is no input."""
        if probe := re.compile(r'-[zn] +"?\$\{?(\w+)').match(self.text, self.position, self.end):
            self.line.bound.add(probe[1])

    def _function(self, name: Word) -> None:
        if self._accept("("):
            self._expect(")")
        self._skip_lines()
        if self._keyword() in ("", "time", "function") and not self.at("("):
            raise self._unexpected("{")
        self.line.functions.append(name.text)
        self.functions += 1
        try:
            self._command()
        finally:
            self.functions -= 1

    def _redirect(self, call: Call) -> bool:
        if not (found := self.take(REDIRECT)):
            return False
        redirect = Redirect(found[1] or found[2], self._needed_word())
        call.redirects.append(redirect)
        if redirect.operator in ("<<", "<<-"):
            self.heredocs.append(redirect)
        return True

    def _simple(self) -> Call | None:
        call = Call(top=not self.depth)
        while self._redirect(call) or self._argument(call):
            self.skip()
        if self.at("(") and len(call.words) == 1 and not call.assigned and not call.redirects:
            self._function(call.words[0])
            return None
        if not (call.words or call.assigned or call.redirects):
            raise self._unexpected()
        self.line.calls.append(call)
        if call.words:
            self._note_assignments(call)
        return call

    def _argument(self, call: Call) -> bool:
        program = call.words[0].text if call.words else None
        if program in ("[", "test"):
            self._note_probe()
        may_assign = program is None or program in DECLARERS
        assignment = ASSIGNMENT.match(self.text, self.position, self.end) if may_assign else None
        since = self._counts()
        if assignment and self.text.startswith("(", assignment.end(), self.end):
            self.position = assignment.end() + 1
            self._skip_lines()
            while not self._accept(")"):
                self._needed_word()
                self._skip_lines()
        elif not (word := self.word()):
            return False
        elif not assignment:
            call.words.append(word)
            return True
        if assignment:
            call.assigned.append(assignment[1])
            value = self._stretch(assignment.end(), self.position, since)
            self.line.assignments.append(Assignment(assignment[1], value))
            self._note_assignment(call, assignment[1])
        return True

    def _note_assignment(self, call: Call, name: str) -> None:
        if call.words:
            self.assign(name, local=call.words[0].text == "local", noted=True)
            return
        self.skip()
        if self.position >= self.end or self.text[self.position] in "\n;&|)":  # else they are for one program only
            for each in call.assigned:
                self.assign(each, noted=True)

    def _note_assignments(self, call: Call) -> None:
        """The builtins that set the variables which they name."""
        program, *rest = (word.text for word in call.words)
        names: list[str] = []
        if program == "read":
            before = ["", *rest]
            names = [name for index, name in enumerate(rest) if not READ_OPTIONS.fullmatch(before[index])]
        elif program in ("mapfile", "readarray"):
            names = rest[-1:]
        elif program == "getopts" or (program == "printf" and rest[:1] == ["-v"]):
            names = rest[1:2]
        elif program == "alias":
            self.line.functions += [each.partition("=")[0] for each in rest if "=" in each]
        elif program == "let":
            names = [found[0] for each in rest if (found := NAME.match(each))]
        elif program in ("local", "declare", "typeset", "unset") and "-p" not in rest:
            self.line.bound.update(rest)
        if program in DECLARERS:  # `export "a=b"`
            names = [found[1] for each in rest if (found := ASSIGNMENT.match(each))]
        for name in names:
            if NAME.fullmatch(name):
                self.assign(name)
