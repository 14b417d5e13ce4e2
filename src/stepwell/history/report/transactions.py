"""Whether a console's statements were committed, which only later ones tell."""

from contextlib import suppress

from stepwell.engine.effects.shell import ConsoleReport
from stepwell.history.report.entries import Action, Transaction
from stepwell.shellsyntax.consoles import Unfinished, syntax


class Transactions:
    def __init__(self) -> None:
        self._open: dict[tuple[int, str], Transaction] = {}  # by task and console

    def requested(self, task: int, action: Action) -> None:
        if (transaction := self._open.get((task, action.where))) and _role(action) in ("commit", "begin"):
            transaction.committed = None  # in MySQL, a second BEGIN commits

    def settled(self, task: int, action: Action, report: ConsoleReport | None) -> None:
        """`report` is None if no console answered."""
        key = task, action.where
        if transaction := self._open.get(key):
            is_over = report is not None and not report.in_transaction
            if is_over and action.result == "success" and not action.internal and _role(action) != "rollback":
                transaction.committed = True
            if is_over or transaction.committed is None:
                del self._open[key]
        if report is not None and report.in_transaction:
            action.transaction = self._open.setdefault(key, Transaction())


def _role(action: Action) -> str:
    with suppress(Unfinished):
        return next((each.role for each in syntax(action.language).split(action.text) if action.language), "")
    return ""
