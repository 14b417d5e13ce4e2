"""A world with its tasks and connections. A server and a run each make it whole in their own way."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from random import Random
from typing import Any, TypeVar

from stepwell.engine.effects.system import RandomBits
from stepwell.engine.entries import Entry, Work
from stepwell.engine.tasks import Task
from stepwell.moo.runtime.builtin import Builtin
from stepwell.moo.runtime.connections import Connection, Listener
from stepwell.moo.runtime.frames import VerbFrame
from stepwell.moo.runtime.tasks import MooTask, TaskTable
from stepwell.moo.syntax import BadSyntax, tree
from stepwell.moo.syntax.parser import parse
from stepwell.moo.values import Err, MooError, Obj, Raised, Value
from stepwell.moo.world.objects import Verb
from stepwell.moo.world.world import World

T = TypeVar("T")

# Compiled code. A verb's takes `(task, caller, this, name, args)`, and gives a generator, or its result at once if it
# cannot wait. Code that is *entered*, such as a fork's body, takes `(activation, variables)` and gives a generator.
Runner = Callable[..., Any]


class Realm(TaskTable, ABC):
    def __init__(self, world: World, builtins: Mapping[str, Builtin], first_id: int = 0) -> None:
        super().__init__(world, first_id)
        self.builtins = builtins
        self.limits = self.options.limits
        self.protected = self.options.protected
        self.connections: dict[Obj, Connection] = {}
        self.forced_input: dict[Obj, Connection] = {}  # for objects that have no connection
        self.listeners: list[Listener] = []
        self.random: Random | None = None
        self.options.load(builtins)

    @abstractmethod
    def compile(self, program: tree.Program, verb: Verb, *, entered: bool = False) -> Runner: ...

    @abstractmethod
    def translation(self, verb: Verb) -> list[str]:
        """The Python that a verb is compiled to, for a person to read."""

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

    @abstractmethod
    def force_input(self, player: Obj, line: str, *, at_front: bool) -> None: ...

    def connection(self, player: Obj) -> Connection | None:
        connection = self.connections.get(player)
        return None if connection is None or connection.booted else connection

    def attempt(self, task: MooTask, work: Work[Value], *, foreground: bool = False) -> Work[Value | None]:
        """Run a task's code from its first verb. None if that ends in an error."""
        task.begin_burst(foreground=foreground)
        try:
            return (yield from work)
        except Raised as raised:
            failure = raised.with_traceback(None)  # which would hold this frame, and so itself
        yield from self.report(task, failure)
        return None

    def compiled(self, verb: Verb) -> Runner:
        if verb.run is None:
            verb.run = self.compile(program_of(verb), verb)
        return verb.run

    def spawn_fork(self, parent: MooTask, entry: Entry, name: str) -> Task:
        return parent.services.tasks.fork([entry], name)

    def compute(self, task: MooTask, frame: VerbFrame, name: str, job: Callable[[], T]) -> Work[T]:
        """A slow calculation, which depends on nothing outside. A server lets others play meanwhile."""
        yield from ()
        return job()

    def chance(self) -> Work[Random]:
        if self.random is None:
            self.random = Random((yield from RandomBits(62)))
        return self.random


def program_of(verb: Verb) -> tree.Program:
    try:
        return parse("\n".join(verb.source or ()))
    except BadSyntax as error:
        raise MooError(Err.VERBNF, f"{verb.definer}:{verb.names} does not compile: {error}") from None
