"""What a stack holds, what a running entry may yield, and what a language is."""

from collections.abc import Generator
from typing import Any, Protocol, TypeVar

from stepwell.engine.effects.people import Risk
from stepwell.engine.places import Place, Source
from stepwell.engine.signals import Failure, Signal
from stepwell.engine.stored import StoredTypes

T = TypeVar("T")

# A running entry. It yields effects and traps, and is resumed with their results or has a Failure thrown in.
Work = Generator[Any, Any, T]


class Entry:
    """One thing to do. Entries never change, so one can be pushed again, and a stack is copied by copying its list.

    `services` is always the task's `Services`. That holds the task's entries, so only subclasses can name its type.
    """

    __slots__ = ()

    #: Set on the entries that count as steps. They are announced, recorded, and can be stopped at.
    place: Place | None = None
    #: The text that "edit and retry" offers, on an entry that implements `edited`.
    editable: str | None = None
    #: The names that `supply` gives a result to, by which a secret is known.
    assigns: tuple[str, ...] = ()
    #: Of running it again and again, as a repair does.
    risk: Risk = "change"
    #: Whether a failure's `command` is shell, which a repair could run.
    repairable: bool = True
    #: Counts towards `Stack.nesting` while it is on the stack.
    nests: bool = False
    #: What it pushes is its successor and no part of it, so its own step ends first.
    hands_on: bool = False

    def run(self, services: Any) -> Work[None] | None:
        """Do it: a generator if that needs the outside, else a plain method."""
        return None

    def catches(self, failure: Failure) -> bool:
        """Whether `unwind` would handle this failure, so that no recovery is offered."""
        return False

    def unwind(self, services: Any, signal: Signal) -> bool:
        """Called in place of `run` on each entry that a signal discards. True ends the unwinding here."""
        return False

    def describe(self) -> dict[str, Any] | None:
        """The state that it holds for the debugger to show, such as a loop's position."""
        return None

    def retry(self, services: Any) -> None:
        """This entry failed, and is about to run again."""

    def skip(self, services: Any) -> None:
        """This entry failed, and is to be left out."""

    def supply(self, services: Any, result: str) -> None:
        """This entry failed, and a person typed its result."""

    def edited(self, text: str) -> "Entry":
        """This entry with other text. Raises Failure if the text will not do."""
        raise Failure("this step cannot be edited")


class Language(Protocol):
    def entry(self, source: Source) -> Entry:
        """The entry that runs this code. Faults in the code are the entry's to raise, once it runs."""

    def stored_types(self) -> StoredTypes:
        """Its entries, and whatever else it keeps between them, by the names under which checkpoints store them."""
