"""A world with its tasks. A server and a run each make it whole in their own way."""

from abc import ABC, abstractmethod
from random import Random
from typing import TYPE_CHECKING, Any

from stepwell.engine.effects.system import RandomBits
from stepwell.engine.entries import Work
from stepwell.engine.tasks import Task
from stepwell.moo.builtins.catalog import BUILTINS
from stepwell.moo.compiler.statements import compile_program
from stepwell.moo.compiler.vocabulary import vocabulary
from stepwell.moo.runtime.activation import Runner
from stepwell.moo.runtime.properties import BUILT_IN
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.syntax import BadSyntax, tree
from stepwell.moo.syntax.parser import parse
from stepwell.moo.values import MAX_INT, Err, Limits, MooError, Obj, Raised, Value
from stepwell.moo.world.objects import DEBUG, MooObject, Verb
from stepwell.moo.world.world import World

if TYPE_CHECKING:
    from stepwell.moo.server.connections import Connection

# For each of these server options, its default and the least that it counts as.
OPTIONS = {
    "fg_ticks": (60_000, 100),
    "bg_ticks": (30_000, 100),
    "fg_seconds": (5, 1),
    "bg_seconds": (3, 1),
    "max_stack_depth": (50, 50),
    "connect_timeout": (300, 0),
    "dump_interval": (3600, 60),
    "pcre_match_max_iterations": (1000, 100),
}
SIZE_OPTIONS = {"string": "max_string_concat", "list": "max_list_value_bytes", "map": "max_map_value_bytes"}
SMALLEST_SIZE_LIMIT = 1021
MAX_DEPTH = 2000
MAX_TASKS = 100_000
DIRECT = {name: builtin for name, builtin in BUILTINS.items() if not builtin.waits and not builtin.for_wizards}


class Realm(ABC):
    builtins = BUILTINS

    def __init__(self, world: World, first_id: int = 0) -> None:
        self.world = world
        self.limits = Limits()
        self.protected: set[str] = set()  # builtins and built-in properties that are for wizards only
        self.tasks: dict[int, MooTask] = {}
        self.connections: dict[Obj, Connection] = {}
        self.puppets: dict[Obj, Connection] = {}  # hold the input that was forced on objects with no connection
        self.running: MooTask | None = None
        self.stints = 0
        self.dice: Random | None = None
        self._first_id = first_id
        self._vocabulary = vocabulary(world, self.limits, self.protected)
        self._direct = DIRECT
        self.load_options()

    @abstractmethod
    def report(self, task: MooTask, raised: Raised) -> Work[None]:
        """Nothing caught this."""

    @abstractmethod
    def notify(self, task: MooTask, player: Obj, text: str, *, flush: bool, newline: bool) -> bool:
        """False if the text was refused, since it could be queued only by dropping other text."""

    @abstractmethod
    def request_dump(self) -> None: ...

    @abstractmethod
    def request_shutdown(self, message: str) -> None: ...

    def connection(self, player: Obj) -> "Connection | None":
        connection = self.connections.get(player)
        return None if connection is None or connection.booted else connection

    @abstractmethod
    def force_input(self, player: Obj, line: str, *, at_front: bool) -> None: ...

    def listeners(self) -> list[dict[str, Value]]:
        return []

    def attempt(self, task: MooTask, work: Work[Value], *, foreground: bool = False) -> Work[Value | None]:
        """Run a task's code from its first verb. None if that ends in an error."""
        task.begin_stint(foreground=foreground)
        try:
            return (yield from work)
        except Raised as raised:
            failure = raised
        yield from self.report(task, failure)
        return None

    def compile(self, program: tree.Program, verb: Verb, *, given: bool = False, **extra: Any) -> Runner:
        debug = verb.permissions & DEBUG != 0
        namespace = self._vocabulary | extra
        return compile_program(program, namespace, self._direct, debug=debug, stepping="enter" in extra, given=given)

    def compiled(self, verb: Verb) -> Runner:
        if verb.run is None:
            try:
                program = parse("\n".join(verb.source or ()))
            except BadSyntax as error:
                raise MooError(Err.VERBNF, f"{verb.definer}:{verb.names} does not compile: {error}") from None
            verb.run = self.compile(program, verb)
        return verb.run

    def enroll(self, task: MooTask, engine_task: Task) -> None:
        task.engine = engine_task
        if not task.id:
            task.id = self._first_id + engine_task.id
            while task.id in self.tasks:  # one that was saved in the database has it
                task.id += 2**20
        self.tasks[task.id] = task

    def check_task_quota(self, programmer: Obj) -> None:
        limit = self.world.look_up(programmer, "queued_task_limit")
        if type(limit) is not int or limit < 0:
            limit = self.world.option("queued_task_limit")
        if len(self.tasks) >= MAX_TASKS or (type(limit) is int and 0 <= limit <= len(self.waiting(programmer))):
            raise MooError(Err.QUOTA)

    def waiting(self, programmer: Obj | None = None) -> list[MooTask]:
        tasks = (task for task in self.tasks.values() if task.state != "running")
        return [task for task in tasks if programmer is None or task.owner == programmer]

    def option(self, name: str) -> int:
        return self._setting(self.world.options(), name)

    def allowance(self, foreground: bool) -> tuple[int, int, int]:
        """Ticks, seconds and depth for a stint."""
        ticks, seconds = ("fg_ticks", "fg_seconds") if foreground else ("bg_ticks", "bg_seconds")
        options = self.world.options()
        return (
            self._setting(options, ticks),
            self._setting(options, seconds),
            min(self._setting(options, "max_stack_depth"), MAX_DEPTH),
        )

    def load_options(self) -> None:
        """Those that are consulted too often to be looked up each time."""
        for kind, name in SIZE_OPTIONS.items():
            size = self.world.option(name)
            size = Limits.DEFAULT if type(size) is not int else MAX_INT if size <= 0 else max(size, SMALLEST_SIZE_LIMIT)
            setattr(self.limits, kind, size)
        self.limits.catchable = bool(self.world.option("max_concat_catchable"))
        protected = {name for name in (*BUILTINS, *BUILT_IN) if self.world.option(f"protect_{name}")}
        if protected != self.protected:
            self.protected.clear()  # compiled code holds this very set
            self.protected |= protected
            self._direct = {name: found for name, found in DIRECT.items() if name not in protected}
            for thing in self.world.objects.values():
                for verb in thing.verbs:
                    verb.run = None

    def chance(self) -> Work[Random]:
        if self.dice is None:
            self.dice = Random((yield from RandomBits(62)))
        return self.dice

    def _setting(self, options: MooObject | None, name: str) -> int:
        default, least = OPTIONS[name]
        value = self.world.value(options, name) if options is not None and name in options.slots else None
        return max(value, least) if type(value) is int else default
