"""A run as server-sent events.

Nothing is queued for a client. The stream reads the journal a page at a time, and only when the last page has been
taken, so a slow client or a flood of output costs no memory, and a run of another process streams like any other.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from itertools import islice
from typing import Any

from stepwell.engine.effects.descriptions import describe_effect
from stepwell.engine.effects.people import Question
from stepwell.engine.effects.shell import ShellResult
from stepwell.engine.effects.system import ProcessResult
from stepwell.engine.notices import Printed, Remarked, Request
from stepwell.frontends.web.replies import EXPECTED, escaped
from stepwell.frontends.web.site import ENDED, Visit
from stepwell.history import moments
from stepwell.store import RunInfo
from stepwell.store.events import Record, Settled, Spilled, Wrote, is_moment, timestamp

KINDS = (*moments.KINDS, Request, Wrote, Printed, Spilled, Remarked)
PAGE = 50
LONGEST_TEXT = 32 * 2**10
TICK = 0.1  # seconds between looks at the run
HEARTBEAT = 15.0  # proxies drop a silent connection


async def stream(visit: Visit, run_id: str, after: int) -> AsyncIterator[str]:
    site, shown, pages = visit.site, None, 0
    looked = spoke = 0.0
    while not site.registry.closing:
        try:
            site.holder(visit.token)  # a token or a share may be withdrawn at any time
            info = visit.run(run_id)
            over = info.status in ENDED or bool(site.accounts.successor(info))
            records = list(islice(site.store.records(info, after, KINDS, PAGE), PAGE))
            behind = len(records) == PAGE
            text = "".join(map(_told, records))
            if not behind or time.monotonic() - looked > TICK:
                looked = time.monotonic()
                if shown != (shown := _fingerprint(visit, info)):
                    debugger = await site.registry.look(info)
                    text += _event("state", visit.standing(debugger)) if debugger.run.info.id == run_id else ""
        except EXPECTED as error:
            yield _event("error", {"detail": str(error)})
            return
        if text or time.monotonic() - spoke > HEARTBEAT:
            spoke = time.monotonic()
            yield text or ":\n\n"
        if over and not behind:
            yield _event("end", {"status": info.status})
            return
        after = records[-1].seq if records else after
        pages = pages + 1 if behind else 0
        await (site.registry.pacer.give_way("", pages) if behind else asyncio.sleep(TICK))


def _fingerprint(visit: Visit, info: RunInfo) -> object:
    """Changes whenever the state view would, and is far cheaper."""
    site, summary = visit.site, visit.summary(info)
    if (debugger := site.registry.live.get(info.id)) is None:
        return summary, site.store.end(info), site.accounts.breakpoints(info)
    run = debugger.run
    return (
        summary,
        *(run.journal.seq, debugger.status, debugger.reason, tuple(debugger.breakpoints.values())),
        debugger.asking and debugger.asking.id,
        debugger.viewing and debugger.viewing.seq,
        sum(output.size for output in run.recent.outputs.values()),
    )


def _told(record: Record) -> str:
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
            return ""
    return f"id: {record.seq}\n" + _event(name, {"seq": record.seq, "timestamp": timestamp(record.at)} | data)


def _event(name: str, data: Any) -> str:
    """Some clients take U+2028 and its like for the end of a line."""
    return f"event: {name}\ndata: {escaped(data)}\n\n"
