"""Drives a real machine in memory: effects are answered by a function, and nothing is performed."""

from stepwell.engine.effects.people import Recover, Reply
from stepwell.engine.inputs import Outcome, Start
from stepwell.engine.machine import Machine
from stepwell.engine.notices import Printed, StepEnded
from stepwell.engine.signals import INTERNAL, Failure


def abort_on_failure(effect):
    assert isinstance(effect, Recover), f"nobody answers {effect}"
    return Reply("abort")


class Rig:
    def __init__(self, languages, answer=abort_on_failure):
        self.machine = Machine(languages.__getitem__)
        self.answer = answer

    def run(self, source, **variables):
        self.feed(Start(source, variables))
        return self.settle()

    def feed(self, event):
        self.machine.feed(event, 0.0)

    def settle(self):
        """Run until nothing can move. An effect that is answered with `...` stays pending."""
        held = set()
        while True:
            assert not self.machine.advance(1_000_000), "the program does not end"
            assert not [each for each in self.notices(StepEnded) if each.error.startswith(INTERNAL)]
            request = next((r for r in self.machine.requests.values() if r.id not in held), None)
            if request is None:
                return self
            try:
                value = self.answer(request.effect)
            except Failure as failure:
                self.feed(Outcome(request.id, failure=failure))
            else:
                held.add(request.id) if value is ... else self.feed(Outcome(request.id, value))

    def notices(self, kind):
        return [notice for notice in self.machine.outbox if isinstance(notice, kind)]

    @property
    def printed(self):
        return "".join(notice.text for notice in self.notices(Printed))

    @property
    def results(self):
        return [(notice.place.line, notice.result) for notice in self.notices(StepEnded)]
