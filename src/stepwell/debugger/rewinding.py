"""Going back to an earlier breakpoint, in one pass over the journal."""

from stepwell.debugger import evaluating
from stepwell.debugger.breakpoints import Breakpoint
from stepwell.debugger.debugger import Debugger
from stepwell.history import past
from stepwell.runtime.run import Run


def rewind(debugger: Debugger) -> bool:
    """From a view of the past to the nearest one, itself included, at a breakpoint. If none is, to the first step."""
    assert debugger.viewing is not None
    run, reading, seen = debugger.run, past.Past(), set[int]()
    first = found = 0
    for record in run.store.records(run.info, kinds=past.KINDS):
        if record.seq > debugger.viewing.seq:
            break
        reading(record)
        if (view := reading.latest) is not None and view.seq == record.seq:
            fresh = [frame for frame in view.frame.chain() if frame.id not in seen]
            seen.update(frame.id for frame in fresh)
            entered, first = {frame.procedure for frame in fresh}, first or view.seq
            if any(each.hit(view.place, entered) and _held(run, each, view) for each in debugger.breakpoints.values()):
                found = view.seq
    debugger.viewing = past.view_at(run.store, run.info, found or first)
    return bool(found)


def _held(run: Run, breakpoint: Breakpoint, view: past.View) -> bool:
    if not breakpoint.condition:
        return True
    return bool(evaluating.compute(run, breakpoint.condition, evaluating.readable(run, view.frame, view.shell)).value)
