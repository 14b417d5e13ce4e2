"""The server as a whole: its start, its checkpoints, its end, and recycling what nothing holds."""

import gc
from collections.abc import Iterable
from functools import partial

from stepwell.engine.entries import Work
from stepwell.engine.machine import Machine
from stepwell.moo.builtins.declare import builtin, wizard_builtin
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.builtin import Builtin
from stepwell.moo.runtime.connections import Connection
from stepwell.moo.runtime.frames import Context, Origin
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.server import saved_forks, suspended
from stepwell.moo.server.effects import BeginDump, DumpAndStop, FinishDump, Hooks
from stepwell.moo.server.input import TypedLine
from stepwell.moo.server.realm import ServerRealm, ServerTask
from stepwell.moo.textdump import Database
from stepwell.moo.values import NOTHING, SYSTEM, Anon, MooMap, Value, Waif
from stepwell.moo.world.objects import Verb
from stepwell.moo.world.options import NUMBERS
from stepwell.moo.world.world import World

GC_COLORS = ("green", "yellow", "black", "gray", "white", "purple", "pink")


class Server(ServerRealm):
    def __init__(self, world: World, machine: Machine, hooks: Hooks, first_id: int) -> None:
        super().__init__(world, machine, hooks, first_id)
        self._dump_requested = self._dumping = self._stopping = self._collecting = False
        self.add_builtins([wizard_builtin(self.run_gc), wizard_builtin(self.gc_stats), builtin(self.waif_stats)])

    def add_builtins(self, more: Iterable[Builtin]) -> None:
        self.builtins = {**self.builtins, **{each.name: each for each in more}}
        self.options.load(self.builtins)

    def start(self, database: Database) -> list[str]:
        """Gives the names of the saved tasks that cannot go on."""
        now = self._hooks.now().seconds
        restorer = suspended.Restorer(self, now)
        lost = [*database.foreign, *restorer.restore(database.suspended)]
        for player, listener in database.connected:
            self.tell_database(listener, "user_disconnected", player, player)
        self.tell_database(SYSTEM, "server_started", NOTHING)
        restorer.wake_those_ready()
        return lost + saved_forks.restore(self, database.forks, now)

    def snapshot(self) -> Database:
        """Only while no task is part way through a burst."""
        now, waiting = self._hooks.now().seconds, self.waiting()
        forks = [saved_forks.save(task, now) for task in waiting if task.fork is not None]
        connected = [(player, each.listener.handler) for player, each in self.connections.items() if player >= 0]
        return Database(self.world, forks, connected, [suspended.save(task) for task in waiting if task.fork is None])

    def dump_interval(self) -> int:
        """Most cores keep it on #0, where LambdaMOO looked for it."""
        older = self.world.look_up(SYSTEM, "dump_interval")
        if self.world.option("dump_interval") is None and type(older) is int and older >= NUMBERS["dump_interval"][1]:
            return older
        return self.options.number("dump_interval")

    def take_input(self, connection: Connection) -> None:
        self.collect_unreachable()
        self.spawn(TypedLine(self, connection), "input", connection.player)

    def request_dump(self) -> None:
        if self._stopping or self._dump_requested:
            return
        self._dump_requested = True
        if not self._dumping:  # else it follows the one that is being written
            self._begin_checkpoint()

    def request_shutdown(self, message: str) -> None:
        if not self._stopping:
            self._stopping = True
            self.spawn(ServerTask(MooTask(self), lambda _: self._shut_down(message)), "shutdown", NOTHING)

    def collect_unreachable(self) -> None:
        if self.world.unreachable and not self._collecting:
            self._collecting = True
            self.spawn(ServerTask(MooTask(self), self._recycle_next), "recycle", NOTHING)

    def run_gc(self, act: Activation) -> None:
        self._find_cycles()

    def gc_stats(self, act: Activation) -> dict[str, int]:
        """ToastStunt's collector paints values. Python's does not, so only "pink", for those that wait, is counted."""
        return dict.fromkeys(GC_COLORS, 0) | {"pink": sum(type(each) is Anon for each in self.world.unreachable.copy())}

    def waif_stats(self, act: Activation) -> MooMap:
        pending = sum(type(each) is Waif for each in self.world.unreachable.copy())
        stats = MooMap([("total", self.world.waifs.total()), ("pending_recycle", pending)])
        for class_, count in self.world.waifs.items():
            stats.put(class_.id, (stats.get(class_.id) or 0) + count)
        return stats

    def _find_cycles(self) -> None:
        """The world as loaded is frozen, which keeps Python's own sweeps short, and so they never look at it."""
        if self.world.anonymous:  # without them no cycle can be made
            gc.unfreeze()
            gc.collect()
            gc.freeze()

    def _begin_checkpoint(self) -> None:
        self._dumping = True
        self.tell_database(SYSTEM, "checkpoint_started", NOTHING)
        self.spawn(ServerTask(MooTask(self), self._checkpoint), "checkpoint", NOTHING)

    def _checkpoint(self, task: MooTask) -> Work[None]:
        self._dump_requested = False
        yield from BeginDump(self.snapshot)
        saved = yield from FinishDump()
        self.tell_database(SYSTEM, "checkpoint_finished", NOTHING, int(saved))
        self._dumping = False
        if self._dump_requested:
            self._begin_checkpoint()

    def _shut_down(self, message: str) -> Work[None]:
        self.log(f"SHUTDOWN: {message}")
        listening = [each for each in self.connections.values() if each.listener.print_messages]
        for connection in listening:
            connection.tell(f"*** Shutting down: {message} ***")
        self._find_cycles()
        yield from DumpAndStop(self.snapshot)
        self._stopping = False
        self.log("the server goes on, since stopping would lose the world; put that right and stop it again")
        for connection in listening:
            connection.tell("*** Not shutting down: the database could not be saved ***")

    def _recycle_next(self, task: MooTask) -> Work[None]:
        """Up to the first that has a verb to be told with. The end of this task's burst brings on the rest."""
        self._collecting = False
        while self.world.unreachable:
            value = self.world.unreachable.popleft()
            value.on_unreachable = None
            if (verb := self._recycle_verb(value)) is not None:
                task.on_pause = partial(self._release, value)
                work = self.first_call(task, Origin(Context(NOTHING)), verb, value, "recycle", ())
                yield from self.attempt(task, work, foreground=True)
                return
            self._release(value)

    def _recycle_verb(self, value: Value) -> Verb | None:
        find = self.world.find_verb
        return find(value.class_.id, ":recycle") if type(value) is Waif else find(value, "recycle")

    def _release(self, value: Anon | Waif) -> None:
        if isinstance(value, Waif):
            self.world.waifs[value.class_] -= 1
            if not self.world.waifs[value.class_]:
                del self.world.waifs[value.class_]
        elif value.thing is not None:
            self.world.destroy_anonymous(value)
