"""One live shell: runs a command in it, and follows how that ends and what it changes."""

import os
import signal
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from math import inf

from stepwell.engine.effects.shell import ShellState, ShellVariable
from stepwell.engine.signals import Failure
from stepwell.gradual import LARGE, Job, gradually, to_its_end
from stepwell.host import process_table
from stepwell.host.context import Sink
from stepwell.host.process_table import Process
from stepwell.host.shell.dialects import Bash, Dialect, Role, is_ours_to_set
from stepwell.host.shell.leftovers import Leftovers
from stepwell.host.shell.link import Link
from stepwell.host.shell.sharing import within_reach
from stepwell.host.shell.snapshots import BashSnapshots, Snapshots
from stepwell.host.shell.terminal.pty import CTRL_C
from stepwell.host.shell.verdicts import Outcome
from stepwell.shellsyntax import literals

EXIT_TRAP_SECONDS = 30.0
ROOT = "0"
CUT_OFF = "during this command, which may have run"


class WrongKind(Exception):
    """The target gives no shell with a terminal, or none without. It may give one the other way."""

    def __init__(self, refusal: Failure) -> None:
        self.refusal = refusal


class Session:
    """The shell at the near end of a link."""

    here = True

    def __init__(self, link: Link, report: Callable[[str, Leftovers], None]) -> None:
        self.link = link
        #: Is told where the shell was, and what it left, when it has been closed.
        self.report = report
        self.mark = link.listen(self._hear)
        self.pid = 0
        self.is_root = False
        #: It was started for a person, so its commands take their output for a terminal.
        self.attended = not link.is_piped
        #: Is told when a command puts a target's terminal into the mode "keys" or "raw".
        self.on_far_mode: Callable[[str], None] = lambda mode: None
        #: The shell that an opener gave, for as long as that opener is this one's command.
        self.inner: Session | None = None
        self.outcome: Outcome | None = None
        self.earlier_jobs: frozenset[int] = frozenset()
        self.began = 0
        #: The directory that it should be in, if that could not be entered.
        self.lost_directory: str | None = None
        self._runner = ""
        self._assignments = ""  # to go ahead of the next command
        self._started = self._flushed = False
        self._snapshot = bytearray()
        self._reading: Job | None = None  # of a long one
        self._usual_aside: Sink = link.on_aside
        self._latest = ShellState()  # what the last command changed
        self._unreported = ShellState()
        self._lent: dict[str, str | None] = {}  # None once a command has changed it
        self._fresh_values: dict[str, ShellVariable] = {}

    @property
    def alive(self) -> bool:
        return self.link.alive

    @property
    def busy(self) -> bool:
        return self.alive and not (self.outcome and self._flushed)

    @property
    def snapshots(self) -> Snapshots:
        self._finish_reading()
        return self._snapshots

    @property
    def token(self) -> str:
        """For `still_running`."""
        return ":".join([self.link.child.token, *map(str, sorted(self.snapshots.jobs if self.here else ()))])

    @property
    def environment(self) -> tuple[str, ...]:
        """The names of the exported variables that it began with."""
        return tuple(sorted(name for name, each in self._fresh_values.items() if "x" in each.flags and each.value))

    async def greet(self, dialect: Dialect | None = None, reports: int = 2, more: str = "") -> bool:
        """Sends the prelude. The state in which the shell then is counts as fresh."""
        self.dialect = dialect or Bash()
        self._snapshots = self.dialect.snapshots()
        self._send_greeting(self.dialect.greeting(self.mark, reports, more))
        await self.wait()
        self._latest, self._fresh_values = ShellState(), dict(self.snapshots.variables)
        return self.alive

    def _send_greeting(self, greeting: str) -> None:
        self._send(greeting)

    def _send(self, line: str) -> None:
        self.link.send(line)

    def _hear(self, kind: str, text: str) -> None:
        if kind == "hello":
            pid, user, self._runner = text.split(" ", 2)
            self.pid, self.is_root = int(pid), user == ROOT
        elif kind == "started":
            self._started = True
        elif kind == "state":
            self._snapshot.clear()
            self._usual_aside, self.link.on_aside = self.link.on_aside, self._snapshot.extend
        elif kind == "done":
            self.link.on_aside = self._usual_aside
            self._take_report(text)
        elif kind == "flushed":
            self._flushed = True

    def _take_report(self, outcome: str) -> None:
        self._finish_reading()
        snapshot, self._snapshot = self._snapshot, bytearray()
        try:
            self.outcome = Outcome.parse(outcome)
        except ValueError:
            self._lose_track()
            return
        if len(snapshot) > LARGE:
            self._reading = Job(partial(self._read, snapshot))
        else:
            self._read(snapshot)
            self._note_jobs()

    def _read(self, snapshot: bytearray) -> None:
        try:
            self._latest = self._snapshots.read(bytes(snapshot))
        except ValueError:
            self._lose_track()

    def _lose_track(self) -> None:
        """Something has broken the prelude, so the shell's state can no longer be known."""
        self.outcome = None
        self.abandon()

    async def read_gradually(self) -> None:
        """A long report. Otherwise it is read at one go, when it is first needed."""
        if self._reading is not None:
            await to_its_end(self._reading)
            self._finish_reading()

    def _finish_reading(self) -> None:
        if (job := self._reading) is not None:
            self._reading = None
            job.advance(inf)
            self._note_jobs()

    def _note_jobs(self) -> None:
        self.link.jobs = self.snapshots.listed_jobs

    def begin(self, text: str, input: str | None = None, output: str | None = None, role: Role = "step") -> None:
        """`input` and `output` are what may follow `<` and `>`."""
        self._begin(self._line(text, input, output, role))

    def _line(self, text: str, input: str | None = None, output: str | None = None, role: Role = "step") -> str:
        redirections = f"<{input or f'&{self.dialect.nothing}'}" + (f" >{output}" if output else "")
        return self.dialect.line(self._runner, text, redirections, role)

    def _begin(self, line: str) -> None:
        self._keep_changes()
        self.outcome, self._started, self._flushed = None, False, False
        self.earlier_jobs, self.began = self.snapshots.jobs | self.earlier_jobs, self._ticks()
        assignments, self._assignments = self._assignments, ""
        self._send(assignments + line)
        self.link.let_reports_gather()

    @property
    def terminal(self) -> str:
        """What may follow `<` or `>` for its terminal. Some programs refuse one that was opened as /dev/tty."""
        return f"&{self.dialect.output}"

    def begin_on_terminal(self, text: str) -> None:
        """For an opener or a console, whose three streams are the terminal whatever earlier steps have redirected."""
        self.begin(f"\\__sw_pause; {{ {text}\n}} 2>&1", self.terminal, self.terminal)

    def type(self, keys: bytes) -> None:
        """To the command that has its terminal."""
        if self.link.pty:
            self.link.pty.type(keys)

    def reset_terminal(self) -> None:
        """After a command that was stopped."""
        if self.link.pty:
            self.link.pty.reset()

    async def wait(self, seconds: float | None = None) -> bool:
        """Returns False if the time ran out first."""
        in_time = await self.link.until(lambda: not self.busy, seconds)
        await self.read_gradually()
        return in_time

    async def wait_until_started(self, seconds: float | None = None) -> bool:
        return await self.link.until(lambda: self._started or not self.busy, seconds)

    async def pause(self, seconds: float) -> None:
        """Until the command ends, or for this long if it already has."""
        was_busy = self.busy
        await self.link.until(lambda: was_busy and not self.busy, seconds)

    def take_changes(self) -> ShellState:
        """All that commands have changed since this was last asked."""
        self._keep_changes()
        changes, self._unreported = self._unreported, ShellState()
        return changes

    def _keep_changes(self) -> None:
        self._finish_reading()
        if any(self._latest):
            self._lent |= {name: None for name in self._latest.variables if name in self._lent}
            self._unreported, self._latest = self._unreported.updated(self._latest), ShellState()

    async def _adjust(self, commands: Callable[[], str], output: str | None = None) -> None:
        """Runs commands of our own, which leave `$?` alone and whose changes are not reported.

        Callers count on them, so the shell is given up if this is cut off, even while a long value is being quoted.
        """

        def line() -> str:
            return self._line(f"{{ \\__sw_pause\n{commands()}\n}} 2>&-; \\__sw_return && :", output=output)

        try:
            self._begin(await gradually(line))
            await self.wait()
        except BaseException:
            self.abandon()
            raise
        self._latest = ShellState()
        if self.outcome is None or self.outcome.how != "end":
            self.abandon()
            raise Failure("this command did not run: its shell broke down while it was being made ready", "system")

    async def output_of(self, command: str) -> str:
        """Of a command of our own, with its errors."""
        output = bytearray()
        with self.side_channel(output.extend) as target:
            await self._adjust(lambda: f"{{ {command}; }} 2>&1 || :", target)
        return literals.to_text(bytes(output))

    async def prepare(self, command: str, show: Sink) -> None:
        """Does what this command needs done first."""

    async def restore(self, state: ShellState) -> None:
        if state.directory:
            await self.enter(state.directory)
        if state.variables or state.definitions:
            await self._adjust(lambda: f"\\__sw_resume || :\n{self.dialect.restoration(state)}")

    async def enter(self, directory: str) -> None:
        await self._adjust(lambda: f"\\command cd -- {literals.quote(directory)} || :")
        self.lost_directory = None if self.snapshots.directory == directory else directory

    async def lend(self, variables: Mapping[str, str], state: ShellState, source: str) -> list[str]:
        """Sets those that this command can read, and takes back the rest. Returns those that it would not take."""
        self._keep_changes()
        code = "\n".join([source, *filter(None, state.definitions.values())])
        variables = within_reach(variables, code, [*self._fresh_values, *state.variables])
        current = self.snapshots.variables
        wanted: dict[str, ShellVariable | None] = {}
        for name in self._lent.keys() - variables.keys():
            own = state.updated(self._unreported).variables
            wanted[name] = own[name] if name in own else self._fresh_values.get(name)
            del self._lent[name]
        for name, value in variables.items():
            if self._lent.get(name) != value and is_ours_to_set(name) and "\0" not in value:
                held = current.get(name)
                exported = "x" if held and "x" in held.flags else ""
                wanted[name] = held if held and held.value == value else ShellVariable(value, exported)
                self._lent[name] = value
        changed = [item for item in wanted.items() if item[1] != current.get(item[0]) and not self._overwrite(*item)]
        if changed:
            await self._adjust(lambda: "\n".join(f"{self.dialect.assignment(*item)} || :" for item in changed))
        current = self.snapshots.variables
        return [name for name, value in variables.items() if name not in current or current[name].value != value]

    def _overwrite(self, name: str, variable: ShellVariable | None) -> bool:
        """New text for a plain variable cannot be refused, so it goes with the command, and needs no report."""
        held = self.snapshots.variables.get(name)
        if not isinstance(self.snapshots, BashSnapshots) or held is None or variable is None:
            return False
        if held.flags or variable.flags or not isinstance(variable.value, str) or len(variable.value) > LARGE:
            return False
        self._assignments += f"{name}={self.dialect.quote(variable.value)}; "
        self.snapshots.assume(name, variable)
        return True

    @contextmanager
    def side_channel(self, sink: Sink) -> Iterator[str]:
        """Gives what may follow `>` to send a command's stdout to `sink`, and that of no earlier one."""
        from tempfile import TemporaryDirectory  # slow to import

        with TemporaryDirectory(prefix="stepwell-") as folder:
            os.mkfifo(path := f"{folder}/stdout")
            reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            writer = os.open(path, os.O_WRONLY)  # or the pipe would end before the shell has opened it
            if account := self.link.child.account:
                account.take(writer)
                os.chmod(folder, 0o711)  # noqa: PTH101
            self.link.child.watch(reader, sink)
            try:
                yield self.dialect.quote(path)
            finally:
                os.close(writer)
                self.link.child.drain()

    async def processes(self) -> Collection[Process] | None:
        """The shell and what it started. None if that cannot be found out."""
        return self.link.child.processes()

    def signal(self, number: signal.Signals, processes: Collection[Process]) -> None:
        process_table.send(number, processes)

    def interrupt(self) -> None:
        self.link.child.signal(signal.SIGINT)

    def press_interrupt_key(self) -> None:
        """The terminal may signal what we may not, such as a command under sudo."""
        self.type(CTRL_C)

    async def regain(self, escalation: Sequence[tuple[int, float]]) -> bool:
        """Gets to where the command's processes can be listed and signalled. Returns whether it could."""
        return True

    def abandon(self) -> None:
        self.link.kill_shell()

    def _ticks(self) -> int:
        return process_table.clock_ticks()

    async def death(self) -> Failure:
        status = self.link.child.status
        return Failure(f"the shell ended with status {status} {CUT_OFF}", "system", status, may_have_run=True)

    async def reclaim(self) -> None:
        """Closes the shell inside this one, which cannot run a command until then."""
        if self.inner:
            await self.inner.close()

    def restart(self) -> None:
        """The next command gets a new shell. As after `exec`, no EXIT trap runs, and the jobs are no longer its own."""
        self.link.jobs = ()
        self.link.kill_shell()

    async def close(self) -> None:
        await self.leave()
        self.report("", await self.link.close())

    async def leave(self) -> None:
        """Lets the shell exit by itself, so that it runs the EXIT trap."""
        if self.alive and not self.busy:
            # With stopped jobs, the first is refused.
            self.begin("\\exit 0 || \\exit 0", role="closer")
            await self.wait(EXIT_TRAP_SECONDS)
