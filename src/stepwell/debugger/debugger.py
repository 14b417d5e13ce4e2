"""Stepping, breakpoints, edits and recovery for one run. Like the driver, it is used on its event loop only."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from stepwell.debugger import breakpoints, evaluating, state
from stepwell.debugger.breakpoints import Breakpoint
from stepwell.debugger.evaluating import Evaluation
from stepwell.debugger.state import Asking, Stop, Thread
from stepwell.debugger.stepping import Motion, Stepper
from stepwell.engine import inputs
from stepwell.engine.effects.people import Question, Recover, Reply
from stepwell.engine.frames import Frame, Variable
from stepwell.engine.places import Place
from stepwell.engine.recovery import Recovery
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Task
from stepwell.engine.text import BadInput
from stepwell.history import past
from stepwell.runtime.driver import Halt
from stepwell.runtime.launch.launching import Launch
from stepwell.runtime.questions.routing import Prompt
from stepwell.runtime.resume import resuming, steering
from stepwell.runtime.run import Attendance, Run
from stepwell.store import RunInfo, Store
from stepwell.store.events import Paused
from stepwell.store.options import Options


class Refused(Exception):
    """A request that makes no sense in the state that the run is in. Nothing was changed."""


class Debugger:
    """A run starts paused. Methods that let it go return at once; await `stopped` for where it gets to.

    `actor` is the name under which the journal records a request. Questions wait in `asking` for `answer`, and
    `attendance.person` is asked only for the secrets of a run that is being taken up.
    """

    sees_all = True
    fills_forms = False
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
        self._arrival: asyncio.Handle | None = None  # a stop that waits for its slice's notices to go out
        self._jump_ahead: tuple[str, str] | None = None  # a place, and who asked
        self._resetting = False

    @classmethod
    def start(cls, store: Store, launch: Launch, options: Options, attendance: Attendance) -> "Debugger":
        debugger = cls(store, attendance)
        debugger._adopt(Run.start(store, launch, options, debugger._attendance))
        return debugger

    @classmethod
    async def resume(
        cls,
        store: Store,
        info: RunInfo,
        attendance: Attendance,
        variables: Mapping[str, Any] | None = None,
        options: Options | None = None,
    ) -> "Debugger":
        """Take up a stored run. Raises Halt if it needs secrets, and has nobody to ask for those that are not given."""
        debugger = cls(store, attendance)
        launch = resuming.stored_launch(store, info)._replace(variables=variables or {})
        options = options or resuming.stored_options(store, info)._replace(on_error=None)
        debugger._adopt(await resuming.resume(store, info, launch, options, attendance, successor=debugger))
        main = debugger.task
        on_its_way = isinstance(main.inbox, Failure) or isinstance(main.stack.peek(), Recovery)
        if on_its_way or isinstance(main.waiting_for, Question):  # on to that question, running nothing
            debugger._let_go()
            await debugger.stopped()
        return debugger

    @property
    def status(self) -> str:
        if (closed := self.run.closed) is not None:
            return {"completed": "completed", "failed": "error"}.get(closed.status, "paused")
        if self.asking is not None:
            return "error" if isinstance(self.asking.prompt.question, Recover) else "paused"
        return "paused" if self._still.is_set() else "running"

    @property
    def task(self) -> Task:
        """The one that stopped last, which stepping and evaluating act on unless another is named."""
        machine = self.run.machine
        assert machine.main is not None
        others = (task for task in machine.tasks.values() if task is not machine.scheduler.aside)
        return next(others, machine.main) if self._task.done else self._task

    @property
    def frame_left(self) -> Frame | None:
        """That of MOO code which has failed. It is shown on top of the task's own, and no code runs in it."""
        return self._stepper.frame_left(self.task) if self.asking and not self.run.closed else None

    @property
    def evaluation_asks(self) -> bool:
        """The open question is that of code which was typed in, and `evaluate` waits for its answer."""
        aside = self.run.machine.scheduler.aside
        return aside is not None and self.asking is not None and self.asking.prompt.task == aside.id

    def state(self) -> dict[str, Any]:
        return state.view(self.run, self._position, self.breakpoints)

    def threads(self) -> dict[int, Thread]:
        return state.threads(self.run, self._position)

    async def stopped(self) -> None:
        """Until the run is paused, asks something, or has ended."""
        while not self._still.is_set():  # another caller may have let it go again
            await self._still.wait()
        if self.run.machine.finished:  # a kill or typed code ended it during a pause, and it has yet to close
            await asyncio.shield(self._execution)

    def step(self, motion: Motion, task: int | None = None, actor: str = "") -> None:
        """In a view of the past, this moves the view towards the present, and runs nothing."""
        if self.viewing is not None:
            self.viewing = None if motion == "continue" else self.neighbour(earlier=False)(self._store)
            return
        self._require_still()
        chosen, main = self._live(task), self.run.machine.main
        if motion != "continue" and chosen is not main and main and main.upcoming and self._next_turn is main:
            raise Refused(f"tasks take turns, and task {main.id} is next: step that one, or continue")
        self._task, self._actor = chosen, actor or self.run.actor
        self._stepper.set_out(motion, chosen)
        self._let_go()

    def pause(self) -> None:
        """No task takes another turn. A command that is under way goes on; `interrupt` stops it."""
        if self.status == "running":
            self._hold(self._next_turn or self.task)
            self._stop("pause")

    def interrupt(self, actor: str = "") -> None:
        """Stop the command that is under way. Its step fails as "may have run"."""
        aside = self.run.machine.scheduler.aside
        task = aside or self.task
        # In a paused run, a command that has ended since holds its outcome, which must not be lost.
        busy = task.waiting_for is not None or (task.inbox is None and (aside or self.status == "running"))
        if self.run.closed is not None or (self.asking and not aside) or not busy:
            raise Refused("no command is under way")
        self.run.interrupt(task, actor)
        if aside is None:
            self._let_go()

    def answer(self, action: str, text: str = "", question: int | None = None, actor: str = "") -> None:
        """With the question's id, an answer that comes late cannot land on the next one."""
        asking = self.asking
        if asking is None or asking.reply.done() or question not in (None, asking.id):
            raise Refused("that question is no longer open" if question else "the run is not asking anything")
        if action not in asking.prompt.actions:
            raise BadInput(f"{action!r} is not one of the choices: {', '.join(asking.prompt.actions)}")
        task, aside = self.run.machine.tasks[asking.prompt.task], self.run.machine.scheduler.aside
        if aside not in (None, task):
            raise Refused("an evaluation is under way; wait for it to end, or interrupt it")
        self.asking = self.viewing = None
        asking.reply.set_result(Reply(action, text, actor))
        if aside is not None:
            return
        if action in ("abort", "quit") and task is self.run.machine.main:  # its clean-ups run through
            self._stepper.set_out("continue", task)
        elif isinstance(asking.prompt.question, Recover):
            self._stepper.stop_after_recovery(task, retrying=action in ("retry", "edit", "repair"))
        self._let_go()

    def jump(self, place: str, actor: str = "") -> None:
        """Stop before another step, without running those in between."""
        self._require_still(asking_is_fine=True)
        task = self._live(None)
        if getattr(task.waiting_for, "touches_world", False):
            raise Refused("a command is under way; let it end or interrupt it first")
        if self.run.launch.program is not None:
            breakpoints.require_step(self.run.launch, place, task.upcoming or task.place)
        if not self.run.machine.started and self.run.launch.program is not None:
            breakpoints.parse(self.run.launch, place)
            self._jump_ahead = place, actor  # there is nothing to jump from before the first step is reached
        else:
            source = steering.jump(self.run, task, place)
            self.run.driver.submit(inputs.Redirect(task.id, source), actor or self.run.actor)
        self.asking = self.viewing = None
        self._stepper.stop_at_next(task)
        self._stepper.by_hand = None
        self._let_go()

    def step_back(self) -> None:
        """Look at the state before the previous step. Nothing in the world is undone."""
        self.viewing = self.neighbour(earlier=True)(self._store)

    def neighbour(self, earlier: bool) -> Callable[[Store], past.View | None]:
        """What finds the next value for `viewing`. It reads the run from its start, and may do so in another thread."""
        if self.status == "running":
            raise Refused("the run is running; pause it first")
        self.run.journal.secure()
        info, seq = self.run.info, self.viewing.seq if self.viewing else self.run.journal.seq + 1

        def find(store: Store) -> past.View | None:
            view = (past.previous_view if earlier else past.next_view)(store, info, seq)
            if view is None and earlier:
                raise Refused("there is no earlier step")
            return view

        return find

    async def reset(self, actor: str = "") -> None:
        """A fresh run of the same program, with the same breakpoints and memory. The old one stays in the store."""
        if self._resetting:
            raise Refused("the run is being reset")
        old, self._resetting = self.run, True
        try:
            await self.close()
        finally:
            self._resetting = False
        launch = old.launch._replace(variables={**resuming.stored_variables(old), **old.launch.variables})
        attendance = self._attendance._replace(actor=actor or self._attendance.actor)
        self._adopt(Run.start(self._store, launch, self._options, attendance))

    async def close(self) -> None:
        """Let the run go as it stands. Unless it has ended, it can be resumed."""
        if self.asking is not None:
            self.run.driver.stop(Halt("the question was left unanswered"))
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
        if left := self._left(frame):  # a retry starts with the new value, so the old one must not hide it
            left.variables.pop(name, None)

    async def evaluate(self, text: str, frame: int | None = None, actor: str = "") -> Evaluation:
        """An expression; or after `!` a shell command, after a backslash a .neuro command, after `;` MOO code.

        In a view of the past and in a run that has ended there are only expressions, which are not journaled.
        """
        text = text.strip()
        if (self.viewing or self.run.closed or self._left(frame)) and not text.startswith(evaluating.CODE_MARKS):
            return evaluating.compute(self.run, text, self.variables(frame))
        self._require_present()
        return await evaluating.run_aside(self.run, *self._frame(frame), text, actor or self.run.actor)

    def peek(self, text: str, frame: int | None = None) -> Any:
        """A variable or an expression's value, for a watch or a hover. It runs nothing, and is not journaled."""
        if text.startswith(evaluating.CODE_MARKS):
            raise Refused("commands run only from the debug console")
        known = self.variables(frame)
        for name in (text, text.lstrip("$").strip("{}"), f"<{text}>"):
            if name in known:
                return known[name]
        value, _, error = evaluating.compute(self.run, text, known)
        if error:
            raise BadInput(error)
        return value

    def variables(self, frame: int | None = None) -> dict[str, Variable]:
        """All that an expression could name in this frame, uncut. The default is the top frame."""
        if self.viewing is None:
            task, chosen = self._frame(frame)
            left = self._left(frame)
            return evaluating.readable(self.run, chosen, task.shell.state) | (left.variables if left else {})
        chosen = next((each for each in self.viewing.frame.chain() if each.id == frame), self.viewing.frame)
        return evaluating.readable(self.run, chosen, self.viewing.shell)

    def kill(self, task: int, actor: str = "") -> None:
        """Its clean-ups, if it has any, run when the run goes on."""
        if self.run.closed is not None:
            raise Refused("the run has ended")
        self.run.driver.submit(inputs.Kill(self._live(task).id), actor or self.run.actor)
        if self.asking is not None and self.asking.prompt.task == task:
            self.asking = None

    async def ask(self, prompt: Prompt) -> Reply:
        """The run's side of `answer`."""
        self._questions += 1
        outer, reason = self.asking, self.reason  # code that is typed at a question may have one of its own
        asking = self.asking = Asking(self._questions, prompt, asyncio.get_running_loop().create_future())
        if (task := self.run.machine.tasks[prompt.task]) is not self.run.machine.scheduler.aside:
            self._task = task
        self._stop("error" if isinstance(prompt.question, Recover) else "question")
        try:
            return await asking.reply
        finally:
            if self.asking is asking:
                self.asking = None
            if self.asking is None and outer is not None and not outer.reply.done():
                self.asking, self.reason = outer, reason

    def _adopt(self, run: Run) -> None:
        assert run.machine.main is not None
        self.run, self._task, self._options = run, run.machine.main, run.policy.options
        self._stepper, self._actor = Stepper(run.machine, self._holds), run.actor
        self.asking = self.viewing = self._jump_ahead = None
        run.driver.watch = self._watch
        self._execution = asyncio.create_task(run.execute())
        self._execution.add_done_callback(lambda _: None if self._resetting else self._stop("end"))
        self._stop("entry")

    @property
    def _position(self) -> Stop:
        frame = self.frame_left or self.task.frame
        return Stop(self.status, self.reason, self.task, frame, self.asking, self.viewing)

    @property
    def _next_turn(self) -> Task | None:
        return self.run.machine.scheduler.peek()

    def _watch(self, task: Task, place: Place) -> bool:
        reason = self._stepper.reason(task, place, self.breakpoints.values())
        self._pass_consent()
        if reason is not None:
            self._hold(task)
            self._arrival = asyncio.get_running_loop().call_soon(self._stop, reason)
        return reason is not None

    def _pass_consent(self) -> None:
        place = self._stepper.by_hand
        self.run.policy.by_hand = (place.address, self._actor) if place else None

    def _hold(self, task: Task) -> None:
        """If an answer or an interruption lets the run go from here, it must stop again at once."""
        self._task = task
        self._stepper.stop_at_next(task)

    def _holds(self, breakpoint: Breakpoint, task: Task) -> bool:
        if not breakpoint.condition:
            return True
        known = evaluating.readable(self.run, task.frame, task.shell.state)
        value, _, error = evaluating.compute(self.run, breakpoint.condition, known)
        if error:  # a condition with a slip in it must not let the run past
            self.run.warn(f"Breakpoint {breakpoint.id}: {error}")
        return bool(value or error)

    def _stop(self, reason: str) -> None:
        if self._arrival is not None:
            self._arrival.cancel()
        self.reason, self.run.driver.paused = reason, True
        if reason in ("step", "breakpoint") and self.run.closed is None:
            self.run.journal.record(Paused())
        self._still.set()
        if self._jumps_ahead():
            return
        for listener in self.on_stop:
            listener()

    def _jumps_ahead(self) -> bool:
        wanted, self._jump_ahead = self._jump_ahead, None
        try:
            if wanted is not None:
                self.jump(*wanted)
        except (BadInput, Refused) as refusal:
            self.run.warn(str(refusal))
        return not self._still.is_set()

    def _let_go(self) -> None:
        self._pass_consent()
        self._still.clear()
        self.run.driver.paused = False
        self.run.driver.stir()

    def _require_still(self, asking_is_fine: bool = False) -> None:
        if self.run.closed is not None:
            raise Refused("the run has ended; reset it to start again")
        if self._resetting or not self._still.is_set() or self.run.machine.scheduler.aside is not None:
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

    def _left(self, number: int | None) -> Frame | None:
        return left if (left := self.frame_left) and number in (None, left.id) else None

    def _frame(self, number: int | None) -> tuple[Task, Frame]:
        if number is None or self._left(number):
            return self.task, self.task.frame
        for task in (self.task, *self.run.machine.tasks.values()):
            for frame in task.frame.chain():
                if frame.id == number:
                    return task, frame
        raise BadInput(f"there is no frame {number}")
