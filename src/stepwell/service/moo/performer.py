"""Performs a server's effects: dumps, jobs on other threads, and `exec` within its folder."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from stepwell.engine.effects import Effect
from stepwell.engine.effects.system import RunProcess
from stepwell.engine.signals import Failure
from stepwell.host.context import EffectContext, HostSettings
from stepwell.host.performers import Host
from stepwell.host.threads import on_a_thread
from stepwell.moo.builtins.system import EXEC_FOLDER
from stepwell.moo.server.effects import BeginDump, DumpAndStop, FinishDump, InBackground
from stepwell.service.moo.dumps import Dumper

MAX_WAITING_THREADS = 32  # for name servers, other hosts and SQLite


class ShutDown(Exception):
    """The last dump is written. Unlike a halt, this ends the programs that `exec` started."""


class ServerPerformer(Host):
    def __init__(self, dumper: Dumper, exec_dir: Path, log: Callable[[str], None]) -> None:
        super().__init__(HostSettings(Path.cwd(), os.environ))
        self._dumper = dumper
        self._exec_dir = exec_dir
        self._log = log
        self._waiting_threads = asyncio.Semaphore(MAX_WAITING_THREADS)
        self._busy_threads = asyncio.Semaphore(max(len(os.sched_getaffinity(0)) - 1, 1))  # one core is the world's

    async def perform(self, effect: Effect[Any], context: EffectContext) -> Any:
        match effect:
            case InBackground(job, cpu_bound):
                places = self._busy_threads if cpu_bound else self._waiting_threads
                await places.acquire()
                return await on_a_thread(job, places.release)
            case BeginDump(snapshot):
                self._dumper.begin(snapshot)
            case FinishDump():
                return await self._dumper.finish()
            case DumpAndStop(snapshot):
                if self._dumper.save(snapshot):
                    raise ShutDown
            case _:
                return await super().perform(self._confined(effect) if type(effect) is RunProcess else effect, context)
        return None

    def _confined(self, effect: RunProcess) -> RunProcess:
        name = str(effect.arguments[0]).removeprefix(EXEC_FOLDER)
        folder = self._exec_dir.resolve()
        program = Path(os.path.realpath(folder / name))
        if not program.is_relative_to(folder) or not os.path.isfile(program):  # noqa: PTH113 - Path's can raise
            raise Failure(f"there is no program {name!r} in the exec folder", "system")
        self._log(f"EXEC: {effect.arguments[0]}")
        return replace(effect, arguments=(str(folder / name), *effect.arguments[1:]))
