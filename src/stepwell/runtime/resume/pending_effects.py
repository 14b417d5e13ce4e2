"""The requests that a run was waiting for when it stopped. One that touches the world is never repeated unasked."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from stepwell.engine.effects.descriptions import describe_effect
from stepwell.engine.effects.people import Recover
from stepwell.engine.effects.system import RunProcess
from stepwell.engine.inputs import Outcome
from stepwell.engine.notices import Request
from stepwell.engine.recovery import Recovery
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Task
from stepwell.host.processes import still_running
from stepwell.runtime.driver import Halt
from stepwell.runtime.run import Run
from stepwell.store.events import Running, Withheld

RUNNING, GONE, UNKNOWN = (
    "it is still running",
    "it is no longer running",
    "it may still be running where it was started",
)
STATE = re.compile(rf"({RUNNING}, in session \d+|{GONE})$")


class PendingEffects:
    def __init__(self, run: Run, withheld: Collection[int], same_host: bool) -> None:
        self._run = run
        self._withheld = withheld
        self._same_host = same_host

    def settle(self, reload: bool) -> bool:
        """Launch each again, or fail it as "may have run". False if that needs a person, and so nothing was done."""
        run = self._run
        if run.questions.person is None and run.policy.options.interrupted is None and (cut := list(self._cut_off())):
            advice = f"Look, then resume {'--reload ' * reload}with --interrupted retry or --interrupted skip"
            run.driver.stop(Halt("\n".join([*cut, advice])))
            return False
        for request in list(run.machine.requests.values()):
            if self._may_have_run(request):
                run.driver.submit(Outcome(request.id, failure=self._failure(request)))
                continue
            if request.effect.touches_world:  # it is about to be performed after all
                run.journal.record(Withheld(request.id, still=False))
                run.journal.secure()
            run.driver.launch(self._again(request))
        return True

    def _cut_off(self) -> Iterator[str]:
        """All of them at once, and before the other tasks can go on without them."""
        machine = self._run.machine
        for task in machine.tasks.values():
            request, top = machine.requests.get(task.request or 0), task.stack.peek()
            failure = top.failure if task.work is None and isinstance(top, Recovery) else None
            if request is not None and self._may_have_run(request):
                failure = self._failure(request)
            elif request is not None and isinstance(question := self._again(request).effect, Recover):
                failure = question.failure
            if failure is not None and failure.may_have_run:
                again = "" if failure.interrupted else " It may have run in part, and a retry runs all of it."
                yield f"{_location(task)}{failure.message}.{again}"

    def _may_have_run(self, request: Request) -> bool:
        return request.effect.touches_world and request.id not in self._withheld

    def _again(self, request: Request) -> Request:
        """A question about a command says how that stands now, and not how it stood when it was first put."""
        if not isinstance(question := request.effect, Recover):
            return request
        failure = replace(question.failure, message=STATE.sub(lambda _: self._state(request), question.failure.message))
        return request._replace(effect=replace(question, failure=failure, again=True))

    def _failure(self, request: Request) -> Failure:
        machine, command = self._run.machine, describe_effect(request.effect)
        if (task := machine.tasks[request.task]) is machine.main:
            fate = f"`{command}` was under way when the run stopped, and may have run"
        else:
            fate = f"the task {task.name} was cut off in `{command}`, which may have run"
        return Failure(f"{fate}; {self._state(request)}", "system", None, command, interrupted=True, may_have_run=True)

    def _state(self, request: Request) -> str:
        if not self._same_host or getattr(request.effect, "where", None):
            return UNKNOWN
        starts = (record.event for record in self._run.store.backwards(self._run.info, Running))
        start = next((event for event in starts if event.task == request.task), None)
        if isinstance(request.effect, RunProcess) and (start is None or start.request != request.id):
            return UNKNOWN  # unlike a shell, a program is already running by the time that its id can be stored
        alive = start is not None and still_running(start.process)
        return f"{RUNNING}, in session {start.process.partition(':')[0]}" if start and alive else GONE


def _location(task: Task) -> str:
    return f"{task.place.location}: " if task.place else ""
