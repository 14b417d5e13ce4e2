"""A Program, indexed for running."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from posixpath import dirname, join, normpath
from typing import Any, NamedTuple

from stepwell.engine.effects.programs import LoadRunbook
from stepwell.engine.entries import Entry, Work
from stepwell.engine.places import Place, is_url
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure
from stepwell.engine.text import BadInput
from stepwell.runbook import analysis, serial
from stepwell.runbook.analyser import analyse, statement_roles
from stepwell.runbook.program import (
    ChoiceStep,
    CodeStep,
    Command,
    CommandStep,
    FileStep,
    ForEachStep,
    Input,
    Option,
    Procedure,
    Program,
    Step,
    TaskStep,
    walk,
)

Branch = tuple[tuple[str, str], ...]  # the alternatives that lead to a step: each choice's name, and a title


class LoadedBooks(dict[str, "Book"]):
    """The runbooks of one run, by path. Each is loaded once, so an edit on disk cannot change a run halfway."""


class Library:
    """Makes Books, and gives them the entry for each kind of step."""

    def __init__(self, entries: Mapping[Any, Callable[..., Entry]], risks: Callable[[], Any]) -> None:
        self.entries = entries
        self._risks = risks

    def read(self, text: str, path: str) -> "Book":
        return Book(self, serial.from_text(text), path, text)

    def add(self, services: Services, text: str, path: str) -> "Book":
        book = services.shared(LoadedBooks)[path] = self.read(text, path)
        return book

    def load(self, services: Services, path: str) -> Work["Book"]:
        return services.peek(LoadedBooks).get(path) or self.add(services, (yield from LoadRunbook(path)), path)

    def analyse(self, text: str, line: int) -> tuple[Command, ...]:
        try:
            return analyse(text, line, self._risks())
        except BadInput as error:
            raise Failure(str(error)) from None


class Book:
    def __init__(self, library: Library, program: Program, path: str, text: str = "") -> None:
        self.text = text  # the Program as JSON
        self.library = library
        self.program = program
        self.path = path
        self.places: dict[tuple[str, str], tuple[Step, Place]] = {}  # by procedure and step, the latest made
        self.scopes = {procedure.id: Scope(self, procedure) for procedure in program.procedures}
        self.main = self.scopes[program.procedures[0].id]
        self.inputs = {each.name: each for each in program.inputs if each.kind in ("variable", "declared")}

    def beside(self, *relative: str) -> str:
        if is_url(self.path):
            from urllib.parse import quote, urljoin

            return urljoin(self.path, quote(join(*relative)))
        return normpath(join(dirname(self.path), *relative))

    def locate(self, name: str) -> tuple["Scope", Step | None]:
        try:
            procedure, step = analysis.locate(self.program, name)
        except BadInput as error:
            raise Failure(str(error)) from None
        return self.scopes[procedure.id], step

    @cached_property
    def numbers(self) -> dict[tuple[str, str], int]:
        """For "step 4 of 12"."""
        keys = [(procedure.id, step.id) for procedure in self.program.procedures for step in _shown(procedure.steps)]
        return {key: number for number, key in enumerate(keys, 1)}

    @cached_property
    def steps(self) -> dict[tuple[str, str], Step]:
        """By the ids of their procedure and of themselves."""
        return {(each.id, step.id): step for each in self.program.procedures for step in walk(each.steps)}

    @cached_property
    def blocks(self) -> dict[tuple[str, str], tuple[Step, ...]]:
        """The lists of steps, each by the ids of its first."""
        own = [(each.id, each.steps) for each in self.program.procedures]
        nested = [(procedure, block) for (procedure, _), step in self.steps.items() for block in step.blocks()]
        return {(procedure, block[0].id): block for procedure, block in (*own, *nested) if block}

    @cached_property
    def declared(self) -> dict[str, Input]:
        """By input key."""
        return {analysis.input_key(each.name): each for each in self.program.inputs if each.kind == "declared"}

    @cached_property
    def setters(self) -> dict[str, list[int]]:
        """The lines of the steps that set each variable."""
        lines: dict[str, list[int]] = {}
        for step in self.steps.values():
            for name in (step.name,) if isinstance(step, ForEachStep) else sets(step):
                lines.setdefault(name, []).append(step.line)
        return lines

    @cached_property
    def starts_tasks(self) -> bool:
        """Or calls a file that may."""
        steps = self.steps.values()
        return any(
            step.TYPE == "task" or getattr(step, "background", "") or getattr(step, "file", "") for step in steps
        )

    def assigns_literally(self, name: str, value: str) -> bool:
        commands = (
            command for step in self.steps.values() if isinstance(step, CommandStep) for command in step.commands
        )
        return any(name in command.sets and value in command.text for command in commands)

    @cached_property
    def _console_uses(self) -> list[tuple[int, str, CommandStep | None]]:
        """The line and the language of each step for a console, and with None, of each command that opens one."""
        uses: list[tuple[int, str, CommandStep | None]] = []
        for step in self.steps.values():
            if isinstance(step, CommandStep) and step.language:
                uses.append((step.line, step.language, step))
            elif isinstance(step, CommandStep):
                uses += [(each.line, each.console, None) for each in step.commands if each.console]
        return sorted(uses, key=lambda use: use[0])

    @property
    def has_consoles(self) -> bool:
        return bool(self._console_uses)

    def _openers_after(self, line: int, language: str, until: float) -> Iterator[int]:
        """Those in another alternative do not count."""
        for at, own, step in self._console_uses:
            if step is None and own == language and line < at < until and self._branch(at) in (self._branch(line), ()):
                yield at

    def has_steps(self, opener: Command) -> bool:
        """Whether the page goes on in the console that this command opens."""
        later = (at for at, own, step in self._console_uses if step and own == opener.console and at >= opener.line)
        return (first := next(later, 0)) > 0 and not any(self._openers_after(opener.line, opener.console, first))

    def is_done_with(self, language: str, line: int) -> bool:
        """Whether no step for such a console can come after this line. A loop, a call or a clean-up may go back."""
        uses = [at for at, own, _ in self._console_uses if own == language]
        return 0 < max(uses, default=0) < line and not any(
            step.TYPE in ("for_each", "procedure_call", "always") for step in self.steps.values()
        )

    def opener_between(self, line: int, step: CommandStep) -> int:
        return next(self._openers_after(line, step.language, step.line), 0)

    @cached_property
    def console_machines(self) -> dict[str, set[str]]:
        """By language, the machines that its steps name."""
        named: dict[str, set[str]] = defaultdict(set)
        for _, language, step in self._console_uses:
            named[language].update([step.machine] if step and step.machine else [])
        return named

    @cached_property
    def transactions(self) -> dict[int, int]:
        """By the line of each step that the page has within a transaction, the line at which that begins."""
        found, began = {}, dict[str, int]()
        for line, language, step in self._console_uses:
            if step is None:
                began.pop(language, None)
            elif language in began:
                found[line] = began[language]
            for role in statement_roles(step.commands, language) if step else ():
                if role == "begin":
                    began[language] = line
                elif role in ("commit", "rollback", "leave"):
                    began.pop(language, None)
        return found

    def branch(self, place: Place) -> Branch:
        return self._branch(place.line)

    def _branch(self, line: int) -> Branch:
        return tuple(taken for option, taken in self._options if option.line <= line <= option.end_line)

    @cached_property
    def _options(self) -> list[tuple[Option, tuple[str, str]]]:
        return [
            (option, (f"{self.path}#{choice.group or scope.address(choice)}", option.title))
            for scope in self.scopes.values()
            for choice in (*scope.procedure.choices, *walk(scope.procedure.steps))
            if isinstance(choice, ChoiceStep)
            for option in choice.options
        ]


class Scope(NamedTuple):
    """A procedure in its book."""

    book: Book
    procedure: Procedure

    def entry(self, step: Step) -> Entry:
        return self.book.library.entries[type(step)](self, step)

    def address(self, step: Step) -> str:
        return f"{self.procedure.id}:{step.id}"

    def place(self, step: Step) -> Place:
        """The same one in each round of a loop, so that checkpoints store it once."""
        known = self.book.places.get(key := (self.procedure.id, step.id))
        if known is None or known[0] is not step:  # an edited step keeps its id
            known = self.book.places[key] = step, self._place(step)
        return known[1]

    def _place(self, step: Step) -> Place:
        numbers = self.book.numbers
        return Place(
            *(self.book.program.file, step.line, self.procedure.id, step.id, _text(step), step.TYPE, step.end_line),
            section=self.procedure.title,
            number=numbers.get((self.procedure.id, step.id), 0),
            total=len(numbers),
            prose=f"{step.prose}\n{step.text}".strip() if _says_more(step) else step.prose,
            prose_line=step.prose_lines[0],
            prose_end=step.prose_lines[1],
        )

    @property
    def heading(self) -> Place:
        own = self.procedure
        return Place(self.book.program.file, own.line, own.id, "start", own.title, "section", section=own.title)

    @property
    def opening(self) -> Place:
        """Its heading, with the text that comes first under it."""
        return self.passage(self.procedure.steps[0] if self.procedure.steps else self.procedure)

    def passage(self, holder: Step | Option | Procedure) -> Place:
        first, last = holder.prose_lines
        return self.heading._replace(prose=holder.prose, prose_line=first, prose_end=last)

    def family(self) -> Iterator["Scope"]:
        """It and all its subsections, in document order."""
        yield self
        for name in self.procedure.sections:
            yield from self.book.scopes[name].family()


def saves(step: Step) -> tuple[str, ...]:
    """The run's variables that a step would set."""
    assigned = getattr(step, "name", "") if step.TYPE == "set" and not getattr(step, "append", False) else ""
    return tuple(name for name in (getattr(step, "save", ""), assigned, *getattr(step, "extract", ())) if name)


def sets(step: Step) -> tuple[str, ...]:
    """Those, and the shell's."""
    commands = step.commands if isinstance(step, CommandStep) else ()
    return (*saves(step), *(name for command in commands for name in command.sets))


def _text(step: Step) -> str:
    match step:
        case CommandStep():
            return step.command
        case CodeStep():
            return step.code
        case ChoiceStep():
            return " | ".join(option.title for option in step.options)
        case FileStep():
            return f"{'Edit' if step.by_hand else 'Add to' if step.append else 'Write'} {step.path or 'a file'}"
    return step.text


def _says_more(step: Step) -> bool:
    """Whether its sentence tells something that its command does not."""
    return isinstance(step, CommandStep) and (step.background or step.every is not None) and step.text not in step.prose


def _shown(steps: tuple[Step, ...]) -> Iterator[Step]:
    """What a background step starts is part of it, and an Always or a choice is only a heading over its steps."""
    started = {id(each.body[0]) for each in walk(steps) if isinstance(each, TaskStep) and each.body}
    return (step for step in walk(steps) if id(step) not in started and step.TYPE not in ("always", "choice"))
