"""What a person is shown of a step's commands. Consent holds for exactly that, and any change asks again."""

import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from stepwell.engine.effects.people import Consent, Doubt, KnownValue, Risk
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.effects.system import ReadEnvironment
from stepwell.engine.entries import Work
from stepwell.engine.frames import Variable
from stepwell.engine.services import Services
from stepwell.engine.text import SECRET_MARK
from stepwell.runbook.analyser import Analyser
from stepwell.runbook.analysis import input_key
from stepwell.runbook.execution.book import Book
from stepwell.runbook.execution.values import expansions, origins, slots, variables
from stepwell.runbook.execution.values.inputs import Wanted
from stepwell.runbook.program import Command
from stepwell.runbook.variables import PROVIDED
from stepwell.shellsyntax.risk import gravest

LONGEST_VALUE = 500
UNSET = "(not set)"
TARGET, DIRECTORY = "The target", "The directory"
OPEN = "\0"  # begins a field's name among a command's values; no value can hold it

Facts = Mapping[str, str]  # what commands depend on beyond their text, by label


def describe(
    services: Services, book: Book, question: Consent, commands: Sequence[Command], wanted: Sequence[Wanted] = ()
) -> Work[Consent]:
    """The question with the commands' values, their origins, and the doubts that they raise."""
    assigned = {name for command in commands for name in command.sets}
    open_names = {each.variable for each in wanted}
    texts, doubts, used = [], list(question.doubts), dict[str, None]()
    earlier: set[str] = set()
    for command in commands:
        names = [name for name in command.reads if name not in earlier and name not in open_names]
        steady = [name for name in command.reads if name not in assigned and name not in open_names]
        texts.append(variables.fill_command(services, filled(services, command, wanted), steady))
        unset = yield from _never_set(services, book, command, names)
        doubts += [*slots.doubts(services, command), *variables.doubts(services, command, names, unset)]
        doubts += code_doubts(services, book, command, earlier | open_names)
        used |= dict.fromkeys(name for name in expansions.expanded(command) if name not in earlier | open_names)
        earlier.update(command.sets)
    known = {
        name: variables.lookup(services, name) for name in used if name not in assigned or _read_first(commands, name)
    }
    sources = [*slot_sources(services, book, commands, wanted), *(yield from _sources(services, book, question, known))]
    text = slots.joined(texts)
    left = set(re.findall(r"\$\{?[#!]?(\w+)", " ".join(text.parts[::2])) if sources else ())
    rest = tuple((each.label[1:], each.value) for each in sources if each.label[0] == "$" and each.label[1:] in left)
    described = partial(replace, question, doubts=tuple(dict.fromkeys(doubts)), values=rest, sources=tuple(sources))
    if wanted:
        marks = {name: OPEN + name for name in open_names - assigned}
        return as_form(described(), expansions.substituted(text, {}, marks), wanted)
    risk = gravest([question.risk, *(_risk_with_values(services, command) for command in commands)])
    return described(risk=risk, command="\n".join(each.render() for each in texts))


def _risk_with_values(services: Services, command: Command) -> Risk:
    """A slot was rated as a name. Its value may be an option, as in `find <dir>` with `-delete`."""
    if command.risk != "read" or not command.slots:
        return "read"
    risk = Analyser().whole(slots.filled(services, command).render()).command.risk
    # If it is `read` only by the user's own patterns, the built-in table cannot tell.
    return risk if risk == "read" or Analyser().whole(command.text).command.risk == "read" else "read"


def filled(services: Services, command: Command, wanted: Sequence[Wanted]) -> ShellText:
    """With a mark in each slot that is still open."""
    return slots.filled(services, command, {input_key(each.field.name): OPEN + each.field.name for each in wanted})


def as_form(question: Consent, text: ShellText, wanted: Sequence[Wanted]) -> Consent:
    parts, known = list(text.parts), []
    for index in range(1, len(parts), 2):
        if parts[index].startswith(OPEN):
            parts[index] = parts[index][1:]
        else:
            known.append((f"#{index}", parts[index]))
            parts[index] = f"#{index}"
    fields = tuple(each.field for each in wanted)
    return replace(question, screening=True, fields=fields, template=tuple(parts), known=tuple(known))


def slot_sources(
    services: Services, book: Book, commands: Sequence[Command], wanted: Sequence[Wanted]
) -> Iterator[KnownValue]:
    seen = {input_key(each.field.name) for each in wanted}
    for command, slot in slots.each_in(commands):
        if input_key(slot.name) in seen or (value := slots.value_of(services, command, slot)) is None:
            continue
        seen.add(input_key(slot.name))
        held = None if slot.kind == "assignment" else slots.holder(services, slot.name)
        own = command.text[slot.start : slot.end]
        origin = origins.describe(services, book, *held) if held else f"given to the run, in place of {own}"
        yield KnownValue(slots.label(command, slot), _brief(value), origin)


def code_doubts(services: Services, book: Book, command: Command, unknown: Collection[str]) -> Iterator[Doubt]:
    """`eval "$x"` runs whatever x holds. That is no question if the page itself spells the value out."""
    for name in sorted(expansions.evaluated(command).difference(unknown)):
        variable = variables.lookup(services, name)
        text = re.sub(rf"{re.escape(SECRET_MARK)}[^\]]*\]", "x", variable.text) if variable else ""
        if text and not expansions.PLAIN_WORD.fullmatch(text) and not book.assigns_literally(name, text):
            yield Doubt("nested", f"${name} is not a plain word, and a shell will read it as code.")
    yield from arithmetic_doubts(services, command, set(re.findall(r"\w+", command.text)).difference(unknown))


def arithmetic_doubts(services: Services, command: Command, names: Iterable[str]) -> Iterator[Doubt]:
    """Arithmetic runs what stands in a subscript, so a "number" such as `a[$(reboot)]` is code too."""
    for name in sorted(names) if expansions.MAY_COUNT.search(command.text) else ():
        text = variable.text if (variable := variables.lookup(services, name)) else ""
        if re.search(r"\$\(|`", text.partition("[")[2]) and expansions.is_counted_with(command, name):
            yield Doubt("nested", f"${name} is no number, and arithmetic would run the command in it.")


def facts(services: Services, commands: Sequence[Command]) -> Work[Facts]:
    """A resume may have another environment, so what they take from there counts too."""
    found = _position(services)
    names = dict.fromkeys(name for command in commands for name in expansions.expanded(command))
    absent = [name for name in names if variables.lookup(services, name) is None]
    matters = not services.task.shell.route and any(command.risk != "read" for command in commands)
    inherited = yield from _environment(services, absent if matters else ())
    found |= {f"${name}": _brief(inherited[name]) if name in inherited else _value(services, name) for name in names}
    return found | slot_facts(services, commands)


def slot_facts(services: Services, commands: Sequence[Command]) -> dict[str, str]:
    values = ((slots.label(*each), slots.value_of(services, *each)) for each in slots.each_in(commands))
    return {label: _brief(value) for label, value in values if value is not None}


def updated(services: Services, agreed: Facts, changed: Collection[str] | None) -> Facts:
    """After a command that had consent: it may have changed these variables, or with None any, and where it stands."""
    names = [label[1:] for label in agreed if label[0] == "$" and (changed is None or label[1:] in changed)]
    return {**agreed, **_position(services)} | {f"${name}": _value(services, name) for name in names}


def changes(agreed: Facts, now: Facts) -> tuple[Doubt, ...]:
    return tuple(
        Doubt("changed", f"{label} was {agreed[label]} when this was shown, and is now {value}.")
        for label, value in now.items()
        if agreed.get(label, value) != value
    )


def differences(shown: Consent, now: Consent) -> tuple[Doubt, ...]:
    before, after = ({each.label: each.value for each in question.sources} for question in (shown, now))
    return changes(dict.fromkeys(after, UNSET) | before | {TARGET: shown.where}, after | {TARGET: now.where})


def _sources(
    services: Services, book: Book, question: Consent, known: dict[str, Variable | None]
) -> Work[list[KnownValue]]:
    # Another machine's environment is not ours to know, and a look needs no such care.
    matters = not question.where and question.risk != "read"
    inherited = yield from _environment(services, [name for name in known if matters and known[name] is None])
    found = []
    for name, variable in known.items():
        if variable is not None:
            found.append(
                KnownValue(f"${name}", _brief(variable.text), origins.describe(services, book, name, variable))
            )
        elif name in inherited:
            found.append(KnownValue(f"${name}", _brief(inherited[name]), "from the environment"))
    return found


def _environment(services: Services, names: Sequence[str]) -> Work[dict[str, str]]:
    removed = services.task.shell.state.variables
    wanted = tuple(name for name in names if name not in removed and not re.fullmatch(PROVIDED, name))
    return (yield from ReadEnvironment(wanted)) if wanted else {}


def _position(services: Services) -> dict[str, str]:
    shell = services.task.shell
    return {TARGET: shell.where or "this machine", DIRECTORY: shell.state.directory or "the first one"}


def _read_first(commands: Sequence[Command], name: str) -> bool:
    """As in `dir=${dir:-/tmp}`, and not `for f in *; do rm "$f"; done`."""
    first = next(command for command in commands if name in command.sets or name in expansions.expanded(command))
    return name not in first.sets or name in first.reads or re.search(rf"\$\{{{name}:?[-=?]", first.text) is not None


def _never_set(services: Services, book: Book, command: Command, names: Sequence[str]) -> Work[set[str]]:
    """Names that only a step which has not run would have set."""
    if command.risk == "read":
        return set()
    absent = tuple(name for name in names if name in book.setters and variables.lookup(services, name) is None)
    return set(absent) - set((yield from ReadEnvironment(absent)) if absent else ())


def _value(services: Services, name: str) -> str:
    return _brief(variable.text) if (variable := variables.lookup(services, name)) else UNSET


def _brief(text: str) -> str:
    if len(text) <= LONGEST_VALUE:
        return text
    checksum = zlib.crc32(text.encode(errors="replace"))
    return f"{text[:LONGEST_VALUE]}… ({len(text):,} characters, {checksum:08x})"
