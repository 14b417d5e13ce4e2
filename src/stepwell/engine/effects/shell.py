"""A task's long-lived shell. The engine holds its state, so the process itself can always be replaced."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field
from types import MappingProxyType
from typing import Any, NamedTuple

from stepwell.engine.effects import Effect
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.frames import as_text
from stepwell.engine.records import record

NOTHING: Mapping[Any, Any] = MappingProxyType({})


class ShellVariable(NamedTuple):
    value: str | list[str] | dict[str, str]
    flags: str = ""  # as `declare` spells them


class ShellState(NamedTuple):
    """How a shell differs from a fresh one, or from what it was before a command. None marks a removal."""

    variables: Mapping[str, ShellVariable | None] = NOTHING
    definitions: Mapping[str, str | None] = NOTHING  # functions, aliases, options: text that only the host reads
    directory: str | None = None

    def updated(self, changes: "ShellState") -> "ShellState":
        return ShellState(
            {**self.variables, **changes.variables} if changes.variables else self.variables,
            {**self.definitions, **changes.definitions} if changes.definitions else self.definitions,
            changes.directory or self.directory,
        )


class Shell(NamedTuple):
    """A shell here, or one that `opener` gives when it is run in the shell around it."""

    task: int
    state: ShellState = ShellState()
    opener: ShellText | None = None
    outer: "Shell | None" = None

    @property
    def route(self) -> tuple[ShellText, ...]:
        """The openers that lead to it. With `task`, this tells one live shell from another."""
        return (*self.outer.route, self.opener) if self.outer and self.opener else ()

    @property
    def where(self) -> str:
        return " > ".join(opener.render() for opener in self.route)

    def copy_for(self, task: int) -> "Shell":
        return self._replace(task=task, outer=self.outer.copy_for(task) if self.outer else None)


class Lent(Mapping[str, str]):
    """Values as text, made only for those that a command comes to read. Each goes through `reveal` first."""

    def __init__(self, held: Mapping[str, Any], reveal: Callable[[Any], Any] = lambda value: value) -> None:
        self.held = held
        self._reveal = reveal

    def __getitem__(self, name: str) -> str:
        return as_text(self._reveal(self.held[name]))

    def __contains__(self, name: object) -> bool:
        return name in self.held

    def __iter__(self) -> Iterator[str]:
        return iter(self.held)

    def __len__(self) -> int:
        return len(self.held)


def values_of(variables: Mapping[str, str]) -> Mapping[str, Any]:
    """As they are before any is made into text."""
    return variables.held if isinstance(variables, Lent) else variables


class ConsoleTarget(NamedTuple):
    """The console that `opener` gives when it is run in a shell."""

    opener: ShellText
    language: str
    settings: tuple[ShellText, ...] = ()  # statements to begin with, should it have to be opened again


class ConsoleReport(NamedTuple):
    dialect: str  # "psql", where the language is "sql"
    known: bool = True  # false for a program whose prompt and errors the host does not know
    in_transaction: bool = False


class ShellResult(NamedTuple):
    status: int = 0
    failed: bool = False  # not the same as a non-zero status: a broken pipe or a false `a && b` is no failure
    note: str = ""  # for the person: "grep matched nothing", "timed out after 5 s"
    output: str | None = None  # its stdout, exactly, if that was to be captured
    changes: ShellState = ShellState()
    exited: bool = False  # it called `exit`, which ends the step
    environment: tuple[str, ...] = ()  # of a quiet command elsewhere: the names of the variables that shell began with
    console: ConsoleReport | None = None


@record
class RunShell(Effect[ShellResult]):
    """Run one top-level command. If the shell is not alive, it is first started, or opened, and given its state."""

    touches_world = True
    command: ShellText
    shell: Shell = field(compare=False)
    #: The run's variables, which the command sees as unexported shell variables. One that an earlier command was
    #: lent and this one is not goes back to what `shell.state` says. Lending is not among a result's changes.
    variables: Mapping[str, str] = field(compare=False)
    where: str = ""  # `shell.where`, for the record
    capture: bool = False  # return its stdout, as well as showing it
    assigns: tuple[str, ...] = ()  # the names that get its output or that it sets, by which secrets are known
    timeout: float | None = None
    directory: str | None = None  # for this command only
    interpreter: str | None = None  # the command is a script for this program, not shell
    pipeline: tuple[str, ...] = ()  # the program of each top-level stage, by which a grep without -q is forgiven
    endless: bool = False  # follows or watches: with no terminal it is ended after a while, which is no failure
    interactive: bool = False  # is useless without a terminal
    background: bool = False  # never gets the terminal, and may go on for ever
    quiet: bool = False  # its output is not shown
    terminal: bool = True  # false if its input is to be empty even in a terminal
    label: str = ""  # what it does, to show in place of a command that is stepwell's own
    #: The command is one statement for this console, which must be open. A `quiet` request has none, and opens it.
    console: ConsoleTarget | None = None
    #: A console may be opened in this shell, so a new login should have a terminal even if nobody is there.
    for_consoles: bool = field(default=False, compare=False)

    @property
    def route(self) -> tuple[ShellText, ...]:
        return (*self.shell.route, self.console.opener) if self.console else self.shell.route


@record
class CheckConsole(Effect[bool]):
    """Whether a console that was open is lost: it has ended, its connection has broken, or the run was resumed."""

    task: int
    route: tuple[ShellText, ...] = field(compare=False)  # with its own opener last


@record
class CloseShell(Effect[None]):
    """Leave a shell that an opener gave, or only a console in it."""

    shell: Shell = field(compare=False)
    console: ConsoleTarget | None = field(default=None, compare=False)
