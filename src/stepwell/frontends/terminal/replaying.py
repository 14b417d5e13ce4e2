"""Shows a stored run as it looked, with what people did in place of the prompts that they saw."""

from stepwell.engine.effects.people import Question, Reply
from stepwell.engine.frames import as_text
from stepwell.engine.notices import Request
from stepwell.engine.text import visible
from stepwell.frontends.terminal.display import Display
from stepwell.frontends.terminal.screen import Screen
from stepwell.history.replaying import end_of, find_step
from stepwell.history.report import wording
from stepwell.history.report.entries import Choice
from stepwell.history.report.variables import MAIN, Standing
from stepwell.store import RunInfo, Store
from stepwell.store.events import Advised, Record, Settled, Spilled, Wrote
from stepwell.store.outputs import spilled_text


class Replay:
    def __init__(self, store: Store, info: RunInfo) -> None:
        self._store = store
        self._info = info
        self._screen = Screen()
        self._display = Display(self._screen)
        self._standing = Standing()
        self._questions: dict[int, Question] = {}

    def show(self, step: str | None, visit: int) -> None:
        store, info, screen = self._store, self._info, self._screen
        began = None if step is None else find_step(store, info, step, visit)
        last = store.end(info) if began is None else end_of(store, info, began)
        facts = f"run {info.id}, {wording.clock(info.started, '%Y-%m-%d %H:%M UTC')}, {info.status}"
        screen.say(f"{screen.style(f'Replay of {info.name}', bold=True)}  {screen.style(facts, dim=True)}")
        for record in store.records(info, until=last):
            self._standing(record)
            self._display(record)
            self._narrate(record)
        self._variables(began.event.task if began else MAIN, f"after {began.event.place.location}" if began else "")

    def _narrate(self, record: Record) -> None:
        match event := record.event:
            case Spilled(task, request):
                for text in spilled_text(self._store, self._info, request):
                    self._display(record._replace(event=Wrote(task, request, text)))
            case Request(_, request, Question() as question):
                self._questions[request] = question
            case Settled(value=Reply() as reply):
                asked = wording.question(self._questions.pop(event.request, None))
                if wording.is_person(reply.by):
                    chosen = wording.chosen(Choice(record.at, asked, reply.action, by=reply.by))
                    self._say(record, f"{asked} {chosen}" + f": {reply.text}" * bool(reply.text))
            case Advised(_, reply):
                self._say(record, f"The model says: {wording.advice(reply)}")
            case _ if happened := wording.event(record):
                self._say(record, f"{happened.by} {happened.text}".strip())

    def _say(self, record: Record, text: str) -> None:
        self._screen.say(self._screen.style(f"  {wording.clock(record.at)} {text}", fg="blue"))

    def _variables(self, task: int, when: str) -> None:
        variables = self._standing.variables(task)
        heading = f"{'Variables' if variables else 'No variables'} {when or 'at the end'}{':' if variables else '.'}"
        self._screen.say("\n" + self._screen.style(heading, bold=True))
        for name, value in variables.items():
            self._screen.say(visible(f"  {name} = " + as_text(value).replace("\n", "\n" + " " * (len(name) + 5))))
