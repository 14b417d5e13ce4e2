"""The migration of format 1's events, which were objects with their class under "$", and were keyed by fuel.

Such a run has no checkpoint. Its first resume replays all of its events, and then writes one.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from sqlite3 import Connection
from typing import Any

from stepwell.engine.effects.people import Reply
from stepwell.engine.inputs import Start
from stepwell.engine.notices import Request
from stepwell.store import codec
from stepwell.store.events import Record, Running, Settled, Spent
from stepwell.store.names import type_of
from stepwell.store.usage import UsageTotals

Row = tuple[int, int, float, str, str, str]  # run, seq, at, actor, kind, body
# Such a run ordered "10" before "9". By today's rule, its replay would take other branches, or repeat a round.
ITS_OWN_RULES = {"runbook.text_order": True}


def rewrite_events(connection: Connection) -> None:
    rows = connection.execute("SELECT run, seq, at, actor, kind, body FROM events_1 ORDER BY run, seq")
    for _, of_one_run in groupby(rows, lambda row: row[0]):
        connection.executemany("INSERT INTO events VALUES (?1,?2,?3,?4,?5 != 'Wrote',?5,?6)", _rewritten(of_one_run))


def _rewritten(rows: Iterator[Row]) -> Iterator[Row]:
    usage, requests = UsageTotals(), dict[int, Request]()
    for run, seq, at, actor, kind, body in rows:
        try:
            if kind == codec.PACK:
                body = codec.dump([(earlier, *notice) for earlier, _, *notice in json.loads(body)])
            else:
                event = _decoded(json.loads(body))
                usage(Record(seq, at, actor, event))
                if isinstance(event, Start):
                    event = event._replace(locals=ITS_OWN_RULES)
                elif isinstance(event, Request):
                    requests[event.task] = event
                elif isinstance(event, Running) and event.task in requests:
                    event = event._replace(request=requests[event.task].id)
                elif isinstance(event, Settled) and isinstance(event.value, Reply) and event.task in requests:
                    event = event._replace(value=_as_it_was_meant(event.value, requests[event.task].effect))
                body = codec.dump(event)
        except (ValueError, KeyError, TypeError, AttributeError):
            pass  # a damaged event stays as it is, and keeps no other run from being read
        yield run, seq, at, actor, kind, body
    if usage.calls:
        yield run, seq + 1, at, "", codec.kind_of(Spent), codec.dump(Spent(asdict(usage)))


def _as_it_was_meant(reply: Reply, question: Any) -> Reply:
    """To skip "Stay?" was to go on on this machine."""
    if reply.action == "skip" and any(doubt.kind == "stay" for doubt in getattr(question, "doubts", ())):
        return reply._replace(action="here")
    return reply._replace(restarts=False)


def _decoded(data: Any) -> Any:
    if isinstance(data, list):
        return [_decoded(item) for item in data]
    if not isinstance(data, dict):
        return data
    if not (tag := data.get("$")):
        return {key: _decoded(item) for key, item in (data if tag is None else data["items"]).items()}
    return codec.build(type_of(tag), {name: _decoded(item) for name, item in data.items() if name != "$"})
