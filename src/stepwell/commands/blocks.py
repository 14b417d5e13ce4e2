r"""The markers around `\try` and `\silent`, and the limit on nesting."""

from dataclasses import dataclass

from stepwell.commands.scope import DEFAULTS, Scope
from stepwell.commands.sealing import plain
from stepwell.engine.boundaries import Silent, Try
from stepwell.engine.entries import Entry
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure


@dataclass
class BlockNumbers:
    last: int = 0

    def next(self) -> int:
        self.last += 1
        return self.last


class Marker(Entry):
    """One end of a block. It is no line, so no text can pass for one."""

    label: str

    def __str__(self) -> str:
        return self.label


class BlockStart(Marker):
    def __init__(self, label: str) -> None:
        self.label = label


class TryEnd(Marker, Try):
    def __init__(self, id: str) -> None:
        Try.__init__(self)
        self.id = id
        self.label = f"ERROR_BOUNDARY_END:{id}"

    def run(self, services: Services) -> None:
        _finish_try(Scope(services), None)

    def caught(self, services: Services, failure: Failure) -> None:
        _finish_try(Scope(services), failure.message)


class SilentEnd(Marker, Silent):
    def __init__(self, id: str) -> None:
        self.id = id
        self.label = f"SILENT_BOUNDARY_END:{id}"


def _finish_try(scope: Scope, error: str | None) -> None:
    scope.set_error(error)
    scope.put("_status", "0" if error is None else "1")
    scope.put_data("_error", error or "")


def check_depth(services: Services) -> None:
    """Fail if one more block or call would nest too deeply."""
    setting = plain(Scope(services).get("_max_stack_depth")).strip()
    usable = setting.isdecimal() and len(setting) < 10 and int(setting) > 0
    limit = int(setting if usable else DEFAULTS["_max_stack_depth"])
    if services.stack.nesting >= limit:
        raise Failure(f"maximum stack depth of {limit} exceeded; _max_stack_depth sets the limit")
