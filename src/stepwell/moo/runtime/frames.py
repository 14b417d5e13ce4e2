"""A task's call stack: a chain of frames, from the innermost to its origin."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from stepwell.moo.syntax.printer import SPELLINGS
from stepwell.moo.values import NOTHING, TYPE_VARIABLES, MooList, Obj, Value, Waif
from stepwell.moo.world.objects import Verb

CODE_FILE = "<moo>"  # marks the Python frames that are MOO's
PREFIX = "v_"  # marks their variables
CONSTANTS: dict[str, Value] = {name.lower(): code for name, code in TYPE_VARIABLES.items()}
CONSTANTS |= {"true": True, "false": False}
BUILTIN_LINE = 2  # what a traceback gives as the line of a builtin


class Context(NamedTuple):
    """The variables that a verb hands on to those that it calls."""

    player: Obj
    argstr: Value = ""
    dobj: Value = NOTHING
    dobjstr: Value = ""
    prepstr: Value = ""
    iobj: Value = NOTHING
    iobjstr: Value = ""


class Level(NamedTuple):
    """A line of a stack trace. MOO code sees the first five or six fields."""

    this: Value
    name: str
    programmer: Obj
    definer: Obj
    player: Obj
    line: int
    depth: int
    verb: Verb | None  # None for a builtin that calls a verb


class Frame:
    """What a verb can know of its caller."""

    __slots__ = ("caller", "context", "depth", "programmer", "this")
    caller: "Frame"
    context: Context
    depth: int  # the number of verbs on the stack, up to and with this frame
    programmer: Obj
    this: Value

    def chain(self) -> Iterator["VerbFrame | BuiltinFrame"]:
        frame = self
        while isinstance(frame, VerbFrame | BuiltinFrame):
            yield frame
            frame = frame.caller

    def levels(self) -> list[Level]:
        return [frame.level() for frame in self.chain()]


class Origin(Frame):
    """Stands for the caller of a task's first verb."""

    __slots__ = ()

    def __init__(self, context: Context, this: Value = NOTHING) -> None:
        self.context = context
        self.this = this
        self.depth = 0
        self.programmer = NOTHING


class VerbFrame(Frame):
    """One call of a verb. Its variables are the locals of the Python function that runs it."""

    __slots__ = ("args", "line", "name", "verb")
    args: MooList | tuple[Value, ...]
    line: int  # set before each call, and when an error is seen
    name: str  # by which it was called
    verb: Verb

    @property
    def player(self) -> Obj:
        return self.caller.context.player

    @property
    def full_name(self) -> str:
        return ":" + self.name if type(self.this) is Waif else self.name

    def level(self) -> Level:
        verb = self.verb
        return Level(self.this, self.full_name, self.programmer, verb.definer, self.player, self.line, self.depth, verb)

    def all_variables(self, own: Mapping[str, Value]) -> dict[str, Value]:
        """These, and the preset ones that the code does not mention."""
        presets = self.context._asdict() | {"caller": self.caller.this, "this": self.this, "verb": self.name}
        presets |= {"player": self.player, "args": as_value(self.args), **CONSTANTS, **own}
        return {SPELLINGS.get(name, name): value for name, value in presets.items()}


class BuiltinFrame(Frame):
    """A builtin that is calling a verb. To that verb it looks like its own caller."""

    __slots__ = ("name", "stage", "state")

    def __init__(self, caller: Frame, name: str, stage: str, state: tuple[Value, ...], context: Context) -> None:
        self.caller = caller
        self.name = name
        self.stage = stage  # with the name, this finds the `Continuation` that finishes the builtin
        self.state = state  # the arguments for that
        self.context = context
        self.depth, self.programmer, self.this = caller.depth, caller.programmer, caller.this

    def level(self) -> Level:
        return Level(NOTHING, self.name, NOTHING, NOTHING, self.context.player, BUILTIN_LINE, self.depth, None)


def as_value(held: Any) -> Value:
    """Arguments travel as a tuple, and stay one in a verb that only takes them apart."""
    return MooList(held) if type(held) is tuple else held


def variables_in(python_locals: Mapping[str, Any]) -> dict[str, Value]:
    start = len(PREFIX)
    variables = {name[start:]: value for name, value in python_locals.items() if name[:start] == PREFIX}
    if "args" in variables:
        variables["args"] = as_value(variables["args"])
    return variables
