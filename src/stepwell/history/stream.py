"""A run's records as the flat events of `--json`. Fields and events may be added; none is renamed."""

from collections.abc import Callable, Iterator
from typing import Any

from stepwell.engine.effects.descriptions import describe_effect
from stepwell.engine.effects.people import Choose, Consent, Question, Reply
from stepwell.engine.effects.shell import RunShell
from stepwell.engine.notices import Printed, Remarked, Request, Shown, StepBegan, StepEnded
from stepwell.engine.places import Place
from stepwell.history.omissions import Omission
from stepwell.history.report import wording
from stepwell.store.events import Closed, Record, Settled, Wrote, timestamp

Event = dict[str, Any]


class EventStream:
    def __init__(self, omitted: Callable[[], list[Omission]]) -> None:
        self._omitted = omitted
        self._places: dict[int, Place] = {}  # by task
        self._commands: set[int] = set()  # requests
        self._typed: dict[int, Consent] = {}  # open questions about a console, by request
        self._shown: set[tuple[str, int]] = set()  # since the last step ended

    def events(self, record: Record) -> Iterator[Event]:
        common = {"time": timestamp(record.at), "task": getattr(record.event, "task", 0)}
        return (event | common for event in self._events(record))

    def ask(self, question: Question, task: int) -> Event:
        """For a question that goes to a person, which no record says until it is answered."""
        event = {"event": "ask", **_where(question.place), "text": wording.question(question), "task": task}
        event |= {"actions": question.actions, "fields": [each.name for each in getattr(question, "fields", ())]}
        if isinstance(question, Choose):
            event["options"] = [option.title for option in question.options]
        return event

    def _events(self, record: Record) -> Iterator[Event]:
        match event := record.event:
            case Shown(place=place):
                yield from self._show(place)
            case StepBegan(task, place):
                self._places[task] = place
                if not place.inner:
                    yield from self._show(place)
                    yield {"event": "step", **_where(place), "address": place.address, "kind": place.kind} | {
                        "text": place.text
                    }
            case StepEnded(_, place, result, error) if not place.inner:
                self._shown.clear()
                yield {"event": "result", **_where(place), "result": result, "error": error}
            case Request():
                yield from self._request(event)
            case Wrote(text=text) | Printed(text=text):
                yield {"event": "output", "text": text}
            case Settled(value=Reply() as reply) if reply.by:
                yield {"event": "answer", "action": reply.action, "text": reply.text, "by": reply.by}
                typed = self._typed.pop(event.request, None)
                if typed and reply.action in ("yes", "all") and (reply.values or not typed.fields):
                    text = typed.filled(reply.values or {})
                    kind = "file" if typed.language == "file" else "command"
                    yield {"event": kind, **_where(typed.place), "text": text, "language": typed.language}
            case Settled() if event.request in self._commands:
                self._commands.remove(event.request)
                yield {"event": "exit", "status": getattr(event.value, "status", None)}
            case Remarked(_, text, level):
                yield {"event": "remark", "text": text, "level": level}
            case Closed(status, exit_status, message):
                omitted = [each._asdict() for each in self._omitted()]
                yield {"event": "end", "status": status, "exit_status": exit_status, "message": message} | {
                    "not_done": omitted
                }
            case _ if happened := wording.event(record):
                yield {"event": happened.action, "text": happened.text, "by": happened.by}

    def _request(self, request: Request) -> Iterator[Event]:
        effect, where = request.effect, _where(self._places.get(request.task))
        if isinstance(effect, RunShell) and not (effect.quiet and effect.label):
            self._commands.add(request.id)
            kind = "file" if effect.label else "command"
            yield {"event": kind, **where, "text": describe_effect(effect), "where": effect.where} | (
                {"language": effect.console.language} if effect.console and not effect.quiet else {}
            )
        elif isinstance(effect, Consent | Choose):
            yield from self._show(effect.place)
        if isinstance(effect, Consent) and any(doubt.kind == "console" for doubt in effect.doubts):
            self._typed[request.id] = effect

    def _show(self, place: Place) -> Iterator[Event]:
        if place.prose and (key := (place.file, place.prose_line or place.line)) not in self._shown:
            self._shown.add(key)
            lines = {"line": key[1], "end_line": place.prose_end or key[1]}
            yield {"event": "show", "file": place.file, **lines, "text": place.prose}


def _where(place: Place | None) -> Event:
    return {"file": place.file, "line": place.line, "end_line": place.end_line or place.line} if place else {}
