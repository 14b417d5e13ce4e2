"""`--json`: a run's events on stdout, one on each line."""

import json
from collections.abc import Callable

from stepwell.frontends.terminal.screen import write
from stepwell.service.event_stream import Event, EventStream
from stepwell.service.events import Person, Prompt, Record, Reply
from stepwell.service.progress import Omission


class JsonLines:
    def __init__(self, omitted: Callable[[], list[Omission]]) -> None:
        self._stream = EventStream(omitted)

    def __call__(self, record: Record) -> None:
        for event in self._stream.events(record):
            self.emit(event)

    def ask(self, prompt: Prompt) -> None:
        self.emit(self._stream.ask(prompt.question, prompt.task))

    def announcing(self, person: Person) -> Person:
        return _AnnouncedPerson(person, self)

    def emit(self, event: Event) -> None:
        # Bytes that were not UTF-8 stand as lone surrogates, which strict readers refuse.
        write(1, json.dumps(json.loads(json.dumps(event, ensure_ascii=False).encode(errors="replace"))) + "\n")


class _AnnouncedPerson:
    """A person whose questions are events too."""

    def __init__(self, person: Person, lines: JsonLines) -> None:
        self.sees_all, self.fills_forms = person.sees_all, person.fills_forms
        self._person = person
        self._lines = lines

    async def ask(self, prompt: Prompt) -> Reply:
        self._lines.ask(prompt)
        return await self._person.ask(prompt)
