"""The file that carries a run to another store. It is a released format.

It is JSON lines in gzip, whose checksum covers all of it. The first line is a Header. Each further one is the name of
a kind of piece and its fields, and the last is ["end"]. Events and checkpoints are in the store's own format.
"""

import gzip
import json
import re
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import IO, Annotated, Any, Literal

import msgspec

from stepwell.engine.inputs import Start
from stepwell.engine.text import BadInput
from stepwell.runbook.serial import from_text
from stepwell.store import NO_END, RunInfo, codec, storable
from stepwell.store.checkpoints import Catalog, Decoder
from stepwell.store.events import Opened, Spilled
from stepwell.store.options import Options
from stepwell.store.transfer import Annotation, EventRow, Output, Piece, Snapshot

FORMAT = 1
PIECES: dict[str, Any] = {"event": EventRow, "checkpoint": Snapshot, "annotation": Annotation, "output": Output}
LONGEST_LINE = 2**28  # bytes
LAST_TIME = 2**37  # seconds, and within the years that a date can have
DAMAGE = (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, AttributeError, RecursionError)


class Header(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    stepwell_run: Literal[1]  # the format's number
    written_by: str  # the release
    id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{10}\Z")]  # the store makes files' names of it
    name: str
    file: str
    language: Literal["runbook", "neuro", "moo"]
    directory: str
    started: Annotated[float, msgspec.Meta(ge=0, le=LAST_TIME)]
    status: Literal["completed", "failed", "stopped", "waiting", "interrupted", "crashed"]
    step: str


def write(file: IO[bytes], run: RunInfo, pieces: Iterable[Piece]) -> None:
    header = {"stepwell_run": FORMAT, "written_by": version("stepwell")}
    header |= {name: getattr(run, name) for name in Header.__struct_fields__ if name not in header}
    names = {kind: name for name, kind in PIECES.items()}
    with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
        packed.write(_line(header))
        for piece in pieces:
            packed.write(_line([names[type(piece)], *piece]))
        packed.write(_line(["end"]))


def _line(data: object) -> bytes:
    return f"{json.dumps(data, separators=(',', ':'), default=lambda raw: b64encode(raw).decode())}\n".encode()


class Archive:
    """Raises BadInput, and only once `verify` has returned is the file known to be whole."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name
        try:
            first = next(self._lines())
            number = first["stepwell_run"] + 0
        except (*DAMAGE, StopIteration):
            raise BadInput("this is not a file that 'stepwell export' wrote, or it is damaged", name) from None
        self._writer = re.sub(r"[^\w.+-]", "", str(first.get("written_by")))[:40]
        if number > FORMAT:
            raise BadInput(
                f"it was written by a newer stepwell ({self._writer}, in format {number}; this one reads up to "
                f"{FORMAT}). Upgrade stepwell",
                name,
            )
        with self._refusing():
            self.header = msgspec.convert(first, Header)

    def pieces(self) -> Iterator[Piece]:
        with self._refusing():
            lines = self._lines()
            next(lines)
            for name, *fields in lines:
                if name == "end" and next(lines, None) is None:
                    return
                yield msgspec.convert(fields, PIECES[name])
            raise EOFError("it is cut short")

    def verify(self, catalog: Catalog) -> int:
        """That this release can read every event, and the last checkpoint. Returns the last seq."""
        end, started, checkpoint, sizes = 0, False, list[str](), dict[int, int]()
        with self._refusing():
            for piece in self.pieces():
                _require(all(map(_is_storable, piece)) and 0 <= getattr(piece, "at", 0) <= LAST_TIME, "a field")
                match piece:
                    case EventRow():
                        events = _events(piece)
                        _require(piece.seq == end + len(events) > end, f"event {end + 1}")
                        end, started = piece.seq, started or isinstance(events[0], Start)
                        sizes |= {each.request: 0 for each in events if isinstance(each, Spilled)}
                    case Snapshot(seq, whole, body):
                        _require(seq <= end and (whole or bool(checkpoint)), "a checkpoint")
                        checkpoint[0 if whole else len(checkpoint) :] = [body]
                    case Annotation(kind=kind, body=body):
                        codec.load(kind, body)
                    case Output(request, offset, data):
                        _require(sizes[request] == offset, "a command's output")
                        sizes[request] += len(data)
            _require(started, "the run's start")
            if checkpoint:
                Decoder(checkpoint, catalog).shared()
        return end

    def _lines(self) -> Iterator[Any]:
        self._file.seek(0)
        with gzip.GzipFile(fileobj=self._file, mode="rb") as packed:
            while line := packed.readline(LONGEST_LINE):
                yield json.loads(line)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except (*DAMAGE, msgspec.ValidationError) as error:
            ours = self._writer == version("stepwell")
            cause = "it is damaged" if ours else f"it is damaged, or stepwell {self._writer} is newer than this one"
            raise BadInput(f"{cause} ({type(error).__name__}: {str(error)[:200]})", self._name) from None


def _events(row: EventRow) -> list[Any]:
    if row.kind == codec.PACK:
        return [record.event for record in codec.unpack(row.seq, row.at, row.body, (), range(NO_END))]
    match event := codec.load(row.kind, row.body):
        case Opened(options=options):
            Options(**options)
        case Start(source) if source.language == "runbook":
            from_text(source.text)
    return [event]


def _is_storable(field: object) -> bool:
    return 0 <= field < NO_END if isinstance(field, int) else not isinstance(field, str) or storable(field) == field


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} is missing or wrong")
