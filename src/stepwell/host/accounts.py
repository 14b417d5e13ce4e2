"""Another account of this machine, as which a server runs a user's commands and reads and writes their files."""

import os
import pwd
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from stepwell.engine.text import BadInput

PRIVATE_FILES = 0o077
FILE_SECONDS = 10.0
NO_SUCH_FILE, NOT_A_FILE = 44, 45
READ = f'[ -e "$1" ] || exit {NO_SUCH_FILE}; [ -f "$1" ] || exit {NOT_A_FILE}; exec head -c "$2" -- "$1"'
WRITE = 'mkdir -p -- "${1%/*}/" && exec cat >"$1"'
APPEND = 'mkdir -p -- "${1%/*}/" && exec cat >>"$1"'
PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL = 47, 4


class Account(NamedTuple):
    name: str
    uid: int
    gid: int
    groups: tuple[int, ...]
    home: str

    @classmethod
    def find(cls, name: str | int) -> "Account":
        """By name or by id. An id needs no entry in the machine's list of accounts. Raises KeyError."""
        try:
            entry = pwd.getpwuid(name) if isinstance(name, int) else pwd.getpwnam(name)
        except KeyError:
            if isinstance(name, str) or not 0 <= name < 2**32 - 1:
                raise
            return cls(str(name), name, name, (), "/nonexistent")
        groups = tuple(os.getgrouplist(entry.pw_name, entry.pw_gid))
        return cls(entry.pw_name, entry.pw_uid, entry.pw_gid, groups, entry.pw_dir)

    @property
    def credentials(self) -> dict[str, Any]:
        """The arguments with which `subprocess` starts a program as this account."""
        return {"user": self.uid, "group": self.gid, "extra_groups": self.groups, "umask": PRIVATE_FILES}

    def take(self, descriptor: int) -> None:
        """Make a pipe or a terminal its own, which it can then open again, as /dev/stderr or by name."""
        os.fchown(descriptor, self.uid, -1)

    def read(self, path: Path, limit: int) -> bytes:
        """By a process of its own: in this one, /proc/self would lead to the server's files. Raises OSError."""
        with suppress(PermissionError):  # most files that are only looked for are not there, which takes no process
            path.lstat()
        return self._run(READ, [str(path), str(limit)])

    def has_file(self, path: Path) -> bool:
        with suppress(OSError):
            self.read(path, 0)
            return True
        return False

    def write(self, path: Path, data: bytes, append: bool) -> None:
        """Makes the folders above it too. Raises OSError."""
        self._run(APPEND if append else WRITE, [str(path)], data)

    def check(self) -> None:
        """Raises BadInput if this process cannot act as it."""
        reader, writer = os.pipe()
        try:
            self.take(writer)
            self._run(":", [])
        except OSError as error:
            needs = "the capabilities CAP_SETUID, CAP_SETGID, CAP_CHOWN and CAP_KILL"
            raise BadInput(f"cannot run commands as {self.name}: {error.strerror}. That needs {needs}") from None
        finally:
            os.close(reader)
            os.close(writer)

    def _run(self, script: str, arguments: Sequence[str], given: bytes = b"") -> bytes:
        import subprocess  # slow to import, and every run loads this module

        command = ["/bin/sh", "-c", script, "sh", *arguments]
        try:
            done = subprocess.run(
                command, input=given, capture_output=True, timeout=FILE_SECONDS, start_new_session=True,
                cwd="/", env={"PATH": os.defpath}, **self.credentials,
            )  # fmt: skip
        except subprocess.TimeoutExpired:
            raise OSError(0, f"it took more than {FILE_SECONDS:g} s") from None
        if done.returncode == NO_SUCH_FILE:
            raise FileNotFoundError
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition(": ")[2]
            raise OSError(0, "it is no regular file" if done.returncode == NOT_A_FILE else cause)
        return bytes(done.stdout)


def keep_capabilities_from_commands() -> None:
    """systemd grants them as ambient ones, which every program that we start would inherit.

    Call it before any thread starts: each has its own.
    """
    import ctypes

    if prctl := getattr(ctypes.CDLL(None), "prctl", None):
        prctl(PR_CAP_AMBIENT, *map(ctypes.c_ulong, (PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)))
