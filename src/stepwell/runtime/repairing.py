"""A repair from git as one effect: boil, handed a way to run the failing command."""

import asyncio
import json
import os
import signal
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from stepwell import boil
from stepwell.engine.effects import Effect
from stepwell.engine.effects.repair import PlanRepair, Repair, Repaired
from stepwell.engine.effects.shell import Shell
from stepwell.engine.effects.system import RunProcess
from stepwell.engine.signals import Failure
from stepwell.host.context import EffectContext, HostSettings
from stepwell.host.processes import run_process
from stepwell.host.shell.dialects import Bash

SCRIPT = "STEPWELL_REPAIR_SCRIPT"  # it may hold secrets, so it is no argument
OPTIONS = boil.Options(command="(a step of a run)")  # not its text, for the same reason
UNHEARD = EffectContext(0, lambda output: None, lambda process: None)


def folder_of(shell: Shell, settings: HostSettings) -> Path:
    return Path(shell.state.directory or settings.directory)


async def can_repair(shell: Shell, settings: HostSettings) -> bool:
    if shell.opener is not None:
        return False
    if settings.account:
        with suppress(Failure):
            return bool(await _as_account("has_deletions", folder_of(shell, settings), settings))
        return False
    return await asyncio.to_thread(boil.has_deletions, folder_of(shell, settings))


async def perform(effect: Effect[Any], settings: HostSettings, context: EffectContext, output: str) -> str | Repaired:
    assert isinstance(effect, PlanRepair | Repair)
    folder = folder_of(effect.shell, settings)
    if settings.account and isinstance(effect, PlanRepair):
        return str(await _as_account("preview", folder, settings, output))
    if settings.account and isinstance(effect, Repair):
        return Repaired(*await _as_account("repair", folder, settings, _script(effect), context))
    try:
        if isinstance(effect, PlanRepair):
            return (await asyncio.to_thread(boil.preview, folder, output)).text()
        account = await _repair(effect, folder, settings, context)
        return Repaired(account.ok, account.text())
    except boil.BoilError as error:
        return str(error) if isinstance(effect, PlanRepair) else Repaired(False, str(error))


def _script(effect: Repair) -> str:
    command, state = effect.command.render(), effect.shell.state
    # Saved output can be larger than any environment, and the command needs only what it names or inherits.
    needed = {name: each for name, each in state.variables.items() if not each or "x" in each.flags or name in command}
    return f"unset {SCRIPT}\n{Bash().restoration(state._replace(variables=needed))}\nset -o pipefail\n{command}"


def _runner(script: str, environment: Mapping[str, str]) -> boil.CommandRunner:
    return boil.CommandRunner(("bash", "-c", f'eval "${SCRIPT}"'), {**environment, SCRIPT: script})


async def _repair(effect: Repair, folder: Path, settings: HostSettings, context: EffectContext) -> boil.Account:
    runner = _runner(_script(effect), settings.environment)
    loop, cancelled = asyncio.get_running_loop(), threading.Event()

    def progress(news: boil.Progress) -> None:
        if news.is_iteration:
            loop.call_soon_threadsafe(context.write, f"{boil.printable(news.message)}\n".encode())

    work = asyncio.ensure_future(asyncio.to_thread(boil.repair, folder, runner, OPTIONS, progress, cancelled.is_set))
    try:
        return await asyncio.shield(work)
    except asyncio.CancelledError:
        cancelled.set()
        await asyncio.wait([work])
        raise


async def _as_account(
    job: str, folder: Path, settings: HostSettings, text: str = "", context: EffectContext = UNHEARD
) -> Any:
    """boil reads and writes the tree and runs git there, so all of it runs as the account: see `_main`."""
    process = RunProcess((sys.executable, "-I", "-m", __name__), json.dumps([job, str(folder), text]))
    result = await run_process(process, settings, context)
    if result.status:
        raise Failure(f"the repair ended early: {result.stderr.strip()[-500:]}", "system", may_have_run=True)
    return json.loads(result.stdout)


def _main(job: str, folder: str, text: str) -> Any:
    cancelled = threading.Event()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: cancelled.set())
    try:
        if job == "has_deletions":
            return boil.has_deletions(Path(folder))
        if job == "preview":
            return boil.preview(Path(folder), text).text()
        account = boil.repair(Path(folder), _runner(text, os.environ), OPTIONS, lambda news: None, cancelled.is_set)
    except boil.BoilError as error:
        return (False, str(error)) if job == "repair" else str(error)
    return account.ok, account.text()


if __name__ == "__main__":
    json.dump(_main(*json.load(sys.stdin)), sys.stdout)
