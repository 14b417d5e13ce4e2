"""Hand-written Programs, run in this process with a scripted person, as any front end would run them."""

import asyncio
import itertools
import json
from pathlib import Path

from stepwell.engine.effects.people import Reply
from stepwell.engine.notices import Printed, Remarked, Shown, StepBegan
from stepwell.history import report
from stepwell.runbook import program, serial
from stepwell.runbook.analyser import analyse
from stepwell.runbook.program import ChoiceStep, CommandStep, Option, Procedure, Program, Slot
from stepwell.service import runs
from stepwell.service.errors import Halt
from stepwell.shellsyntax.risk import gravest
from stepwell.store.events import Wrote


class Page:
    """Makes the parts of a Program, each on the next line. Make them in the page's order."""

    def __init__(self):
        self._lines = itertools.count(2)

    def step(self, kind, **fields):
        line = next(self._lines)
        return kind(id=f"step_{line}", line=line, end_line=line, **fields)

    def sh(self, text, slots=None, **fields):
        """`slots` maps texts in the command to the keywords of their Slot."""
        commands = [_with_slots(each, slots or {}) for each in analyse(text)]
        fields["values"] = tuple(slots or ())
        risk = gravest([each.risk for each in commands])
        return self.step(CommandStep, **{"command": text, "commands": tuple(commands), "risk": risk} | fields)

    def tabs(self, group="", **bodies):
        options = tuple(Option(title, body[0].line, body[-1].line, tuple(body)) for title, body in bodies.items())
        return self.step(ChoiceStep, options=options, group=group)

    def section(self, title, *steps, **fields):
        return Procedure(title.lower(), title, steps[0].line if steps else next(self._lines), steps, **fields)

    def either(self, *sections, **fields):
        options = tuple(Option(each.title, each.line, each.steps[-1].line, sections=(each.id,)) for each in sections)
        return ChoiceStep(id="choice_1", line=options[0].line, end_line=options[-1].end_line, options=options, **fields)

    def save(self, *parts, name="book.json", inputs=(), links=()):
        own = {
            kind: tuple(each for each in parts if type(each) is kind and not _is_step(each))
            for kind in (Procedure, ChoiceStep)
        }
        sections = tuple(each.id for each in own[Procedure])
        main = Procedure("main", "Page", 1, tuple(filter(_is_step, parts)), sections, choices=own[ChoiceStep])
        whole = Program("Page", (main, *own[Procedure]), tuple(inputs), links=tuple(links))
        Path(name).write_text(json.dumps(serial.to_json(whole)))
        return name


def _is_step(part):
    return isinstance(part, program.Step) and part.id.startswith("step")


def _with_slots(command, texts):
    found = [
        Slot(**{"name": text, "start": at, "end": at + len(text), "reason": "given"} | keywords)
        for text, keywords in texts.items()
        if (at := command.text.find(text)) >= 0
    ]
    return command._replace(slots=tuple(sorted([*command.slots, *found], key=lambda slot: slot.start)))


class Visitor:
    """Gives these replies in turn, and then leaves. One is a Reply, "action text", or a function of the prompt."""

    sees_all = False
    fills_forms = True

    def __init__(self, replies):
        self.prompts, self.records = [], []
        self._replies = list(replies)

    async def ask(self, prompt):
        self.prompts.append(prompt)
        if not self._replies:
            raise Halt("no more replies")
        reply = self._replies.pop(0)
        reply = reply(prompt) if callable(reply) else reply
        return Reply(*reply.split(" ", 1)) if isinstance(reply, str) else reply

    def attend(self, begin):
        async def execute():
            self.run = await begin(runs.Attendees(self, None, self.records.append, "ada"))
            self.status = (await self.run.execute()).exit_status

        asyncio.run(execute())
        assert not self._replies, f"never asked for {self._replies}; it said {self.remarks}, {self.run.closed}"
        assert "internal error" not in repr(self.records)
        return self

    def _events(self, *kinds):
        return [record.event for record in self.records if isinstance(record.event, kinds)]

    @property
    def lines(self):
        return "".join(event.text for event in self._events(Wrote, Printed)).splitlines()

    @property
    def remarks(self):
        return [event.text for event in self._events(Remarked)]

    @property
    def prose(self):
        return [event.place.prose for event in self._events(Shown, StepBegan) if event.place.prose]

    @property
    def questions(self):
        return [prompt.question for prompt in self.prompts]

    def report(self, form="md"):
        store = self.run.store
        return "".join(report.render(store, store.find(self.run.info.id), form, full=True))

    @property
    def not_done(self):
        return [(each["what"], each["reason"]) for each in json.loads(self.report("json"))["not_done"]]


def follow(file, *replies, part=runs.WHOLE, variables=None, **options):
    async def begin(attendees):
        launch = runs.from_file(Path(file), None, part)._replace(variables=variables or {})
        return runs.start(launch, runs.Options(**options), attendees)

    return Visitor(replies).attend(begin)


def resume(*replies, variables=None, reload=False):
    async def begin(attendees):
        stored = runs.StoredRun(None)
        return await stored.resume(stored.options, attendees, variables or {}, None, reload)

    return Visitor(replies).attend(begin)


def fill(**values):
    return Reply("yes", values=values)
