"""Where each input's value came from. A person sees that beside the value, and it decides when to ask again."""

from typing import NamedTuple

from stepwell.engine.frames import Variable
from stepwell.engine.services import Services
from stepwell.runbook.execution.book import Book, Branch

ORIGINS = "runbook.origins"  # by the name of the variable


class Origin(NamedTuple):
    text: str
    at: float  # the variable's: a later write has another origin
    procedure: str = ""  # in which a person gave it
    branch: Branch = ()

    def crosses(self, branch: Branch) -> str:
        """The title of the alternative in which it was given, if this branch takes another of that choice."""
        taken = dict(branch)
        return next((title for choice, title in self.branch if taken.get(choice, title) != title), "")


def record(services: Services, name: str, origin: Origin) -> None:
    services.task.locals[ORIGINS] = services.task.locals.get(ORIGINS, {}) | {name: origin}


def recorded(services: Services, name: str, variable: Variable) -> Origin | None:
    origin: Origin | None = services.task.locals.get(ORIGINS, {}).get(name)
    return origin if origin is not None and origin.at == variable.at else None


def describe(services: Services, book: Book, name: str, variable: Variable) -> str:
    if (origin := recorded(services, name, variable)) is not None:
        return origin.text
    if variable == services.variables.memory.get(name):
        return "remembered from an earlier run"
    if lines := book.setters.get(name):
        here = services.task.place.line if services.task.place else 0
        return f"set at line {max((line for line in lines if line < here), default=lines[0])}"
    return "set in the shell" if services.variables.get(name) is None else "given to the run"
