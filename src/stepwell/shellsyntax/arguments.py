"""A program's arguments, told apart into options and operands by the table of its options."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from stepwell.shellsyntax.tables.options import HARMLESS, KNOWN
from stepwell.shellsyntax.words import Word

ALIASES = {
    **dict.fromkeys(("oc", "k", "kubecolor"), "kubectl"),
    **dict.fromkeys(("podman", "nerdctl"), "docker"),
    **dict.fromkeys(("egrep", "fgrep", "zgrep", "zegrep", "ggrep", "bzgrep", "xzgrep"), "grep"),
    **dict.fromkeys(("gawk", "mawk", "nawk"), "awk"),
    **{f"gitlab-{name}": name for name in ("psql", "redis-cli", "patronictl")},
    **{f"g{name}": name for name in ("sed", "sort", "date", "tar")},
    "podman-compose": "docker-compose",
    "valkey-cli": "redis-cli",
    "gds-cli": "gds",
    "yq4": "yq",
    "tofu": "terraform",
    "pip3": "pip",
    "python3": "python",
    "ip6tables": "iptables",
}


def program_name(word: str) -> str:
    name = word.rpartition("/")[2]
    return ALIASES.get(name, name)


class Option(NamedTuple):
    name: str
    position: int  # of its word
    value: Word | None = None
    known: bool = True
    sure: bool = True  # False for a letter that may be part of an unknown option's name or value


class Arguments:
    """The words after a program's name.

    With `own_operands`, options end at the operand after that many, as they do for a wrapper. `rest` starts there.
    """

    def __init__(self, program: str, words: Sequence[Word], own_operands: int | None = None) -> None:
        self.program = program
        self.words = words
        self.options: list[Option] = []
        self.positions: list[int] = []  # of the operands
        self.dashes: int | None = None  # where `--` is
        self.rest: Sequence[Word] = ()
        self._path = program
        self._read(own_operands)
        self.operands = [words[position] for position in self.positions]

    @property
    def is_strict(self) -> bool:
        """Whether any option that the table does not list may change things."""
        return _table(self._path).strict

    def has(self, *names: str) -> bool:
        return any(option.name in names and option.sure for option in self.options)

    def values(self, *names: str) -> list[Word]:
        return [option.value for option in self.options if option.name in names and option.value]

    def is_clear_before(self, position: int, lone_variables: bool = False) -> bool:
        """Whether each word before this one is surely what it seems, so that this one is too.

        `lone_variables` takes each unquoted variable among the operands for one word, like the host in `ssh $host`.
        """
        return not (
            any(not option.known and option.position < position for option in self.options)
            or any(self.words[each].may_split for each in self.positions if each < position and not lone_variables)
            or any(word.is_list for word in self.words[:position])
        )

    @property
    def may_hide_option(self) -> bool:
        """Whether an expansion stands where it could turn out to be an option."""
        operands = [self.words[each] for each in self.positions if self.dashes is None or each < self.dashes]
        return any(word.may_be_option for word in operands) or any(
            option.value.may_split for option in self.options if option.value
        )

    def _read(self, own_operands: int | None) -> None:
        position = 0
        while position < len(self.words):
            word = self.words[position]
            takes = _table(self._path).takes
            if self.dashes is None and word.text == "--":
                self.dashes = position
            elif self.dashes is None and word.text.startswith("-") and (word.text != "-" or "-" in takes):
                position += self._option(position, takes)
            elif len(self.positions) == own_operands:
                self.rest = self.words[position:]
                return
            else:
                is_next = self._path.count(" ") == len(self.positions)
                if is_next and f"{self._path} {word.text}" in _paths():
                    self._path += f" {word.text}"
                self.positions.append(position)
            position += 1

    def _option(self, position: int, takes: Mapping[str, str]) -> bool:
        """Returns whether the next word is its value."""
        word = self.words[position]
        name, equals, _ = word.text.partition("=")
        if "-<n>" in takes and name[1:].isdigit():
            name = "-<n>"
        known = name in takes
        if not known and name.startswith("--"):
            # Most programs take an abbreviation. It is never certain, since the table does not list every option.
            spelled_out = [each for each in takes if each.startswith(name)]
            name = spelled_out[0] if len(spelled_out) == 1 else name
        elif not known:
            return self._letters(position, takes)
        return self._add(Option(name, position, None, known), word.text.find("=") + 1 if equals else 0, takes)

    def _letters(self, position: int, takes: Mapping[str, str]) -> bool:
        text, known = self.words[position].text, True
        for offset, letter in enumerate(text[1:], 2):
            name, sure = f"-{letter}", known
            if name not in takes and known and len(text) > 2:  # perhaps it is one long option, as `-delete` is
                whole, equals, _ = text.partition("=")
                self._add(Option(whole, position, None, False), len(whole) + 1 if equals else 0, {})
            known &= name in takes
            if takes.get(name):
                return self._add(Option(name, position, None, known, sure), offset if text[offset:] else 0, takes)
            if not letter.isalnum() and offset > 2 and not known:
                break
            self.options.append(Option(name, position, None, known, sure))
        return False

    def _add(self, option: Option, attached_at: int, takes: Mapping[str, str]) -> bool:
        word = self.words[option.position]
        takes_next = not attached_at and takes.get(option.name) == "=" and option.position + 1 < len(self.words)
        if attached_at:
            option = option._replace(value=word._replace(text=word.text[attached_at:]))
        elif takes_next:
            option = option._replace(value=self.words[option.position + 1])
        self.options.append(option)
        return takes_next


class _Table(NamedTuple):
    takes: Mapping[str, str]  # from each option to "=", "?" or ""
    strict: bool


@cache
def _paths() -> Mapping[str, list[tuple[str, bool]]]:
    """From each program or subcommand to its rows, and whether each is of the harmless options."""
    paths: dict[str, list[tuple[str, bool]]] = {}
    for table in (KNOWN, HARMLESS):
        for key, row in table.items():
            for *outer, last in product(*(each.split("|") for each in key.split())):
                paths.setdefault(" ".join((*outer, last)), []).append((row, table is HARMLESS))
                if outer:
                    paths.setdefault(" ".join(outer), [])
    return paths


@lru_cache(maxsize=1024)
def _table(path: str) -> _Table:
    rows = _paths().get(path, [])
    strict = any(harmless for _, harmless in rows)
    # `git -C` is harmless, and `git branch -C` is not.
    takes = {} if strict or " " not in path else dict(_table(path.rpartition(" ")[0]).takes)
    for row, _ in rows:
        for term in row.split():
            name = term.rstrip("=?")
            names = [f"-{letter}" for letter in name[2:-1]] if name.startswith("-[") else [name]
            takes.update(dict.fromkeys(names, term[len(name) :]))
    return _Table(takes, strict)


def plain_words(texts: Sequence[str]) -> list[Word]:
    return [Word(text, 0, 0) for text in texts]


def operands(program: str, arguments: Sequence[str]) -> list[str]:
    return [word.text for word in Arguments(program, plain_words(arguments)).operands]


def has_option(arguments: Sequence[str], *options: str) -> bool:
    """Without regard to any table. A letter is also found among others, as -i is in -ni."""
    for word in arguments:
        letters = re.match(r"-([^\W_]*)", word)
        if letters and (word.partition("=")[0] in options or any(f"-{each}" in options for each in letters[1])):
            return True
    return False
