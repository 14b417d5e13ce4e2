"""Repairing a tree from git. boil's own functions are the operations, and need no run and no store."""

from stepwell.boil import (
    Account,
    BoilError,
    CommandRunner,
    Options,
    Outcome,
    Progress,
    abort,
    finish,
    printable,
    repair,
    status,
)

__all__ = [
    "Account", "BoilError", "CommandRunner", "Options", "Outcome", "Progress", "abort", "finish", "printable", "repair",
    "status",
]  # fmt: skip
