"""Notes on a server. Adding one never takes a run up."""

from typing import Any

from stepwell.service import notes
from stepwell.service.errors import blaming
from stepwell.service.server.workspace import Caller
from stepwell.store.events import timestamp


def listed(caller: Caller, run_id: str) -> dict[str, Any]:
    found = notes.of(caller.workspace.store, caller.run(run_id))
    return {"notes": [{"timestamp": timestamp(at), "actor": actor, "text": note.text} for _, at, actor, note in found]}


def add(caller: Caller, run_id: str, text: str) -> dict[str, Any]:
    info, registry = caller.run(run_id, "drive"), caller.workspace.registry
    with blaming("text"):
        if debugger := registry.live.get(info.id):
            debugger.run.note(text, caller.user)
            registry.announce(info.id)
        else:
            notes.add(caller.workspace.store, info, text, caller.user)
    return listed(caller, run_id)
