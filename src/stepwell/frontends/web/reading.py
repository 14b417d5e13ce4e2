"""The routes that only read: runbooks, and runs by their own id, which a reset does not pass on."""

import asyncio
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Response
from fastapi import Path as Segment
from fastapi.responses import StreamingResponse

from stepwell.debugger.state import past_view
from stepwell.engine.text import BadInput
from stepwell.frontends.web import listing, shapes
from stepwell.frontends.web.folder import Folder
from stepwell.frontends.web.replies import Rejected, blaming, reply
from stepwell.frontends.web.site import Visit, Visitor
from stepwell.frontends.web.stream import stream
from stepwell.history import moments, past
from stepwell.runtime.launch.launching import Launch
from stepwell.runtime.resume import resuming
from stepwell.store import RunInfo, outputs
from stepwell.store.events import is_moment

router = APIRouter(prefix="/api", tags=["Reading"])

LAST = 2**62
Position = Annotated[int, Query(ge=0, le=LAST)]
Count = Annotated[int, Query(ge=1, le=500)]


class _Events(StreamingResponse):
    media_type = "text/event-stream"


@router.get("/server", response_model=shapes.Server)
async def server(visit: Visitor) -> Response:
    """Who you are, whom you can share with, and the folder's name."""
    site = visit.site
    return reply({"user": visit.user, "users": site.names(), "account": site.account, "folder": site.folder.root.name})


@router.get("/runbooks", response_model=shapes.Runbooks)
async def runbooks(visit: Visitor) -> Response:
    """The runbooks and scripts in the served folder."""
    return reply({"files": await asyncio.to_thread(visit.site.folder.names)})


@router.get("/runbook", response_model=shapes.Listing)
async def runbook(file: str, visit: Visitor) -> Response:
    """One of them as it is now: its inputs, its problems, and its lines as the page shows them."""
    with blaming("file"):
        return reply(await asyncio.to_thread(_present_listing, visit.site.folder, file))


@router.get("/runs", response_model=shapes.Runs)
async def runs(visit: Visitor, before: Position = LAST, limit: Count = 50) -> Response:
    """Yours and those shared with you, newest first. Pass `next` as `before` for older ones."""
    found = visit.site.accounts.runs(visit.user, limit + 1, before)
    following = found[limit - 1].number if found[limit:] else None
    return reply({"runs": [visit.summary(info) for info in found[:limit]], "next": following})


@router.get("/runs/{run_id}/state", response_model=shapes.Standing)
async def run_state(run_id: str, visit: Visitor, at: Annotated[int | None, Query(ge=1, le=LAST)] = None) -> Response:
    """With `at`, the `seq` of a history entry: the step and the variables as they were then."""
    info = visit.run(run_id)
    standing = visit.standing(await visit.site.registry.look(info))
    if at is not None:
        view = await visit.site.registry.read_apart(lambda store: past.view_at(store, info, at))
        if view is None:
            raise Rejected(404, "no step had begun by then", "at")
        standing["state"] |= past_view(view)
    return reply(standing)


@router.get("/runs/{run_id}/history", response_model=shapes.History)
async def run_history(run_id: str, visit: Visitor, after: Position = 0, limit: Count = 100) -> Response:
    """Oldest first. Pass `next` as `after` for later entries."""
    records = visit.site.store.records(_secured(visit, run_id), after, moments.KINDS, limit + 1)
    found = list(islice(filter(is_moment, records), limit + 1))
    following = found[limit - 1].seq if found[limit:] else None
    return reply({"history": [moments.moment(record) for record in found[:limit]], "next": following})


@router.get("/runs/{run_id}/output/{output_id}", response_model=shapes.Output)
async def run_output(
    run_id: str,
    output_id: Annotated[str, Segment(pattern=r"^(cmd|out)_[0-9]{1,15}$", description="A key of `tool_outputs`.")],
    visit: Visitor,
    offset: Position = 0,
    limit: Annotated[int, Query(ge=1, le=2**20)] = 64 * 2**10,
) -> Response:
    """A page of one command's output, counted in bytes. Pass `next` as `offset` for more."""
    kind, _, number = output_id.partition("_")
    request = int(number) if kind == "cmd" else -int(number)
    info = _secured(visit, run_id)
    text, end, size = await visit.site.registry.read_apart(
        lambda store: outputs.read_output(store, info, request, offset, limit)
    )
    return reply({"output": text, "next": end if end < size else None, "size": size})


@router.get("/runs/{run_id}/source", response_model=shapes.Listing)
async def run_source(run_id: str, visit: Visitor, file: str | None = None) -> Response:
    """The program as the page shows it. With `file`, one that it calls, as that is now."""
    site, info = visit.site, visit.run(run_id)
    with blaming("file"):
        if file is not None:
            return reply(await asyncio.to_thread(_present_listing, site.folder, str(Path(info.directory, file))))
        debugger = site.registry.at_hand(info)
        launch = debugger.run.launch if debugger else resuming.stored_launch(site.store, info)
        return reply(await asyncio.to_thread(_stored_listing, site.folder, launch))


@router.get("/runs/{run_id}/events", response_class=_Events)
async def run_events(
    run_id: str,
    visit: Visitor,
    after: Position = 0,
    last_event_id: Annotated[int | None, Header(ge=0, le=LAST)] = None,
) -> Response:
    """Server-sent events, from the first whose `seq` is over `after` or `Last-Event-ID`, until the run ends."""
    events = stream(visit, visit.run(run_id).id, after if last_event_id is None else last_event_id)
    return _Events(events, headers={"X-Accel-Buffering": "no"})


def _secured(visit: Visit, run_id: str) -> RunInfo:
    info = visit.run(run_id)
    if debugger := visit.site.registry.live.get(info.id):
        debugger.run.journal.secure()
    return info


def _present_listing(folder: Folder, file: str) -> dict[str, Any]:
    return listing.of(file, *folder.open(file))


def _stored_listing(folder: Folder, launch: Launch) -> dict[str, Any]:
    source, program = launch.source, launch.program
    text = source.text if program is None else source.options.get("markdown", "")
    if program is not None and not text:
        try:  # it was started elsewhere, and its file will do if that still says the same
            text, present = folder.open(launch.path or program.file)
            text = text if present is not None and present.procedures == program.procedures else ""
        except (Rejected, BadInput):
            text = ""
    return listing.of(source.file, text, program)
