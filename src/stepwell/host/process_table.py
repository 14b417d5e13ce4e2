"""This machine's processes, from /proc or else from `ps`."""

import os
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

PROC = Path("/proc")


class Process(NamedTuple):
    pid: int
    parent: int
    group: int
    session: int = 0
    birth: int = 0  # in clock ticks since boot; 0 where that is not known


def parse_stat(line: bytes) -> Process | None:
    """A line of /proc/PID/stat. None if the process is dead."""
    fields = line.rpartition(b") ")[2].split()  # the name before this may hold anything
    if len(fields) < 20 or fields[0] in b"ZX":
        return None
    return Process(int(line.split(None, 1)[0]), int(fields[1]), int(fields[2]), int(fields[3]), int(fields[19]))


def parse_ps(line: bytes) -> Process | None:
    """A line of `ps -o pid= -o ppid= -o pgid= -o stat=`. None if the process is dead."""
    *numbers, state = line.split() or [b""]
    if len(numbers) != 3 or state.startswith(b"Z") or not all(number.isdigit() for number in numbers):
        return None
    return Process(*map(int, numbers))


def look_up(pid: int) -> Process | None:
    try:
        return parse_stat((PROC / str(pid) / "stat").read_bytes())
    except OSError:
        return None


def in_session(session: int) -> list[Process]:
    if not (PROC / "self/stat").exists():
        return _in_session_by_ps(session)
    pids = (int(entry.name) for entry in os.scandir(PROC) if entry.name.isdigit())
    return [process for pid in pids if _session_of(pid) == session and (process := look_up(pid))]


def _in_session_by_ps(session: int) -> list[Process]:
    listing = subprocess.run(["ps", "-A", "-opid=", "-oppid=", "-opgid=", "-ostat="], capture_output=True).stdout
    processes = filter(None, map(parse_ps, listing.splitlines()))
    return [process._replace(session=session) for process in processes if _session_of(process.pid) == session]


def _session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None


def send(number: int, pids: Iterable[int]) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)
