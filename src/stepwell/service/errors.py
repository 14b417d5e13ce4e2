"""The errors that are a user's to mend. Any other is a bug."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from stepwell.engine.signals import Failure
from stepwell.engine.text import BadInput
from stepwell.runtime.driver import Halt
from stepwell.store import StoreError

__all__ = [
    "BadInput",
    "Conflict",
    "Failure",
    "Forbidden",
    "Halt",
    "Invalid",
    "NeedsSecrets",
    "NoWorker",
    "NotFound",
    "RequestError",
    "StoreError",
    "TooManyRuns",
    "TryAgain",
    "Unauthenticated",
    "blaming",
]


class RequestError(Exception):
    """A refusal by a server. Nothing was changed. `field` names the part of the request that is at fault."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class Invalid(RequestError):
    pass


class Unauthenticated(RequestError):
    pass


class Forbidden(RequestError):
    pass


class NotFound(RequestError):
    pass


class Conflict(RequestError):
    """The run is not in a state for this."""


class NeedsSecrets(Conflict):
    """A stored run cannot be taken up until these are given again."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(
            f"the run needs secrets that are never stored: {', '.join(names)}. Resume it with them", "inputs"
        )
        self.names = names


class TooManyRuns(RequestError):
    pass


class NoWorker(RequestError):
    """No process that could own the run is there, or has room, or answers."""


class TryAgain(RequestError):
    """Part of the request may have been done, and it is safe to send all of it again."""


@contextmanager
def blaming(field: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        message = re.sub(r"^:(?=\d)", "line ", str(error))  # text that was sent has no file's name
        raise Invalid(message, field) from None
