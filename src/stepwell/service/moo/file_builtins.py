"""The `file_` builtins. All are for wizards, and none lets another task run."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import IO

from stepwell.moo.builtins.declare import wizard_builtin
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.builtin import Builtin
from stepwell.moo.values import Err, Limits, MooError, Value, fold
from stepwell.moo.values.text import from_binary, raw_bytes, to_binary
from stepwell.service.moo.folder import Folder

MAX_FILES = 256
MODE = re.compile(r"[rwa][-+][tb][fn]")  # read, write or append; both ways; text or binary; flush after each write
UNPRINTABLE = bytes(byte for byte in range(256) if not 32 <= byte < 127)
WHENCE = {"seek_set": os.SEEK_SET, "seek_cur": os.SEEK_CUR, "seek_end": os.SEEK_END}
TYPES = {stat.S_IFREG: "reg", stat.S_IFDIR: "dir", stat.S_IFIFO: "fifo", stat.S_IFBLK: "block", stat.S_IFSOCK: "socket"}


@dataclass
class OpenFile:
    name: str
    mode: str
    stream: IO[bytes]
    at_end: bool = False  # a read has tried to pass it

    def decoded(self, raw: bytes) -> str:
        return to_binary(raw) if self.mode[2] == "b" else raw.translate(None, UNPRINTABLE).decode()

    def write(self, text: str, ending: bytes = b"") -> int:
        written = self.stream.write((from_binary(text) if self.mode[2] == "b" else raw_bytes(text)) + ending)
        if self.mode[3] == "f":
            self.stream.flush()
        return written

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> None:
        self.stream.seek(offset, whence)
        self.at_end = False

    def lines(self, limits: Limits) -> Iterator[bytes]:
        while line := self.stream.readline(min(limits.string, 2**31) + 1):
            limits.allow_string(len(line))
            self.at_end = not line.endswith(b"\n")
            yield line
        self.at_end = True


class Files:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._open: dict[int, OpenFile] = {}
        self._handles = count(1)

    def builtins(self) -> list[Builtin]:
        return [wizard_builtin(getattr(self, name)) for name in vars(Files) if name.startswith("file_")]

    def close(self) -> None:
        while self._open:
            with suppress(OSError):
                self._open.popitem()[1].stream.close()

    def file_open(self, act: Activation, name: str, mode: str) -> int:
        with self._at(name) as path:
            if not MODE.fullmatch(mode):
                raise MooError(Err.INVARG, "Invalid mode string", mode)
            if len(self._open) >= act.realm.options.count("file_io_max_files", MAX_FILES):
                raise MooError(Err.QUOTA, "Too many files open")
            stream = open(path, mode[:2].rstrip("-") + "b", opener=_without_blocking)  # noqa: SIM115
        if not self._open:
            self._handles = count(1)
        self._open[handle := next(self._handles)] = OpenFile(name, mode, stream)
        return handle

    def file_close(self, handle: int) -> None:
        with self._using(handle):
            self._open.pop(handle).stream.close()

    def file_handles(self) -> list[int]:
        return list(self._open)

    def file_name(self, handle: int) -> str:
        with self._using(handle) as file:
            return file.name

    def file_openmode(self, handle: int) -> str:
        with self._using(handle) as file:
            return file.mode

    def file_readline(self, limits: Limits, handle: int) -> str:
        with self._using(handle, reading=True) as file:
            return file.decoded(next(file.lines(limits), None) or _end_of_file())

    def file_readlines(self, limits: Limits, handle: int, first: int, last: int) -> list[str]:
        """The file is left at the first of them."""
        if not 1 <= first <= last:
            raise MooError(Err.INVARG)
        with self._using(handle, reading=True) as file:
            file.seek(0)
            if sum(1 for _ in islice(file.lines(limits), first - 1)) < first - 1:
                _end_of_file()
            start, lines = file.stream.tell(), []
            for line in islice(file.lines(limits), last - first + 1):
                lines.append(file.decoded(line))
                limits.allow_string(file.stream.tell() - start)
            file.seek(start)
            return lines

    def file_read(self, limits: Limits, handle: int, size: int) -> str:
        with self._using(handle, reading=True) as file:
            left = max(os.fstat(file.stream.fileno()).st_size - file.stream.tell(), 0)
            limits.allow_string(min(size, left))
            raw = file.stream.read(max(min(size, left + 2**16), 0))
            file.at_end = len(raw) < size
            return file.decoded(raw or _end_of_file())

    def file_grep(self, limits: Limits, handle: int, text: str, every: int = 0) -> list[Value]:
        with self._using(handle, reading=True) as file:
            file.seek(0)
            lines, wanted = enumerate(file.lines(limits), 1), raw_bytes(text).lower()
            found = ([line.removesuffix(b"\n").decode("latin-1"), n] for n, line in lines if wanted in line.lower())
            return list(islice(found, None if every else 1))

    def file_count_lines(self, limits: Limits, handle: int) -> int:
        with self._using(handle, reading=True) as file:
            file.seek(0)
            return sum(1 for _ in file.lines(limits))

    def file_writeline(self, handle: int, text: str) -> None:
        with self._using(handle, writing=True) as file:
            file.write(text, b"\n")

    def file_write(self, handle: int, text: str) -> int:
        with self._using(handle, writing=True) as file:
            return file.write(text)

    def file_flush(self, handle: int) -> None:
        with self._using(handle) as file:
            file.stream.flush()

    def file_seek(self, handle: int, offset: int, whence: str) -> None:
        with self._using(handle) as file:
            if fold(whence) not in WHENCE:
                raise MooError(Err.INVARG, "Invalid whence")
            file.seek(offset, WHENCE[fold(whence)])

    def file_tell(self, handle: int) -> int:
        with self._using(handle) as file:
            return file.stream.tell()

    def file_eof(self, handle: int) -> bool:
        with self._using(handle) as file:
            return file.at_end

    def file_stat(self, file: Value) -> list[Value]:
        """The two empty strings stand for an owner and a group."""
        facts = self._stat(file)
        times = int(facts.st_atime), int(facts.st_mtime), int(facts.st_ctime)
        return [facts.st_size, _type(facts), _mode(facts), "", "", *times]

    def file_size(self, file: Value) -> int:
        return self._stat(file).st_size

    def file_type(self, file: Value) -> str:
        return _type(self._stat(file))

    def file_mode(self, file: Value) -> str:
        return _mode(self._stat(file))

    def file_last_access(self, file: Value) -> int:
        return int(self._stat(file).st_atime)

    def file_last_modify(self, file: Value) -> int:
        return int(self._stat(file).st_mtime)

    def file_last_change(self, file: Value) -> int:
        return int(self._stat(file).st_ctime)

    def file_list(self, name: str, detailed: Value = 0) -> list[Value]:
        with self._at(name) as path:
            entries = sorted(path.iterdir())
            if not detailed:
                return [entry.name for entry in entries]
            found = [(entry.name, entry.stat() if self._folder.holds(entry) else entry.lstat()) for entry in entries]
            return [[name, _type(facts), _mode(facts), facts.st_size] for name, facts in found]

    def file_mkdir(self, name: str) -> None:
        with self._at(name) as path:
            path.mkdir()

    def file_rmdir(self, name: str) -> None:
        with self._at(name) as path:
            path.rmdir()

    def file_remove(self, name: str) -> None:
        with self._at(name) as path:
            (path.rmdir if path.is_dir() and not path.is_symlink() else path.unlink)()

    def file_rename(self, old: str, new: str) -> None:
        with self._at(old) as source, self._at(new) as target:
            source.rename(target)

    def file_chmod(self, name: str, mode: str) -> None:
        if not re.fullmatch("[0-7]{3}", mode):
            raise MooError(Err.INVARG, "Invalid mode string")
        with self._at(name) as path:
            path.chmod(int(mode, 8))

    def _stat(self, file: Value) -> os.stat_result:
        if type(file) is str:
            with self._at(file) as path:
                return path.stat()
        with self._using(file) as opened:
            opened.stream.flush()
            return os.fstat(opened.stream.fileno())

    @contextmanager
    def _at(self, name: str) -> Iterator[Path]:
        with _file_errors(name):
            yield self._folder.path(name)

    @contextmanager
    def _using(self, handle: Value, *, reading: bool = False, writing: bool = False) -> Iterator[OpenFile]:
        if type(handle) is not int or (file := self._open.get(handle)) is None:
            raise MooError(Err.INVARG, "Invalid FHANDLE", handle)
        if (reading and not file.stream.readable()) or (writing and not file.stream.writable()):
            raise MooError(Err.INVARG, f"File is open {'write' if reading else 'read'}-only", handle)
        with _file_errors(file.name):
            yield file


@contextmanager
def _file_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, OverflowError, ValueError) as error:
        raise MooError(Err.FILE, getattr(error, "strerror", None) or str(error), name) from None


def _without_blocking(path: str, flags: int) -> int:
    """Or a named pipe would stop the whole world."""
    return os.open(path, flags | os.O_NONBLOCK, 0o666)


def _end_of_file() -> bytes:
    raise MooError(Err.FILE, "End of file", "End of file")


def _type(facts: os.stat_result) -> str:
    return TYPES.get(stat.S_IFMT(facts.st_mode), "unknown")


def _mode(facts: os.stat_result) -> str:
    return f"{facts.st_mode & 0o777:03o}"
