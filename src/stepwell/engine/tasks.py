"""A task: a stack, the frames under it, and what it is waiting for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from stepwell.engine.effects.shell import Shell
from stepwell.engine.entries import Entry, Work
from stepwell.engine.frames import Change, Frame
from stepwell.engine.places import Place
from stepwell.engine.signals import Signal
from stepwell.engine.stack import Stack

# Given the services, asks for consent to what a fence is about to do: a "shell" command, or a "change" put in words.
Guard = Callable[[Any, Literal["shell", "change"], str], Work[None]]


@dataclass(eq=False, repr=False, slots=True, weakref_slot=True)
class Task:
    id: int
    name: str
    frame: Frame
    shell: Shell
    parent: int = 0  # the task that forked it
    daemon: bool = False  # is killed when the main task ends; any other task is waited for
    recoverable: bool = True
    queue: int = 0  # queues take turns
    urgent: bool = False  # goes ahead of the others in its queue
    stack: Stack = field(default_factory=Stack)
    place: Place | None = None  # the step that began last

    # A fork inherits these.
    silenced: int = 0
    guard: Guard | None = None
    locals: dict[str, Any] = field(default_factory=dict)  # a language's own, in values that never change in place

    # The entry in progress.
    entry: Entry | None = None
    work: Work[None] | None = None
    height: int = 0  # of the stack once the entry was popped
    acted: bool = False  # it has asked for something that touches the world
    inbox: Any = None  # the value to resume it with, or the Signal to throw in
    reached: Place | None = None  # the step within it that starts next
    waiting_for: Any = None  # an effect or a trap
    request: int | None = None

    done: bool = False
    result: Any = None  # a language sets it, for whoever waits for the task
    signal: Signal | None = None  # what ended it early
    failed_state: "FailedState | None" = None
    joiners: list["Task"] = field(default_factory=list)
    changes: dict[tuple[int, str], Change] = field(default_factory=dict)  # not yet in a notice, by frame and name

    @property
    def upcoming(self) -> Place | None:
        """The step that its next turn starts, if it starts one."""
        if self.work is not None:
            return self.reached
        top = self.stack.peek()
        return top.place if top is not None and self.inbox is None else None


class FailedState(NamedTuple):
    """A task as it stood before an abort unwound it, from which a failed run is resumed."""

    entries: tuple[Entry, ...]  # top first
    frame: Frame
    place: Place | None
    silenced: int
    guard: Guard | None
    locals: dict[str, Any]
    shell: Shell

    def restore(self, task: Task) -> None:
        task.stack.replace(self.entries)
        task.frame, task.place = self.frame, self.place
        task.silenced, task.guard, task.locals = self.silenced, self.guard, dict(self.locals)
        if task.shell.route != self.shell.route:  # else keep what the clean-ups did to it
            task.shell = self.shell
        task.done, task.signal, task.failed_state = False, None, None
