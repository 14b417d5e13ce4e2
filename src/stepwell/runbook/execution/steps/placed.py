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
    reply: Reply  # "edit", or any that goes ahead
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
            yield from targets.confirm_stay(services)
        if targets.missed_opener(services) is not None and targets.has_moved_on(services, step):
            yield from targets.ask_stay(services, Consent(self.place, where=services.task.shell.where))
        if (opener := targets.missed_opener(services)) is not None:
            services.output.remark(f"Not run: it belongs in the shell of `{opener}`, which was not opened.", "warning")
            raise Skip

    def settle(self, services: Services) -> Work[Agreement]:
        """Raises Skip if the step is left out."""
        book, wanted = self.scope.book, (yield from self.wanted(services))
        reply, form = yield from self._first_question(services, wanted)
        if reply.action == "edit":
            return Agreement(reply, self.route(services))
        # The form showed `$x` as one word, which it is only if the value is plain.
        words = [(reply.values or {}).get(each.field.name, "") for each in wanted if each.variable[0] != "<"]
        rest = inputs.accept(services, book, self.place, wanted, reply)
        yield from inputs.ask(services, book, self.place, rest)
        question = yield from self.question(services, route := self.route(services), [])
        if form is not None and not rest and all(map(PLAIN_WORD.fullmatch, words)) and _covers(form, question):
            return Agreement(reply, route)
        return (yield from self._consent(services, question))

    def _first_question(self, services: Services, wanted: list[Wanted]) -> Work[tuple[Reply, Consent | None]]:
        """About all that is open: values, and where. Returns the form too, if the reply is consent to it."""
        if self.unplaced(services):
            insist((yield from replace(self.draft(), screening=True)))
            shown = yield from self.unplaced_question(services, wanted)
            reply = yield from self.ask_where(services, shown)
            shown = replace(shown, where=self.where(services, self.route(services)))
            agrees = reply.agrees
        elif self.may_stay(services):
            shown = yield from self.question(services, None, wanted)
            reply = yield from targets.ask_stay(services, shown)
            agrees = reply.action == "yes"
        elif wanted:
            shown = yield from self.question(services, self.route(services), wanted)
            reply, agrees = insist((yield from shown)), True
        else:
            return Reply("yes"), None
        same = agrees and shown == (yield from self.question(services, self.route(services), wanted))
        return reply, shown if same else None

    def unplaced_question(self, services: Services, wanted: list[Wanted]) -> Work[Consent]:
        return self.question(services, None, wanted)

    def ask_where(self, services: Services, form: Consent) -> Work[Reply]:
        return targets.ask_where(services, targets.unanswered(services, self.step), form)

    def where(self, services: Services, route: Route | None) -> str:
        return targets.where(services, route)

    def may_stay(self, services: Services) -> bool:
        return targets.has_moved_on(services, self.step)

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
