"""Folds a run's records into steps, each with the commands, choices and output that belong to it."""

from collections import defaultdict, deque

from stepwell.engine import inputs, notices
from stepwell.engine.effects.descriptions import describe_effect
from stepwell.engine.effects.editor import EditText
from stepwell.engine.effects.models import CallModel, ModelReply
from stepwell.engine.effects.people import AskText, AskWhere, Choose, Consent, Question, Recover, Reply
from stepwell.engine.places import Place
from stepwell.history.report import wording
from stepwell.history.report.entries import Action, Choice, Entry, Note, Output, Part, Step
from stepwell.history.report.transactions import Transactions
from stepwell.history.report.waiting import MOVES, Waiting
from stepwell.store import events
from stepwell.store.events import Record
from stepwell.store.outputs import collected

MAIN = 1
QUESTIONS = {Consent: "consent", Recover: "failure", Choose: "choice", AskText: "value", AskWhere: "where"}


class TimelineBuilder:
    """Entries join `entries` as they begin, and are filled in as later records are fed."""

    def __init__(self) -> None:
        self.entries: deque[Entry] = deque()
        self._host = ""
        self._parked = False  # a server has let the run go while it waits
        self._names: dict[int, str] = {}
        self._open: dict[int, list[Step]] = defaultdict(list)  # by task, outermost first
        self._failed_in: dict[int, list[Step]] = {}  # the steps that an aborted task is back in, if it is revived
        self._stranded: dict[int, list[Step]] = {}  # by a resume: they begin again when their task next moves
        self._collected: str | None = None  # the latest command's output, if the script has yet to print that
        self._by_hand: set[int] = set()  # tasks whose next command is a person's own
        self._actions: dict[int, Action] = {}  # by request
        self._questions: dict[int, tuple[float, notices.Request]] = {}
        self._transactions = Transactions()
        self._count_waiting = Waiting(self._open)

    def __call__(self, record: Record) -> None:
        event = record.event
        if isinstance(event, MOVES) and event.task in self._stranded and not _is_cut_off(event):
            self._take_up(record, event.task)
        self._count_waiting(record)
        match event:
            case notices.StepBegan() if not event.place.inner:
                self._begin(record, event.task, event.place)
            case notices.StepEnded() if not event.place.inner:
                self._end(record, event)
            case notices.Printed() if event.text.strip() == self._collected:
                self._collected = None
            case notices.Printed():
                self._printed(record, event.task)
            case notices.Remarked():
                self._add(event.task, Note(record.at, event.level, event.text))
            case notices.TaskBegan():
                self._task_began(event)
            case notices.TaskEnded():
                self._close(event.task, 0)
            case notices.Request():
                self._requested(record, event)
            case events.Settled():
                self._settled(record, event)
            case events.Wrote() | events.Spilled():
                self._wrote(record, event.task, event.request)
            case events.Advised():
                self._add(event.task, _advice(record.at, event.value))
            case _:
                self._from_outside(record)

    def finish(self) -> None:
        """The records end here, whether or not the run does."""
        self._leave_questions()
        for task in list(self._open):
            self._close(task, 0)

    def _leave_questions(self) -> None:
        for at, request in self._questions.values():
            if request.task not in self._stranded:
                self._add(request.task, Choice(at, wording.question(request.effect)))

    def _strand(self) -> None:
        """What follows a resume comes after it in the timeline, and the time in between belongs to no step."""
        self._leave_questions()
        for task, steps in self._open.items():
            if steps and not steps[-1].encloses:
                self._stranded[task] = [steps.pop()]

    def _take_up(self, record: Record, task: int) -> None:
        for step in self._stranded.pop(task):
            step.continued = True
            if not (isinstance(record.event, notices.StepBegan) and record.event.place == step.place):  # as after quit
                self._begin(record, task, step.place)
                self._open[task][-1].risk, self._open[task][-1].typed = step.risk, step.typed

    def _from_outside(self, record: Record) -> None:
        match event := record.event:
            case notices.Cancel():
                self._questions.pop(event.id, None)
                if action := self._actions.pop(event.id, None):
                    action.result, action.seconds = "stopped", record.at - action.at
            case events.Withheld() | events.ApprovalRequested() | events.ApprovalDecided():
                if action := self._actions.get(event.request):
                    _held(action, record)
            case events.Parked():
                self._parked = True
            case events.Closed() | events.Opened(debugged=True) if self._parked:  # nobody left, and nobody came back
                self._parked = isinstance(event, events.Closed)
                return
            case events.Opened(resumed=True):
                self._parked = False
                self._strand()
            case events.Context():
                self._host = event.host
            case inputs.Redirect() if self._awaits_consent(event.task):  # the step is put back, and begins again
                options = event.source.options
                result = "skipped" if "jump" in options else "put back" if "detour" in options else "reloaded"
                self._open[event.task][-1].result = result
                self._close(event.task, len(self._open[event.task]) - 1)
        if isinstance(event, inputs.Redirect) and event.source.options.get("detour") == "shell":
            self._by_hand.add(event.task)
        if (happened := wording.event(record)) is not None:
            self.entries.append(happened)

    def _awaits_consent(self, task: int) -> bool:
        asked = (request.effect for _, request in self._questions.values() if request.task == task)
        # A section's own question belongs to no step, though a call may be open around it.
        return (
            bool(self._open[task])
            and not self._open[task][-1].encloses
            and any(not isinstance(question, Recover) for question in asked)
        )

    def _task_began(self, event: notices.TaskBegan) -> None:
        self._names[event.task] = "" if event.task == MAIN else event.name
        if steps := self._failed_in.pop(event.task, None):
            self._stranded[event.task] = steps

    def _begin(self, record: Record, task: int, place: Place) -> None:
        around, self._collected = self._open[task], None
        if around:
            around[-1].encloses = True
        step = Step(record.seq, record.at, place, self._names.get(task, ""), len(around))
        around.append(step)
        self.entries.append(step)

    def _end(self, record: Record, event: notices.StepEnded) -> None:
        steps = self._open[event.task]
        step = next((step for step in reversed(steps) if step.place == event.place), None)
        if step is not None:
            step.result, step.error, step.seconds = event.result, event.error, record.at - step.at - step.waited
            if event.result == "skipped" and (failed := _last_failure(step)) is not None:
                step.result, step.error = "failed", f"{failed.note or failed.result}; the run went on without it"
            self._close(event.task, step.depth)

    def _close(self, task: int, depth: int) -> None:
        for step in self._open[task][depth:]:
            step.over = step not in self._failed_in.get(task, ())
        del self._open[task][depth:]
        if not depth:
            del self._open[task]

    def _add(self, task: int, part: Part) -> None:
        """A step that encloses others keeps only what came before them, so that all stays in order."""
        steps = self._open.get(task)
        (steps[-1].parts if steps and not steps[-1].encloses else self.entries).append(part)

    def _printed(self, record: Record, task: int) -> None:
        steps = self._open.get(task)
        within = steps[-1].parts if steps and not steps[-1].encloses else ()
        if within and isinstance(within[-1], Output):
            within[-1].last = record.seq
        else:
            self._add(task, Output(task, record.seq, record.seq))

    def _requested(self, record: Record, request: notices.Request) -> None:
        task, effect = request.task, request.effect
        if isinstance(effect, Question):
            self._questions[request.id] = record.at, request
            if isinstance(effect, Consent) and (steps := self._open.get(task)) and steps[-1].place == effect.place:
                steps[-1].risk, steps[-1].typed = effect.risk, any(doubt.kind == "console" for doubt in effect.doubts)
        elif effect.touches_world:
            action = Action(record.at, "command", describe_effect(effect), getattr(effect, "where", "") or self._host)
            if isinstance(effect, CallModel):
                action = Action(record.at, "model", effect.turns[-1].content if effect.turns else "", "")
            action.task = "" if self._open.get(task) else self._names.get(task, "")
            action.by_hand = task in self._by_hand or self._names.get(task) == "aside"
            action.language = getattr(getattr(effect, "command", None), "language", "")
            action.internal = getattr(effect, "quiet", False) or isinstance(effect, EditText)
            self._by_hand.discard(task)
            self._actions[request.id] = action
            self._transactions.requested(task, action)
            self._add(task, action)

    def _wrote(self, record: Record, task: int, request: int) -> None:
        if (action := self._actions.get(request)) is None:  # from a job that the command left behind
            self._add(task, Output(task, record.seq, record.seq, request))
        elif action.output is None:
            action.output = Output(task, record.seq, record.seq, request)
        else:
            action.output.last = record.seq

    def _settled(self, record: Record, event: events.Settled) -> None:
        if event.request in self._questions:
            self._answered(record, event, self._questions.pop(event.request)[1].effect)
        elif event.request in self._actions:
            self._collected = collected(event.value).strip() or None
            if self._collected:
                self._wrote(record, event.task, event.request)
            _conclude(action := self._actions.pop(event.request), record.at, event)
            self._transactions.settled(event.task, action, getattr(event.value, "console", None))

    def _answered(self, record: Record, event: events.Settled, question: object) -> None:
        reply, recovering = event.value, isinstance(question, Recover)
        if reply is not None and (reply.by or recovering):  # else no consent was needed
            self._add(event.task, _choice(record.at, question, reply))
        if reply is not None and reply.action in ("abort", "quit"):
            self._failed_in[event.task] = list(self._open.get(event.task, ()))


def _choice(at: float, question: object, reply: Reply) -> Choice:
    choice = Choice(at, wording.question(question), reply.action, reply.text, reply.by, reply.reason)
    choice.kind, choice.command = QUESTIONS.get(type(question), ""), getattr(question, "editable", None) or ""
    choice.values = reply.values or {}
    if getattr(question, "fields", ()):
        choice.text = "\n".join(
            filter(None, [reply.text, *(f"{name} = {each}" for name, each in choice.values.items())])
        )
    elif isinstance(question, AskText | AskWhere) and question.name and reply.action == "answer":
        choice.values = {question.name: reply.text}
    return choice


def _held(action: Action, record: Record) -> None:
    match event := record.event:
        case events.Withheld(still=True):
            action.result = "not run"
        case events.Withheld():  # only now does it start
            action.result, action.at = "unfinished", record.at
        case events.ApprovalRequested():
            action.approval = f"asked by {record.actor}, and not approved"
        case events.ApprovalDecided(_, approved, requester):
            action.approval = f"asked by {requester}, {'approved' if approved else 'refused'} by {record.actor}"
    action.approval += f" ({event.comment})" if getattr(event, "comment", "") else ""


def _is_cut_off(event: object) -> bool:
    failure = event.failure if isinstance(event, events.Settled) else None
    return failure is not None and failure.interrupted and failure.status is None  # one that a key ended has a status


def _conclude(action: Action, at: float, event: events.Settled) -> None:
    value, failure = event.value, event.failure
    if action.result == "not run":
        action.note = failure.message if failure else ""
        return
    if _is_cut_off(event):  # nobody saw it end
        action.result, action.note = "may have run", "it was under way when the run stopped"
        return
    action.seconds, action.status = at - action.at, getattr(value, "status", None)
    action.note = failure.message if failure else getattr(value, "note", "") or getattr(value, "account", "")
    failed = failure is not None or getattr(value, "failed", bool(action.status)) or not getattr(value, "success", True)
    if isinstance(value, ModelReply):
        action.usage, action.where, action.note, failed = value.usage, value.usage.model, value.error, bool(value.error)
        action.reply = "" if action.output else value.text
    action.result = "failed" if failed else "success"
    if failed and not action.note:
        action.note = f"exit status {action.status}"


def _advice(at: float, reply: ModelReply) -> Action:
    return Action(at, "advice", "", reply.usage.model, "success", usage=reply.usage, reply=wording.advice(reply))


def _last_failure(step: Step) -> Action | None:
    own = (part for part in reversed(step.parts) if isinstance(part, Action) and not part.by_hand)
    last = next((part for part in own if part.kind != "advice"), None)
    return last if last is not None and last.result == "failed" else None
