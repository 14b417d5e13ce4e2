"""Patterns for commands, such as `git push -f|--force`. The risk table and the users' own are written in them.

After the program come its leading operands, in order, and options, anywhere. `a|b` is either, `*` in a word is any
text, `...` passes over subcommands, and a final `$` allows no more operands. `--name=value` also fixes the value.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from stepwell.shellsyntax.arguments import Arguments, Option, program_name
from stepwell.shellsyntax.words import Word

MAX_SUBCOMMANDS = 8


class Term(NamedTuple):
    """One word of a pattern: any of these texts or wildcards."""

    texts: frozenset[str]
    wildcards: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "Term":
        choices = text.split("|")
        return cls(frozenset(choices), tuple(each for each in choices if "*" in each))

    def fits(self, text: str) -> bool:
        return text in self.texts or (bool(self.wildcards) and any(fnmatchcase(text, each) for each in self.wildcards))


ANY, SUBCOMMANDS, END = map(Term.parse, ("*", "...", "$"))


class Pattern(NamedTuple):
    label: str
    operands: tuple[Term, ...]
    options: tuple[Term, ...]

    @property
    def detail(self) -> int:
        return len(self.options) + sum(term not in (SUBCOMMANDS, END) for term in self.operands)

    def _has_another_verb(self, arguments: Arguments) -> bool:
        """A short cut, which rules out most patterns."""
        if not self.operands or (first := self.operands[0]).wildcards or first in (SUBCOMMANDS, END):
            return False
        return not arguments.operands or arguments.operands[0].text not in first.texts

    def may_match(self, arguments: Arguments, expanded: bool = False) -> bool:
        """With every benefit of the doubt. If `expanded`, an expansion is taken for whatever the pattern needs."""
        if not expanded and self._has_another_verb(arguments):
            return False
        if not (expanded and arguments.may_hide_option) and not all(
            any(_may_be(term, option) for option in arguments.options) or ("--" in term.texts and _dashes(arguments))
            for term in self.options
        ):
            return False
        return _Match(arguments, None, expanded).verb(self.operands) is not None

    def surely_matches(self, arguments: Arguments, groups: Container[str] | None = None) -> int | None:
        """The position of the last operand that it names, or -1; None if it does not match.

        `...` passes only over `groups`, if they are given.
        """
        if self._has_another_verb(arguments):
            return None
        if not all(any(_is(term, option) for option in arguments.options) for term in self.options):
            return None
        return _Match(arguments, groups, False).verb(self.operands)


class Patterns:
    """Labelled patterns by program. Each is taken apart only when its program comes up, to keep start-up short."""

    def __init__(self, labelled: Iterable[tuple[str, str]]) -> None:
        self.by_program: dict[str, list[tuple[str, str]]] = {}
        self._parsed: dict[str, list[Pattern]] = {}
        for label, pattern in labelled:
            programs, _, rest = pattern.strip().partition(" ")
            for program in programs.split("|"):
                self.by_program.setdefault(program_name(program), []).append((label, rest))

    @classmethod
    def of(cls, **tables: str) -> "Patterns":
        return cls((label, row) for label, table in tables.items() for row in table.strip().splitlines())

    def of_program(self, program: str) -> Sequence[Pattern]:
        if program not in self.by_program:
            return ()
        if program not in self._parsed:
            self._parsed[program] = [_parse(label, rest.split()) for label, rest in self.by_program[program]]
        return self._parsed[program]

    def matching(self, arguments: Arguments) -> Iterator[Pattern]:
        return (pattern for pattern in self.of_program(arguments.program) if pattern.may_match(arguments))


def _parse(label: str, terms: list[str]) -> Pattern:
    operands = tuple(Term.parse(term) for term in terms if not term.startswith("-"))
    return Pattern(label, operands, tuple(Term.parse(term) for term in terms if term.startswith("-")))


def _dashes(arguments: Arguments) -> bool:
    return arguments.dashes is not None


def _is(term: Term, option: Option) -> bool:
    if option.value is None:
        return option.sure and term.fits(option.name)
    is_off = option.value.text.lower() in ("false", "none", "no", "0") or option.value.expands
    return option.sure and (term.fits(f"{option.name}={option.value.text}") or (term.fits(option.name) and not is_off))


def _may_be(term: Term, option: Option) -> bool:
    if term.fits(option.name) or (option.value and term.fits(f"{option.name}={option.value.text}")):
        return True
    may_abbreviate = not option.known and option.name.startswith("--")
    return may_abbreviate and any(text.startswith(option.name) and "=" not in text for text in term.texts)


class _Match(NamedTuple):
    arguments: Arguments
    groups: Container[str] | None
    expanded: bool

    def verb(self, terms: Sequence[Term], at: int = 0, last: int = -1) -> int | None:
        operands, positions = self.arguments.operands, self.arguments.positions
        if not terms:
            return last
        if terms[0] == END:
            return last if at == len(operands) else None
        if at == len(operands):
            return None
        if terms[0] != SUBCOMMANDS:
            if not self._fits(terms[0], operands[at]):
                return None
            return self.verb(terms[1:], at + 1, last if terms[0] == ANY else positions[at])
        found = self.verb(terms[1:], at, last)
        return self.verb(terms, at + 1, last) if found is None and self._is_subcommand(at) else found

    def _fits(self, term: Term, word: Word) -> bool:
        return term.fits(word.text) or (self.expanded and word.expands)

    def _is_subcommand(self, at: int) -> bool:
        """What follows an unknown option may be its value, so subcommands end there."""
        start, *following = self.arguments.positions[at : at + 2]
        if not following or at >= MAX_SUBCOMMANDS:
            return False
        if any(not option.known and start < option.position < following[0] for option in self.arguments.options):
            return False
        return self.groups is None or self.arguments.operands[at].text in self.groups
