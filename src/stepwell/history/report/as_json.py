"""The report as JSON, with all the output that was stored. Fields may be added; none is renamed."""

import json
import re
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from stepwell.engine.effects.models import Usage
from stepwell.history.report.entries import Entry, Output, Step
from stepwell.history.report.timeline import Report
from stepwell.store.events import timestamp
from stepwell.store.usage import UsageTotals

FORMAT = 1
UNDECODED = re.compile("[\ud800-\udfff]")  # bytes that were not UTF-8, which strict readers refuse


def render(report: Report) -> Iterator[str]:
    closed = report.closed
    run = report.info.view() | {
        "seconds": round(report.seconds, 3),
        "exit_status": closed and closed.exit_status,
        "message": closed.message if closed else "",
        "origin": report.origin,
        "alert": report.alerts.view(),
        "people": list(report.people),
        "contexts": [context._asdict() for context in report.contexts],
    }
    whole = {"format": FORMAT, "run": run, "steps": report.results, "usage": _usage(report.usage)}
    whole["not_done"] = [each._asdict() for each in report.omissions]
    yield _dumps(whole | {"variables": report.variables})[:-1] + ', "timeline": ['
    yield from _items(report, report.entries(), "\n")
    yield "\n]}\n"


def _items(report: Report, entries: Iterator[Entry], gap: str = "") -> Iterator[str]:
    for index, entry in enumerate(entries):
        yield ("," if index else "") + gap + _dumps({"type": type(entry).__name__.lower(), **_facts(entry)})[:-1]
        if isinstance(entry, Step):
            yield ', "parts": ['
            yield from _items(report, iter(entry.parts))
            yield "]"
        elif isinstance(entry, Output) or hasattr(entry, "output"):
            output = entry if isinstance(entry, Output) else entry.output
            yield ', "output": "'
            yield from (_dumps(piece)[1:-1] for piece in (report.text(output) if output else ()))
            yield '"'
        yield "}"


def _facts(entry: Entry) -> dict[str, Any]:
    if isinstance(entry, Output):
        return {}
    unsaid = ("seq", "place", "parts", "over", "output", "internal", "transaction")
    facts = {field.name: getattr(entry, field.name) for field in fields(entry) if field.name not in unsaid}
    facts["at"] = timestamp(entry.at)
    facts |= {name: round(facts[name], 3) for name in ("seconds", "waited") if facts.get(name) is not None}
    if isinstance(facts.get("usage"), Usage):
        facts["usage"] = facts["usage"]._asdict()
    if isinstance(entry, Step):
        named = ("address", "number", "section", "file", "line", "kind", "text")
        facts |= {name: getattr(entry.place, name) for name in named}
        facts |= {"where": entry.where, "usage": _usage(entry.usage)}
    return facts


def _usage(tally: UsageTotals) -> dict[str, Any]:
    counts = {"calls": tally.calls, "input_tokens": tally.input_tokens, "output_tokens": tally.output_tokens}
    return counts | {"cost": None if tally.unpriced else tally.priced}


def _dumps(value: Any) -> str:
    text = UNDECODED.sub("\ufffd", json.dumps(value, ensure_ascii=False))
    return re.sub("[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text)  # these too can drive a terminal
