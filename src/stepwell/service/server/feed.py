"""A run's events and state, as they happen.

Nothing is queued for a client. The feed reads the journal a page at a time, and only when the last page has been
taken, so a slow client or a flood of output costs no memory, and a run of another process streams like any other.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from itertools import islice
from typing import Any, NamedTuple

from stepwell.engine.effects.descriptions import describe_effect
from stepwell.engine.effects.people import Question
from stepwell.engine.effects.shell import ShellResult
from stepwell.engine.effects.system import ProcessResult
from stepwell.engine.notices import Printed, Remarked, Request
from stepwell.history import moments
from stepwell.service.server.workspace import ENDED, Caller
from stepwell.store import RunInfo
from stepwell.store.events import Record, Settled, Spilled, Wrote, is_moment, timestamp

KINDS = (*moments.KINDS, Request, Wrote, Printed, Spilled, Remarked)
PAGE = 50
LONGEST_TEXT = 32 * 2**10
TICK = 0.1  # seconds between looks at the run


class Event(NamedTuple):
    name: str
    data: dict[str, Any]
    seq: int = 0  # of those that come from the journal


async def follow(caller: Caller, run_id: str, after: int) -> AsyncIterator[list[Event]]:
    """What is new at each look, which may be nothing. Raises once the token or the share is withdrawn."""
    workspace, shown, pages, looked = caller.workspace, None, 0, 0.0
    while not workspace.registry.closing:
        workspace.holder(caller.token)
        info = caller.run(run_id)
        over = info.status in ENDED or bool(workspace.accounts.successor(info))
        records = list(islice(workspace.store.records(info, after, KINDS, PAGE), PAGE))
        behind = len(records) == PAGE
        events = [event for event in map(_told, records) if event]
        if not behind or time.monotonic() - looked > TICK:
            looked = time.monotonic()
            if shown != (shown := _fingerprint(caller, info)):
                debugger = await workspace.registry.look(info)
                events += [Event("state", caller.snapshot(debugger))] if debugger.run.info.id == run_id else []
        yield events
        if over and not behind:
            yield [Event("end", {"status": info.status})]
            return
        after = records[-1].seq if records else after
        pages = pages + 1 if behind else 0
        await (workspace.registry.pacer.give_way("", pages) if behind else asyncio.sleep(TICK))


def _fingerprint(caller: Caller, info: RunInfo) -> object:
    """Changes whenever the state view would, and is far cheaper."""
    workspace, summary = caller.workspace, caller.summary(info)
    if (debugger := workspace.registry.live.get(info.id)) is None:
        return summary, workspace.store.end(info), workspace.accounts.breakpoints(info)
    run = debugger.run
    return (
        summary,
        *(run.journal.seq, debugger.status, debugger.reason, tuple(debugger.breakpoints.values())),
        debugger.asking and debugger.asking.id,
        debugger.viewing and debugger.viewing.seq,
        sum(output.size for output in run.recent.outputs.values()),
    )


def _told(record: Record) -> Event | None:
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
        case _ if is_moment(record):
            name, data = "history", moments.moment(record)
        case _:
            return None
    return Event(name, {"seq": record.seq, "timestamp": timestamp(record.at)} | data, record.seq)
