"""The conditions of breakpoints. One that may take long is not evaluated on the loop, which other runs may share."""

from stepwell.debugger import evaluating
from stepwell.debugger.breakpoints import Breakpoint
from stepwell.debugger.evaluating import Evaluation, Expression
from stepwell.engine.tasks import Task
from stepwell.runtime.run import Run


class Conditions:
    """Those that a task meets before one step."""

    def __init__(self, run: Run) -> None:
        self.postponed: list[tuple[Breakpoint, Expression]] = []
        self._run = run

    def holds(self, breakpoint: Breakpoint, task: Task) -> bool:
        """False, for now, of one that is postponed."""
        if not breakpoint.condition:
            return True
        known = evaluating.readable(self._run, task.frame, task.shell.state)
        if (expression := Expression(self._run, breakpoint.condition, known)).is_quick:
            return self._verdict(breakpoint, expression.compute())
        self.postponed.append((breakpoint, expression))
        return False

    async def any_postponed_holds(self) -> bool:
        for breakpoint, expression in self.postponed:
            if self._verdict(breakpoint, await expression.compute_aside()):
                return True
        return False

    def _verdict(self, breakpoint: Breakpoint, outcome: Evaluation) -> bool:
        if outcome.error:  # a condition with a slip in it must not let the run past
            self._run.warn(f"Breakpoint {breakpoint.id}: {outcome.error}")
        return bool(outcome.value or outcome.error)
