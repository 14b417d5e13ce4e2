"""One-off programs that are run to their end, and whether the work of an earlier run is still going on."""

import asyncio
from contextlib import suppress

from stepwell.engine.effects.system import ProcessResult, RunProcess
from stepwell.engine.signals import Failure
from stepwell.host import process_table
from stepwell.host.child import GRACE_SECONDS, Child
from stepwell.host.context import EffectContext, HostSettings

MAX_OUTPUT_BYTES = 16 * 2**20
LINGER_SECONDS = 0.2  # for output that a program's children write just after it has ended


def still_running(token: str) -> bool:
    """Whether anything is left of the work that `EffectContext.started` named. Any later process may ask."""
    leader, birth, *unrelated = map(int, token.split(":"))
    members = process_table.in_session(leader)
    # An id that was given out again belongs to a leader of another age.
    if any(member.birth < birth or (member.pid == leader and member.birth != birth) for member in members):
        return False
    return any(member.group not in unrelated and member.pid not in unrelated for member in members)


class _Output:
    """One stream, up to the limit."""

    def __init__(self, over: asyncio.Event) -> None:
        self.data = bytearray()
        self.overflowed = False
        self._over = over

    def add(self, data: bytes) -> None:
        if len(self.data) + len(data) > MAX_OUTPUT_BYTES:
            self.overflowed = True
            self._over.set()
        else:
            self.data += data


async def run_process(effect: RunProcess, settings: HostSettings, context: EffectContext) -> ProcessResult:
    """Raises Failure if the program cannot start or prints too much. A signal gives 128 + N."""
    arguments = [argument if isinstance(argument, str) else argument.render() for argument in effect.arguments]
    environment = {**(settings.environment if effect.inherit_environment else {}), **effect.environment}
    over = asyncio.Event()  # it has ended, or said too much
    child, outputs = Child(over.set), (_Output(over), _Output(over))
    try:
        given = effect.input.encode(effect.encoding, "surrogateescape")
        with context.starting():
            (_, its_stdout), (_, its_stderr) = (child.pipe(each.add) for each in outputs)
            child.start(arguments, settings.directory, environment, its_stdout, its_stderr, account=settings.account)
    except (OSError, ValueError) as error:
        raise Failure(f"cannot run {arguments[0]}: {getattr(error, 'strerror', error)}", "system") from None
    try:
        context.started(child.token)
        child.write(given, last=True)
        if timed_out := not await _within(effect.timeout, over):
            await _stop(child)
        # A child left in the background may hold the pipes open for ever.
        await _within(LINGER_SECONDS, child.drained)
        if any(each.overflowed for each in outputs):
            raise Failure(f"{arguments[0]} printed more than the limit of {MAX_OUTPUT_BYTES // 2**20} MB", "tool")
    except BaseException:
        await _stop(child)
        raise
    finally:
        child.close()
    stdout, stderr = (each.data.decode(effect.encoding, "replace") for each in outputs)
    return ProcessResult(child.status or 0, stdout, stderr, timed_out)


async def _stop(child: Child) -> None:
    await child.end()
    await _within(GRACE_SECONDS, child.exited)


async def _within(seconds: float | None, event: asyncio.Event) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
