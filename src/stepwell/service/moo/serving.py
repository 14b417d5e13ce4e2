"""Puts the server together: the engine and its driver, the builtins that reach outside, checkpoints and signals."""

import asyncio
import gc
import os
import signal
import sys
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from stepwell.engine.effects.system import Moment
from stepwell.engine.machine import Machine
from stepwell.engine.notices import Cancel, Notice, Remarked, Request
from stepwell.engine.text import BadInput, visible
from stepwell.moo import MooLanguage
from stepwell.moo.runtime.connections import Listener
from stepwell.moo.server.effects import Hooks
from stepwell.moo.server.realm import Debugger, ServerRealm
from stepwell.moo.server.server import Server
from stepwell.moo.textdump import Database
from stepwell.moo.textdump.reader import check_verbs
from stepwell.runtime.driver import Driver, DriverListener
from stepwell.service.moo import dumps
from stepwell.service.moo.file_builtins import Files
from stepwell.service.moo.folder import Folder
from stepwell.service.moo.network import Network, reason
from stepwell.service.moo.performer import ServerPerformer, ShutDown
from stepwell.service.moo.process_builtins import Process
from stepwell.service.moo.settings import Settings
from stepwell.service.moo.sqlite_builtins import Databases
from stepwell.service.moo.watchdog import Watchdog

RECURSION_LIMIT = 10_000  # room for the deepest stack of verbs that a database may ask for
ALLOCATIONS_PER_COLLECTION = 20_000  # at Python's 700, a burst of forks is gone over again and again


def serve(settings: Settings) -> None:
    """Until the server is shut down. Raises BadInput if it cannot start."""
    sys.setrecursionlimit(RECURSION_LIMIT)
    asyncio.run(_serve(settings))


def log(text: str) -> None:
    with suppress(OSError):  # a log that is gone is no reason to lose the world
        print(f"{time.strftime('%b %d %H:%M:%S')}: {visible(text)}", file=sys.stderr, flush=True)


class Log(DriverListener):
    def told(self, notice: Notice | Request | Cancel) -> None:
        if type(notice) is Remarked:
            log(notice.text if notice.level == "note" else f"*** {notice.text}")


async def _serve(settings: Settings) -> None:
    dumper, database = dumps.Dumper(settings.out, log), dumps.load(settings.database)
    machine = Machine(lambda _: MooLanguage())
    driver = Driver(machine, ServerPerformer(dumper, settings.exec_dir, log), Log())
    driver.releases_tasks = False
    # Task ids start anywhere, so that one left in a property before a restart is unlikely to name another task.
    server = Server(database.world, machine, Hooks(driver.stir, log, _now), int.from_bytes(os.urandom(4)) >> 2)
    server.make_debugger = _debugger
    with ExitStack() as stack:
        stack.callback(dumper.abandon)
        network = stack.enter_context(closing(Network(server, settings.host, outbound=settings.outbound)))
        files = stack.enter_context(closing(Files(Folder(settings.file_dir))))
        databases = stack.enter_context(closing(Databases(Folder(settings.file_dir))))
        process = Process(lambda: dumper.out if dumper.written else settings.database)
        server.add_builtins(each for topic in (network, files, databases, process) for each in topic.builtins())
        _start(server, database, settings, dumper)
        del database  # it holds the saved tasks' values, which could then never be recycled
        await _run(server, driver, network, settings)


def _start(server: Server, database: Database, settings: Settings, dumper: dumps.Dumper) -> None:
    check_verbs(server.world, server.builtins, log)
    tasks = f"{len(database.forks)} forked tasks, {len(database.suspended)} suspended"
    log(f"LOADED: {settings.database}, {len(server.world.objects)} objects, {tasks}")
    for name in (lost := server.start(database)):
        log(f"*** CANNOT CONTINUE {name}")
    if lost and not settings.drop_suspended and settings.out.exists() and settings.out.samefile(settings.database):
        dumper.redirect(_beside(settings.out))
        log(f"*** {settings.database} holds those tasks and is left as it is; dumps go to {dumper.out}")
    gc.freeze()  # so that collecting garbage takes no longer in a large world
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)


def _beside(database: Path) -> Path:
    if (other := database.with_name(f"{database.name}.new")).exists():
        problem = f"this holds tasks that cannot be continued, so it is never overwritten, and {other} exists already"
        raise BadInput(
            f"{problem}. If the world went on there, serve that file; or give --drop-suspended", str(database)
        )
    return other


async def _run(server: Server, driver: Driver, network: Network, settings: Settings) -> None:
    loop, watchdog, received = asyncio.get_running_loop(), Watchdog(server), []

    def stop(number: signal.Signals) -> None:
        received.append(number)
        watchdog.most = 1
        server.request_shutdown(f"{number.name} received")

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            loop.add_signal_handler(number, stop, number)
    loop.add_signal_handler(signal.SIGUSR2, server.request_dump)
    loop.add_signal_handler(signal.SIGUSR1, log, "SIGUSR1 ignored: there is no log file to reopen")
    try:
        network.open(Listener(port=settings.port, interface=settings.host))
    except (OSError, ValueError) as error:
        raise BadInput(f"cannot listen on {settings.host}, port {settings.port}: {reason(error)}") from None
    housekeeping = asyncio.create_task(_keep_house(server, settings.checkpoint))
    try:
        with watchdog.watching(), suppress(ShutDown):
            await driver.run()
    finally:
        housekeeping.cancel()
        for connection in list(server.connections.values()):
            server.disconnect(connection, None)
    if signal.SIGINT in received:
        raise KeyboardInterrupt


async def _keep_house(server: Server, interval: float | None) -> None:
    last_dump = time.monotonic()
    while True:
        await asyncio.sleep(min(interval or 1, 1))
        server.drop_idlers(time.time())
        server.collect_unreachable()
        if time.monotonic() - last_dump >= (interval or server.dump_interval()):
            last_dump = time.monotonic()
            server.request_dump()


def _debugger(server: ServerRealm) -> Debugger:
    from stepwell.service.moo.debugging.commands import LiveDebugger  # slow to import, and seldom needed

    return LiveDebugger(server)


def _now() -> Moment:
    local = time.localtime(now := time.time())
    return Moment(now, local.tm_gmtoff, local.tm_zone)
