"""One call of a verb. Its variables are the locals of the generator that runs it."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from stepwell.engine.entries import Work
from stepwell.moo.syntax.printer import SPELLINGS
from stepwell.moo.values import NOTHING, TYPE_VARIABLES, Err, MooError, MooList, Obj, Value
from stepwell.moo.world.objects import Verb
from stepwell.moo.world.world import World

if TYPE_CHECKING:
    from stepwell.moo.runtime.realm import Realm
    from stepwell.moo.runtime.tasks import MooTask

CODE_FILE = "<moo>"  # marks the Python frames that are MOO's
PREFIX = "v_"  # marks their variables
CONSTANTS: dict[str, Value] = {name.lower(): code for name, code in TYPE_VARIABLES.items()}
CONSTANTS |= {"true": True, "false": False}

# Compiled code. It takes an activation and, if it was compiled for that, variables to start with.
Runner = Callable[..., Work[Value]]


class Context(NamedTuple):
    """The variables that a verb hands on to those that it calls."""

    player: Obj
    argstr: Value = ""
    dobj: Value = NOTHING
    dobjstr: Value = ""
    prepstr: Value = ""
    iobj: Value = NOTHING
    iobjstr: Value = ""
    caller: Value = NOTHING  # of the task's first verb


class Level(NamedTuple):
    """A line of a stack trace. MOO code sees the first five or six fields."""

    this: Value
    verb: str
    programmer: Obj
    definer: Obj
    player: Obj
    line: int
    activation: "Activation | None"  # None for a builtin that calls a verb


class Activation:
    __slots__ = ("args", "caller", "context", "depth", "line", "name", "player", "programmer", "task", "this", "verb")
    via = ""  # the builtin that made this call

    def __init__(
        self,
        task: "MooTask",
        caller: "Activation | None",
        verb: Verb,
        this: Value,
        name: str,
        args: MooList,
        context: Context,
        depth: int = 1,
    ) -> None:
        self.task = task
        self.caller = caller
        self.verb = verb
        self.this = this
        self.name = name
        self.args = args
        self.context = context
        self.depth = depth
        self.player = context.player
        self.programmer = verb.owner
        self.line = 1  # brought up to date before each call, and when an error is seen

    @property
    def realm(self) -> "Realm":
        return self.task.realm

    @property
    def world(self) -> World:
        return self.task.realm.world

    @property
    def called_by(self) -> Value:
        return self.context.caller if self.caller is None else self.caller.this

    @property
    def is_wizard(self) -> bool:
        return self.task.realm.world.is_wizard(self.programmer)

    def require(self, allowed: object) -> None:
        """Wizards are always allowed."""
        if not allowed and not self.task.realm.world.is_wizard(self.programmer):
            raise MooError(Err.PERM)

    def hand_on(self, name: str, value: Value) -> None:
        """The code has set a variable of the context. Only a wizard can pass for another player."""
        if name != "player" or (type(value) is Obj and self.is_wizard):
            self.context = self.context._replace(**{name: value})

    def levels(self) -> Iterator[Level]:
        act: Activation | None = self
        while act is not None:
            yield Level(act.this, act.name, act.programmer, act.verb.definer, act.player, act.line, act)
            if act.via:
                yield Level(NOTHING, act.via, NOTHING, NOTHING, act.player, 2, None)
            act = act.caller

    def all_variables(self, own: Mapping[str, Value]) -> dict[str, Value]:
        """These, and the preset ones that the code does not mention."""
        presets = self.context._asdict() | {"caller": self.called_by, "this": self.this, "verb": self.name}
        presets |= {"player": self.player, "args": self.args, **CONSTANTS, **own}
        return {SPELLINGS.get(name, name): value for name, value in presets.items()}


class BuiltinActivation(Activation):
    """Of code that a builtin runs, such as `eval` or `move`."""

    __slots__ = ("via",)


def variables_in(python_locals: Mapping[str, Any]) -> dict[str, Value]:
    return {name[len(PREFIX) :]: value for name, value in python_locals.items() if name.startswith(PREFIX)}
