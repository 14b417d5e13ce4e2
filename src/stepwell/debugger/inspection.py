"""A debugger on a run that this process does not own. It performs nothing, writes nothing and takes no lock."""

import asyncio
from copy import deepcopy
from typing import Any

from stepwell.debugger.debugger import Debugger
from stepwell.debugger.questions import Asking, question_id
from stepwell.engine.effects.people import Question
from stepwell.engine.effects.programs import Calculate, Compute
from stepwell.engine.effects.system import ReadEnvironment
from stepwell.engine.notices import Request, StepBegan
from stepwell.engine.signals import Failure
from stepwell.engine.text import BadInput
from stepwell.runtime.launch.launching import Launch
from stepwell.runtime.questions.prompt import Approval, Prompt
from stepwell.runtime.resume import resuming
from stepwell.runtime.resume.rebuilding import rebuild
from stepwell.runtime.resume.replay import SLICE
from stepwell.runtime.run import INTERRUPTED, Attendees, Run
from stepwell.store import RunInfo, Store
from stepwell.store.approvals import PendingApprovals
from stepwell.store.events import Closed, Parked
from stepwell.store.ownership import Ownership


class Inspection(Debugger):
    """It has a state view, breakpoints and a past. A reset makes it a debugger like any other."""

    def __init__(self, store: Store, info: RunInfo, launch: Launch, attendees: Attendees) -> None:
        """`attendees` are those of the run that a reset starts."""
        super().__init__(store, attendees)
        self._launch = launch
        self._options = resuming.stored_options(store, info)._replace(on_error=None)
        self._inspected = self.run = self._blank(info)
        self._execution = asyncio.create_task(asyncio.sleep(0, Closed("interrupted", INTERRUPTED)))
        self._parked: Parked | None = None
        self._still.set()

    @property
    def status(self) -> str:
        if self.run is self._inspected and self.run.closed is None:
            return "running"
        return "error" if self.asking is not None and self.reason == "error" else super().status

    def state(self) -> dict[str, Any]:
        parked = self._parked if self.run is self._inspected else None
        return super().state() | deepcopy(dict(parked.view)) if parked else super().state()

    async def catch_up(self, info: RunInfo) -> None:
        """With the journal. It may be called again for as long as another process has the run going."""
        run = self._blank(info)
        try:
            await rebuild(run, run.journal.seq, _read_nothing)
        except BadInput as error:  # its history can still be shown, and the step that the journal ends at
            if run.machine.main is None:
                raise
            began, run.machine.requests = self._store.latest(info, StepBegan), {}
            run.machine.main.stack.replace([])
            run.machine.main.place = began.event.place if began else None
            run.closed = Closed(info.status, 2, str(error))
        self._inspected = self.run = run
        assert run.machine.main is not None
        self._task, self.reason = run.machine.main, "end" if run.machine.finished else "pause"
        if info.status != "running":
            if run.closed is None:
                self._find_stop()
            gone = Closed(info.status, INTERRUPTED, "the process that ran it is gone")
            closed = None if info.status == "crashed" else self._store.latest(info, Closed)
            self._parked = None if run.closed else resuming.since_opened(self._store, info, Parked)
            run.closed = run.closed or (closed.event if closed else gone)

    def _blank(self, info: RunInfo) -> Run:
        return Run(self._store, info, Ownership(info.id), self._launch, self._options, Attendees())

    def _find_stop(self) -> None:
        """Where taking the run up would leave it: before its next step, or at its open question."""
        machine = self.run.machine
        if machine.started:
            machine.advance(SLICE, lambda task, place: True)
        held = {asked.request: asked for asked in PendingApprovals(self._store).of(self.run.info)}
        for task, request, effect in machine.requests.values():
            question = Approval(machine.tasks[task].place, held[request]) if request in held else effect
            if isinstance(question, Question) and not getattr(question, "screening", False):
                prompt = Prompt(question, task, question.actions, self.run.recent.last_output(task))
                self.asking = Asking(question_id(self.run, task), prompt, asyncio.get_running_loop().create_future())
                self._task, self.reason = machine.tasks[task], "error" if "retry" in prompt.actions else "question"
                return


async def _read_nothing(request: Request) -> Any:
    """Answers what an older release did not record, as far as that needs nothing from outside."""
    match request.effect:
        case Compute(expression, values, evaluate):
            return await asyncio.to_thread(evaluate, expression, values)
        case Calculate(work=work):
            return await asyncio.to_thread(work)
        case ReadEnvironment():
            return {}
    raise Failure("the journal does not have what this step now reads")
