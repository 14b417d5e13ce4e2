"""Stepping, breakpoints, edits and recovery for one run. Like the driver, it is used on its event loop only."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from stepwell.engine import inputs
from stepwell.engine.effects.people import Recover, Reply
from stepwell.engine.frames import Frame
from stepwell.engine.notices import Printed, Remarked
from stepwell.engine.places import Place, Source
from stepwell.engine.services import verdict
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Task
from stepwell.engine.text import BadInput
from stepwell.runs import past, resuming, steering
from stepwell.runs.debugging import breakpoints, state
from stepwell.runs.debugging.breakpoints import Breakpoint
from stepwell.runs.debugging.stepping import Motion, Stepper
from stepwell.runs.events import Record, Wrote
from stepwell.runs.launching import Launch
from stepwell.runs.options import Options
from stepwell.runs.questions import Prompt
from stepwell.runs.run import Attendance, Run
from stepwell.runs.store import RunInfo, Store

LONGEST_ASIDE_OUTPUT = 64 * 2**10


class Refused(Exception):
    """A request that makes no sense in the state that the run is in. Nothing was changed."""


class Asking(NamedTuple):
    id: int
    prompt: Prompt
    reply: "asyncio.Future[Reply]"


class Evaluation(NamedTuple):
    value: Any
    output: str
    error: str


class Debugger:
    """A run starts paused. Methods that let it go return at once; await `stopped` for where it gets to.

    `actor` is the name under which the journal records a request. `attendance.person` is not used: questions wait in
    `asking` for `answer`.
    """

    sees_all = True
    run: Run

    def __init__(self, store: Store, attendance: Attendance) -> None:
        self.breakpoints: dict[str, Breakpoint] = {}
        self.asking: Asking | None = None
        self.reason = "entry"  # for the latest stop: entry, step, breakpoint, pause, question, error or end
        self.viewing: past.View | None = None  # an earlier state, after stepping back
        self.on_stop: list[Callable[[], None]] = []
        self._store = store
        self._attendance = attendance._replace(person=self)
        self._still = asyncio.Event()
        self._questions = 0

    @classmethod
    def start(cls, store: Store, launch: Launch, options: Options, attendance: Attendance) -> "Debugger":
        debugger = cls(store, attendance)
        debugger._adopt(Run.start(store, launch, options, debugger._attendance))
        return debugger

    @classmethod
    async def resume(
        cls, store: Store, info: RunInfo, attendance: Attendance, variables: Mapping[str, Any] | None = None
    ) -> "Debugger":
        """Take up a stored run. Raises Halt if it needs secrets that neither the environment nor `variables` has."""
        debugger = cls(store, attendance)
        launch = resuming.stored_launch(store, info)._replace(variables=variables or {})
        options = resuming.stored_options(store, info)._replace(on_error=None)
        run = await resuming.resume(store, info, launch, options, attendance._replace(person=None))
        run.questions.person = debugger
        debugger._adopt(run)
        if run.machine.fuel and run.machine.main is not None:  # on to the next step or question, running nothing
            debugger._stepper.stop_at_next(run.machine.main)
            debugger._let_go()
            await debugger.stopped()
        return debugger

    @property
    def status(self) -> str:
        if (closed := self.run.closed) is not None:
            return {"completed": "completed", "failed": "error"}.get(closed.status, "paused")
        if self.asking is not None:
            return "error" if isinstance(self.asking.prompt.question, Recover) else "paused"
        return "paused" if self.run.driver.paused else "running"

    @property
    def task(self) -> Task:
        """The one that stopped last, which stepping and evaluating act on unless another is named."""
        assert self.run.machine.main is not None
        return self._task if not self._task.done else next(iter(self.run.machine.tasks.values()), self.run.machine.main)

    def state(self) -> dict[str, Any]:
        return state.view(self)

    async def stopped(self) -> None:
        """Until the run is paused, asks something, or has ended."""
        await self._still.wait()

    def step(self, motion: Motion, task: int | None = None, actor: str = "") -> None:
        """In a view of the past, this moves the view towards the present, and runs nothing."""
        if self.viewing is not None:
            self.viewing = None if motion == "continue" else past.next_view(self.run, self.viewing.seq)
            return
        self._require_still()
        self._task = chosen = self._live(task)
        self._stepper.set_out(motion, chosen)
        place = chosen.upcoming
        self.run.policy.by_hand = (place.address, actor or self.run.actor) if place and motion != "continue" else None
        self._let_go()

    def pause(self) -> None:
        """No task takes another turn. A command that is under way goes on; `interrupt` stops it."""
        if self.status == "running":
            self._stop("pause")

    def interrupt(self, actor: str = "") -> None:
        """Stop the command that is under way. Its step fails as "may have run"."""
        task = self.run.machine.scheduler.aside or self.task
        if self.run.closed is not None or (self.asking and task is self.task) or task.work is None:
            raise Refused("no command is under way")
        self.run.interrupt(task, actor)
        if task is self.task:
            self._let_go()

    def answer(self, action: str, text: str = "", question: int | None = None, actor: str = "") -> None:
        """With the question's id, an answer that comes late cannot land on the next one."""
        asking = self.asking
        if asking is None or question not in (None, asking.id):
            raise Refused("that question is no longer open" if question else "the run is not asking anything")
        if action not in asking.prompt.actions:
            raise BadInput(f"{action!r} is not one of the choices: {', '.join(asking.prompt.actions)}")
        self.asking = self.viewing = None
        asking.reply.set_result(Reply(action, text, actor))
        if isinstance(asking.prompt.question, Recover):
            self._stepper.stop_after_recovery(self._task, retrying=action not in ("skip", "manual"))
        if action in ("abort", "quit"):  # its clean-ups run through
            self._stepper.set_out("continue", self._task)
        if self.run.machine.scheduler.aside is None:
            self._let_go()

    def jump(self, place: str, actor: str = "") -> None:
        """Stop before another step, without running those in between."""
        self._require_still(asking_is_fine=True)
        task = self._live(None)
        if getattr(task.waiting_for, "touches_world", False):
            raise Refused("a command is under way; let it end or interrupt it first")
        self.run.driver.submit(inputs.Redirect(task.id, steering.jump(self.run, task, place)), actor or self.run.actor)
        self.asking = self.viewing = None
        self._stepper.stop_at_next(task)
        self._let_go()

    def step_back(self) -> None:
        """Look at the state before the previous step. Nothing in the world is undone."""
        if self.status == "running":
            raise Refused("the run is running; pause it first")
        earlier = past.previous_view(self.run, self.viewing.seq if self.viewing else None)
        if earlier is None:
            raise Refused("there is no earlier step")
        self.viewing = earlier

    async def reset(self) -> None:
        """A fresh run of the same program, with the same breakpoints and memory. The old one stays in the store."""
        old = self.run
        await self.close()
        launch = old.launch._replace(variables=old.launch.variables or resuming.stored_variables(old))
        self._adopt(Run.start(self._store, launch, self._options, self._attendance))

    async def close(self) -> None:
        """Let the run go as it stands. Unless it has ended, it can be resumed."""
        self.run.leave("the debugger was closed")
        await asyncio.shield(self._execution)

    def set_breakpoint(self, spec: str, condition: str = "") -> Breakpoint:
        made = breakpoints.parse(self.run.launch, spec, condition)
        self.breakpoints[made.id] = made
        return made

    def remove_breakpoint(self, spec: str) -> None:
        if self.breakpoints.pop(spec, None) is None:
            meant = breakpoints.parse(self.run.launch, spec)
            self.breakpoints = {key: each for key, each in self.breakpoints.items() if each[1:5] != meant[1:5]}

    def set_variable(self, name: str, value: Any, frame: int | None = None, actor: str = "") -> None:
        """In the frame with this id; by default in the one that holds the name, else the top one."""
        self._require_present()
        if not name or name != name.strip():
            raise BadInput(f"{name!r} is not a variable's name")
        task, chosen = self._frame(frame)
        if frame is None:
            chosen = next((each for each in chosen.scopes() if name in each.variables), chosen)
        masked = self.run.vault.consider(name, self.run.vault.reveal(value), "input")
        self.run.driver.submit(inputs.Edit(task.id, chosen.id, name, masked), actor or self.run.actor)

    async def evaluate(self, text: str, frame: int | None = None, actor: str = "") -> Evaluation:
        """An expression; or after `!` a shell command, after a backslash a .neuro command, after `;` MOO code."""
        self._require_present()
        task, chosen = self._frame(frame)
        self.run.vault.learn_assignments(text)
        event = inputs.Aside(task.id, chosen.id, _typed(self.run.vault.mask(self.run.vault.reveal(text.strip()))))
        self.run.driver.submit(event, actor or self.run.actor)
        aside = self.run.machine.scheduler.aside
        return await self._outcome(aside) if aside else Evaluation(None, "", "the run has stopped")

    def kill(self, task: int, actor: str = "") -> None:
        """Its clean-ups, if it has any, run when the run goes on."""
        self.run.driver.submit(inputs.Kill(self._live(task).id), actor or self.run.actor)
        if self.asking is not None and self.asking.prompt.task == task:
            self.asking = None

    async def ask(self, prompt: Prompt) -> Reply:
        """The run's side of `answer`."""
        self._questions += 1
        asking = self.asking = Asking(self._questions, prompt, asyncio.get_running_loop().create_future())
        if self.run.machine.scheduler.aside is None:
            self._task = self.run.machine.tasks[prompt.task]
        self._stop("error" if isinstance(prompt.question, Recover) else "question")
        try:
            return await asking.reply
        finally:
            if self.asking is asking:
                self.asking = None

    def _adopt(self, run: Run) -> None:
        assert run.machine.main is not None
        self.run, self._task, self._options = run, run.machine.main, run.policy.options
        self._stepper = Stepper(self._holds)
        self.asking = self.viewing = None
        run.driver.watch = self._watch
        self._execution = asyncio.create_task(run.execute())
        self._execution.add_done_callback(lambda _: self._stop("end") if self.run is run else None)
        self._stop("entry")

    def _watch(self, task: Task, place: Place) -> bool:
        reason = self._stepper.reason(task, place, self.breakpoints.values())
        if reason is not None:
            self._task = task
            self.run.driver.paused = True
            asyncio.get_running_loop().call_soon(self._stop, reason)  # once the slice's notices are out
        return reason is not None

    def _holds(self, breakpoint: Breakpoint, task: Task) -> bool:
        if not breakpoint.condition:
            return True
        from stepwell.runbook.expressions import evaluate

        known = {name: each.value for name, each in state.readable(self.run, task).items()}
        try:
            return bool(evaluate(breakpoint.condition, self.run.vault.reveal(known)))
        except Failure as failure:  # a condition with a slip in it must not let the run past
            self.run.warn(self.run.vault.hide(f"Breakpoint {breakpoint.id}: {failure.message}"))
            return True

    def _stop(self, reason: str) -> None:
        self.reason, self.run.driver.paused = reason, True
        self._still.set()
        for listener in self.on_stop:
            listener()

    def _let_go(self) -> None:
        self._still.clear()
        self.run.driver.paused = False
        self.run.driver.stir()

    def _require_still(self, asking_is_fine: bool = False) -> None:
        if self.run.closed is not None:
            raise Refused("the run has ended; reset it to start again")
        if not self._still.is_set() or self.run.machine.scheduler.aside is not None:
            raise Refused("the run is running; wait for it to stop, or pause it")
        if self.asking is not None and not asking_is_fine:
            raise Refused(f"the run is waiting for an answer: {', '.join(self.asking.prompt.actions)}")

    def _require_present(self) -> None:
        self._require_still(asking_is_fine=True)
        if self.viewing is not None:
            raise Refused("this is a view of the past; continue returns to the present")

    def _live(self, task: int | None) -> Task:
        if task is not None and task not in self.run.machine.tasks:
            raise BadInput(f"there is no task {task}")
        return self.task if task is None else self.run.machine.tasks[task]

    def _frame(self, number: int | None) -> tuple[Task, Frame]:
        if number is None:
            return self.task, self.task.frame
        for task in self.run.machine.tasks.values():
            for frame in task.frame.chain():
                if frame.id == number:
                    return task, frame
        raise BadInput(f"there is no frame {number}")

    async def _outcome(self, aside: Task) -> Evaluation:
        run, output, over = self.run, "", asyncio.Event()

        def listen(record: Record) -> None:
            nonlocal output
            if isinstance(event := record.event, Wrote | Printed | Remarked) and event.task == aside.id:
                output = (output + event.text + "\n" * isinstance(event, Remarked))[-LONGEST_ASIDE_OUTPUT:]
            if aside.done or run.closed is not None:
                over.set()

        run.journal.listeners.append(listen)
        try:
            await over.wait()
        finally:
            run.journal.listeners.remove(listen)
        return Evaluation(aside.result, output, verdict(aside.signal)[1] if aside.done else "the run has stopped")


def _typed(text: str) -> Source:
    if text.startswith("!"):
        return Source("prompt", text[1:].strip(), options={"shell": True})
    if text.startswith(";"):
        return Source("moo", text[1:], options={"eval": True})
    return Source("neuro" if text.startswith("\\") else "prompt", text)
