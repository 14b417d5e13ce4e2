"""The values that a runbook leaves to its reader: finding which are missing, asking for them, and keeping them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stepwell.engine.effects.people import AskText, Consent, Field, Reply
from stepwell.engine.effects.shell import RunShell
from stepwell.engine.effects.system import ReadEnvironment
from stepwell.engine.entries import Work
from stepwell.engine.frames import Variable, as_number
from stepwell.engine.places import Place
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure
from stepwell.runbook.analysis import input_key
from stepwell.runbook.execution.asking import agreed, insist
from stepwell.runbook.execution.book import Book
from stepwell.runbook.execution.values import origins, slots, variables
from stepwell.runbook.execution.values.origins import Origin
from stepwell.runbook.program import Command, Input
from stepwell.runbook.validation import objection
from stepwell.shellsyntax.risk import gravest

MAX_CHOICES = 1000


class Wanted(NamedTuple):
    """A missing value, and the variable that will hold it."""

    variable: str
    field: Field


def take_declared(services: Services, book: Book) -> Work[None]:
    """Give each declared input that has no value the environment's, or its default."""
    declared = [each for each in book.inputs.values() if each.kind == "declared"]
    yield from inherit(services, book, [each.name for each in declared])
    for each in declared:
        found = variables.lookup(services, each.name)
        if found is not None and (problem := objection(each.name, found.text, each.choices, each.pattern)):
            raise Failure(f"{problem} ({origins.describe(services, book, each.name, found)})", "variable")
        if each.default is None:
            continue
        origin = "the runbook's default" if found is None else origins.describe(services, book, each.name, found)
        if not isinstance(as_number(each.default), str) and (found is None or isinstance(found.value, str)):
            keep(services, each.name, as_number(each.default if found is None else found.text), origin)
        elif found is None:
            keep(services, each.name, each.default, origin)


def inherit(services: Services, book: Book, names: Iterable[str]) -> Work[None]:
    """Take what the environment has of these names, where they are inputs."""
    wanted = [book.inputs[name] for name in names if name in book.inputs and variables.lookup(services, name) is None]
    spellings = {each.name: (each.name, each.name.upper()) if each.secret else (each.name,) for each in wanted}
    if wanted:
        found = yield from ReadEnvironment(tuple(each for names in spellings.values() for each in names))
        for name, alternatives in spellings.items():
            if (spelling := next((each for each in alternatives if each in found), None)) is not None:
                kind = "" if book.inputs[name].kind == "declared" else variables.INHERITED
                keep(services, name, found[spelling], "from the environment", kind)


def missing(
    services: Services, book: Book, place: Place, names: Sequence[str], commands: Sequence[Command] = ()
) -> Work[list[Wanted]]:
    """Those of these variables, and of these commands' slots, that a person must give."""
    names = _left_to_us(services, book, names) if commands else names
    yield from inherit(services, book, names)
    choices = {}
    for wanted in (found := _missing(services, book, place, names, commands)):
        if (declared := book.inputs.get(wanted.variable)) and declared.choices_from:
            choices[wanted.variable] = yield from _list_choices(services, book, place, declared)
    if not choices:
        return found
    return [
        Wanted(name, field._replace(choices=choices.get(name) or field.choices))
        for name, field in _missing(services, book, place, names, commands)  # some may have been set meanwhile
    ]


def require(
    services: Services, book: Book, place: Place, names: Iterable[str], commands: Sequence[Command] = ()
) -> Work[None]:
    names = _left_to_us(services, book, names) if commands else names
    yield from ask(services, book, place, (yield from missing(services, book, place, sorted(names))))
    if any(command.slots for command in commands):
        yield from ask(services, book, place, (yield from missing(services, book, place, (), commands)))


def ask(services: Services, book: Book, place: Place, wanted: Iterable[Wanted]) -> Work[None]:
    for each in wanted:
        field = each.field
        prompt = f"{field.label} ({field.description})" if field.description else field.label
        reply = insist((yield from AskText(place, prompt, field.name, "input", field.default, field.secret, field)))
        accept(services, book, place, [each], reply._replace(values={field.name: reply.text}))


def accept(services: Services, book: Book, place: Place, wanted: Iterable[Wanted], reply: Reply) -> list[Wanted]:
    """Keep the values that a reply holds. Returns those that it lacks."""
    rest, answers = [], reply.values or {}
    for each in wanted:
        if each.field.name not in answers:
            rest.append(each)
            continue
        how = "given with --var" if reply.by == "--var" else f"entered at line {place.line}"
        origin = (reply.origins or {}).get(each.field.name, how)
        keep(services, each.variable, answers[each.field.name], origin)
        origins.record(services, each.variable, Origin(origin, services.now, place.procedure, book.branch(place)))
    return rest


def keep(services: Services, name: str, value: str | float, origin: str, kind: str = "") -> None:
    """An input belongs to the whole run, wherever it was first needed."""
    *_, outermost = services.task.frame.scopes()
    services.variables.put(name, Variable(value, True, services.now, kind), outermost)
    origins.record(services, name, Origin(origin, services.now))
    variables.found(services, (name,))


def _left_to_us(services: Services, book: Book, names: Iterable[str]) -> list[str]:
    """Of the variables that a command reads, all but those that its far shell has of its own."""
    theirs = variables.far_environment(services).difference(each.name for each in book.declared.values())
    return [name for name in names if name not in theirs]


def _missing(
    services: Services, book: Book, place: Place, names: Sequence[str], commands: Sequence[Command]
) -> list[Wanted]:
    found: dict[str, Wanted] = {}
    for declared in (book.inputs[name] for name in names if name in book.inputs):
        held = variables.lookup(services, declared.name)
        if field := _to_ask(services, book, place, _field(declared), held and (declared.name, held)):
            found[declared.name] = Wanted(declared.name, field)
    seen = set()
    for command, slot in slots.each_in(commands):
        if slot.kind == "assignment" or (key := input_key(slot.name)) in seen:
            continue
        seen.add(key)
        text, own = command.text[slot.start : slot.end], book.declared.get(key)
        field = _field(own) if own else Field(slot.name, text)
        field = field._replace(example=text if slot.kind == "example" else "", noun=slot.noun)
        # `<pod>` may be another pod in each section. The same example is the same thing throughout.
        per_section = own is None and slot.kind == "placeholder"
        if asked := _to_ask(services, book, place, field, slots.holder(services, slot.name), per_section):
            found[field.name] = Wanted(own.name if own else f"<{slot.name}>", asked)
    return list(found.values())


def _to_ask(
    services: Services,
    book: Book,
    place: Place,
    field: Field,
    held: tuple[str, Variable] | None,
    per_section: bool = False,
) -> Field | None:
    """The field, unless the value that is held will do here."""
    if held is None:
        return field
    if (origin := origins.recorded(services, *held)) is None or not origin.procedure:
        return None
    if other := origin.crosses(book.branch(place)):
        return field._replace(default=held[1].text, origin=f'your answer for "{other}"')
    if per_section and held[0].startswith("<") and origin.procedure != place.procedure:
        return field._replace(default=held[1].text, origin=origin.text)
    return None


def _field(declared: Input) -> Field:
    origin = "" if declared.default is None else "the runbook's default"
    field = Field(declared.name, declared.name, declared.default, origin, description=declared.description)
    return field._replace(secret=declared.secret, choices=declared.choices, pattern=declared.pattern)


def _list_choices(services: Services, book: Book, place: Place, declared: Input) -> Work[tuple[str, ...]]:
    """The lines that its command prints. If that is declined or fails, any value may be typed."""
    commands = book.library.analyse(declared.choices_from, place.line)
    names = [name for command in commands for name in command.reads if name != declared.name]
    yield from inherit(services, book, names)
    yield from ask(services, book, place, _missing(services, book, place, names, commands))
    text = slots.joined([slots.filled(services, command) for command in commands])
    shell, shown = services.task.shell, variables.fill_command(services, text, names).render()
    # It has an address of its own, so that an answer to the step is no answer to it.
    own = place._replace(step=f"choices_{declared.name}", text=declared.choices_from, prose="")
    services.output.remark(f"The choices for {declared.name} come from a command.")
    doubts = tuple(doubt for command in commands for doubt in variables.doubts(services, command, command.reads, ()))
    if not agreed(
        (yield from Consent(own, shown, gravest([each.risk for each in commands]), doubts, where=shell.where))
    ):
        return ()
    result = yield from RunShell(text, shell, variables.shared(services), shell.where, capture=True)
    services.task.acted = False  # the step itself has not begun, so a detour may put it back
    variables.absorb(services, result.changes)
    if result.failed:
        services.output.remark(f"The choices could not be listed: {result.note or 'it failed'}.", "warning")
        return ()
    lines = tuple(dict.fromkeys(filter(None, map(str.strip, (result.output or "").splitlines()))))
    return lines if len(lines) <= MAX_CHOICES else ()
