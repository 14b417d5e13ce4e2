"""Puts the server together: the engine and its driver, the listening socket, checkpoints and signals."""

import asyncio
import gc
import os
import resource
import signal
import sys
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from stepwell.engine.effects import Effect
from stepwell.engine.effects.system import RunProcess
from stepwell.engine.machine import Machine
from stepwell.engine.notices import Cancel, Notice, Remarked, Request
from stepwell.engine.signals import Failure
from stepwell.engine.text import BadInput, visible
from stepwell.frontends.moo_server import files
from stepwell.frontends.moo_server.sockets import Client
from stepwell.frontends.moo_server.watchdog import Watchdog
from stepwell.host.context import EffectContext, HostSettings
from stepwell.host.performers import Host
from stepwell.moo import MooLanguage
from stepwell.moo.builtins.system import EXEC_FOLDER
from stepwell.moo.server.realm import SaveDatabase, ServerRealm
from stepwell.moo.world.textdump import Database
from stepwell.runtime.driver import Driver, Witness

RECURSION_LIMIT = 10_000  # room for the deepest stack of verbs that a database may ask for
BACKLOG = 1024
SPARE_FILES = 64  # that connections may not take, so that a dump can always be opened
ALLOCATIONS_PER_COLLECTION = 20_000  # at Python's 700, a burst of forks is gone over again and again


class Settings(NamedTuple):
    database: Path
    out: Path
    host: str
    port: int
    exec_dir: Path
    checkpoint: float | None  # seconds between them; None leaves it to the database
    drop_suspended: bool


class ShutDown(Exception):
    """The last dump is written. Unlike a halt, this ends the programs that `exec` started."""


def serve(settings: Settings) -> None:
    """Until the server is shut down. Raises BadInput if it cannot start."""
    files.check_writable(settings.out)
    files.sweep(settings.out)
    sys.setrecursionlimit(RECURSION_LIMIT)
    database = files.load(settings.database, log, drop_suspended=settings.drop_suspended)
    gc.freeze()  # so that collecting garbage takes no longer in a large world
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    log(f"LOADED: {settings.database}, {len(database.world.objects)} objects, {len(database.forks)} forked tasks")
    asyncio.run(_serve(settings, database))


def log(text: str) -> None:
    with suppress(OSError):  # a log that is gone is no reason to lose the world
        print(f"{time.strftime('%b %d %H:%M:%S')}: {visible(text)}", file=sys.stderr, flush=True)


class Log(Witness):
    def told(self, notice: Notice | Request | Cancel) -> None:
        if type(notice) is Remarked:
            log(notice.text if notice.level == "note" else f"*** {notice.text}")


class ServerHost(Host):
    """Writes the dumps, and keeps `exec` to its folder."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(HostSettings(Path.cwd(), os.environ))
        self._settings = settings

    async def perform(self, effect: Effect[Any], context: EffectContext) -> Any:
        if isinstance(effect, SaveDatabase):
            return self._save(effect)
        return await super().perform(self._confined(effect) if isinstance(effect, RunProcess) else effect, context)

    def _save(self, effect: SaveDatabase) -> bool:
        out = self._settings.out
        log(f"CHECKPOINTING on {out} ...")
        try:
            files.save(effect.database, out, log)
        except Exception as error:  # whatever it was, the only copy of the world is the one in memory
            log(f"*** CHECKPOINTING on {out} failed: {getattr(error, 'strerror', None) or repr(error)}")
            return False
        log(f"CHECKPOINTING on {out} finished")
        if effect.last:
            raise ShutDown
        return True

    def _confined(self, effect: RunProcess) -> RunProcess:
        name = str(effect.arguments[0]).removeprefix(EXEC_FOLDER)
        folder = self._settings.exec_dir.resolve()
        program = Path(os.path.realpath(folder / name))
        if not program.is_relative_to(folder) or not os.path.isfile(program):  # noqa: PTH113 - Path's can raise
            raise Failure(f"there is no program {name!r} in the exec folder", "system")
        log(f"EXEC: {effect.arguments[0]}")
        return replace(effect, arguments=(str(folder / name), *effect.arguments[1:]))


async def _serve(settings: Settings, database: Database) -> None:
    loop, machine = asyncio.get_running_loop(), Machine(lambda _: MooLanguage())
    driver = Driver(machine, ServerHost(settings), Log())
    # Task ids start anywhere, so that one left in a property before a restart is unlikely to name another task.
    realm = ServerRealm(database, machine, driver.stir, log, first_id=int.from_bytes(os.urandom(4)) >> 2)
    realm.start(database, time.time())
    watchdog, received = Watchdog(realm), []

    def stop(number: signal.Signals) -> None:
        received.append(number)
        watchdog.most = 1
        realm.request_shutdown(f"{number.name} received")

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            loop.add_signal_handler(number, stop, number)
    loop.add_signal_handler(signal.SIGUSR2, realm.request_dump)
    loop.add_signal_handler(signal.SIGUSR1, log, "SIGUSR1 ignored: there is no log file to reopen")
    client = partial(Client, realm, resource.getrlimit(resource.RLIMIT_NOFILE)[0] - SPARE_FILES)
    try:
        listener = await loop.create_server(client, settings.host, settings.port, backlog=BACKLOG)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise BadInput(f"cannot listen on {settings.host}, port {settings.port}: {reason}") from None
    realm.addresses = [socket.getsockname()[:2] for socket in listener.sockets]
    for host, port in realm.addresses:
        log(f"LISTENING on {host}, port {port}")
    housekeeping = asyncio.create_task(_keep_house(realm, settings.checkpoint))
    try:
        with watchdog.watching(), suppress(ShutDown):
            await driver.run()
    finally:
        housekeeping.cancel()
        listener.close()
        for connection in list(realm.connections.values()):
            realm.disconnect(connection, None)
    if signal.SIGINT in received:
        raise KeyboardInterrupt


async def _keep_house(realm: ServerRealm, interval: float | None) -> None:
    last_dump = time.monotonic()
    while True:
        await asyncio.sleep(min(interval or 1, 1))
        realm.drop_idlers(time.time())
        if time.monotonic() - last_dump >= (interval or realm.option("dump_interval")):
            last_dump = time.monotonic()
            realm.request_dump()
