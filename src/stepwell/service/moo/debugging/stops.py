"""A MOO task as the debugger sees it: the engine's frames and places, and code run with a frame's variables."""

from collections.abc import Mapping
from typing import Any

from stepwell.debugger import state
from stepwell.engine.effects.shell import ShellState
from stepwell.engine.frames import Frame, Variable
from stepwell.engine.places import Place
from stepwell.engine.text import BadInput
from stepwell.moo.compiler.resuming import LAYOUT
from stepwell.moo.runtime.activation import Activation, activation, run_at_once
from stepwell.moo.runtime.frames import CONSTANTS, Context, Origin, variables_in
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.syntax import BadSyntax, tree
from stepwell.moo.syntax.parser import parse
from stepwell.moo.syntax.printer import listing
from stepwell.moo.values import NOTHING, TYPE_NAMES, Obj, Raised, Value, fold, size_of
from stepwell.moo.values.text import to_literal
from stepwell.moo.world.objects import Verb, eval_verb

LARGEST_SHOWN = 2**20  # bytes; a list that holds itself twice at each level has a literal that no one could wait for


def label(verb: Verb) -> str:
    return "eval" if verb.definer == NOTHING else f"{verb.definer}:{verb.names.partition(' ')[0].replace('*', '')}"


def place_of(act: Activation) -> Place:
    return Place(label(act.verb), act.line, label(act.verb), kind="moo")


def shown(value: Value) -> str:
    return to_literal(value) if (size := size_of(value)) <= LARGEST_SHOWN else f"({size} bytes)"


def verbs_of(top: Activation) -> list[Activation]:
    """Innermost first."""
    return [frame for frame in top.chain() if isinstance(frame, Activation)]


def mirrored(top: Activation, known: Mapping[Activation, Frame]) -> dict[Activation, Frame]:
    """An engine frame for each verb on the stack. One that was there before keeps its own, which stepping goes by."""
    frames: dict[Activation, Frame] = {}
    caller, origin = None, None
    for act in verbs_of(top)[::-1]:
        frame = known.get(act) or Frame(act.depth, label(act.verb), caller, depth=act.depth, sealed=True)
        frame.origin, frames[act] = origin, frame
        caller, origin = frame, place_of(act)
    return frames


def expression(text: str, builtins: Mapping[str, Any]) -> tree.Program:
    try:
        program = parse(f"return {text.rstrip('; ')};", builtins)
    except BadSyntax as error:
        raise BadInput(error.problem) from None
    if len(program.body) > 1:
        raise BadInput("this takes one expression")
    return program


def evaluate(program: tree.Program, task: MooTask, wizard: Obj, act: Activation, own: Mapping[str, Value]) -> Value:
    """With the wizard's permissions and a copy of a verb's variables. It runs within a task, and costs that nothing."""
    realm, verb = act.realm, eval_verb(wizard)
    variables = {fold(name): value for name, value in act.all_variables(own).items()}
    inner = activation(realm, task, Origin(Context(wizard)), verb, NOTHING, "", ())
    before = task.fuel, task.reserve
    task.fuel, task.reserve = 0, realm.options.number("bg_ticks")
    try:
        return run_at_once(task, lambda: realm.compile(program, verb, entered=True)(inner, variables))
    except Raised as raised:
        raise BadInput(raised.message) from None
    finally:
        task.fuel, task.reserve = before


class Stop:
    """A task that waits for the wizard."""

    def __init__(self, top: Activation, frames: dict[Activation, Frame], reason: str) -> None:
        self.task = top.task
        self.frames = frames
        self.reason = reason
        self.verbs = verbs_of(top)
        self.chosen = top  # the one that `p`, `set` and `l` act on

    def variables(self, act: Activation) -> dict[str, Value]:
        return variables_in(self._python_frame(act).f_locals)

    def assign(self, name: str, value: Value) -> None:
        frame, name = self._python_frame(self.chosen), fold(name)
        if (load := frame.f_locals.get("load")) is None:
            raise BadInput("this verb began before the debugger was attached, so its variables can only be read")
        if name not in frame.f_globals[LAYOUT].program.variables:
            raise BadInput(f"this verb has no variable {name}")
        load({name: value})
        if name in Context._fields:
            self.chosen.hand_on(name, value)

    def source(self, act: Activation) -> dict[int, str]:
        """The code that is running, even if the verb has been given other code since."""
        program = self._python_frame(act).f_globals[LAYOUT].program
        return dict(enumerate(listing(program, parenthesize=False, indent=True), program.body[0].line.printed))

    def view(self) -> dict[str, Any]:
        """The part of the state view that describes one task. Values are given as MOO's literals."""
        for act, frame in self.frames.items():
            own = {name: value for name, value in self.variables(act).items() if value is not CONSTANTS.get(name)}
            frame.variables = {name: Variable(shown(each), type=TYPE_NAMES[type(each)]) for name, each in own.items()}
        top = self.verbs[0]
        place = place_of(top)._replace(text=self.source(top)[top.line].strip())
        return {
            "id": self.task.id,
            "player": repr(self.task.player),
            "reason": self.reason,
            "current_step": state.current_step(place, place.file),
            "stack": state.stack(self.frames[top], place, ShellState(), {}),
        }

    def _python_frame(self, act: Activation) -> Any:
        return next(frame for frame in self.task.python_frames() if frame.f_locals["act"] is act)
