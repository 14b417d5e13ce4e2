"""The whole timeline as Markdown."""

from collections.abc import Iterator

from stepwell.engine.frames import as_text
from stepwell.engine.text import visible
from stepwell.history.report import wording
from stepwell.history.report.entries import Action, Choice, Entry, Event, Note, Output, Step
from stepwell.history.report.markdown import escaped, fenced
from stepwell.history.report.timeline import Report


def render(report: Report) -> Iterator[str]:
    yield f"# {escaped(report.info.name)}\n\n"
    yield from (f"- **{name}:** {escaped(fact)}\n" for name, fact in report.overview().items())
    yield "\n## Timeline\n\nTimes are in UTC.\n\n"
    today = wording.day(report.info.started)
    for entry in report.entries():
        if not isinstance(entry, Output) and today != (today := wording.day(entry.at)):
            yield f"**{today}**\n\n"
        yield from (f"{block}\n\n" for block in _blocks(report, entry) if block)
    if variables := report.variables:
        lines = (f"{name} = {wording.brief(as_text(value))}" for name, value in variables.items())
        yield "## Variables at the end\n\n" + fenced(visible("\n".join(lines))) + "\n"


def _blocks(report: Report, entry: Entry) -> Iterator[str]:
    match entry:
        case Step():
            yield from _step(report, entry)
        case Action():
            lead = {"model": "The model was asked:", "advice": "A model advised:"}.get(entry.kind, "")
            yield from (lead, fenced(visible(entry.text), "sh" if entry.kind == "command" else "text"))
            yield fenced(wording.plain(report.excerpt(entry.output) if entry.output else entry.reply))
            yield f"{wording.clock(entry.at)} · {escaped(' · '.join(wording.action_facts(entry)))}"
        case Choice():
            yield f"> {wording.clock(entry.at)} · {escaped(entry.question)} **{escaped(wording.chosen(entry))}**"
            yield fenced(visible(entry.text))
        case Note():
            yield f"> {entry.level.capitalize()}: {escaped(entry.text)}"
        case Event():
            yield f"**{wording.clock(entry.at)} · {escaped(f'{entry.by} {entry.text}'.strip())}**"
        case Output():
            yield fenced(wording.plain(report.excerpt(entry)))


def _step(report: Report, step: Step) -> Iterator[str]:
    heading = f"{wording.clock(step.at)} · {escaped(wording.title(step))}: {wording.result(step.result)}"
    yield f"{'#' * min(3 + step.depth, 6)} {heading}"
    yield f"*{facts}*" if (facts := escaped(" · ".join(wording.step_facts(step)))) else ""
    yield fenced(visible(wording.source(step)))
    for part in step.parts:
        yield from _blocks(report, part)
    yield step.error and f"**Error:** {escaped(step.error)}"
