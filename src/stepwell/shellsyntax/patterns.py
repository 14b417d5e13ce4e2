"""Patterns for commands, such as `git push -f|--force`. The risk table and the users' own are written in them.

After the program come its leading operands, in order, and options, anywhere. `a|b` is either, `*` in a word is any
text, `...` passes over subcommands, and a final `$` allows no more operands.
"""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from stepwell.shellsyntax.arguments import VALUED, has_option, operand_indexes, program_name


class Pattern(NamedTuple):
    label: str
    operands: tuple[str, ...]
    options: tuple[str, ...]

    @property
    def detail(self) -> int:
        return len(self.options) + sum(term not in ("...", "$") for term in self.operands)


class Patterns:
    """Labelled patterns by program. Each is taken apart only when its program comes up, to keep start-up short."""

    def __init__(self, labelled: Iterable[tuple[str, str]]) -> None:
        self.by_program: dict[str, list[tuple[str, str]]] = {}
        for label, pattern in labelled:
            programs, _, rest = pattern.strip().partition(" ")
            for program in programs.split("|"):
                self.by_program.setdefault(program_name(program), []).append((label, rest))

    @classmethod
    def of(cls, **tables: str) -> "Patterns":
        return cls((label, row) for label, table in tables.items() for row in table.strip().splitlines())

    def matching(self, program: str, arguments: Sequence[str]) -> Iterator[Pattern]:
        if program not in self.by_program:
            return
        indexes = operand_indexes(arguments, VALUED.get(program, "").split())
        operands = [arguments[index] for index in indexes]
        subcommands = sum(index == indexes[0] + count for count, index in enumerate(indexes))
        for label, rest in self.by_program[program]:
            terms = rest.split()
            options = tuple(term for term in terms if term.startswith("-"))
            wanted = tuple(term for term in terms if not term.startswith("-"))
            if _leads(wanted, operands, subcommands) and all(_given(each, arguments, label) for each in options):
                yield Pattern(label, wanted, options)


def _given(term: str, arguments: Sequence[str], label: str) -> bool:
    if label == "read":  # the l of `kill -kill` must not pass for -l
        return any(
            word == option or (len(option) == 2 and option[1].isalpha() and word.startswith(option))
            for option in term.split("|")
            for word in arguments
        )
    return has_option(arguments, *term.split("|"))


def _leads(terms: Sequence[str], operands: Sequence[str], subcommands: int) -> bool:
    if not terms:
        return True
    if terms[0] == "$":
        return not operands
    if terms[0] == "...":
        return any(_leads(terms[1:], operands[skip:], subcommands - skip) for skip in range(min(subcommands, 8)))
    if not operands:
        return False
    fits = any(fnmatchcase(operands[0], each) if "*" in each else operands[0] == each for each in terms[0].split("|"))
    return fits and _leads(terms[1:], operands[1:], subcommands - 1)
