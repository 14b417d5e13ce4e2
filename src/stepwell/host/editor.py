"""The person's text editor, on their terminal."""

import asyncio
import os
import shlex
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from stepwell.engine.effects import Effect
from stepwell.engine.effects.editor import EditText
from stepwell.engine.signals import Failure
from stepwell.engine.text import BadInput, decode
from stepwell.host.context import EffectContext, Performer
from stepwell.host.system import read_bytes

USUAL_EDITORS = ("editor", "nano", "vim", "vi")


class Editor(Performer):
    async def perform(self, effect: Effect[Any], context: EffectContext) -> str:
        assert isinstance(effect, EditText)
        if (terminal := self.settings.terminal) is None or terminal.recalled or not terminal.attended:
            raise Failure("the editor needs a terminal, and this run has none", "system")
        if self.settings.account:
            raise Failure("a server that runs commands as other accounts opens no editor", "system")
        command = _command(effect.editor, self.settings.environment)
        original = effect.text.encode(errors="replace")
        handle, name = tempfile.mkstemp(".md", "stepwell-")
        with os.fdopen(handle, "wb") as file:
            file.write(original)
        path = Path(name)
        try:
            with terminal.lend() as descriptor:
                await self._run([*command, name], descriptor)
            text = decode(read_bytes(path, name), name)
        except (Failure, BadInput) as error:
            raise Failure("; ".join([str(error), *_salvage(path, original)]), "tool") from None
        except asyncio.CancelledError:
            for note in _salvage(path, original):
                context.write(f"{note}\n".encode(errors="replace"))
            raise
        path.unlink()
        return text

    async def _run(self, command: list[str], terminal: int) -> None:
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                stdin=terminal,
                stdout=terminal,
                stderr=terminal,
                cwd=self.settings.directory,
                env=self.settings.environment,
            )
        except (OSError, ValueError) as error:
            raise Failure(f"cannot run the editor {command[0]}: {getattr(error, 'strerror', error)}") from None
        try:
            status = await process.wait()
        except asyncio.CancelledError:
            with suppress(ProcessLookupError):
                process.terminate()  # which lets it save a recovery file and restore the terminal
            raise
        if status:
            raise Failure(f"the editor {command[0]} ended with status {status}")


def _salvage(path: Path, original: bytes) -> list[str]:
    """Remove the file, unless the person has saved something in it: then say where it is."""
    if path.exists() and path.read_bytes() != original:
        return [f"what you saved is kept in {path}"]
    path.unlink(missing_ok=True)
    return []


def _command(chosen: str, environment: Mapping[str, str]) -> list[str]:
    installed = (name for name in USUAL_EDITORS if shutil.which(name, path=environment.get("PATH")))
    line = chosen or environment.get("VISUAL") or environment.get("EDITOR") or next(installed, "")
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise Failure(f"cannot read the editor's command '{line}': {error}", "system") from None
    if not words:
        raise Failure("no editor was found: set EDITOR in the environment, or the variable _editor", "system")
    return words
