"""What a command is, and what it is given."""

import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

from stepwell.commands.parsing import Parsed
from stepwell.commands.scope import Scope, refusal
from stepwell.commands.sealing import plain, trim
from stepwell.engine.entries import Entry, Work
from stepwell.engine.places import Place
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure

ON = frozenset({"1", "t", "T", "true", "True", "TRUE"})
OFF = frozenset({"0", "f", "F", "false", "False", "FALSE"})
Number = TypeVar("Number", int, float)


@dataclass
class Warnings:
    """How often each warning has come up in this run."""

    counts: dict[str, int] = field(default_factory=dict)


class Resolver(Protocol):
    """What a line needs of the registry, whose commands in turn make lines."""

    def resolve(self, name: str) -> "Command": ...

    def wraps(self, name: str) -> bool: ...

    def all(self) -> "list[Command]": ...


class CallingLine(Protocol):
    """What a command may know of the line that it stands in."""

    text: str
    origin: Place
    registry: Resolver

    def inner(self, text: str) -> Entry: ...

    def inner_step(self, text: str) -> Entry: ...


class Call:
    """One use of a command. In `options`, `rest` and `message` data is sealed; `option` and `text` give plain text."""

    __slots__ = ("line", "name", "options", "printed", "rest", "scope", "services")

    def __init__(self, line: CallingLine, parsed: Parsed, services: Services, scope: Scope) -> None:
        self.line = line
        self.name, self.options, self.rest = parsed
        self.services = services
        self.scope = scope
        self.printed = ""

    @property
    def message(self) -> str:
        return trim(self.rest)

    @property
    def text(self) -> str:
        return plain(self.rest).strip()

    def required_text(self, what: str) -> str:
        if not (text := self.text):
            raise self.misuse(f"{what} is required")
        return text

    def option(self, name: str, default: str = "") -> str:
        return plain(self.options.get(name, "")) or default

    def required_option(self, name: str) -> str:
        if not (value := self.option(name)):
            raise self.misuse(f"{name} parameter is required")
        return value

    def flag(self, name: str) -> bool:
        value = self.option(name)
        if name in self.options and value not in ON and value not in OFF:
            self.ignore(name, f"write {name}=true or {name}=false")
        return value in ON

    def choice(self, name: str, *choices: str, any_case: bool = True) -> str:
        """One of these, the first by default."""
        given = self.option(name).strip()
        if (value := (given.lower() if any_case else given) or choices[0]) not in choices:
            raise Failure(f"invalid {name} '{self.option(name)}': use {' or '.join(choices)}")
        return value

    def number(self, name: str, default: Number, lowest: float = 0, highest: float = math.inf) -> Number:
        """One that is malformed or out of range gives the default."""
        if not (text := self.option(name)):
            return default
        with suppress(ValueError):
            if lowest <= (value := type(default)(text)) <= highest and value != math.inf:
                return value
        kind = "a whole number" if isinstance(default, int) else "a number"
        self.ignore(name, f"it must be {kind} from {lowest:g} {'up' if highest == math.inf else f'to {highest:g}'}")
        return default

    def ignore(self, option: str, reason: str) -> None:
        """Warn that an option has no effect."""
        self.warn(rf"\{plain(self.name)} ignores the option {option}: {reason}")

    def warn(self, text: str) -> None:
        """Once in a run, so that a loop does not bury its own output."""
        counts = self.services.shared(Warnings).counts
        counts[text] = counts.get(text, 0) + 1
        if counts[text] == 1:
            self.services.output.remark(text, "warning")

    def misuse(self, problem: str) -> Failure:
        return Failure(rf"{problem} (see \help {self.name})")

    def print(self, text: str) -> None:
        """Print plain text, with a final newline unless it has one."""
        if not text.endswith("\n"):
            text += "\n"
        self.services.output.print(text)
        self.printed += text

    def store(self, value: str) -> None:
        """Keep a result where the option `to` says, or else in `_output`."""
        name = self.option("to", "_output")
        if name != "_output" and (reason := refusal(name)):
            self.ignore("to", f"a variable's name {reason}")
        else:
            self.scope.put(name, value)

    def report(self, text: str) -> None:
        """Print plain text, and keep it in `_output` as data."""
        self.print(text)
        self.scope.put_data("_output", text)

    def push(self, line: str) -> None:
        """Run this line next, as a part of the current one."""
        self.services.stack.push(self.line.inner(line))


Run = Callable[[Call], Work[None] | None]


class Command(NamedTuple):
    name: str
    run: Run  # a generator if it needs the outside
    usage: str = ""  # what follows the name and the options
    options: tuple[str, ...] = ()
    help: str = ""  # its first sentence is the summary
    wraps: bool = False  # its message is a command, which it pushes
    any_options: bool = False  # besides `options`

    def __call__(self, call: Call) -> Work[None] | None:
        if not self.any_options:
            for name in call.options:
                if name not in self.options:
                    call.ignore(name, f"it takes {', '.join(self.options) or 'none'}")
        return self.run(call)

    @property
    def summary(self) -> str:
        return self.help.partition("\n")[0].partition(". ")[0].removesuffix(".")

    @property
    def synopsis(self) -> str:
        options = f"[{', '.join(self.options)}]" if self.options else ""
        return rf"\{self.name}{options} {self.usage}".rstrip()


def command(
    name: str, usage: str = "", *, options: str = "", wraps: bool = False, any_options: bool = False
) -> Callable[[Run], Command]:
    """Makes a command of a function, whose docstring becomes its help."""
    return lambda run: Command(name, run, usage, tuple(options.split()), inspect.getdoc(run) or "", wraps, any_options)
