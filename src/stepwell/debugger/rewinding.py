"""Going back to an earlier breakpoint, in one pass over the journal."""

from stepwell.debugger import evaluating
from stepwell.debugger.breakpoints import Breakpoint
from stepwell.debugger.debugger import Debugger
from stepwell.history import past
from stepwell.runtime.run import Run
from stepwell.store import RunInfo, Store


def last_breakpoint(debugger: Debugger, store: Store, info: RunInfo, before: int) -> tuple[past.View | None, bool]:
    """The latest step before this event that has a breakpoint, or else the first step; and whether it has one.

    It changes nothing, and may run in another thread.
    """
    run, reading, seen, breakpoints = debugger.run, past.Past(), set[int](), tuple(debugger.breakpoints.values())
    first = found = 0
    for record in store.records(info, kinds=past.KINDS, until=before - 1):
        reading(record)
        if (view := reading.latest) is not None and view.seq == record.seq:
            fresh = [frame for frame in view.frame.chain() if frame.id not in seen]
            seen.update(frame.id for frame in fresh)
            entered, first = {frame.procedure for frame in fresh}, first or view.seq
            if any(each.hit(view.place, entered) and _held(run, each, view) for each in breakpoints):
                found = view.seq
    return past.view_at(store, info, found or first) if first else None, bool(found)


def _held(run: Run, breakpoint: Breakpoint, view: past.View) -> bool:
    if not breakpoint.condition:
        return True
    known = evaluating.readable(run, view.frame, view.shell)
    return bool(evaluating.Expression(run, breakpoint.condition, known).compute().value)
