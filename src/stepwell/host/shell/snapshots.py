"""Turns what a shell prints about itself after each command into the changes since the last time."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from stepwell.engine.effects.shell import ShellState, ShellVariable
from stepwell.gradual import breathe, paced
from stepwell.host.shell import printed
from stepwell.shellsyntax import literals

T = TypeVar("T")

# Variables that belong to the shell or to us. They are never reported, restored or lent.
OWN_VARIABLE = re.compile(
    r"__sw_\w*|_|BASH(?!_ENV$)(_\w+|OPTS|PID)?|COLUMNS|COMP_WORDBREAKS|DIRSTACK|EPOCH(REALTIME|SECONDS)|EUID|FUNCNAME"
    r"|GROUPS|HISTCMD|LINENO|LINES|OLDPWD|PIPESTATUS|PPID|PROMPT_COMMAND|PWD|S?RANDOM|SECONDS|SHELLOPTS|UID"
)
OWN_FUNCTION = re.compile(r"__sw_\w*|exit|logout")
OWN_OPTIONS = frozenset({"errtrace", "histexpand", "history", "monitor"})
OPTION_LETTERS = {"a": "allexport", "C": "noclobber", "e": "errexit", "f": "noglob", "u": "nounset"}
OPTION_LETTERS |= {"v": "verbose", "x": "xtrace"}

_DECLARATION = re.compile(r"declare -(\S+) (\w+)(?:=(.*))?", re.S)
_FUNCTION_START = re.compile(r"^(?=\S+ \(\) \n\{ \n)", re.M)


class Snapshots:
    """Definitions are keyed "KIND NAME", and each is the command that makes it."""

    def __init__(self) -> None:
        self.variables: dict[str, ShellVariable] = {}
        self.directory = ""
        self.jobs: frozenset[int] = frozenset()  # and the latest background process, which may be no job
        self.listed_jobs: frozenset[int] = frozenset()  # without that, so less what was disowned
        self._definitions: dict[str, str] = {}
        self._definition_parts: list[bytes] = []

    def read(self, snapshot: bytes) -> ShellState:
        *parts, jobs = snapshot.split(b"\0")
        breathe()
        self.jobs = frozenset(int(pid) for pid in jobs.split() if pid.isdigit())
        self.listed_jobs = frozenset(int(pid) for pid in jobs.partition(b"\n")[2].split() if pid.isdigit())
        variables = self._read_variables(parts)
        if parts == self._definition_parts:
            return ShellState(variables) if variables else ShellState()
        self._definition_parts = parts
        directory, definitions = self._read_definitions([literals.to_text(part) for part in parts])
        changes = ShellState(
            variables, _differences(self._definitions, definitions), directory if directory != self.directory else None
        )
        self._definitions, self.directory = definitions, directory
        return changes

    def _read_variables(self, parts: list[bytes]) -> Mapping[str, ShellVariable | None]:
        """Takes its parts off the front."""
        raise NotImplementedError

    def _read_definitions(self, parts: list[str]) -> tuple[str, dict[str, str]]:
        raise NotImplementedError


class BashSnapshots(Snapshots):
    def __init__(self) -> None:
        super().__init__()
        self._declarations: set[str] = set()
        self._lines: dict[str, str] = {}  # which of those declares each of the user's variables

    def assume(self, name: str, variable: ShellVariable) -> None:
        """It has been set since the last snapshot. The next one reports it only if it is then something else."""
        self.variables[name] = variable
        self._declarations.discard(self._lines.get(name, ""))
        self._lines[name] = f"declare -assumed {name}"  # which no shell prints
        self._declarations.add(self._lines[name])

    def _read_variables(self, parts: list[bytes]) -> Mapping[str, ShellVariable | None]:
        # This runs after every command, so only the lines that differ are parsed.
        text = literals.to_text(parts.pop(0))
        breathe()
        declarations = set(text.split("\n")) - {""}
        if not all(map(printed.is_whole_line, declarations - self._declarations)):  # a value has a raw newline
            declarations = set(printed.lines(text))
        changes: dict[str, ShellVariable | None] = {}
        for match in _users(self._declarations - declarations):
            changes[match[2]] = None
            self._lines.pop(match[2], None)
        for match in _users(declarations - self._declarations):
            changes[match[2]], self._lines[match[2]] = _variable(match[1], match[3]), match[0]
        self._declarations = declarations
        changes = {name: variable for name, variable in changes.items() if variable != self.variables.get(name)}
        for name, variable in changes.items():
            if variable:
                self.variables[name] = variable
            else:
                del self.variables[name]
        return changes

    def _read_definitions(self, parts: list[str]) -> tuple[str, dict[str, str]]:
        functions, aliases, directory, previous, options, letters, shopts, old_shopts, umask, stack = parts
        definitions = _common_definitions(aliases, previous, letters, umask)
        for text in filter(None, _FUNCTION_START.split(functions)):
            if not OWN_FUNCTION.fullmatch(name := text.partition(" ")[0]):
                definitions[f"function {name}"] = text
        definitions |= _each("option", set(options.split(":")) - OWN_OPTIONS, "set -o {}".format)
        definitions |= _each("shopt", shopts.split(":") if shopts else old_shopts.split()[::2], "shopt -s {}".format)
        if pushed := stack.splitlines()[:0:-1]:
            definitions["directory stack"] = "\n".join(f"pushd -n -- {literals.quote(path)} >&-" for path in pushed)
        return directory, definitions


class PosixSnapshots(Snapshots):
    def _read_variables(self, parts: list[bytes]) -> Mapping[str, ShellVariable | None]:
        assignments, marked = (printed.lines(literals.to_text(parts.pop(0))) for _ in range(2))
        marks = {line.partition("=")[0] for line in marked}
        variables = {
            name: ShellVariable(
                printed.unquote(value), "r" * (f"readonly {name}" in marks) + "x" * (f"export {name}" in marks)
            )
            for name, _, value in (line.partition("=") for line in assignments)
            if name.isidentifier() and not OWN_VARIABLE.fullmatch(name)
        }
        changes = _differences(self.variables, variables)
        self.variables = variables
        return changes

    def _read_definitions(self, parts: list[str]) -> tuple[str, dict[str, str]]:
        aliases, directory, previous, letters, umask = parts
        return directory, _common_definitions(aliases, previous, letters, umask)


def _common_definitions(aliases: str, previous: str, letters: str, umask: str) -> dict[str, str]:
    definitions = {"umask": f"umask {umask.strip()}", "directory before": f"OLDPWD={literals.quote(previous)}"}
    for line in printed.lines(aliases):
        assignment = line.removeprefix("alias ")
        definitions[f"alias {assignment.partition('=')[0]}"] = f"alias {assignment}"
    options = (OPTION_LETTERS[letter] for letter in letters if letter in OPTION_LETTERS)
    return definitions | _each("option", options, "set -o {}".format)


def _each(kind: str, names: Iterable[str], command: Callable[[str], str]) -> dict[str, str]:
    return {f"{kind} {name}": command(name) for name in names}


def _users(declarations: set[str]) -> list[re.Match[str]]:
    matches = map(_DECLARATION.fullmatch, sorted(declarations))
    return [match for match in matches if match and not OWN_VARIABLE.fullmatch(match[2])]


def _variable(flags: str, text: str | None) -> ShellVariable | None:
    flags = flags.strip("-")
    if "a" not in flags and "A" not in flags:
        return None if text is None else ShellVariable(printed.unquote(text), flags)
    # Before 4.4, bash quotes the whole list once more.
    items = printed.elements(printed.unquote(text) if text and text[0] == "'" else text or "")
    dense = "a" in flags and all(key == str(index) for index, key in enumerate(paced(items)))
    return ShellVariable(list(items.values()) if dense else items, flags)


def _differences(old: Mapping[str, T], new: Mapping[str, T]) -> dict[str, T | None]:
    return {name: new.get(name) for name in {**old, **new} if old.get(name) != new.get(name)}
