"""A step that acts on some machine: where, with which values, and whether at all are settled in one prompt."""

from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from stepwell.engine.effects.people import Consent, Reply
from stepwell.engine.entries import Work
from stepwell.engine.services import Services
from stepwell.engine.signals import Skip
from stepwell.runbook.execution import targets
from stepwell.runbook.execution.asking import insist
from stepwell.runbook.execution.steps.base import StepEntry
from stepwell.runbook.execution.targets import Route
from stepwell.runbook.execution.values import consent, inputs
from stepwell.runbook.execution.values.expansions import PLAIN_WORD
from stepwell.runbook.execution.values.inputs import Wanted
from stepwell.runbook.program import PlacedStep

P = TypeVar("P", bound=PlacedStep)


class Agreement(NamedTuple):
    reply: Reply  # "yes", "all" or "edit"
    route: Route | None  # None for the shell that the task is in


class PlacedEntry(StepEntry[P], Generic[P]):
    def wanted(self, services: Services) -> Work[list[Wanted]]:
        raise NotImplementedError

    def draft(self) -> Consent:
        """The step as the page has it."""
        raise NotImplementedError

    def question(self, services: Services, route: Route | None, wanted: list[Wanted]) -> Work[Consent]:
        """The step as it would run now; a form if any values are wanted."""
        raise NotImplementedError

    def permission(self, services: Services) -> Work[None]:
        step = self.step
        if step.on or step.local or step.machine:
            return
        if not targets.begins_by_leaving(step):
            yield from targets.confirm_stay(services, self.place if step.moved_on else None)
        if (opener := targets.missed_opener(services)) is not None:
            services.output.remark(f"Not run: it belongs in the shell of `{opener}`, which was not opened.", "warning")
            raise Skip

    def settle(self, services: Services) -> Work[Agreement]:
        """Raises Skip if the step is left out."""
        book, wanted, form = self.scope.book, (yield from self.wanted(services)), None
        if self.unplaced(services):
            insist((yield from replace(self.draft(), screening=True)))
            fields = tuple(each.field for each in wanted)
            reply = yield from targets.ask_where(services, self.step, self.place, self.draft().command, fields)
            wanted = inputs.accept(services, book, self.place, wanted, reply)
        elif wanted:
            shown = yield from self.question(services, self.route(services), wanted)
            reply = insist((yield from shown))
            if reply.action == "edit":
                return Agreement(reply, self.route(services))
            # The form showed `$x` as one word, which it is only if the value is plain.
            words = [(reply.values or {}).get(each.field.name, "") for each in wanted if each.variable[0] != "<"]
            exact = reply.values and all(map(PLAIN_WORD.fullmatch, words))
            if exact and shown == (yield from self.question(services, self.route(services), wanted)):
                form = shown
            if wanted := inputs.accept(services, book, self.place, wanted, reply):
                form = None
        yield from inputs.ask(services, book, self.place, wanted)
        question = yield from self.question(services, route := self.route(services), [])
        if form is not None and _covers(form, question):
            return Agreement(reply, route)
        return (yield from self._consent(services, question))

    def unplaced(self, services: Services) -> bool:
        return bool(targets.unanswered(services, self.step))

    def route(self, services: Services) -> Route | None:
        return targets.destination(services, self.step)

    def _consent(self, services: Services, question: Consent) -> Work[Agreement]:
        """Consent holds only for what was shown, and a variable may be set while the question is open."""
        asked = question
        while True:
            reply, route = insist((yield from asked)), self.route(services)
            if reply.action == "edit":
                return Agreement(reply, route)
            shown, question = question, (yield from self.question(services, route, []))
            if question == shown:
                return Agreement(reply, route)
            asked = replace(question, doubts=(*consent.differences(shown, question), *question.doubts))


def _covers(form: Consent, question: Consent) -> bool:
    """Whether filling it in has brought up nothing new."""
    same = (form.risk, form.where, form.language) == (question.risk, question.where, question.language)
    return same and set(question.doubts) <= set(form.doubts)
