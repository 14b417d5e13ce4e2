"""Sections, calls and lists of steps: the entries that decide what comes next."""

from collections.abc import Mapping
from typing import Any, Literal

from stepwell.engine.boundaries import Boundary, Finally, FrameEnd, Try
from stepwell.engine.effects.people import Consent, Doubt
from stepwell.engine.effects.shell import NOTHING
from stepwell.engine.entries import Entry, Work
from stepwell.engine.frames import Variable
from stepwell.engine.places import Place
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure, Jump, Signal, Stop
from stepwell.runbook.execution import targets
from stepwell.runbook.execution.asking import agreed
from stepwell.runbook.execution.book import Scope, saves, sets
from stepwell.runbook.execution.control import choices
from stepwell.runbook.execution.control.selection import Selection
from stepwell.runbook.execution.values import variables
from stepwell.runbook.program import AlwaysStep, ChoiceStep, Option, Step, walk

MAX_CALL_DEPTH = 200

# What a choice has made of a section. One that runs "in turn" still asks its own question.
Verdict = Literal["chosen", "in turn", "left out"]


class Steps(Entry):
    """The steps of one list, from `index` on. It stays under the step in progress, where a reload finds its place."""

    def __init__(self, scope: Scope, block: tuple[Step, ...], index: int = 0, picked: Selection | None = None) -> None:
        self.scope = scope
        self.block = block
        self.index = index
        self.picked = picked

    def run(self, services: Services) -> None:
        for index in range(self.index, len(self.block)):
            if self._runs(step := self.block[index]):
                guard = self.scope.book.library.entries[Handler]
                handler = [guard(self.scope, step)] if step.on_failure is not None else []
                rest = Steps(self.scope, self.block, index + 1, self.picked)
                services.stack.push(*(self._named_options(services, step) or [self.scope.entry(step)]), *handler, rest)
                return
            if self.picked is None or self.scope.address(step) in self.picked.steps:
                services.output.show(self.scope.passage(step))

    def unwind(self, services: Services, signal: Signal) -> bool:
        return isinstance(signal, Jump) and signal.target.land(self, services)

    def _runs(self, step: Step) -> bool:
        if isinstance(step, AlwaysStep) and self.block is self.scope.procedure.steps:
            return False  # the procedure took it up when it began
        if self.picked is None:
            return not getattr(step, "excluded", False)
        address = self.scope.address(step)
        return address in (self.picked.named if getattr(step, "excluded", False) else self.picked.steps)

    def _named_options(self, services: Services, step: Step) -> list[Entry]:
        """To name a step within an alternative is to choose that one."""
        if self.picked is None or not isinstance(step, ChoiceStep):
            return []
        entries: list[Entry] = []
        for option in step.options:
            if named := [each for each in option.body if any(map(self._is_named, walk((each,))))]:
                choices.remember(services, self.scope, step, [option])
                taken = option.body[option.body.index(named[0]) :] if self.picked.onward else named
                inner = self.picked._replace(steps=frozenset(map(self.scope.address, taken)))
                entries.append(Steps(self.scope, option.body, 0, inner))
                entries += [Prose(self.scope.passage(option))] * self.picked.onward
        return entries

    def _is_named(self, step: Step) -> bool:
        return self.picked is not None and self.scope.address(step) in self.picked.named


class Prose(Entry):
    """An alternative's title, or its text after its last step."""

    def __init__(self, passage: Place) -> None:
        self.passage = passage

    def run(self, services: Services) -> None:
        services.output.show(self.passage)


def option_entries(scope: Scope, option: Option) -> list[Entry]:
    return [Steps(scope, option.body), Prose(scope.passage(option))]


class Handler(Try):
    """ "If that fails"."""

    def __init__(self, scope: Scope, step: Step) -> None:
        super().__init__([Steps(scope, step.on_failure or ())])
        self.scope = scope
        self.step = step

    def caught(self, services: Services, failure: Failure) -> None:
        variables.lose(services, sets(self.step), saves(self.step))
        super().caught(services, failure)


class Cleanup(Finally):
    """ "Always"."""

    def __init__(self, scope: Scope, step: AlwaysStep) -> None:
        super().__init__([Steps(scope, step.body)])
        self.scope = scope
        self.step = step


class Body(Entry):
    """Lies under a procedure's steps and subsections, and over its clean-ups."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def unwind(self, services: Services, signal: Signal) -> bool:
        return isinstance(signal, Jump) and signal.target.land(self, services)


class Sections(Entry):
    """A procedure's closing text, and then its subsections from `index` on, each in its turn."""

    def __init__(
        self, scope: Scope, index: int, picked: Selection | None, verdicts: Mapping[str, Verdict] = NOTHING
    ) -> None:
        self.scope = scope
        self.index = index
        self.picked = picked
        self.verdicts = verdicts  # by section id

    def run(self, services: Services) -> Work[None]:
        """It pushes itself after each answer, so that a detour at a later question does not ask this one again."""
        scope, picked, names = self.scope, self.picked, self.scope.procedure.sections
        if self.index == 0 and not self.verdicts and (picked is None or scope.procedure.id in picked.read):
            services.output.show(scope.passage(scope.procedure))
        for index in range(self.index, len(names)):
            section = scope.book.scopes[names[index]]
            if self.verdicts.get(names[index]) == "left out" or not self._has_turn(section):
                continue
            if verdicts := (yield from self._choose(services, index)):
                services.stack.push(Sections(scope, index, picked, {**self.verdicts, **verdicts}))
                return
            if picked is not None and not (picked.enters(section) or names[index] in picked.named):
                for each in section.family():  # there is nothing to do in it but read
                    services.output.show(each.passage(each.procedure))
                continue
            applies = yield from self._applies(section, services)
            services.stack.push(Sections(scope, index + 1, picked, self.verdicts))
            if applies:
                services.enter(section.procedure.id, SectionEnd(), called=False)
                targets.note_new_section(services, section.heading)
                begin(section, services, picked)
            return

    def _has_turn(self, section: Scope) -> bool:
        picked, own = self.picked, section.procedure
        if picked is None:
            return own.in_turn
        return own.id in picked.named or (own.in_turn and (picked.enters(section) or own.id in picked.read))

    def _choose(self, services: Services, index: int) -> Work[dict[str, Verdict]]:
        """Settle the choice that this section belongs to, if that is open."""
        scope, name = self.scope, self.scope.procedure.sections[index]
        choice = next((each for each in scope.procedure.choices if any(name in o.sections for o in each.options)), None)
        if choice is None or name in self.verdicts:
            return {}
        ahead = {each for each in scope.procedure.sections[index:] if each not in self.verdicts}
        options = [
            o for o in choice.options if any(self._has_turn(scope.book.scopes[s]) for s in ahead & {*o.sections})
        ]
        named = self.picked.named if self.picked else frozenset()
        if taken := [option for option in options if not named.isdisjoint(option.sections)]:
            choices.remember(services, scope, choice, taken)
            in_order, options = False, taken if choice.sequence and options[0] in taken else options
        else:
            taken, in_order = yield from choices.choose(services, scope, choice, options)
        verdicts: dict[str, Verdict] = {}
        for option in options:
            verdicts |= dict.fromkeys(option.sections, "in turn" if option in taken else "left out")
            if option in taken and not in_order:
                verdicts[option.sections[0]] = "chosen"
        return verdicts

    def _applies(self, section: Scope, services: Services) -> Work[bool]:
        own = section.procedure
        if self.verdicts.get(own.id) == "chosen" or (self.picked is not None and own.id in self.picked.named):
            return True
        if not own.conditional or not any(each.procedure.steps for each in section.family()):
            return True
        doubt = Doubt("condition", f'The section "{own.title}" may not apply.')
        if agreed((yield from Consent(section.opening, doubts=(doubt,)))):
            return True
        services.output.remark(f'Left out the section "{own.title}".')
        return False


class SectionEnd(FrameEnd):
    """Hands the section's variables down, after a failure too: a clean-up further out may need them."""

    def close(self, services: Services) -> None:
        super().close(services)
        for name, variable in self.frame.variables.items():
            services.variables.put(name, variable)


class CallEnd(FrameEnd):
    def __init__(self, save: str) -> None:
        self.save = save

    def returned(self, services: Services, value: Any) -> None:
        services.task.result = value
        if self.save and value is None:
            variables.lose(services, (self.save,), (self.save,))
        elif self.save:
            variables.save(services, self.save, value)


class StopsHere(Boundary):
    """ "Stop." ends the runbook, and not the script, or the other hosts, around it."""

    def unwind(self, services: Services, signal: Signal) -> bool:
        return isinstance(signal, Stop)


def begin(scope: Scope, services: Services, picked: Selection | None = None) -> None:
    """Push a procedure, in the frame that is on top."""
    steps = scope.procedure.steps
    # Wherever an Always stands among the steps, it covers a failure in any of them. Several run in document order.
    taken = picked is None or picked.takes(scope)
    cleanups = [Cleanup(scope, step) for step in steps if isinstance(step, AlwaysStep) and taken]
    services.stack.push(Steps(scope, steps, 0, picked), Sections(scope, 0, picked), Body(scope), *cleanups)


def call(scope: Scope, services: Services, arguments: dict[str, Variable], save: str = "") -> None:
    if services.task.frame.depth >= MAX_CALL_DEPTH:
        raise Failure(
            f"calls are nested more than {MAX_CALL_DEPTH} deep: does {scope.procedure.id} call itself forever?"
        )
    services.enter(scope.procedure.id, CallEnd(save))
    for name, variable in arguments.items():
        services.variables.put(name, variable)
    variables.found(services, arguments)
    begin(scope, services)
