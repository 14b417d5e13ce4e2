"""A run's events and state, as they happen.

Nothing is queued for a client. The feed reads the journal a page at a time, and only when the last page has been
taken, so a slow client or a flood of output costs no memory, and a run of another process streams like any other.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from stepwell.engine.effects.descriptions import describe_effect
from stepwell.engine.effects.people import Question
from stepwell.engine.effects.shell import ShellResult
from stepwell.engine.effects.system import ProcessResult
from stepwell.engine.notices import Printed, Remarked, Request, Shown
from stepwell.gradual import gradually
from stepwell.history import moments
from stepwell.service.listing.markdown import markdown_rows
from stepwell.service.server.workspace import ENDED, Caller
from stepwell.store import RunInfo
from stepwell.store.events import Record, Settled, Spilled, Wrote, timestamp

KINDS = (*moments.KINDS, Request, Wrote, Printed, Spilled, Remarked, Shown)
PAGE = 50
LONGEST_TEXT = 32 * 2**10
TICK = 0.1  # seconds between states, while there are pages of events to catch up with


class Event(NamedTuple):
    name: str
    data: dict[str, Any]
    seq: int = 0  # of those that come from the journal


async def follow(caller: Caller, run_id: str, after: int) -> AsyncIterator[list[Event]]:
    """What is new at each look, which may be nothing. Raises once the token or the share is withdrawn."""
    workspace, registry = caller.workspace, caller.workspace.registry
    narrator = moments.narrator_at(workspace.store, caller.run(run_id), after)
    shown: object = None
    pages, looked = 0, 0.0
    while not registry.closing:
        caller = caller.renewed()
        info, news, state = caller.run(run_id), registry.news(run_id), []
        over = info.status in ENDED or bool(workspace.accounts.successor(info))
        if not pages or time.monotonic() - looked > TICK:
            looked = time.monotonic()
            # The state comes first, since that puts the latest events in the store.
            if (remote := await registry.placement.snapshot(info, caller.token)) is not None:
                state = [Event("state", remote)] if shown != (shown := remote) else []
            elif shown != (shown := _fingerprint(caller, info)):
                debugger = await registry.look(info)
                state = [Event("state", caller.snapshot(debugger))] if debugger.run.info.id == run_id else []
        page = islice(workspace.store.records(info, after, KINDS, PAGE), PAGE)
        records: list[Record] = await gradually(partial(list, page), partial(registry.pacer.give_way, ""))
        yield [*filter(None, (_told(record, narrator(record)) for record in records)), *state]
        after, pages = records[-1].seq if records else after, pages + 1 if len(records) == PAGE else 0
        if pages:
            await registry.pacer.give_way("", pages)
        elif over and shown == _fingerprint(caller, info):
            yield [Event("end", {"status": info.status})]
            return
        else:
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), registry.placement.poll_seconds)


def _fingerprint(caller: Caller, info: RunInfo) -> object:
    """Changes whenever the state view would, and is far cheaper."""
    workspace, summary = caller.workspace, caller.summary(info)
    if (debugger := workspace.registry.live.get(info.id)) is None:
        return summary, workspace.store.end(info), workspace.accounts.breakpoints(info)
    run = debugger.run
    return (
        summary,
        *(run.journal.seq, debugger.status, debugger.reason, [each.view() for each in debugger.breakpoints.values()]),
        debugger.asking and debugger.asking.id,
        debugger.viewing and debugger.viewing.seq,
        sum(output.size for output in run.recent.outputs.values()),
    )


def _told(record: Record, entry: dict[str, Any] | None) -> Event | None:
    data: dict[str, Any]
    match record.event:
        case Request(task, request, effect) if effect.touches_world and not isinstance(effect, Question):
            name, data = "command", {"task": task, "output_id": f"cmd_{request}", "where": getattr(effect, "where", "")}
            data["command"] = describe_effect(effect)[:LONGEST_TEXT]
        case Wrote(task, request, text):
            name, data = "output", {"task": task, "output_id": f"cmd_{request}", "text": text}
        case Printed(task, text):
            name, data = "output", {"task": task, "output_id": None, "text": text[:LONGEST_TEXT]}
        case Settled(task, _, request, ShellResult(status=status) | ProcessResult(status=status)):
            name, data = "exit", {"task": task, "output_id": f"cmd_{request}", "exit_code": status}
        case Spilled(task, request):
            name, data = "overflow", {"task": task, "output_id": f"cmd_{request}"}
        case Remarked(task, text, level):
            name, data = "remark", {"task": task, "level": level, "text": text[:LONGEST_TEXT]}
        case Shown(task, place) if place.prose.strip():
            name, data = "prose", {"task": task, "text": place.prose, "rows": list(markdown_rows(place.prose, ()))}
        case _ if entry is not None:
            name, data = "history", entry
        case _:
            return None
    return Event(name, {"seq": record.seq, "timestamp": timestamp(record.at)} | data, record.seq)
