"""The realm of a server: who is connected, the tasks that the server starts itself, and checkpoints."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from stepwell.engine.effects import Effect
from stepwell.engine.effects.system import Now
from stepwell.engine.entries import Entry, Work
from stepwell.engine.machine import Machine
from stepwell.engine.signals import Signal
from stepwell.engine.tasks import Task
from stepwell.moo.runtime.activation import Activation, Context
from stepwell.moo.runtime.errors import OutOfTime, stack_list, traceback_lines
from stepwell.moo.runtime.realm import Realm
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.server import saving
from stepwell.moo.server.connections import Connection, Link, Nowhere
from stepwell.moo.server.input import TypedLine
from stepwell.moo.values import NOTHING, SYSTEM, MooError, MooList, Obj, Raised, Value, adopt
from stepwell.moo.world.objects import Verb
from stepwell.moo.world.textdump import Database

if TYPE_CHECKING:
    from stepwell.engine.services import Services

FIRST_CONNECTION = -4  # the numbers above it have meanings of their own


@dataclass(frozen=True)
class SaveDatabase(Effect[bool]):
    """Whether it worked. No task runs meanwhile, so the world stands still."""

    keeps_turn = True
    database: Database = field(compare=False)
    last: bool = False  # the server stops once it is written


class Chore(Entry):
    """A task that the server starts."""

    def __init__(self, server: "ServerRealm", work: Callable[[MooTask], Work[Value]]) -> None:
        self.server = server
        self.work = work

    def run(self, services: "Services") -> Work[None]:
        task = MooTask(self.server)
        with task.alive(services):
            yield from self.work(task)


class ServerRealm(Realm):
    def __init__(
        self, database: Database, machine: Machine, stir: Callable[[], None], log: Callable[[str], None], first_id: int
    ) -> None:
        """`stir` is called when the machine has been given something to do."""
        super().__init__(database.world, first_id)
        self.machine = machine
        self.log = log
        self.addresses: list[tuple[str, int]] = []  # where it listens
        self._stir = stir
        self._next_connection = FIRST_CONNECTION
        self._dump_requested = self._stopping = False

    def start(self, database: Database, now: float) -> None:
        for player in database.connected:
            self.tell_database("user_disconnected", player, player)
        self.tell_database("server_started", NOTHING)
        saving.restore_forks(self, database.forks, now)

    def spawn(self, entry: Entry, name: str, player: Obj, *, urgent: bool = True) -> Task:
        task = self.machine.spawn([entry], name, queue=int(player), urgent=urgent)
        task.recoverable = False
        self._stir()
        return task

    def wake(self, task: MooTask, line: str | None) -> None:
        task.engine.urgent = True
        self.machine.wake(task.engine, line)
        self._stir()

    def connect(self, link: Link, now: float, most: int) -> Connection:
        connection = Connection(self, link, Obj(self._next_connection), now)
        self._next_connection -= 1
        self.connections[connection.player] = connection
        self.log(f"ACCEPT: {connection.player} from {link.ends.remote_host}, port {link.ends.remote_port}")
        if len(self.connections) > most:
            connection.announce("server_full_msg")
            self.disconnect(connection, None)
        else:
            connection.queue("")
        return connection

    def take_input(self, connection: Connection) -> None:
        self.spawn(TypedLine(connection), "input", connection.player)

    def log_in(self, connection: Connection, player: Obj, *, created: bool = False, silent: bool = False) -> None:
        before, former = connection.player, self.connections.get(player)
        if former is not None:
            if not silent:
                former.announce("redirect_from_msg")
            self.disconnect(former, None)
        del self.connections[before]
        self.connections[player], connection.player = connection, player
        connection.connected_at = connection.active_at
        if before >= 0:
            self.tell_database("user_disconnected", before, before)
        self.log(f"CONNECTED: {self.world[player].name} ({player}) on {before}")
        if not silent:
            connection.announce("redirect_to_msg" if former else "create_msg" if created else "connect_msg")
        self.tell_database(
            "user_reconnected" if former else "user_created" if created else "user_connected", player, player
        )

    def disconnect(self, connection: Connection, hook: str | None) -> None:
        if self.puppets.get(connection.player) is connection:
            del self.puppets[connection.player]
        elif self.connections.get(connection.player) is connection:
            del self.connections[connection.player]
            connection.close()
            self.log(f"DISCONNECTED: {connection.player}")
            if hook is not None:
                self.tell_database(hook, connection.player, connection.player)

    def drop_idlers(self, now: float) -> None:
        """Those who have not logged in."""
        patience = self.option("connect_timeout")
        for connection in list(self.connections.values()):
            if connection.player < 0 and 0 < patience < now - connection.active_at:
                connection.announce("timeout_msg")
                self.disconnect(connection, "user_disconnected")

    def notify(self, task: MooTask, player: Obj, text: str, *, flush: bool, newline: bool) -> bool:
        connection = self.connection(player)
        return connection is None or connection.notify(text, flush=flush, newline=newline)

    def force_input(self, player: Obj, line: str, *, at_front: bool) -> None:
        if (connection := self.connections.get(player) or self.puppets.get(player)) is not None:
            connection.queue(line, at_front=at_front)
            return
        self.puppets[player] = puppet = Connection(self, Nowhere(), player, 0)
        puppet.queue(line)
        puppet.ended()

    def listeners(self) -> list[dict[str, Value]]:
        common = {"object": SYSTEM, "print-messages": 1}
        return [common | {"interface": host, "port": port, "ipv6": int(":" in host)} for host, port in self.addresses]

    def tell_database(self, hook: str, player: Obj, *args: Value) -> None:
        """Call a verb of #0, in a task of its own."""
        if self.world.find_verb(SYSTEM, hook) is not None:
            self.spawn(Chore(self, lambda task: self.call_hook(task, hook, player, list(args))), hook, player)

    def call_hook(self, task: MooTask, hook: str, player: Obj, args: list[Value], argstr: str = "") -> Work[Value]:
        return (yield from self.attempt(task, self._hook(task, hook, Context(player, argstr), args), foreground=True))

    def first_call(
        self, task: MooTask, verb: Verb, this: Obj, name: str, args: MooList, context: Context
    ) -> Work[Value]:
        task.player = context.player
        return (yield from self.compiled(verb)(Activation(task, None, verb, this, name, args, context)))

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
        lines, stack = traceback_lines(raised), stack_list(raised.levels or [], lines=True)
        if isinstance(raised, OutOfTime):
            hook, args = "handle_task_timeout", [raised.resource, stack, lines]
        else:
            assert isinstance(raised, MooError)
            hook, args = "handle_uncaught_error", [raised.code, raised.message, raised.value, stack, lines]
        task.begin_stint(foreground=True)
        task.has_waited = False
        try:
            if (yield from self._hook(task, hook, Context(task.player), args)) or task.has_waited:
                return
        except Raised as another:
            lines += traceback_lines(another)
        for line in lines:
            if task.player in self.connections:
                self.connections[task.player].tell(line)
            elif self.world.find_verb(SYSTEM, hook) is None:
                self.log(line)

    def request_dump(self) -> None:
        if not self._dump_requested and not self._stopping:
            self._dump_requested = True
            self.tell_database("checkpoint_started", NOTHING)
            self.spawn(Chore(self, self._checkpoint), "checkpoint", NOTHING)

    def request_shutdown(self, message: str) -> None:
        if not self._stopping:
            self._stopping = True
            self.spawn(Chore(self, lambda _: self._shut_down(message)), "shutdown", NOTHING)

    def _hook(self, task: MooTask, hook: str, context: Context, args: list[Value]) -> Work[Value]:
        verb = self.world.find_verb(SYSTEM, hook)
        return 0 if verb is None else (yield from self.first_call(task, verb, SYSTEM, hook, adopt(args), context))

    def _checkpoint(self, task: MooTask) -> Work[None]:
        self._dump_requested = False
        saved = yield from SaveDatabase(saving.snapshot(self, (yield from Now()).seconds))
        self.tell_database("checkpoint_finished", NOTHING, int(saved))

    def _shut_down(self, message: str) -> Work[None]:
        self.log(f"SHUTDOWN: {message}")
        for connection in self.connections.values():
            connection.tell(f"*** Shutting down: {message} ***")
        if not (yield from SaveDatabase(saving.snapshot(self, (yield from Now()).seconds), last=True)):
            self._stopping = False
            self.log("the server goes on, since stopping would lose the world; put that right and stop it again")
            for connection in self.connections.values():
                connection.tell("*** Not shutting down: the database could not be saved ***")
