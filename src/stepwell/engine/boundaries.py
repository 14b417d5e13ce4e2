"""Entries that mark where something ends. Each is a type of its own, so no text can forge one."""

from collections.abc import Sequence
from typing import Any

from stepwell.engine.entries import Entry
from stepwell.engine.frames import Frame
from stepwell.engine.places import Place
from stepwell.engine.services import FrameHolder, Services
from stepwell.engine.signals import Abort, Failure, Killed, Return, Signal, Skip
from stepwell.engine.stored import StoredType


class Boundary(Entry):
    """Popped in its turn when all above it went well, or met by a signal on its way down."""

    nests = True

    def close(self, services: Services) -> None:
        """Undo whatever was set up when it was pushed. Called either way."""

    def run(self, services: Services) -> None:
        self.close(services)

    def unwind(self, services: Services, signal: Signal) -> bool:
        self.close(services)
        return False


class Try(Boundary):
    """Catches a failure above it, and runs the handler in place of the rest."""

    def __init__(self, handler: Sequence[Entry] = ()) -> None:
        self.handler = handler

    def catches(self, failure: Failure) -> bool:
        return not failure.interrupted

    def caught(self, services: Services, failure: Failure) -> None:
        services.stack.push(*self.handler)

    def unwind(self, services: Services, signal: Signal) -> bool:
        self.close(services)
        if isinstance(signal, Failure) and self.catches(signal):
            self.caught(services, signal)
            return True
        return False


class Silent(Boundary):
    """Ends a stretch that `Output.silence` began."""

    def close(self, services: Services) -> None:
        services.task.silenced -= 1


class Finally(Boundary):
    """Runs its clean-up however the entries above it end. A signal then goes on its way."""

    def __init__(self, cleanup: Sequence[Entry]) -> None:
        self.cleanup = cleanup

    def run(self, services: Services) -> None:
        services.stack.push(*self.cleanup)

    def unwind(self, services: Services, signal: Signal) -> bool:
        services.stack.push(*self.cleanup, Resignal(signal))
        return True


class Resignal(Entry):
    """A signal that waits for a clean-up."""

    def __init__(self, signal: Signal) -> None:
        self.signal = signal

    def run(self, services: Services) -> None:
        raise self.signal

    def unwind(self, services: Services, signal: Signal) -> bool:
        # A clean-up that fails, returns or stops must not turn an abort into a success, or hide its cause.
        if isinstance(self.signal, Abort | Killed) or (isinstance(self.signal, Failure) and isinstance(signal, Return)):
            services.stack.push(self)
            return True
        return False


class FrameEnd(Boundary, FrameHolder):
    """Leaves a frame. `Services.enter` pushes it."""

    def returned(self, services: Services, value: Any) -> None:
        """Called in the caller's frame, unless the procedure failed."""

    def close(self, services: Services) -> None:
        assert self.frame.caller is not None
        services.task.frame = self.frame.caller

    def run(self, services: Services) -> None:
        self.close(services)
        self.returned(services, None)

    def unwind(self, services: Services, signal: Signal) -> bool:
        self.close(services)
        if isinstance(signal, Return):
            self.returned(services, signal.value)
            return True
        return False


def frame_end(kind: type[FrameEnd], fields: str = "") -> StoredType:
    """How one is stored. It gets its frame from `Services.enter`, and not from its constructor."""

    def load(frame: Frame, **given: Any) -> FrameEnd:
        end = kind(**given)
        end.frame = frame
        return end

    return StoredType(kind, f"frame {fields}", load=load)


class StepEnd(Entry):
    """Lies under whatever a step pushed: the step is not over before they are."""

    def __init__(self, step: Place) -> None:
        self.step = step

    def run(self, services: Services) -> None:
        services.end_step(self.step)

    def unwind(self, services: Services, signal: Signal) -> bool:
        services.end_step(self.step, signal)
        return isinstance(signal, Skip) and not self.step.inner
