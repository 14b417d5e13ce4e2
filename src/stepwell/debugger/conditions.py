"""The conditions of breakpoints. One that may take long is not evaluated on the loop, which other runs may share."""

from collections.abc import Iterable

from stepwell.debugger import evaluating
from stepwell.debugger.breakpoints import Breakpoint
from stepwell.debugger.evaluating import Evaluation, Expression
from stepwell.engine.tasks import Task
from stepwell.runtime.run import Run


class Conditions:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._known: dict[str, tuple[Expression, Evaluation]] = {}  # the latest outcome of each slow one

    def verdict(self, breakpoints: Iterable[Breakpoint], task: Task) -> bool | Expression:
        """Whether any of them stops the task; or else an expression to `weigh`, before this is asked again."""
        for each in breakpoints:
            if not each.condition:
                return True
            variables = evaluating.readable(self._run, task.frame, task.shell.state)
            expression, known = Expression(self._run, each.condition, variables), self._known.get(each.condition)
            if expression.is_quick:
                outcome = expression.compute()
            elif known and known[0].has_values_of(expression):
                outcome = known[1]
            else:
                return expression
            if outcome.error:  # a condition with a slip in it must not let the run past
                self._run.warn(f"Breakpoint {each.id}: {outcome.error}")
            if outcome.value or outcome.error:
                self._known.clear()
                return True
        return False

    async def weigh(self, expression: Expression) -> None:
        self._known[expression.text] = expression, await expression.compute_aside()
