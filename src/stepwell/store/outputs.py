"""Stored output, read back: its start is in the journal, and the rest of a long one is kept apart."""

import codecs
from collections.abc import Iterator
from typing import Any

from stepwell.engine.effects.system import ProcessResult
from stepwell.engine.notices import Printed, StepBegan
from stepwell.store import NO_END, RunInfo, Store
from stepwell.store.events import Settled, Spilled, Wrote

PAGE = 256 * 2**10
WIDEST_CHARACTER = 4


def read_output(store: Store, info: RunInfo, request: int, offset: int = 0, limit: int = PAGE) -> tuple[str, int, int]:
    """A page of one request's output, the offset of the next page, and the size so far. All three count bytes.

    A negative `request` is minus the seq of a step's beginning, and gives what that step printed itself. A page never
    ends within a character. For the very latest of a live run, call its journal's `secure` first.
    """
    start, spilled = _stored(store, info, request)
    offset, limit = min(max(offset, 0), NO_END), max(limit, WIDEST_CHARACTER)
    raw, size = start[offset : offset + limit], len(start)
    if spilled:
        rest, more = store.database.read_output(info.id, request, max(offset - size, 0), limit - len(raw))
        raw, size = raw + rest, size + more
    text, used = codecs.utf_8_decode(raw, "replace", offset + len(raw) >= size)
    return text, min(offset + used, size), size


def spilled_bytes(store: Store, info: RunInfo, request: int) -> Iterator[bytes]:
    """What follows a Spilled event, a page at a time."""
    offset = 0
    while page := store.database.read_output(info.id, request, offset, PAGE)[0]:
        yield page
        offset += len(page)


def spilled_text(store: Store, info: RunInfo, request: int) -> Iterator[str]:
    """Bytes that are not UTF-8 stand as lone surrogates."""
    pages = codecs.iterdecode(spilled_bytes(store, info, request), "utf-8", "surrogateescape")
    yield next(pages, "\n[stepwell: the rest of this output cannot be read: it is not in the store]\n")
    yield from pages


def collected(value: Any) -> str:
    """The output that an outcome holds itself, since it was collected and never written."""
    return value.stdout + value.stderr if isinstance(value, ProcessResult) else ""


def _stored(store: Store, info: RunInfo, request: int) -> tuple[bytes, bool]:
    texts, spilled = [], False
    if request < 0:
        texts = list(_printed(store, info, -request))
    for record in store.about(info, request, (Wrote, Spilled, Settled)) if request > 0 else ():
        if isinstance(record.event, Spilled):
            spilled = True
        else:
            texts.append(record.event.text if isinstance(record.event, Wrote) else collected(record.event.value))
    return "".join(texts).encode(errors="surrogateescape"), spilled


def _printed(store: Store, info: RunInfo, seq: int) -> Iterator[str]:
    records = store.records(info, seq - 1, (StepBegan, Printed), page=50)
    if (began := next(records, None)) is None or began.seq != seq:
        return
    for event in (record.event for record in records if record.event.task == began.event.task):
        if isinstance(event, StepBegan):
            return
        yield event.text
