"""A user at the terminal of a run's command. Each call checks again what they may do."""

from contextlib import suppress

from stepwell.debugger import Debugger, Refused
from stepwell.service.errors import Invalid
from stepwell.service.server.terminal import REPLY, Chunk, terminal_of
from stepwell.service.server.workspace import Caller

LONGEST_WAIT = 0.5  # seconds, and so also the longest that a withdrawn token or share keeps a connection
LARGEST_SIDE = 1000


async def read(
    caller: Caller, run_id: str, terminal_id: int, offset: int, size: tuple[int, int] | None
) -> Chunk | None:
    """The output from `offset` on, once there is any or the size is not `size`. None when the command is over."""
    debugger = caller.workspace.registry.live.get(run_id)
    chunk = await terminal_of(debugger).read(terminal_id, offset, size, LONGEST_WAIT) if debugger else None
    caller.renewed().run(run_id)  # after the wait, during which it may have been withdrawn
    return chunk


def type_keys(caller: Caller, run_id: str, terminal_id: int, client: str, keys: bytes) -> None:
    """`client` tells one connection from another. The journal says who typed into a shared run, and never what."""
    if (debugger := _driven(caller, run_id)) is None:
        return
    screen = (terminal := terminal_of(debugger)).screen
    if screen and screen.number == terminal_id and caller.user not in screen.typists and not REPLY.fullmatch(keys):
        screen.typists.add(caller.user)
        caller.sign(debugger, "to_type")
    if terminal.type(terminal_id, client, keys, debugger.run.dispatcher.approvals.allows_keys):
        with suppress(Refused):  # it has just ended
            debugger.interrupt(caller.user)


def resize(caller: Caller, run_id: str, terminal_id: int, client: str, rows: int, columns: int) -> None:
    if not (0 < rows <= LARGEST_SIDE and 0 < columns <= LARGEST_SIDE):
        raise Invalid(f"a terminal has from 1 to {LARGEST_SIDE} rows and columns", "size")
    if (debugger := _driven(caller, run_id)) is not None:
        terminal_of(debugger).resize(terminal_id, client, (rows, columns))


def _driven(caller: Caller, run_id: str) -> Debugger | None:
    return caller.workspace.registry.live.get(caller.renewed().run(run_id, "drive").id)
