"""Reading runbooks and runs on a server. Nothing here takes a run up, and a run's id is not passed on by a reset."""

import asyncio
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from stepwell.debugger import rewinding
from stepwell.debugger.reloading import outdated
from stepwell.debugger.state import past_view
from stepwell.engine.text import BadInput
from stepwell.gradual import gradually
from stepwell.history import moments, past
from stepwell.history.report import render
from stepwell.runbook.program import Program
from stepwell.runtime.launch.launching import Launch
from stepwell.service.errors import NotFound, RequestError, blaming
from stepwell.service.listing.programs import listing
from stepwell.service.progress import not_done
from stepwell.service.server.folder import Folder, read_pasted
from stepwell.service.server.inputs import effective_inputs
from stepwell.service.server.workspace import Caller
from stepwell.store import RunInfo, Store, outputs


def server(caller: Caller) -> dict[str, Any]:
    workspace = caller.workspace
    about = {"account": workspace.authority.account_name(caller.user), "folder": workspace.folder.root.name}
    you = {"user": caller.user, "groups": caller.groups, "role": caller.role(""), "signed_in": caller.signed_in}
    return {**you, "users": workspace.names(), "approval": workspace.rules.approval, **about}


async def runbooks(caller: Caller) -> dict[str, Any]:
    names = await asyncio.to_thread(caller.workspace.folder.names)
    return {"files": [name for name in names if caller.may("viewer", name)]}


async def runbook(caller: Caller, file: str) -> dict[str, Any]:
    """A file as it is now, with the values that its inputs would take."""
    workspace = caller.workspace
    caller.require("viewer", file)
    with blaming("file"):
        may_start = caller.may("operator", file)
        memory = workspace.store.recall(str(workspace.folder.file(file)))
        environment = workspace.authority.environment(None) if may_start else {}
        shown = await asyncio.to_thread(lambda: _before_start(file, *workspace.folder.open(file), memory, environment))
        return shown | {"may_start": may_start}


async def pasted(caller: Caller, markdown: str) -> dict[str, Any]:
    caller.require("operator", "", "markdown")
    environment = caller.workspace.authority.environment(None)
    with blaming("markdown"):
        return await asyncio.to_thread(lambda: _before_start("", *read_pasted(markdown), {}, environment))


def runs(caller: Caller, before: int, limit: int) -> dict[str, Any]:
    found = caller.runs(limit + 1, before)
    following = found[limit - 1].number if found[limit:] else None
    return {"runs": [caller.summary(info) for info in found[:limit]], "next": following}


async def execution_state(caller: Caller, execution_id: str) -> dict[str, Any]:
    return await state(caller, caller.execution(execution_id).id)


async def state(
    caller: Caller, run_id: str, at: int | None = None, before: int | None = None, after: int | None = None
) -> dict[str, Any]:
    """The step and the variables are those `at` an event, or at the start of the step `before` or `after` one.

    That is for this reply alone: the run's own view does not move.
    """
    info, registry = caller.run(run_id), caller.workspace.registry
    snapshot = caller.snapshot(await registry.look(info))
    if (seq := at or before or after) is not None:
        name, find = (
            ("at", past.view_at) if at else ("before", past.previous_view) if before else ("after", past.next_view)
        )
        if (view := await registry.read_apart(lambda store: find(store, info, seq))) is None:
            raise NotFound("there is no later step" if name == "after" else "no step had begun by then", name)
        snapshot["state"] |= past_view(view)
    return snapshot


async def last_breakpoint(caller: Caller, run_id: str, before: int) -> dict[str, Any]:
    """As `state` does, at the latest step before this event that has a breakpoint, or else at the first step."""
    info, registry = await _secured(caller, run_id), caller.workspace.registry
    debugger = await registry.look(info)
    view, _ = await registry.read_apart(lambda store: rewinding.last_breakpoint(debugger, store, info, before))
    return await state(caller, run_id, at=view.seq if view else 1)


async def history(caller: Caller, run_id: str, after: int, limit: int) -> dict[str, Any]:
    store, info = caller.workspace.store, await _secured(caller, run_id)
    entries = map(moments.narrator_at(store, info, after), store.records(info, after, moments.KINDS, limit + 1))
    found = await gradually(lambda: list(islice(filter(None, entries), limit + 1)))
    return {"history": found[:limit], "next": found[limit - 1]["seq"] if found[limit:] else None}


async def omissions(caller: Caller, run_id: str) -> dict[str, Any]:
    info = await _secured(caller, run_id)
    return {"not_done": await caller.workspace.registry.read_apart(lambda store: not_done(store, info))}


async def report(caller: Caller, run_id: str, form: str, full: bool) -> Iterator[bytes]:
    """In UTF-8. It is written out first, so that a slow reader holds no connection to the store."""
    info = await _secured(caller, run_id)

    def write(store: Store) -> IO[bytes]:
        file = tempfile.TemporaryFile(dir=store.home)  # noqa: SIM115 - `read` closes it
        file.writelines(piece.encode() for piece in render(store, store.find(info.id), form, full))
        file.seek(0)
        return file

    def read(file: IO[bytes]) -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(2**16), b"")

    return read(await caller.workspace.registry.read_apart(write))


async def output(caller: Caller, run_id: str, output_id: str, offset: int, limit: int) -> dict[str, Any]:
    kind, _, number = output_id.partition("_")
    request, info = int(number) if kind == "cmd" else -int(number), await _secured(caller, run_id)
    text, end, size = await caller.workspace.registry.read_apart(
        lambda store: outputs.read_output(store, info, request, offset, limit)
    )
    return {"output": text, "next": end if end < size else None, "size": size}


async def source(caller: Caller, run_id: str, file: str | None) -> dict[str, Any]:
    """The program as it was started. With `file`, one that it calls, as that is now."""
    workspace, info = caller.workspace, caller.run(run_id)
    with blaming("file"):
        if file is not None:
            caller.require("viewer", path := str(Path(info.directory, file)))
            return await asyncio.to_thread(_present_listing, workspace.folder, path)
        debugger = workspace.registry.at_hand(info)
        launch = debugger.run.launch if debugger else await workspace.registry.stored_launch(info)
        return await asyncio.to_thread(_stored_listing, workspace.folder, launch)


async def _secured(caller: Caller, run_id: str) -> RunInfo:
    info = caller.run(run_id)
    if debugger := caller.workspace.registry.live.get(info.id):
        await debugger.run.journal.catch_up()
        debugger.run.journal.secure()
    return info


def _present_listing(folder: Folder, file: str) -> dict[str, Any]:
    return listing(file, *folder.open(file)) | {"path": str(folder.file(file))}


def _before_start(
    file: str, text: str, program: Program | None, memory: dict[str, Any], environment: dict[str, str]
) -> dict[str, Any]:
    return listing(file, text, program) | {"inputs": effective_inputs(program, memory, environment) if program else []}


def _stored_listing(folder: Folder, launch: Launch) -> dict[str, Any]:
    source, program = launch.source, launch.program
    text = source.text if program is None else source.options.get("markdown", "")
    if program is not None and not text:
        try:  # it was started elsewhere, and its file will do if that still says the same
            text, present = folder.open(launch.path or program.file)
            text = text if present is not None and present.procedures == program.procedures else ""
        except (RequestError, BadInput):
            text = ""
    return listing(source.file, text, program) | {"path": launch.path, "outdated": outdated(launch)}
