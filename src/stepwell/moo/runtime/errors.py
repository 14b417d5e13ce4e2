"""Errors on their way up the stack, and the tracebacks of those that nothing catches."""

import re

from stepwell.moo.runtime.activation import CODE_FILE, PREFIX, Activation, Level
from stepwell.moo.values import NOTHING, Err, MooError, MooList, Raised, TooBig, Value, adopt, equal
from stepwell.moo.values.operators import position
from stepwell.moo.values.text import to_literal

# Compiled code leaves it to Python to notice an unset variable, or a value too deep or too large to work on.
CATCHABLE = (MooError, NameError, RecursionError, MemoryError)
UNWINDING = (Raised, *CATCHABLE)
UNSET = re.compile(rf"'{PREFIX}(\w+)'")


class OutOfTime(Raised):
    """Ends the task. No handler or clean-up of the program runs."""

    def __init__(self, resource: str) -> None:
        self.resource = resource
        self.message = f"Task ran out of {resource}"


def noted(act: Activation, error: Exception) -> Raised:
    """The error in MOO's terms, with the stack as it stood, if this is the activation in which it arose."""
    if isinstance(error, Raised) and error.levels is not None:
        return error
    trace = error.__traceback__
    while trace is not None:
        if trace.tb_frame.f_code.co_filename == CODE_FILE and trace.tb_lineno:
            act.line = trace.tb_lineno
        trace = trace.tb_next
    raised = _translated(act, error)
    raised.levels = list(act.levels())
    return raised.with_traceback(None)


def caught(act: Activation, error: Exception, *wanted: MooList | None) -> MooError:
    """The error, if it is among any of these codes or one of them is None. Else it goes on its way."""
    raised = noted(act, error)
    if isinstance(raised, MooError) and any(codes is None or position(raised.code, codes) for codes in wanted):
        return raised
    raise raised from None


def shrugged(act: Activation, error: Exception) -> Value:
    """Without the `d` flag an operation's error is its value. One that comes up from a call is not that."""
    if isinstance(error, Raised) and error.levels is not None:
        raise error
    return caught(act, error, None).code


def described(act: Activation, error: MooError) -> MooList:
    """What an `except` clause's variable gets. The stack in it goes no further out than the catcher."""
    levels = error.levels or []
    catcher = next((place for place, level in enumerate(levels) if level.activation is act), len(levels))
    return MooList((error.code, error.message, error.value, stack_list(levels[: catcher + 1], lines=True)))


def stack_list(levels: list[Level], *, lines: bool) -> Value:
    return adopt([list(level[: 6 if lines else 5]) for level in levels])


def traceback_lines(raised: Raised) -> list[str]:
    lines = []
    for level in raised.levels or []:
        if level.activation is None:
            lines.append(f"built-in function {level.verb}()")
        else:
            this = f" (this == {to_literal(level.this)})" if equal(level.this, level.definer) else ""
            lines.append(f"{level.definer}:{level.activation.verb.names}{this}, line {level.line}")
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
        case RecursionError():
            return MooError(Err.MAXREC)
        case MemoryError():
            return MooError(Err.QUOTA)
    raise error
