"""Reading runbooks and runs on a server. Nothing here takes a run up, and a run's id is not passed on by a reset."""

import asyncio
from itertools import islice
from pathlib import Path
from typing import Any

from stepwell.debugger.state import past_view
from stepwell.engine.text import BadInput
from stepwell.history import moments, past
from stepwell.runtime.launch.launching import Launch
from stepwell.runtime.resume import resuming
from stepwell.service.errors import NotFound, RequestError, blaming
from stepwell.service.listing.programs import listing
from stepwell.service.server.folder import Folder
from stepwell.service.server.workspace import Caller
from stepwell.store import RunInfo, outputs
from stepwell.store.events import is_moment


def server(caller: Caller) -> dict[str, Any]:
    workspace = caller.workspace
    about = {"account": workspace.account, "folder": workspace.folder.root.name}
    return {"user": caller.user, "users": workspace.names(), **about}


async def runbooks(caller: Caller) -> dict[str, Any]:
    return {"files": await asyncio.to_thread(caller.workspace.folder.names)}


async def runbook(caller: Caller, file: str) -> dict[str, Any]:
    with blaming("file"):
        return await asyncio.to_thread(_present_listing, caller.workspace.folder, file)


def runs(caller: Caller, before: int, limit: int) -> dict[str, Any]:
    found = caller.workspace.accounts.runs(caller.user, limit + 1, before)
    following = found[limit - 1].number if found[limit:] else None
    return {"runs": [caller.summary(info) for info in found[:limit]], "next": following}


async def execution_state(caller: Caller, execution_id: str) -> dict[str, Any]:
    return await state(caller, caller.execution(execution_id).id)


async def state(caller: Caller, run_id: str, at: int | None = None) -> dict[str, Any]:
    """With `at`, the step and the variables are those at that event."""
    info, registry = caller.run(run_id), caller.workspace.registry
    snapshot = caller.snapshot(await registry.look(info))
    if at is not None:
        if (view := await registry.read_apart(lambda store: past.view_at(store, info, at))) is None:
            raise NotFound("no step had begun by then", "at")
        snapshot["state"] |= past_view(view)
    return snapshot


def history(caller: Caller, run_id: str, after: int, limit: int) -> dict[str, Any]:
    records = caller.workspace.store.records(_secured(caller, run_id), after, moments.KINDS, limit + 1)
    found = list(islice(filter(is_moment, records), limit + 1))
    following = found[limit - 1].seq if found[limit:] else None
    return {"history": [moments.moment(record) for record in found[:limit]], "next": following}


async def output(caller: Caller, run_id: str, output_id: str, offset: int, limit: int) -> dict[str, Any]:
    kind, _, number = output_id.partition("_")
    request, info = int(number) if kind == "cmd" else -int(number), _secured(caller, run_id)
    text, end, size = await caller.workspace.registry.read_apart(
        lambda store: outputs.read_output(store, info, request, offset, limit)
    )
    return {"output": text, "next": end if end < size else None, "size": size}


async def source(caller: Caller, run_id: str, file: str | None) -> dict[str, Any]:
    """The program as it was started. With `file`, one that it calls, as that is now."""
    workspace, info = caller.workspace, caller.run(run_id)
    with blaming("file"):
        if file is not None:
            return await asyncio.to_thread(_present_listing, workspace.folder, str(Path(info.directory, file)))
        debugger = workspace.registry.at_hand(info)
        launch = debugger.run.launch if debugger else resuming.stored_launch(workspace.store, info)
        return await asyncio.to_thread(_stored_listing, workspace.folder, launch)


def _secured(caller: Caller, run_id: str) -> RunInfo:
    info = caller.run(run_id)
    if debugger := caller.workspace.registry.live.get(info.id):
        debugger.run.journal.secure()
    return info


def _present_listing(folder: Folder, file: str) -> dict[str, Any]:
    return listing(file, *folder.open(file))


def _stored_listing(folder: Folder, launch: Launch) -> dict[str, Any]:
    source, program = launch.source, launch.program
    text = source.text if program is None else source.options.get("markdown", "")
    if program is not None and not text:
        try:  # it was started elsewhere, and its file will do if that still says the same
            text, present = folder.open(launch.path or program.file)
            text = text if present is not None and present.procedures == program.procedures else ""
        except (RequestError, BadInput):
            text = ""
    return listing(source.file, text, program)
