"""This machine's processes, from /proc or else from `ps`, and the one place from which they are signalled."""

import os
import signal
import subprocess
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

PROC = Path("/proc")
STAT_BYTES = 4096


class Process(NamedTuple):
    pid: int
    parent: int
    group: int
    session: int = 0
    birth: int = 0  # in clock ticks since boot; 0 where that is not known
    name: str = ""  # of its program; its arguments may hold a secret


def parse_stat(line: bytes) -> Process | None:
    """A line of /proc/PID/stat. None if the process is dead."""
    start, _, rest = line.rpartition(b") ")  # the name before this may hold anything
    pid, _, name = start.partition(b" (")
    fields = rest.split()
    if len(fields) < 20 or fields[0] in b"ZX" or not pid.isdigit():
        return None
    parent, group, session = map(int, fields[1:4])
    return Process(int(pid), parent, group, session, int(fields[19]), name.decode(errors="replace"))


def parse_ps(line: bytes) -> Process | None:
    """A line of `ps -o pid= -o ppid= -o pgid= -o stat= -o comm=`. None if the process is dead."""
    fields = line.decode(errors="replace").split(None, 4)
    if len(fields) != 5 or fields[3].startswith("Z") or not all(number.isdigit() for number in fields[:3]):
        return None
    return Process(int(fields[0]), int(fields[1]), int(fields[2]), name=fields[4].strip().rpartition("/")[2])


def look_up(pid: int) -> Process | None:
    try:
        with open(f"{PROC}/{pid}/stat", "rb", buffering=0) as file:  # noqa: PTH123 - a scan would spend half on Paths
            return parse_stat(file.read(STAT_BYTES))
    except OSError:
        return None


def in_session(session: int) -> list[Process]:
    if session <= 1:  # those are the system's own
        return []
    if not (PROC / "self/stat").exists():
        return _in_session_by_ps(session)
    pids = (int(entry.name) for entry in os.scandir(PROC) if entry.name.isdigit())
    found = (look_up(pid) for pid in pids if _session_of(pid) == session)
    return [process for process in found if process and process.session == session]


def daemons_of(token: str, variable: str) -> list[Process]:
    """Those outside the session of this `session_token` that have `NAME=value` in their environment."""
    leader, birth = map(int, token.split(":")[:2])
    if not birth:
        return []
    table = filter(None, (look_up(int(entry.name)) for entry in os.scandir(PROC) if entry.name.isdigit()))
    # Only later ones are read, since the environment of a process that is stuck in the kernel can block its reader.
    later = (each for each in table if each.birth >= birth and each.session != leader)
    return [process for process in later if variable.encode() in _environment(process.pid)]


def _environment(pid: int) -> list[bytes]:
    try:
        return (PROC / str(pid) / "environ").read_bytes().split(b"\0")
    except OSError:
        return []


def _in_session_by_ps(session: int) -> list[Process]:
    command = ["ps", "-A", "-opid=", "-oppid=", "-opgid=", "-ostat=", "-ocomm="]
    processes = filter(None, map(parse_ps, subprocess.run(command, capture_output=True).stdout.splitlines()))
    return [process._replace(session=session) for process in processes if _session_of(process.pid) == session]


def _session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None


def family(table: Collection[Process], ancestors: Iterable[int]) -> set[int]:
    members = set(ancestors)
    while children := {process.pid for process in table if process.parent in members} - members:
        members |= children
    return members


def clock_ticks() -> int:
    """Now, as /proc gives the births of processes; 0 where it does not."""
    clock = getattr(time, "CLOCK_BOOTTIME", None)
    return 0 if clock is None else int(time.clock_gettime(clock) * os.sysconf("SC_CLK_TCK"))


def session_token(leader: int) -> str:
    """Names a session for `still_running`. Groups that are no part of the work may be added, each after a colon."""
    process = look_up(leader)
    return f"{leader}:{process.birth if process else 0}"


def open_pidfd(pid: int) -> int | None:
    """A descriptor that means this process even after its id has gone to another. None where there is no such thing."""
    try:
        return os.pidfd_open(pid) if hasattr(os, "pidfd_open") else None
    except OSError:
        return None


def send(number: int, processes: Iterable[Process]) -> None:
    """Signals each one that is still the process that was listed."""
    for process in processes:
        # To kill(2), 0 and below mean whole groups, or everyone.
        if process.pid <= 1 or process.pid == os.getpid():
            continue
        pidfd = open_pidfd(process.pid)  # first, so that the check is of the process that gets the signal
        with suppress(ProcessLookupError, PermissionError):
            if _is_same(process):
                os.kill(process.pid, number) if pidfd is None else signal.pidfd_send_signal(pidfd, number)
        if pidfd is not None:
            os.close(pidfd)


def _is_same(process: Process) -> bool:
    if process.birth:
        return (now := look_up(process.pid)) is not None and now.birth == process.birth
    return not process.session or _session_of(process.pid) == process.session
