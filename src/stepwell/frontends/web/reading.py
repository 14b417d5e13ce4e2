"""The routes that move no run: runbooks, and runs by their own id, which a reset does not pass on."""

from typing import Annotated, Literal

from fastapi import Header, Query, Response
from fastapi import Path as Segment
from fastapi.responses import StreamingResponse

from stepwell.frontends.web import bodies, shapes
from stepwell.frontends.web.guard import Authenticated
from stepwell.frontends.web.replies import reply
from stepwell.frontends.web.routing import documented
from stepwell.frontends.web.stream import stream
from stepwell.service.server import driving, feed, notes, reading

router = documented("Reading", "/api")

REPORTS = {
    "md": ("md", "text/markdown"),
    "html": ("html", "text/html"),
    "json": ("json", "application/json"),
    "junit": ("xml", "application/xml"),
}
LAST = 2**62
Position = Annotated[int, Query(ge=0, le=LAST)]
Moment = Annotated[int | None, Query(ge=1, le=LAST)]
Count = Annotated[int, Query(ge=1, le=500)]


class _Report(StreamingResponse):
    media_type = "text/markdown"


class _Events(StreamingResponse):
    media_type = "text/event-stream"


@router.get("/server", response_model=shapes.Server)
async def server(caller: Authenticated) -> Response:
    """Who you are, whom you can share with, and the folder's name."""
    return reply(reading.server(caller))


@router.get("/runbooks", response_model=shapes.Runbooks)
async def runbooks(caller: Authenticated) -> Response:
    """The runbooks and scripts in the served folder."""
    return reply(await reading.runbooks(caller))


@router.get("/runbook", response_model=shapes.Listing)
async def runbook(file: str, caller: Authenticated) -> Response:
    """One of them as it is now: its inputs, its problems, and its lines as the page shows them."""
    return reply(await reading.runbook(caller, file))


@router.post("/runbook", response_model=shapes.Listing)
async def pasted_runbook(body: bodies.Pasted, caller: Authenticated) -> Response:
    """The same, of Markdown that is sent. Nothing is started."""
    return reply(await reading.pasted(caller, body.markdown))


@router.get("/runs", response_model=shapes.Runs)
async def runs(caller: Authenticated, before: Position = LAST, limit: Count = 50) -> Response:
    """Yours and those shared with you, newest first. Pass `next` as `before` for older ones."""
    return reply(reading.runs(caller, before, limit))


@router.get("/runs/{run_id}/state", response_model=shapes.Snapshot)
async def run_state(
    run_id: str,
    caller: Authenticated,
    at: Moment = None,
    before: Moment = None,
    after: Moment = None,
    breakpoint_before: Moment = None,
) -> Response:
    """The step and the variables `at` a history entry's `seq`, or at the start of a step before or after it."""
    if breakpoint_before is not None:
        return reply(await reading.last_breakpoint(caller, run_id, breakpoint_before))
    return reply(await reading.state(caller, run_id, at, before, after))


@router.get("/runs/{run_id}/history", response_model=shapes.History)
async def run_history(run_id: str, caller: Authenticated, after: Position = 0, limit: Count = 100) -> Response:
    """Oldest first. Pass `next` as `after` for later entries."""
    return reply(await reading.history(caller, run_id, after, limit))


@router.get("/runs/{run_id}/output/{output_id}", response_model=shapes.Output)
async def run_output(
    run_id: str,
    output_id: Annotated[str, Segment(pattern=r"^(cmd|out)_[0-9]{1,15}$", description="A key of `tool_outputs`.")],
    caller: Authenticated,
    offset: Position = 0,
    limit: Annotated[int, Query(ge=1, le=2**20)] = 64 * 2**10,
) -> Response:
    """A page of one command's output, counted in bytes. Pass `next` as `offset` for more."""
    return reply(await reading.output(caller, run_id, output_id, offset, limit))


@router.get("/runs/{run_id}/not-done", response_model=shapes.NotDone)
async def run_omissions(run_id: str, caller: Authenticated) -> Response:
    """The page's steps that have not succeeded so far, each with the reason."""
    return reply(await reading.omissions(caller, run_id))


@router.get("/runs/{run_id}/report", response_class=_Report)
async def run_report(
    run_id: str,
    caller: Authenticated,
    form: Annotated[Literal["md", "html", "json", "junit"], Query(alias="format")] = "md",
    full: Annotated[bool, Query(description="In Markdown, the whole timeline in place of the summary.")] = False,
) -> Response:
    """What `stepwell report` writes, as a file to save."""
    (suffix, media_type), content = REPORTS[form], await reading.report(caller, run_id, form, full)
    headers = {"Content-Disposition": f'attachment; filename="stepwell-{run_id}.{suffix}"'}
    return _Report(content, media_type=media_type, headers=headers)


@router.get("/runs/{run_id}/notes", response_model=shapes.Notes)
async def run_notes(run_id: str, caller: Authenticated) -> Response:
    """Oldest first."""
    return reply(notes.listed(caller, run_id))


@router.post("/runs/{run_id}/notes", response_model=shapes.Notes)
async def add_note(run_id: str, body: bodies.Note, caller: Authenticated) -> Response:
    """Add a note to the report, whether the run is live here, live elsewhere or over. The run does not move."""
    return reply(notes.add(caller, run_id, body.text))


@router.post("/runs/{run_id}/share", response_model=shapes.Shares)
async def run_share(run_id: str, body: bodies.RunShare, caller: Authenticated) -> Response:
    """Share this very run, and not one that a reset has put in its place."""
    return reply(driving.share(caller, run_id, body.user, body.access))


@router.get("/runs/{run_id}/source", response_model=shapes.Listing)
async def run_source(run_id: str, caller: Authenticated, file: str | None = None) -> Response:
    """The program as the page shows it. With `file`, one that it calls, as that is now."""
    return reply(await reading.source(caller, run_id, file))


@router.get("/runs/{run_id}/events", response_class=_Events)
async def run_events(
    run_id: str,
    caller: Authenticated,
    after: Position = 0,
    last_event_id: Annotated[int | None, Header(ge=0, le=LAST)] = None,
) -> Response:
    """Server-sent events, from the first whose `seq` is over `after` or `Last-Event-ID`, until the run ends."""
    events = feed.follow(caller, caller.run(run_id).id, after if last_event_id is None else last_event_id)
    return _Events(stream(events), headers={"X-Accel-Buffering": "no"})
