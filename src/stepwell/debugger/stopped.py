"""The half of the debugger that shows a run and changes its variables, and never lets it go on."""

import asyncio
from collections import deque
from collections.abc import Mapping
from typing import Any

from stepwell.debugger import evaluating, state
from stepwell.debugger.breakpoints import Breakpoint
from stepwell.debugger.evaluating import Evaluation, Expression
from stepwell.debugger.questions import Asking
from stepwell.debugger.state import Stop, Thread
from stepwell.debugger.stepping import Stepper
from stepwell.engine import inputs
from stepwell.engine.effects.people import Consent, Recover
from stepwell.engine.frames import Frame, Variable
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Task
from stepwell.engine.text import BadInput
from stepwell.history import past
from stepwell.runtime.run import Run
from stepwell.store.events import Viewed


class Refused(Exception):
    """A request that makes no sense in the state that the run is in. Nothing was changed."""


class StoppedRun:
    """A run where it stands. `Debugger` adds the moves."""

    run: Run
    _task: Task
    _stepper: Stepper

    def __init__(self) -> None:
        self.breakpoints: dict[str, Breakpoint] = {}
        self.asking: Asking | None = None
        self.reason = "entry"  # for the latest stop: entry, step, breakpoint, pause, question, error or end
        self._still = asyncio.Event()
        self._viewing: past.View | None = None
        self._passed_prose: deque[str] = deque(maxlen=20)  # of the latest move, and of no step: a page's last words
        self._changed = 0  # the seq at the latest stop, edit or change of view
        self._resetting = False
        self._variable_views = state.VariableViews()

    @property
    def viewing(self) -> past.View | None:
        """An earlier state, after stepping back."""
        return self._viewing

    @viewing.setter
    def viewing(self, view: past.View | None) -> None:
        moved, self._viewing = view is not self._viewing, view
        if moved and self.run.closed is None:  # a new seq, so that a repeated "back to the present" is no move
            self.run.journal.record(Viewed(view.seq if view else 0))
            self._changed = self.run.journal.seq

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

    async def ready_to_show(self) -> None:
        """Does gradually what large values would make `state`, and securing the journal, do at one go."""
        await self._variable_views.measure(self.task.frame, self.run.journal.give_way)
        await self.run.journal.catch_up()

    def state(self) -> dict[str, Any]:
        view = state.view(self.run, self._position, self.breakpoints, self._variable_views)
        return view | {"passed_prose": list(self._passed_prose)}

    def threads(self) -> dict[int, Thread]:
        return state.threads(self.run, self._position)

    def unchanged_since(self, seq: int) -> bool:
        """Whether the state that had this `seq` still shows where the run stands. Output does not count."""
        return self._changed <= seq <= self.run.journal.seq

    def preview(self, values: Mapping[str, str], question: int | None = None) -> str:
        """The open form's command, as it would run with these values."""
        asked = self._open_question(question).prompt.question
        if not isinstance(asked, Consent):
            raise Refused("this question has no command to fill in")
        secret = {field.name for field in asked.fields if field.secret}
        try:
            return asked.filled({name: value for name, value in values.items() if name not in secret})
        except Failure as failure:
            raise BadInput(failure.message) from None

    def reveal(self, secret: str, actor: str = "") -> str:
        """A secret's value, for this person's screen alone. The journal has their name."""
        return self.run.reveal_secret(secret, actor)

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
        self._changed = self.run.journal.seq

    async def assign(self, name: str, value: Any, frame: int | None = None, actor: str = "") -> None:
        """As `set_variable`, but that a bash array stays one: the shell is given the new items."""
        own = self._frame(frame)[0].shell.state.variables.get(name)
        if own is None or isinstance(value, str) or type(own.value) is not type(value):
            self.set_variable(name, value, frame, actor)
            await asyncio.sleep(0)  # a request for approval is void now
            return
        command = evaluating.array_assignment(name, self.run.vault.reveal(value))
        if error := (await self.evaluate(command, frame, actor)).error:
            raise BadInput(error)

    async def evaluate(self, text: str, frame: int | None = None, actor: str = "") -> Evaluation:
        """An expression; or after `!` a shell command, after a backslash a .neuro command, after `;` MOO code.

        In a view of the past and in a run that has ended there are only expressions, which are not journaled.
        """
        text = text.strip()
        if (self.viewing or self.run.closed or self._left(frame)) and not text.startswith(evaluating.CODE_MARKS):
            return await Expression(self.run, text, self.variables(frame)).compute_aside()
        self._require_present()
        try:
            outcome = await evaluating.run_aside(self.run, *self._frame(frame), text, actor or self.run.actor)
            await asyncio.sleep(0)  # it may have voided a request for approval
            return outcome
        finally:
            self._changed = self.run.journal.seq

    async def evaluate_in(self, view: past.View, text: str, frame: int | None = None) -> Evaluation:
        """An expression, with the variables of an earlier state."""
        if text.lstrip().startswith(evaluating.CODE_MARKS):
            raise Refused("this is a view of the past, where no command runs")
        return await Expression(self.run, text.strip(), self._earlier_variables(view, frame)).compute_aside()

    def peek(self, text: str, frame: int | None = None) -> Any:
        """A variable or an expression's value, for a watch or a hover. It runs nothing, and is not journaled."""
        if text.startswith(evaluating.CODE_MARKS):
            raise Refused("commands run only from the debug console")
        known = self.variables(frame)
        for name in (text, text.lstrip("$").strip("{}"), f"<{text}>"):
            if name in known:
                return known[name]
        value, _, error = Expression(self.run, text, known).compute()
        if error:
            raise BadInput(error)
        return value

    def variables(self, frame: int | None = None) -> dict[str, Variable]:
        """All that an expression could name in this frame, uncut. The default is the top frame."""
        if self.viewing is None:
            task, chosen = self._frame(frame)
            left = self._left(frame)
            return evaluating.readable(self.run, chosen, task.shell.state) | (left.variables if left else {})
        return self._earlier_variables(self.viewing, frame)

    def _earlier_variables(self, view: past.View, frame: int | None) -> dict[str, Variable]:
        chosen = next((each for each in view.frame.chain() if each.id == frame), view.frame)
        return evaluating.readable(self.run, chosen, view.shell)

    @property
    def _position(self) -> Stop:
        frame = self.frame_left or self.task.frame
        return Stop(self.status, self.reason, self.task, frame, self.asking, self.viewing)

    def _open_question(self, number: int | None) -> Asking:
        asking = self.asking
        if asking is None or asking.reply.done() or number not in (None, asking.id):
            raise Refused("that question is no longer open" if number else "the run is not asking anything")
        return asking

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
