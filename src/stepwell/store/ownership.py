"""One process owns a run at a time."""

import os
import pwd
from contextlib import AbstractContextManager, nullcontext


class Ownership:
    """The right to write a run's journal and start its commands. This base holds nothing, as for one who only looks."""

    def __init__(self, run_id: str) -> None:
        self.run_id = run_id

    def release(self) -> None:
        pass

    def discard(self) -> None:
        """The run is deleted, and what stood for its ownership can go too."""

    def require(self) -> None:
        """Raises StoreError unless the run is surely still ours. It does no I/O."""

    def fence(self) -> AbstractContextManager[object]:
        """As `require`, for the instant in which a command is started."""
        self.require()
        return nullcontext()

    def mark(self, seq: int, step: int, location: str) -> None:
        """An intent is stored, and is about to be performed. `step` is the seq at which its step began."""
        self.require()

    def marked_after(self, seq: int) -> dict[str, int]:
        """For each location, how many visits to it had an intent after this event."""
        return {}

    def clear_marks(self) -> None:
        pass


def account() -> str:
    """The name of the system account that this process runs under."""
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())
