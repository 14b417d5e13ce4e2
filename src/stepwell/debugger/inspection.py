"""A debugger on a run that this process does not own. It performs nothing, writes nothing and takes no lock."""

import asyncio

from stepwell.debugger.debugger import Debugger
from stepwell.debugger.state import Asking
from stepwell.engine.effects.people import Question
from stepwell.runtime.questions.routing import Prompt
from stepwell.runtime.resume import resuming
from stepwell.runtime.resume.resuming import SLICE
from stepwell.runtime.run import INTERRUPTED, Attendance, Run
from stepwell.store import RunInfo, Store
from stepwell.store.events import Closed, Record, SecretUsed
from stepwell.store.ownership import Ownership


class Inspection(Debugger):
    """It has a state view, breakpoints and a past. A reset makes it a debugger like any other."""

    def __init__(self, store: Store, info: RunInfo) -> None:
        super().__init__(store, Attendance())
        launch = resuming.stored_launch(store, info)
        self._options = resuming.stored_options(store, info)._replace(on_error=None)
        self.run = Run(store, info, Ownership(store.home), launch, self._options, Attendance())
        self.run.journal.seq = 0
        self._inspected = self.run
        self._execution = asyncio.create_task(asyncio.sleep(0, Closed("interrupted", INTERRUPTED)))
        self._still.set()

    @property
    def status(self) -> str:
        if self.run is self._inspected and self.run.closed is None:
            return "running"
        return "error" if self.asking is not None and self.reason == "error" else super().status

    async def catch_up(self, info: RunInfo) -> None:
        """With the journal. It may be called again for as long as another process has the run going."""
        run, store = self.run, self._store
        known, (seq, fuel) = run.journal.seq, store.end(info)
        for record in store.records(info, max(known, seq - resuming.RECENT_EVENTS)):
            if record.seq > seq:
                break
            run.recent(record)
            run.closed = record.event if isinstance(record.event, Closed) else None
        for record in store.records(info, known, resuming.REPLAYED, SLICE, until=seq):
            await resuming.rebuild_in_slices(run.machine, record)  # if it no longer fits, it is shown as far as it does
            run.usage(record)
            if isinstance(record.event, SecretUsed):  # so that a reset asks for it, and does not use its reference
                run.vault.recorded.add(record.event.label)
        await resuming.rebuild_in_slices(run.machine, Record(seq, fuel, 0.0, "", None))
        run.journal.seq = seq
        assert run.machine.main is not None
        self._task, self.reason = run.machine.main, "end" if run.machine.finished else "pause"
        if info.status != "running":
            run.closed = run.closed or Closed(info.status, INTERRUPTED, "the process that ran it is gone")
            self._find_stop()

    def _find_stop(self) -> None:
        """Where taking the run up would leave it: before its next step, or at its open question."""
        machine = self.run.machine
        if machine.fuel:
            machine.advance(SLICE, lambda task, place: True)
        for task, _, question in machine.requests.values():
            if isinstance(question, Question) and not getattr(question, "screening", False):
                prompt = Prompt(question, task, question.actions, self.run.recent.last_output(task))
                self.asking = Asking(1, prompt, asyncio.get_running_loop().create_future())
                self._task, self.reason = machine.tasks[task], "error" if "retry" in prompt.actions else "question"
                return
