"""A stored run, told again from its journal. Nothing is performed."""

from collections.abc import Iterator
from typing import Any

from stepwell.engine.effects.people import Question, Reply
from stepwell.engine.notices import Request
from stepwell.history.replaying import end_of, find_step
from stepwell.history.report import wording
from stepwell.history.report.entries import Choice
from stepwell.history.report.variables import MAIN, TaskVariables
from stepwell.store import Store
from stepwell.store.events import Advised, Record, Settled, Spilled, Wrote
from stepwell.store.outputs import spilled_text


class Replay:
    """A run up to its end, or up to the end of one visit to a step."""

    def __init__(self, run_id: str | None, step: str | None, visit: int) -> None:
        self._store = store = Store(looking=True)
        self.info = info = store.find(run_id)
        self._began = began = None if step is None else find_step(store, info, step, visit)
        self._last = store.end(info) if began is None else end_of(store, info, began)
        self._variables = TaskVariables()
        self._questions: dict[int, Question] = {}
        self.started = wording.clock(info.started, "%Y-%m-%d %H:%M UTC")
        self.until = began.event.place.location if began else ""

    def __iter__(self) -> Iterator[Record | str]:
        """Its records as a listener had them, and in words what people did, in place of the prompts that they saw."""
        for record in self._store.records(self.info, until=self._last):
            self._variables(record)
            yield record
            if isinstance(event := record.event, Spilled):
                for text in spilled_text(self._store, self.info, event.request):
                    yield record._replace(event=Wrote(event.task, event.request, text))
            elif words := self._narration(record):
                yield f"{wording.clock(record.at)} {words}"

    def variables(self) -> dict[str, Any]:
        """As the records so far have left them."""
        return dict(self._variables.variables(self._began.event.task if self._began else MAIN))

    def _narration(self, record: Record) -> str:
        match event := record.event:
            case Request(_, request, Question() as question):
                self._questions[request] = question
            case Settled(value=Reply() as reply):
                asked = wording.question(self._questions.pop(event.request, None))
                if wording.is_person(reply.by):
                    chosen = wording.chosen(Choice(record.at, asked, reply.action, by=reply.by))
                    return f"{asked} {chosen}" + f": {reply.text}" * bool(reply.text)
            case Advised(_, reply):
                return f"The model says: {wording.advice(reply)}"
            case _ if happened := wording.event(record):
                return f"{happened.by} {happened.text}".strip()
        return ""
