"""The report as one page, which loads nothing and runs nothing."""

import re
from collections.abc import Iterator
from html import escape
from importlib.resources import files

from stepwell.engine.frames import as_text
from stepwell.engine.text import visible
from stepwell.history.report import wording
from stepwell.history.report.entries import Action, Choice, Entry, Event, Note, Output, Step
from stepwell.history.report.timeline import Report

EMPHASIS = re.compile(r"`([^`]+)`|\*\*([^*]+)\*\*|\[([^][]+)\]\([^()]*\)")  # code, a variable, a link
DEEPEST = 6  # levels of indentation
TONES = {"success": "good", "completed": "good", "failed": "bad", "crashed": "bad", "error": "bad", "note": "quiet"}
HEAD = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{name} · run {id}</title>
<style>
{style}</style>
</head>
<body>
<header><h1>{name}</h1>{badge}</header>
"""


def render(report: Report) -> Iterator[str]:
    info, style = report.info, files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    yield HEAD.format(name=_text(info.name), id=info.id, style=style, badge=_badge(info.status))
    yield _definitions(report.overview(), "facts")
    yield '<h2>Timeline <small>in UTC</small></h2>\n<ol class="timeline">\n'
    today = wording.day(info.started)
    for entry in report.entries():
        if not isinstance(entry, Output) and today != (today := wording.day(entry.at)):
            yield f'<li class="day">{today}</li>\n'
        time = "" if isinstance(entry, Output) else wording.clock(entry.at)
        yield f'<li class="{_tone(entry.result) if isinstance(entry, Step) else "aside"}"><time>{time}</time><div>'
        yield from _entry(report, entry)
        yield "</div></li>\n"
    yield "</ol>\n"
    if variables := {name: wording.brief(as_text(value)) for name, value in report.variables.items()}:
        yield "<h2>Variables at the end</h2>\n" + _definitions(variables, "facts variables")
    yield "</body>\n</html>\n"


def _entry(report: Report, entry: Entry) -> Iterator[str]:
    match entry:
        case Step():
            yield from _step(report, entry)
        case Action():
            yield f'<div class="action">{_tag("pre", entry.text, entry.kind)}'
            yield _tag("pre", wording.plain(report.excerpt(entry.output) if entry.output else entry.reply), "output")
            facts = ["advice"] * (entry.kind == "advice") + [wording.clock(entry.at), *wording.action_facts(entry)]
            yield _tag("p", " · ".join(facts), "meta" if entry.result == "success" else f"meta {_tone(entry.result)}")
            yield "</div>"
        case Choice():
            said = f"{_text(entry.question)} {_tag('b', wording.chosen(entry))} {_tag('code', entry.text)}"
            yield f'<p class="choice"><time>{wording.clock(entry.at)}</time> {said}</p>'
        case Note():
            yield _tag("p", entry.text, f"note {_tone(entry.level)}")
        case Event():
            yield f'<p class="event">{_tag("b", entry.by)}{" " * bool(entry.by)}{_text(entry.text)}</p>'
        case Output():
            yield _tag("pre", wording.plain(report.excerpt(entry)), "output")


def _step(report: Report, step: Step) -> Iterator[str]:
    yield f'<section style="--depth: {min(step.depth, DEEPEST)}"><h3>{_text(wording.title(step))}'
    yield f" {_badge(step.result)} {_tag('small', ' · '.join(wording.step_facts(step)))}</h3>"
    if not step.place.total or step.place.kind in ("command", "code"):
        yield _tag("pre", wording.source(step), "source")
    else:
        yield f"<p>{EMPHASIS.sub(_emphasized, _text(step.place.text))}</p>"
    for part in step.parts:
        yield from _entry(report, part)
    yield _tag("p", step.error, "note bad") + "</section>"


def _emphasized(found: re.Match[str]) -> str:
    return f"<code>{found[1]}</code>" if found[1] else f"<b>{found[2]}</b>" if found[2] else f"<i>{found[3]}</i>"


def _definitions(facts: dict[str, str], kind: str) -> str:
    rows = "".join(f"<dt>{_text(name)}</dt><dd>{_text(fact)}</dd>\n" for name, fact in facts.items())
    return f'<dl class="{kind}">\n{rows}</dl>\n'


def _badge(result: str) -> str:
    return _tag("span", wording.result(result), f"badge {_tone(result)}")


def _tone(result: str) -> str:
    return TONES.get(result, "unsure")


def _tag(name: str, text: str, kind: str = "") -> str:
    opening = f'{name} class="{kind}"' if kind else name
    return f"<{opening}>{_text(text)}</{name}>" if text else ""


def _text(text: str) -> str:
    return escape(visible(text))
