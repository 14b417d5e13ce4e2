"""A stored run, read twice: once for its totals, and once in order. Neither reading holds it in memory."""

from collections import Counter
from collections.abc import Iterator
from heapq import merge
from operator import attrgetter
from typing import Any

from stepwell.engine.inputs import Start
from stepwell.engine.notices import Printed
from stepwell.history.omissions import Omissions
from stepwell.history.report import wording
from stepwell.history.report.alerts import Alerts
from stepwell.history.report.entries import Action, Entry, Output, Step
from stepwell.history.report.timeline_builder import TimelineBuilder
from stepwell.history.report.variables import TaskVariables
from stepwell.store import RunInfo, Store, annotations
from stepwell.store.events import (
    Alerted,
    Closed,
    Context,
    Exported,
    Imported,
    Noted,
    Opened,
    Record,
    Settled,
    Spilled,
    VariablesProvided,
    Wrote,
)
from stepwell.store.outputs import collected, spilled_text
from stepwell.store.usage import UsageTotals

WINDOW = 500  # entries that may wait behind one that is not over
HEAD, TAIL = 8_000, 24_000  # characters of one output, in the formats that are for reading


class Report:
    def __init__(self, store: Store, info: RunInfo) -> None:
        self.info = info
        self.results: Counter[str] = Counter()
        self.usage = UsageTotals()
        self.people: dict[str, None] = {}  # in order of appearance
        self.contexts: dict[Context, None] = {}
        self.given: dict[str, Any] = {}  # at the start, or to a resume
        self.alerts = Alerts()
        self.origin = info.file  # or the URL of a page that was fetched
        self.closed: Closed | None = None
        self.ended = info.started
        self._store = store
        self._end = store.end(info)  # a live run goes on meanwhile
        self._annotations = annotations.of(store, info)
        self._variables = TaskVariables()
        self._lengthy: dict[int, Entry] = {}  # by position
        self._omissions = Omissions()
        self._survey()
        self.omissions = self._omissions.listed()

    @property
    def seconds(self) -> float:
        return self.ended - self.info.started

    @property
    def variables(self) -> dict[str, Any]:
        return self._variables.variables()

    def overview(self) -> dict[str, str]:
        info, usage = self.info, self.usage
        places = (f"{user}@{host}" + f" (kube context {kube})" * bool(kube) for host, user, kube in self.contexts)
        facts = {
            "Run": info.id,
            "Status": wording.result(info.status)
            + (f": {self.closed.message}" if self.closed and self.closed.message else ""),
            "Alert": self.alerts.described(info.started),
            "File": self.origin,
            "Started": wording.clock(info.started, "%Y-%m-%d %H:%M:%S UTC"),
            "Duration": wording.took(self.seconds),
            "People": ", ".join(self.people),
            "Ran as": ", ".join(places),
            "Directory": info.directory,
            "Steps": ", ".join(f"{number} {wording.result(word)}" for word, number in self.results.most_common()),
            "Not done": "; ".join(f"{what}: {why}" + f" (line {n})" * bool(n) for n, what, why in self.omissions),
            "Model": f"{usage.calls} call{'s' * (usage.calls > 1)}, {wording.spent(usage)}" if usage.calls else "",
            "To go on": f"stepwell resume {info.id}" if info.resumable else "",
        }
        return {name: fact for name, fact in facts.items() if fact}

    def entries(self) -> Iterator[Entry]:
        """In the order in which they began, each complete."""
        for position, entry in enumerate(self._folded(self._records())):
            yield self._lengthy.get(position, entry)

    def text(self, output: Output) -> Iterator[str]:
        kinds = (Printed,) if output.request is None else (Wrote, Spilled, Settled)
        for record in self._store.records(self.info, output.first - 1, kinds, until=output.last):
            match event := record.event:
                case Printed(task, text) if task == output.task:
                    yield text
                case Wrote(_, output.request, text):
                    yield text
                case Settled(request=output.request):
                    yield collected(event.value)
                case Spilled(_, output.request):
                    yield from spilled_text(self._store, self.info, event.request)

    def excerpt(self, output: Output) -> str:
        """A long one is cut in the middle. More is kept of the end, where errors tend to be."""
        head, tail, size = "", "", 0
        for piece in self.text(output):
            room = HEAD - len(head)
            head, tail, size = head + piece[:room], (tail + piece[room:])[-TAIL:], size + len(piece)
        if size <= HEAD + TAIL:
            return head + tail
        gap = f"{size - HEAD - TAIL:,} characters left out; 'stepwell replay {self.info.id}' shows them"
        return f"{head}\n[{gap}]\n{tail}"

    def _records(self) -> Iterator[Record]:
        journal = self._store.records(self.info, until=self._end)
        return merge(journal, self._annotations, key=attrgetter("seq")) if self._annotations else journal

    def _survey(self) -> None:
        """An entry that outlasts the window is kept from this reading, so that the next need not wait for it."""
        for position, entry in enumerate(self._folded(map(self._noted, self._records()))):
            if _is_over(entry):
                self._count(entry)
            else:
                self._lengthy[position] = entry
        for entry in self._lengthy.values():
            self._count(entry)

    def _count(self, entry: Entry) -> None:
        if isinstance(entry, Step) and entry.counts:
            self.results[entry.result] += 1

    def _noted(self, record: Record) -> Record:
        self.usage(record)
        self._variables(record)
        self._omissions(record)
        if isinstance(event := record.event, Alerted):
            self.alerts.add(record.at, event)
        elif not isinstance(event, Noted | Exported | Imported):  # which may come days later
            self.ended = record.at
        if wording.is_person(record.actor):
            self.people[record.actor] = None
        if isinstance(event, Start | VariablesProvided):
            self.given |= event.variables
            self.origin = event.source.options.get("origin", self.origin) if isinstance(event, Start) else self.origin
        elif isinstance(event, Context):
            self.contexts[event] = None
        elif isinstance(event, Opened | Closed):
            self.closed = event if isinstance(event, Closed) else None
        return record

    @staticmethod
    def _folded(records: Iterator[Record]) -> Iterator[Entry]:
        builder = TimelineBuilder()
        for record in records:
            builder(record)
            while len(builder.entries) > WINDOW:
                yield builder.entries.popleft()
        builder.finish()
        yield from builder.entries


def _is_over(entry: Entry) -> bool:
    if isinstance(entry, Step):
        return entry.over
    return not isinstance(entry, Action) or entry.result not in ("unfinished", "not run")
