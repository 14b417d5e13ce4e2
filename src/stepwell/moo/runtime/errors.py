"""Errors on their way up the stack, and the tracebacks of those that nothing catches."""

import re
from traceback import walk_tb

from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.frames import CODE_FILE, PREFIX, Level
from stepwell.moo.runtime.tasks import OutOfTime
from stepwell.moo.values import NOTHING, Anon, Err, MooError, MooList, Raised, TooBig, Value, equal
from stepwell.moo.values.operators import position
from stepwell.moo.values.text import to_literal

# Compiled code leaves it to Python to notice an unset variable, an index past the end, or a value too deep or large.
CATCHABLE = (MooError, NameError, IndexError, RecursionError, MemoryError)
UNWINDING = (Raised, *CATCHABLE)
UNSET = re.compile(rf"'{PREFIX}(\w+)'")


class Leave(Exception):
    """A jump on its way through a `finally`, or out of several loops.

    Label 0 is `return`. Label N is `break` from the Nth of the loops around it, counted from the outermost, and -N is
    `continue`. A suspended task is saved with these.
    """

    def __init__(self, label: int, value: Value) -> None:
        self.label = label
        self.value = value


def with_stack(act: Activation, error: Exception) -> Raised:
    """The error in MOO's terms, with the stack as it stood, if this is the activation in which it arose."""
    if isinstance(error, Raised) and error.levels is not None:
        return error
    trace = first = error.__traceback__
    while trace is not None:
        code = trace.tb_frame.f_code
        if code.co_filename == CODE_FILE and trace.tb_lineno:
            if code.co_name == "run" and trace is not first:  # a verb that could not start
                break
            act.line = trace.tb_lineno
        trace = trace.tb_next
    raised = _translated(act, error)
    raised.levels = act.levels()
    return raised


def caught(act: Activation, error: Exception, *wanted: MooList | None) -> MooError:
    """The error, if it is among any of these codes or one of them is None. Else it goes on its way."""
    raised = with_stack(act, error)
    if isinstance(raised, MooError) and any(codes is None or position(raised.code, codes) for codes in wanted):
        return raised.with_traceback(None)  # or the catcher's Python frame would hold itself, and all its values
    raise raised from None


def caught_quietly(act: Activation, error: Exception, *wanted: MooList | None) -> MooError:
    """Like `caught`, where nothing can ask for the stack. Cores test for properties so, and a stack is slow to note."""
    if type(error) is MooError and any(codes is None or position(error.code, codes) for codes in wanted):
        return error.with_traceback(None)
    return caught(act, error, *wanted)


def error_value(act: Activation, error: Exception) -> Value:
    """Without the `d` flag an operation's error is its value. One that comes up from a call is not that."""
    if isinstance(error, Raised) and error.levels is not None:
        raise error
    return caught_quietly(act, error, None).code


def exception_list(act: Activation, error: MooError) -> MooList:
    """What an `except` clause's variable gets. The stack in it goes no further out than the catcher."""
    levels = error.levels or []
    places = (place for place, level in enumerate(levels) if level.depth == act.depth and level.verb is not None)
    stack = stack_list(levels[: next(places, len(levels)) + 1], None, lines=True)
    return MooList((error.code, error.message, error.value, stack))


def stack_list(levels: list[Level], viewer: Activation | None, *, lines: bool) -> MooList:
    return MooList([MooList((as_seen(level.this, viewer), *level[1 : 6 if lines else 5])) for level in levels])


def as_seen(this: Value, viewer: Activation | None) -> Value:
    """To hold an anonymous object is to be able to use it, so a stack shows it only to its owner and to wizards."""
    if type(this) is not Anon or this.thing is None:
        return this
    return this if viewer is not None and (viewer.programmer == this.thing.owner or viewer.is_wizard) else Anon()


def traceback_lines(raised: Raised) -> list[str]:
    lines = []
    for level in raised.levels or []:
        if level.verb is None:
            lines.append(f"built-in function {level.name}()")
        else:
            this = f" (this == {to_literal(level.this)})" if equal(level.this, level.definer) else ""
            lines.append(f"{level.definer}:{level.verb.names}{this}, line {level.line}")
    first = f"{lines[0]}:  {raised.message}" if lines else raised.message
    return [first, *(f"... called from {line}" for line in lines[1:]), "(End of traceback)"]


def _translated(act: Activation, error: Exception) -> Raised:
    match error:
        case TooBig() if not act.realm.limits.catchable:
            return OutOfTime("seconds")  # so the dialect has it
        case Raised():
            return error
        case NameError() if name := UNSET.search(str(error)):
            return MooError(Err.VARNF, f"Variable not found: {name[1]}", MooList((NOTHING, name[1])))
        case IndexError() if _arose_in_compiled_code(error):
            return MooError(Err.RANGE)
        case RecursionError():
            return MooError(Err.MAXREC)
        case MemoryError():
            return MooError(Err.QUOTA)
    raise error


def _arose_in_compiled_code(error: Exception) -> bool:
    *_, (frame, _) = walk_tb(error.__traceback__)
    return frame.f_code.co_filename == CODE_FILE
