"""Stored output, read back: its start is in the journal, and the rest of a long one is in a file."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stepwell.engine.effects.system import ProcessResult
from stepwell.engine.notices import Printed, StepBegan
from stepwell.store import RunInfo, Store
from stepwell.store.events import Settled, Spilled, Wrote

PAGE = 256 * 2**10
WIDEST_CHARACTER = 4


def read_output(store: Store, info: RunInfo, request: int, offset: int = 0, limit: int = PAGE) -> tuple[str, int, int]:
    """A page of one request's output, the offset of the next page, and the size so far. All three count bytes.

    A negative `request` is minus the seq of a step's beginning, and gives what that step printed itself. A page never
    ends within a character. For the very latest of a live run, call its journal's `secure` first.
    """
    start, rest = _stored(store, info, request)
    offset, limit = max(offset, 0), max(limit, WIDEST_CHARACTER)
    raw, size = start[offset : offset + limit], len(start)
    if rest is not None and rest.exists():
        with store.database.faults(), rest.open("rb") as file:
            file.seek(min(max(offset - len(start), 0), rest.stat().st_size))
            raw += file.read(limit - len(raw))
            size += rest.stat().st_size
    text, used = codecs.utf_8_decode(raw, "replace", offset + len(raw) >= size)
    return text, min(offset + used, size), size


def spilled_text(store: Store, info: RunInfo, request: int) -> Iterator[str]:
    """What follows a Spilled event, a page at a time. Bytes that are not UTF-8 stand as lone surrogates."""
    try:
        with store.output_file(info, request).open(encoding="utf-8", errors="surrogateescape", newline="") as file:
            while page := file.read(PAGE):
                yield page
    except OSError as error:
        yield f"\n[stepwell: the rest of this output cannot be read: {error.strerror}]\n"


def collected(value: Any) -> str:
    """The output that an outcome holds itself, since it was collected and never written."""
    return value.stdout + value.stderr if isinstance(value, ProcessResult) else ""


def _stored(store: Store, info: RunInfo, request: int) -> tuple[bytes, Path | None]:
    texts, rest = [], None
    if request < 0:
        texts = list(_printed(store, info, -request))
    for record in store.about(info, request, (Wrote, Spilled, Settled)) if request > 0 else ():
        if isinstance(record.event, Spilled):
            rest = store.output_file(info, request)
        else:
            texts.append(record.event.text if isinstance(record.event, Wrote) else collected(record.event.value))
    return "".join(texts).encode(errors="surrogateescape"), rest


def _printed(store: Store, info: RunInfo, seq: int) -> Iterator[str]:
    records = store.records(info, seq - 1, (StepBegan, Printed), page=50)
    if (began := next(records, None)) is None or began.seq != seq:
        return
    for event in (record.event for record in records if record.event.task == began.event.task):
        if isinstance(event, StepBegan):
            return
        yield event.text
