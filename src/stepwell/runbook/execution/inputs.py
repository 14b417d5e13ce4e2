"""Placeholders and variables that the runbook leaves to its reader."""

from collections.abc import Iterable, Iterator

from stepwell.engine.effects.people import AskText, Doubt
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.effects.system import ReadEnvironment
from stepwell.engine.entries import Work
from stepwell.engine.frames import Variable, as_number
from stepwell.engine.places import Place
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure
from stepwell.runbook.analysis import input_key
from stepwell.runbook.execution import values
from stepwell.runbook.execution.asking import insist
from stepwell.runbook.execution.book import Book
from stepwell.runbook.program import Command, Input

INHERITED = "environment"  # the type of a variable taken from there, which never fills a placeholder
ASKED = "runbook.asked"  # for each placeholder that a person filled in: in which section, and the variable it made


def take_declared(services: Services, book: Book) -> Work[None]:
    """Give each declared input that has no value the environment's, or its default."""
    declared = [given for given in book.inputs.values() if given.kind == "declared"]
    yield from inherit(services, book, [given.name for given in declared])
    for given in declared:
        if given.default is None:
            continue
        found = values.lookup(services, given.name)
        # Two texts compare as text, so an input whose default is a number must be one however it is given.
        if not isinstance(as_number(given.default), str) and (found is None or isinstance(found.value, str)):
            _keep(services, given.name, as_number(given.default if found is None else found.text))
        elif found is None:
            _keep(services, given.name, given.default)


def inherit(services: Services, book: Book, names: Iterable[str]) -> Work[list[Input]]:
    """Take what the environment has of these names, where they are inputs. Returns those still missing."""
    wanted = [book.inputs[name] for name in names if name in book.inputs and values.lookup(services, name) is None]
    spellings = {given.name: (given.name, given.name.upper()) if given.secret else (given.name,) for given in wanted}
    if wanted:
        found = yield from ReadEnvironment(tuple(each for names in spellings.values() for each in names))
        for name, alternatives in spellings.items():
            if (spelling := next((each for each in alternatives if each in found), None)) is not None:
                _keep(services, name, found[spelling], "" if book.inputs[name].kind == "declared" else INHERITED)
    return [given for given in wanted if values.lookup(services, given.name) is None]


def ask(services: Services, place: Place, missing: Iterable[Input]) -> Work[None]:
    for given in missing:
        placeholder = given.kind == "placeholder"
        name = f"<{given.name}>" if placeholder else given.name
        last = placeholder_value(services, given.name) if placeholder else None
        prompt = f"{name} ({given.description})" if given.description else name
        question = AskText(place, prompt, given.name, "input", last.text if last else given.default, given.secret)
        variable = _keep(services, name, insist((yield from question)).text)
        if placeholder:
            asked = services.task.locals.get(ASKED, {})
            services.task.locals[ASKED] = asked | {input_key(name): (place.procedure, variable)}


def require(services: Services, book: Book, place: Place, names: Iterable[str]) -> Work[None]:
    yield from ask(services, place, (yield from inherit(services, book, sorted(names))))


def open_placeholders(services: Services, book: Book, place: Place, commands: Iterable[Command]) -> list[Input]:
    """Those with no value yet, or with one that a person gave in another section."""
    asked = services.task.locals.get(ASKED, {})
    declared = {input_key(name): given for name, given in book.inputs.items() if given.kind == "declared"}
    missing: dict[str, Input] = {}
    for slot in (slot for command in commands for slot in command.slots):
        key, value = input_key(slot.name), placeholder_value(services, slot.name)
        section, answer = asked.get(key, (None, None))
        if value is None or (value is answer and section != place.procedure):
            missing.setdefault(key, declared.get(key) or Input(slot.name, "placeholder"))
    return list(missing.values())


def placeholder_value(services: Services, name: str) -> Variable | None:
    key, own = input_key(name), services.task.frame.visible()
    usable = [variable for each, variable in own.items() if input_key(each) == key and variable.type != INHERITED]
    return max(reversed(usable), key=lambda variable: variable.at, default=None)


def filled(services: Services, command: Command) -> ShellText:
    """The command with its placeholders' values. It is never run with one left in."""
    parts, done = [], 0
    for slot in command.slots:
        if (value := placeholder_value(services, slot.name)) is None:
            raise Failure(f"<{slot.name}> has no value", "variable")
        parts += [command.text[done : slot.start], value.text]
        done = slot.end
    return ShellText((*parts, command.text[done:]))


def doubts(services: Services, command: Command) -> Iterator[Doubt]:
    for slot in command.slots:
        value = placeholder_value(services, slot.name)
        if value is not None and not value.text.strip() and command.risk != "read":
            yield Doubt("empty", f"<{slot.name}> is empty.")
        elif value is not None and slot.nested and not values.PLAIN_WORD.fullmatch(value.text):
            yield Doubt("nested", f"<{slot.name}> is not a plain word, and another shell will read it as code.")


def _keep(services: Services, name: str, value: str | float, kind: str = "") -> Variable:
    """An input belongs to the whole run, wherever it was first needed."""
    *_, outermost = services.task.frame.scopes()
    variable = Variable(value, True, services.now, kind)
    services.variables.put(name, variable, outermost)
    values.found(services, (name,))
    return variable
