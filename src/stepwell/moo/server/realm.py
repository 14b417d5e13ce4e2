"""The realm of a server: who is connected, and the tasks that the server starts itself."""

import traceback
from abc import abstractmethod
from collections.abc import Callable, Mapping
from random import Random
from typing import Any, Protocol, TypeVar

from stepwell.engine.effects.system import Moment
from stepwell.engine.entries import Entry, Work
from stepwell.engine.machine import Machine
from stepwell.engine.services import Services
from stepwell.engine.signals import Signal
from stepwell.engine.tasks import Task
from stepwell.moo.builtins.catalog import BUILTINS
from stepwell.moo.compiler.realm import CompilingRealm
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.calls import run_verb
from stepwell.moo.runtime.connections import Connection, Listener, NullTransport, Transport
from stepwell.moo.runtime.errors import stack_list, traceback_lines
from stepwell.moo.runtime.frames import Context, Origin, VerbFrame
from stepwell.moo.runtime.realm import Runner
from stepwell.moo.runtime.tasks import MooTask, OutOfTime
from stepwell.moo.server.effects import Hooks, in_background
from stepwell.moo.syntax import tree
from stepwell.moo.values import SYSTEM, MooError, Obj, Raised, Value, adopt
from stepwell.moo.world.objects import Verb
from stepwell.moo.world.world import World

T = TypeVar("T")
FIRST_CONNECTION = -4  # the numbers above it have meanings of their own


class Debugger(Protocol):
    @property
    def attached(self) -> bool:
        """While it is, verbs are compiled so that they can be stopped."""

    def command(self, task: MooTask, connection: Connection, text: str) -> None:
        """A wizard has typed `.debug` and this."""

    def breaks(self, verb: Verb) -> set[int]:
        """The lines at which any task is to call `reach`. The debugger keeps this very set up to date."""

    def reach(self, act: Activation, python_locals: Mapping[str, Any]) -> Work[None]:
        """A line is about to run."""

    def disconnected(self, connection: Connection) -> None: ...


class ServerTask(Entry):
    """A task that the server starts."""

    def __init__(self, task: MooTask, work: Callable[[MooTask], Work[Value]]) -> None:
        self.task = task
        self.work = work

    def run(self, services: Services) -> Work[None]:
        with self.task.alive(services):
            yield from self.work(self.task)


class ServerRealm(CompilingRealm):
    def __init__(self, world: World, machine: Machine, hooks: Hooks, first_id: int) -> None:
        super().__init__(world, BUILTINS, first_id)
        self.machine = machine
        self.log = hooks.log
        self.random = Random()
        self.debugger: Debugger | None = None  # made when a wizard first asks for it
        self.make_debugger: Callable[[ServerRealm], Debugger] | None = None
        self._hooks = hooks
        self._next_connection = FIRST_CONNECTION

    @abstractmethod
    def take_input(self, connection: Connection) -> None: ...

    def now(self) -> Work[Moment]:
        yield from ()
        return self._hooks.now()

    def compute(self, task: MooTask, frame: VerbFrame, name: str, job: Callable[[], T]) -> Work[T]:
        result: T = yield from task.hold(frame, "executing", name, in_background(job, cpu_bound=True))
        return result

    def compile(self, program: tree.Program, verb: Verb, *, entered: bool = False) -> Runner:
        if (debugger := self.debugger) is None or not debugger.attached:
            return super().compile(program, verb, entered=entered)
        names = {"reach": debugger.reach, "breaks": debugger.breaks(verb)}
        return self.compile_stepping(program, verb, "watch", entered=entered, **names)

    def spawn(self, entry: Entry, name: str, player: Obj, *, urgent: bool = True) -> Task:
        task = self.machine.spawn([entry], name, queue=int(player), urgent=urgent)
        task.recoverable = False
        self._hooks.stir()
        return task

    def spawn_fork(self, parent: MooTask, entry: Entry, name: str) -> Task:
        """Here there is no shell or runbook's variable to copy."""
        task = self.machine.spawn([entry], name, queue=parent.engine.queue)
        task.recoverable = False
        return task

    def wake(self, task: MooTask, value: Value) -> None:
        task.engine.urgent = True
        self.machine.wake(task.engine, value)
        self._hooks.stir()

    def connect(self, transport: Transport, listener: Listener, *, outbound: bool = False) -> Connection:
        connection = Connection(self, transport, Obj(self._next_connection), self._hooks.now().seconds, listener)
        self._next_connection -= 1
        self.connections[connection.player], connection.outbound = connection, outbound
        ends, words = transport.endpoints, "CONNECT: {} to" if outbound else "ACCEPT: {} from"
        self.log(f"{words.format(connection.player)} {ends.remote_host}, port {ends.remote_port}")
        return connection

    def accept(self, transport: Transport, listener: Listener, most: int) -> Connection:
        connection = self.connect(transport, listener)
        if len(self.connections) > most:
            connection.announce("server_full_msg")
            self.disconnect(connection, None)
        else:
            connection.queue("")
        return connection

    def log_in(self, connection: Connection, player: Obj, *, created: bool = False, silent: bool = False) -> None:
        before, former, handler = connection.player, self.connections.get(player), connection.listener.handler
        reconnected = former is not None and former.listener.handler == handler
        if former is not None:
            if not silent:
                former.announce("redirect_from_msg")
            self.disconnect(former, None if reconnected else "user_client_disconnected")
        del self.connections[before]
        self.connections[player], connection.player = connection, player
        connection.connected_at = connection.active_at
        if before >= 0:
            self.tell_database(handler, "user_disconnected", before, before)
        self.log(f"CONNECTED: {self.world[player].name} ({player}) on {before}")
        if not silent:
            connection.announce("redirect_to_msg" if former else "create_msg" if created else "connect_msg")
        hook = "user_reconnected" if reconnected else "user_created" if created else "user_connected"
        self.tell_database(handler, hook, player, player)

    def disconnect(self, connection: Connection, hook: str | None) -> None:
        if self.debugger is not None:
            self.debugger.disconnected(connection)
        if self.forced_input.get(connection.player) is connection:
            del self.forced_input[connection.player]
        elif self.connections.get(connection.player) is connection:
            del self.connections[connection.player]
            connection.close()
            self.log(f"DISCONNECTED: {connection.player}")
            if hook is not None:
                self.tell_database(connection.listener.handler, hook, connection.player, connection.player)

    def drop_idlers(self, now: float) -> None:
        """Those who have not logged in."""
        patience = self.options.number("connect_timeout")
        for connection in list(self.connections.values()):
            if connection.player < 0 and not connection.outbound and 0 < patience < now - connection.active_at:
                connection.announce("timeout_msg")
                self.disconnect(connection, "user_disconnected")

    def notify(self, task: MooTask, player: Obj, text: str, *, flush: bool, newline: bool) -> bool:
        connection = self.connection(player)
        return connection is None or connection.notify(text, flush=flush, newline=newline)

    def force_input(self, player: Obj, line: str, *, at_front: bool) -> None:
        if (connection := self.connections.get(player) or self.forced_input.get(player)) is not None:
            connection.queue(line, at_front=at_front)
            return
        self.forced_input[player] = connection = Connection(self, NullTransport(), player, 0, Listener())
        connection.queue(line)
        connection.ended()

    def tell_database(self, this: Obj, hook: str, player: Obj, *args: Value) -> None:
        """Call a verb, if there is one, in a task of its own."""
        if self.world.find_verb(this, hook) is not None:
            entry = ServerTask(
                MooTask(self), lambda task: self.call_hook(task, this, hook, Context(player), list(args))
            )
            self.spawn(entry, hook, player)

    def call_hook(self, task: MooTask, this: Obj, hook: str, context: Context, args: list[Value]) -> Work[Value]:
        return (yield from self.attempt(task, self._hook(task, this, hook, context, args), foreground=True))

    def first_call(
        self, task: MooTask, origin: Origin, verb: Verb, this: Value, name: str, args: tuple[Value, ...]
    ) -> Work[Value]:
        task.player = origin.context.player
        return run_verb(self, task, origin, verb, this, name, args)

    def attempt(self, task: MooTask, work: Work[Value], *, foreground: bool = False) -> Work[Value | None]:
        try:
            return (yield from super().attempt(task, work, foreground=foreground))
        except Signal:
            raise
        except Exception:  # a fault of ours must cost one task, and not everyone's world
            self.log(f"task {task.id} met an internal error:\n{traceback.format_exc()}")
            self.notify(task, task.player, "*** Internal error; see the server's log ***", flush=True, newline=True)
            return None

    def report(self, task: MooTask, raised: Raised) -> Work[None]:
        """The database hears of it first. Unless its handler returns true or suspends, so does the player."""
        lines, stack = traceback_lines(raised), stack_list(raised.levels or [], None, lines=True)
        if isinstance(raised, OutOfTime):
            hook, args = "handle_task_timeout", [raised.resource, stack, lines]
        else:
            assert isinstance(raised, MooError)
            hook, args = "handle_uncaught_error", [raised.code, raised.message, raised.value, stack, lines]
        task.begin_burst(foreground=True)
        task.has_waited = False
        try:
            if (yield from self._hook(task, SYSTEM, hook, Context(task.player), args)) or task.has_waited:
                return
        except Raised as another:
            lines += traceback_lines(another)
        for line in lines:
            if task.player in self.connections:
                self.connections[task.player].tell(line)
            elif self.world.find_verb(SYSTEM, hook) is None:
                self.log(line)

    def _hook(self, task: MooTask, this: Obj, hook: str, context: Context, args: list[Value]) -> Work[Value]:
        if (verb := self.world.find_verb(this, hook)) is None:
            return 0
        return (yield from self.first_call(task, Origin(context), verb, this, hook, adopt(args)))
