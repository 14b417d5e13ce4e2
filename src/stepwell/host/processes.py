"""One-off programs, each in a process session of its own, and what can be known of a session later."""

import asyncio
import signal
from asyncio.subprocess import PIPE
from contextlib import suppress

from stepwell.engine.effects.system import ProcessResult, RunProcess
from stepwell.engine.signals import Failure
from stepwell.host import process_table
from stepwell.host.context import EffectContext, HostSettings

MAX_OUTPUT_BYTES = 16 * 2**20
GRACE_SECONDS = 2.0  # between asking processes to end and killing them
LINGER_SECONDS = 0.2  # for output that a program's children write just after it has ended


def session_token(leader: int) -> str:
    """Names a session for `still_running`. Groups that are no part of the work may be added, each after a colon."""
    process = process_table.look_up(leader)
    return f"{leader}:{process.birth if process else 0}"


def still_running(token: str) -> bool:
    """Whether anything is left of the work that `EffectContext.started` named. Any later process may ask."""
    leader, birth, *unrelated = map(int, token.split(":"))
    members = process_table.in_session(leader)
    # An id that was given out again belongs to a leader of another age.
    if any(member.birth < birth or (member.pid == leader and member.birth != birth) for member in members):
        return False
    return any(member.group not in unrelated and member.pid not in unrelated for member in members)


async def end_session(leader: int) -> None:
    """Ask every process of the session to end, and kill those that stay."""

    def signal_all(*numbers: int) -> bool:
        pids = [process.pid for process in process_table.in_session(leader)]
        for number in numbers:
            process_table.send(number, pids)
        return bool(pids)

    if not signal_all(signal.SIGTERM, signal.SIGHUP, signal.SIGCONT):
        return
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(GRACE_SECONDS):
                while signal_all():
                    await asyncio.sleep(0.01)
    finally:
        signal_all(signal.SIGKILL)


class _Collector(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.streams = {1: bytearray(), 2: bytearray()}
        self.overflowed = False
        self.over = asyncio.Event()  # it has ended, or said too much
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if len(self.streams[fd]) + len(data) > MAX_OUTPUT_BYTES:
            self.overflowed = True
            self.over.set()
        else:
            self.streams[fd] += data

    def process_exited(self) -> None:
        self.over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()

    async def drain(self) -> None:
        """A child left in the background may hold the pipes open for ever, so their end is not awaited for long."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.drained.wait(), LINGER_SECONDS)


async def run_process(effect: RunProcess, settings: HostSettings, context: EffectContext) -> ProcessResult:
    """Raises Failure if the program cannot start or prints too much. A signal gives 128 + N."""
    arguments = [argument if isinstance(argument, str) else argument.render() for argument in effect.arguments]
    inherited = settings.environment if effect.inherit_environment else {}
    try:
        given = effect.input.encode(effect.encoding, "surrogateescape")
        transport, collector = await asyncio.get_running_loop().subprocess_exec(
            _Collector,
            *arguments,
            stdin=PIPE,
            cwd=settings.directory,
            env={**inherited, **effect.environment},
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise Failure(f"cannot run {arguments[0]}: {getattr(error, 'strerror', error)}", "system") from None
    try:
        context.started(session_token(transport.get_pid()))
        stdin = transport.get_pipe_transport(0)
        assert isinstance(stdin, asyncio.WriteTransport)
        stdin.write(given)
        stdin.close()
        timed_out = await _finish(collector, arguments[0], effect.timeout, transport.get_pid())
    except BaseException:
        await end_session(transport.get_pid())
        await collector.drain()
        raise
    finally:
        transport.close()
    status = transport.get_returncode() or 0
    stdout, stderr = (stream.decode(effect.encoding, "replace") for stream in collector.streams.values())
    return ProcessResult(status if status >= 0 else 128 - status, stdout, stderr, timed_out)


async def _finish(collector: _Collector, name: str, timeout: float | None, session: int) -> bool:
    """True if it had to be stopped."""
    with suppress(TimeoutError):
        await asyncio.wait_for(collector.over.wait(), timeout)
    if timed_out := not collector.over.is_set():
        await end_session(session)
    await collector.drain()
    if collector.overflowed:
        raise Failure(f"{name} printed more than the limit of {MAX_OUTPUT_BYTES // 2**20} MB", "tool")
    return timed_out
