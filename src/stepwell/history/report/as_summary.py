"""The report that one pastes into a ticket: a screenful of Markdown, with the output folded."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from stepwell.engine.text import visible
from stepwell.history.report import wording
from stepwell.history.report.digest import Digest, Printout
from stepwell.history.report.markdown import code, escaped, fenced, prose
from stepwell.history.report.timeline import Report

# Output fills the room that the rest leaves: a screenful for up to 8 steps, and more for each further one.
LINES, LINES_PER_STEP, MOST_LINES = 58, 7, 200
LEAST_OUTPUT, MOST_OF_ONE = 8, 12  # lines
FOLD = 7  # lines around the output
WIDTH = 160
MOST_LISTED = 8  # inputs, labels or omissions


class Excerpt(NamedTuple):
    printout: Printout
    lines: list[str]  # the first ones; of a command that failed, the last
    total: int


def render(report: Report) -> Iterator[str]:
    digest, info = Digest(report), report.info
    lines = [f"# {escaped(info.name)}: {wording.result(info.status)}", ""]
    lines += [f"- **{name}:** {fact}" for name, fact in _facts(report, digest).items() if fact]
    lines += _section("Changes", digest.changes.lines(info.started)) or ["", "No command changed anything."]
    lines += _section("Deviations and notes", [*digest.deviations.lines(info.started), *_not_done(report, digest)])
    room = min(max(LINES, LINES_PER_STEP * len(digest.steps)), MOST_LINES) - len(lines) - FOLD
    lines += _output(report, list(digest.printouts.values()), max(room, LEAST_OUTPUT))
    yield from (f"{line}\n" for line in lines)


def _facts(report: Report, digest: Digest) -> dict[str, str]:
    info = report.info
    message = report.closed.message if report.closed and info.status not in ("completed", "handed_over") else ""
    why = digest.open_question if info.status in ("waiting", "running") else ""  # a message would be about flags
    why = why or prose(wording.brief(message))
    steps = ", ".join(f"{number} {wording.result(word)}" for word, number in report.results.most_common())
    places = (code(f"{user}@{host}") + f" in {code(kube)}" * bool(kube) for host, user, kube in report.contexts)
    labels = report.alerts.first.labels if report.alerts.first else {}
    return {
        "Alert": report.alerts.described(info.started, code),
        "Outcome": f"{wording.result(info.status)}{f' ({why})' * bool(why)}; "
        + (f"steps: {steps}" if steps else "no step ran"),
        "Who": f"{escaped(', '.join(report.people))}; ran as {', '.join(places)}",
        "When": f"{wording.clock(info.started, '%Y-%m-%d %H:%M:%S')} to {wording.moment(report.ended, info.started)} "
        + f"UTC: {wording.took(report.seconds)}, of which commands took {wording.took(digest.command_seconds)}",
        "Run": info.id
        + f" of {code(report.origin)}" * bool(report.origin)
        + f" with {code(digest.flags)}" * bool(digest.flags),
        "Inputs": _some(code(f"{name}={value}") for name, value in digest.inputs.items() if labels.get(name) != value),
        "Model": escaped(report.overview().get("Model", "")),
        "To go on": code(f"stepwell resume {info.id}") if info.resumable else "",
    }


def _not_done(report: Report, digest: Digest) -> list[str]:
    items = [
        f"{_omitted(what)} ({why}{f', line {line}' * bool(line)})"
        for line, what, why in report.omissions
        if line not in digest.explained or what.endswith(" more")
    ]
    return [f"Not done: {_some(items)}"] if items else []


def _omitted(what: str) -> str:
    first, more = re.findall(r"(?s)(.*?)( and \d+ more)?$", what)[0]
    return escaped(what) if what.startswith("the ") else code(first) + more


def _some(items: Iterable[str]) -> str:
    rest = iter(items)
    listed, more = ", ".join(islice(rest, MOST_LISTED)), sum(1 for _ in rest)
    return listed + f" and {more} more" * bool(more)


def _section(title: str, items: Iterable[str]) -> list[str]:
    lines = [f"- {item}" for item in items]
    return ["", f"## {title}", "", *lines] if lines else []


def _output(report: Report, printouts: list[Printout], room: int) -> list[str]:
    kept = set(sorted(range(len(printouts)), key=lambda at: not printouts[at].failed)[: room // 2])
    excerpts = [excerpt for at in sorted(kept) if (excerpt := _excerpt(report, printouts[at])).lines]
    if not excerpts:
        return []
    lines = []
    for (printout, own, total), share in zip(excerpts, _shares(excerpts, room - len(excerpts)), strict=True):
        cut = f"  # {'last' if printout.failed else 'first'} {share} of {total:,} lines" * (share < total)
        lines.append(_fitted(" ".join(visible(printout.heading).replace("\\\n", "").split())) + cut)
        lines += map(_fitted, own[-share:] if printout.failed else own[:share])
    title = f"Output of {len(kept)} of {len(printouts)} commands" if len(kept) < len(printouts) else "Output"
    title += f"; <code>stepwell report {report.info.id} --full</code> has more"
    return ["", f"<details><summary>{title}</summary>", "", fenced("\n".join(lines)), "", "</details>"]


def _excerpt(report: Report, printout: Printout) -> Excerpt:
    first, last, total = list[str](), deque[str](maxlen=MOST_OF_ONE), 0
    for line in filter(None, map(wording.plain, _lines(report.text(printout.output)))):
        first += [line] * (total < MOST_OF_ONE)
        last.append(line)
        total += 1
    return Excerpt(printout, list(last) if printout.failed else first, total)


def _lines(pieces: Iterable[str]) -> Iterator[str]:
    """Each as a terminal leaves it, where a progress bar has drawn over itself."""
    unfinished = ""
    for piece in pieces:
        *lines, unfinished = (unfinished + piece).split("\n")
        yield from (line.rstrip().rpartition("\r")[2][: 8 * WIDTH] for line in lines)
        unfinished = unfinished[unfinished.rfind("\r", 0, -1) + 1 :][: 8 * WIDTH]
    yield unfinished.rstrip()


def _shares(excerpts: list[Excerpt], room: int) -> list[int]:
    """A line for each in turn, and two for a command that failed, until there is no more room."""
    shares = [1] * len(excerpts)
    turns = [at for at, each in enumerate(excerpts) if each.printout.failed] + list(range(len(excerpts)))
    for at in turns * MOST_OF_ONE:
        shares[at] += shares[at] < len(excerpts[at].lines) and sum(shares) < room
    return shares


def _fitted(line: str) -> str:
    return line if len(line) <= WIDTH else f"{line[: WIDTH - 1]}…"
