"""The report as JUnit XML, which CI systems display: a test case for each step that encloses no others."""

import re
from collections import Counter
from collections.abc import Iterator
from html import escape

from stepwell.engine.text import visible
from stepwell.history.report import wording
from stepwell.history.report.entries import Action, Output, Step
from stepwell.history.report.timeline import Report

VERDICTS = {
    "failed": "failure",
    "skipped": "skipped",
    "killed": "skipped",
    "unfinished": "error",
}


def render(report: Report) -> Iterator[str]:
    info, counts = report.info, dict.fromkeys(("failure", "error", "skipped"), 0)
    for result, number in report.results.items():
        if result in VERDICTS:
            counts[VERDICTS[result]] += number
    # A run that did not get through must never read as a pass, even if none of its steps is to blame.
    blameless = (info.status != "completed" or bool(report.closed and report.closed.exit_status)) and not (
        counts["failure"] or counts["error"]
    )
    totals = {"tests": report.results.total() + blameless, "failures": counts["failure"]}
    totals |= {"errors": counts["error"] + blameless, "skipped": counts["skipped"]}
    began = wording.clock(info.started, "%Y-%m-%dT%H:%M:%S")
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n'
    yield f"<testsuite{_attributes(name=info.name, timestamp=began, time=f'{report.seconds:.3f}', **totals)}>\n"
    rounds: Counter[tuple[str, str, str]] = Counter()
    for entry in report.entries():
        if isinstance(entry, Step) and entry.counts:
            rounds[key := (entry.task, entry.place.section, entry.place.address)] += 1
            yield _case(report, entry, rounds[key])
    if blameless:
        verdict = f"<error{_attributes(message=report.overview()['Status'])}/>"
        yield f"<testcase{_attributes(classname=info.name, name='the run')}>{verdict}</testcase>\n"
    yield "</testsuite>\n</testsuites>\n"


def _case(report: Report, step: Step, visit: int) -> str:
    place, body = step.place, ""
    if verdict := VERDICTS.get(step.result):
        body = f"<{verdict}{_attributes(message=step.error or wording.result(step.result))}/>"
    outputs = (part.output if isinstance(part, Action) else part for part in step.parts)
    if printed := "".join(report.excerpt(output) for output in outputs if isinstance(output, Output)):
        body += f"<system-out>{_text(wording.plain(printed))}</system-out>"
    group = " / ".join(filter(None, (step.task, place.section or report.info.name)))
    name = f"{place.address} {wording.brief(place.text.partition(chr(10))[0])}"
    name += f" (round {visit})" * (visit > 1)  # GitLab shows only one of the cases that share a name
    facts = _attributes(classname=group, name=name, file=place.file, line=place.line, time=f"{step.seconds or 0:.3f}")
    return f"<testcase{facts}>{body}</testcase>\n"


def _attributes(**values: object) -> str:
    return "".join(f' {name}="{_text(str(value))}"' for name, value in values.items())


def _text(text: str) -> str:
    return escape(re.sub("[\ufffe\uffff]", "\ufffd", visible(text)))  # XML has no way to write these two
