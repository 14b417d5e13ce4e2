"""A repair from git as one effect: boil, handed a way to run the failing command."""

import asyncio
import threading
from pathlib import Path
from typing import Any

from stepwell import boil
from stepwell.engine.effects import Effect
from stepwell.engine.effects.repair import PlanRepair, Repair, Repaired
from stepwell.engine.effects.shell import Shell
from stepwell.host.context import EffectContext, HostSettings
from stepwell.host.shell.dialects import Bash

SCRIPT = "STEPWELL_REPAIR_SCRIPT"  # it may hold secrets, so it is no argument


def folder_of(shell: Shell, settings: HostSettings) -> Path:
    return Path(shell.state.directory or settings.directory)


async def can_repair(shell: Shell, settings: HostSettings) -> bool:
    return shell.opener is None and await asyncio.to_thread(boil.has_deletions, folder_of(shell, settings))


async def perform(effect: Effect[Any], settings: HostSettings, context: EffectContext, output: str) -> str | Repaired:
    assert isinstance(effect, PlanRepair | Repair)
    folder = folder_of(effect.shell, settings)
    try:
        if isinstance(effect, PlanRepair):
            return (await asyncio.to_thread(boil.preview, folder, output)).text()
        account = await _repair(effect, folder, settings, context)
        return Repaired(account.ok, account.text())
    except boil.BoilError as error:
        return str(error) if isinstance(effect, PlanRepair) else Repaired(False, str(error))


async def _repair(effect: Repair, folder: Path, settings: HostSettings, context: EffectContext) -> boil.Account:
    command, state = effect.command.render(), effect.shell.state
    # Saved output can be larger than any environment, and the command needs only what it names or inherits.
    needed = {name: each for name, each in state.variables.items() if not each or "x" in each.flags or name in command}
    script = f"unset {SCRIPT}\n{Bash().restoration(state._replace(variables=needed))}\nset -o pipefail\n{command}"
    runner = boil.CommandRunner(("bash", "-c", f'eval "${SCRIPT}"'), {**settings.environment, SCRIPT: script})
    loop, cancelled = asyncio.get_running_loop(), threading.Event()

    def progress(news: boil.Progress) -> None:
        if news.is_iteration:
            loop.call_soon_threadsafe(context.write, f"{boil.printable(news.message)}\n".encode())

    options = boil.Options(command="(a step of a run)")  # not its text, which may hold secrets
    work = asyncio.ensure_future(asyncio.to_thread(boil.repair, folder, runner, options, progress, cancelled.is_set))
    try:
        return await asyncio.shield(work)
    except asyncio.CancelledError:
        cancelled.set()
        await asyncio.wait([work])
        raise
