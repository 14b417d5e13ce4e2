"""The clock, chance, the environment and files."""

import asyncio
import os
import stat
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from stepwell.engine.effects import Effect, system
from stepwell.engine.signals import Failure
from stepwell.engine.text import BadInput, decode
from stepwell.host.accounts import Account
from stepwell.host.context import EffectContext, HostSettings, Performer
from stepwell.host.threads import on_a_thread

MAX_FILE_BYTES = 64 * 2**20


class System(Performer):
    async def perform(self, effect: Effect[Any], context: EffectContext) -> Any:
        match effect:
            case system.Sleep(seconds, until):
                return await (asyncio.sleep(seconds) if until is None else _sleep_until(until))
            case system.Now():
                local = time.localtime(now := time.time())
                return system.Moment(now, local.tm_gmtoff, local.tm_zone)
            case system.RandomBits(count):
                return int.from_bytes(os.urandom(count // 8 + 1)) % 2**count
            case system.ReadEnvironment(names):
                environment = self.settings.environment
                return {name: environment[name] for name in names if name in environment}
            case system.ReadFile():
                return await _aside(partial(self._read, effect))
            case system.ReadPackageFile(package, name):
                from importlib.resources import files

                return files(package).joinpath(name).read_text("utf-8")
            case system.DescribeHost():
                from stepwell.host.facts import describe_host

                return describe_host(self.settings)
            case system.WriteFile():
                return await _aside(partial(self._write, effect))
            case system.RunProcess():
                from stepwell.host.processes import run_process

                return await run_process(effect, self.settings, context)
        raise TypeError(f"no performer for {effect!r}")

    def _read(self, effect: system.ReadFile) -> str:
        try:
            raw = read_bytes(self.settings.directory / effect.path, effect.path, account=self.settings.account)
            if effect.source:
                return decode(raw, effect.path)
            if b"\0" not in raw:
                return raw.decode()
        except BadInput as error:
            raise Failure(str(error), "system") from None
        except UnicodeDecodeError:
            pass
        raise Failure(f"{effect.path}: this is a binary file, not text", "system")

    def _write(self, effect: system.WriteFile) -> None:
        path = self.settings.directory / effect.path
        try:
            raw = effect.text.encode(errors="surrogateescape")
            if self.settings.account:
                self.settings.account.write(path, raw, effect.append)
                return
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab" if effect.append else "wb") as file:
                file.write(raw)
        except (OSError, ValueError) as error:
            raise Failure(f"cannot write {effect.path}: {getattr(error, 'strerror', error)}", "system") from None


def read_settings_file(path: Path, settings: HostSettings, limit: int = MAX_FILE_BYTES) -> str:
    """The text of a file that need not be there, and is then empty. Raises BadInput."""
    account = settings.account
    if not (account.has_file(path) if account else os.path.isfile(path)):  # noqa: PTH113 - Path's may raise
        return ""
    return decode(read_bytes(path, str(path), limit, account), str(path))


def read_bytes(path: Path, name: str, limit: int = MAX_FILE_BYTES, account: Account | None = None) -> bytes:
    """A whole file, or BadInput that says why not."""
    try:
        if account is not None:
            raw = account.read(path, limit + 1)
        elif stat.S_ISDIR(path.stat().st_mode):
            raise BadInput("this is a folder, not a file", name)
        else:
            with path.open("rb") as file:
                raw = file.read(limit + 1)
    except FileNotFoundError:
        raise BadInput("no such file", name) from None
    except (OSError, ValueError) as error:
        raise BadInput(f"cannot read it: {getattr(error, 'strerror', error)}", name) from None
    if len(raw) > limit:
        raise BadInput(f"the file is over the limit of {limit // 2**20} MB", name)
    return raw


async def _aside(work: Callable[[], Any]) -> Any:
    if isinstance(outcome := await on_a_thread(work), Exception):
        raise outcome
    return outcome


async def _sleep_until(moment: float) -> None:
    """By a timer even if the moment has passed, since timers keep their order."""
    due = asyncio.Event()
    timer = asyncio.get_running_loop().call_later(moment - time.time(), due.set)
    try:
        await due.wait()
    finally:
        timer.cancel()
