"""Drives the shell performer as the engine would: one command at a time, keeping each shell's state."""

import asyncio
import os
import re
import signal
import termios
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path

from stepwell.engine.effects.shell import CloseShell, RunShell, Shell
from stepwell.engine.effects.shell_text import ShellText
from stepwell.host.context import EffectContext, HostSettings
from stepwell.host.process_table import look_up, send
from stepwell.host.shell import Shells

PATIENCE = 30


class Person:
    """Sits at a pseudo-terminal, and lends it as a front end would."""

    def __init__(self):
        self.keys, self.descriptor = os.openpty()
        self.resize(24, 80)
        self.lent = self.recalled = False
        self.attended = True

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.keys)
        os.close(self.descriptor)

    @contextmanager
    def lend(self):
        assert not self.lent
        self.lent = True
        try:
            yield self.descriptor
        finally:
            self.lent = False

    def type(self, text):
        os.write(self.keys, text.encode())

    def resize(self, rows, columns):
        termios.tcsetwinsize(self.descriptor, (rows, columns))

    def modes(self):
        return termios.tcgetattr(self.descriptor)


class Rig:
    def __init__(self, directory, environment=(), terminal=None, step_timeout=None, **limits):
        environment = {"PATH": os.environ["PATH"], "HOME": str(directory), "LANG": "C.UTF-8", **dict(environment)}
        self.warnings = []
        self.settings = HostSettings(Path(directory), environment, terminal, step_timeout, warn=self.warnings.append)
        self.limits = limits
        self.loop = asyncio.new_event_loop()
        self.shells = Shells(self.settings, **limits)
        self.shell = Shell(task=1)
        self.shown = bytearray()
        self.kept = bytearray()  # the text of what interactive programs drew
        self.tokens = []
        self.starting = nullcontext
        self._running = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.give_up()
        self.wait(self.shells.close())
        self.loop.close()
        services = re.findall(r"pid (\d+)", " ".join(each for each in self.warnings if each.startswith("Still")))
        send(signal.SIGKILL, filter(None, map(look_up, map(int, services))))

    def give_up(self):
        """On the command that a failed test has left waiting."""
        if self._running and not self._running.done():
            self.cancel(self._running)

    @property
    def text(self):
        return self.shown.decode(errors="replace")

    def wait(self, awaitable):
        return self.loop.run_until_complete(asyncio.wait_for(awaitable, PATIENCE))

    def start(self, command, variables=(), **options):
        self.shown.clear()
        self.kept.clear()
        command = ShellText.of(command) if isinstance(command, str) else command
        effect = RunShell(command, self.shell, dict(variables), **options)
        self._running = self.loop.create_task(self.shells.perform(effect, self.context()))
        return self._running

    def context(self):
        show = self.shown.extend
        return EffectContext(self.shell.task, show, self.tokens.append, self.starting, show, show, self.kept.extend)

    def finish(self, running):
        result = self.wait(running)
        self.shell = self.shell._replace(state=self.shell.state.updated(result.changes))
        return result

    def run(self, command, variables=(), **options):
        return self.finish(self.start(command, variables, **options))

    def say(self, command, variables=(), **options):
        """What a command shows. It must not fail."""
        result = self.run(command, variables, **options)
        assert not result.failed, (result, self.text)
        return self.text

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"waited in vain; shown: {self.text!r}"
            self.wait(asyncio.sleep(0.005))

    def until_shown(self, text):
        self.until(lambda: text in self.text)

    def cancel(self, running):
        running.cancel()
        self.wait(asyncio.wait([running]))
        assert running.cancelled()

    def interrupt(self, command, once="ready", **options):
        running = self.start(command, **options)
        self.until(lambda: once in self.text or running.done())
        self.cancel(running)

    def restart(self):
        """As after a crash: only the engine's state is left."""
        self.wait(self.shells.close())
        self.shells = Shells(self.settings, **self.limits)

    def aim(self, opener):
        self.shell = Shell(self.shell.task, opener=ShellText.of(opener), outer=self.shell)

    def enter(self, opener, variables=()):
        self.aim(opener)
        return self.say(":", variables)

    def leave(self):
        self.wait(self.shells.perform(CloseShell(self.shell), self.context()))
        self.shell = self.shell.outer


def is_alive(pid):
    if Path("/proc/self").exists():
        return look_up(int(pid)) is not None
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return False
    return True


def install(folder, name, script):
    """A stand-in for a program. Returns the environment in which it is found first."""
    (folder / "bin").mkdir(exist_ok=True)
    (folder / "bin" / name).write_text(script)
    (folder / "bin" / name).chmod(0o755)
    return {"PATH": f"{folder}/bin:{os.environ['PATH']}"}
