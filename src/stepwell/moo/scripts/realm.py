"""The realm of a run: a small world of its own, in which all code can be stepped through."""

from collections.abc import Callable
from typing import NoReturn, TypeVar

from stepwell.engine.effects.programs import Calculate
from stepwell.engine.entries import Work
from stepwell.engine.places import Place
from stepwell.engine.signals import Failure
from stepwell.moo.builtins.catalog import BUILTINS
from stepwell.moo.compiler.realm import CompilingRealm
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.frames import VerbFrame
from stepwell.moo.runtime.realm import Runner
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.scripts.patterns import GUARDED
from stepwell.moo.scripts.sharing import Exchange
from stepwell.moo.scripts.tracing import Listing, Trace
from stepwell.moo.syntax import tree
from stepwell.moo.syntax.parser import parse
from stepwell.moo.syntax.printer import listing
from stepwell.moo.values import NOTHING, Err, MooError, Obj, Raised
from stepwell.moo.values.text import to_literal, to_str
from stepwell.moo.world.objects import DEBUG, Verb
from stepwell.moo.world.starter import WIZARD_NUMBER, bare_world
from stepwell.moo.world.world import World

T = TypeVar("T")


class ScriptVerb(Verb):
    """Code from a file or a prompt."""

    __slots__ = ("listing", "written")

    def __init__(self, program: tree.Program, shown: Listing) -> None:
        super().__init__("Input to EVAL", WIZARD_NUMBER, DEBUG, NOTHING)
        self.listing = shown
        self.written = {node.printed: node.written for node in tree.walk(program.body) if type(node) is tree.Line}

    def place(self, printed: int) -> Place:
        return self.listing.place(self.written.get(printed, 1))


class ScriptRealm(CompilingRealm):
    def __init__(self, world: World | None = None) -> None:
        super().__init__(world or bare_world(), {**BUILTINS, **GUARDED})
        self.exchange = Exchange()

    def compile(self, program: tree.Program, verb: Verb, *, entered: bool = False) -> Runner:
        """Verbs and what `eval()` is given have no file. They are shown, and their lines counted, as printed."""
        name = "eval" if verb.definer == NOTHING else f"{verb.definer}:{verb.names.split()[0].replace('*', '')}"
        lines = listing(program, parenthesize=False)
        shown = Listing(name, name, lines, program.variables, inner=True)
        return self.compile_traced(parse("\n".join(lines)), verb, shown, lambda _: None)

    def compile_traced(self, program: tree.Program, verb: Verb, shown: Listing, see: Callable[[Trace], None]) -> Runner:
        def enter(act: Activation, forked: bool) -> Trace:
            trace = Trace(act, shown, self.exchange, forked=forked)
            if not forked:
                see(trace)
            return trace

        return self.compile_stepping(program, verb, "trace", entered=isinstance(verb, ScriptVerb), enter=enter)

    def compute(self, task: MooTask, frame: VerbFrame, name: str, job: Callable[[], T]) -> Work[T]:
        """Only that it ended is recorded, so a replay does it again."""
        outcome: list[T | MooError] = []

        def work() -> None:
            try:
                outcome.append(job())
            except MooError as error:
                outcome.append(error)

        yield Calculate(name, work)
        if not outcome:
            return job()
        if isinstance(result := outcome[0], MooError):
            raise result
        return result

    def report(self, task: MooTask, raised: Raised) -> Work[None]:
        """It fails the step, at the innermost line that is in a file."""
        message, where = raised.message, ""
        if isinstance(raised, MooError) and (type(raised.code) is Err or to_str(raised.code) != message):
            message += f" ({to_literal(raised.code)})"
        for level in raised.levels or []:
            verb = level.verb
            if isinstance(verb, ScriptVerb):
                if verb.listing.stops:
                    task.engine.place = place = verb.place(level.line)
                    where += f", at {place.file}:{place.line}" * task.forked  # nothing else would say where
                break
            if verb is not None and not where:
                where = f", in {verb.definer}:{verb.names} at line {level.line}"
        raise Failure(message + where, "variable" if getattr(raised, "code", None) is Err.VARNF else "logic")

    def notify(self, task: MooTask, player: Obj, text: str, *, flush: bool, newline: bool) -> bool:
        task.services.output.print(text + "\n" * newline)
        return True

    def force_input(self, player: Obj, line: str, *, at_front: bool) -> NoReturn:
        raise MooError(Err.INVARG, "Only a server takes commands")

    def request_dump(self) -> NoReturn:
        raise MooError(Err.INVARG, "Only a server has a database to dump")

    def request_shutdown(self, message: str) -> NoReturn:
        raise MooError(Err.INVARG, "Only a server can be shut down")
