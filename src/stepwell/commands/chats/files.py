"""Exporting, importing and saving sessions."""

from stepwell.commands.calls import Call, command
from stepwell.commands.chats.changes import activate, chats, create, export, save, shown
from stepwell.commands.chats.export import load
from stepwell.commands.scope import now
from stepwell.engine.effects.system import ReadFile
from stepwell.engine.entries import Work


@command("session-export", "NAME", options="file format")
def export_(call: Call) -> Work[None]:
    r"""Write a session to a JSON file.

    Example: \session-export[file=triage.json] triage
    """
    call.choice("format", "json")
    return _export(call)


@command("session-json-export", "NAME", options="file")
def export_json(call: Call) -> Work[None]:
    """Write a session to a JSON file."""
    return _export(call)


@command("session-import", options="file format")
def import_(call: Call) -> Work[None]:
    r"""Read an exported session, and make it the active one.

    Example: \session-import[file=triage.json]
    """
    call.choice("format", "json")
    if not call.option("format") and not call.required_option("file").lower().endswith(".json"):
        raise call.misuse("the file's name does not tell its format, so format=json is required")
    return _import(call)


@command("session-json-import", options="file")
def import_json(call: Call) -> Work[None]:
    """Read an exported session, whatever the file is called, and make it the active one."""
    return _import(call)


@command("session-save", "NAME")
def save_(call: Call) -> Work[None]:
    """Export a session to the configuration folder. With _session_autosave on, each change does this."""
    path = yield from save(call, chats(call).by_prefix(call.required_text("a session's name")))
    call.report(f"Session saved to {path}")


def _export(call: Call) -> Work[None]:
    path = call.required_option("file")
    chat = chats(call).by_prefix(call.required_text("a session's name"))
    yield from export(call, chat, path)
    call.report(f"Exported session '{chat.name}' (ID: {chat.short_id}) to {path}")


def _import(call: Call) -> Work[None]:
    path = call.required_option("file")
    original = load((yield from ReadFile(path, source=True)), path, (yield from now()))
    chat = yield from create(call, chats(call).free_name(), original.system, original.messages)
    call.scope.describe("#session_original_", id=original.id, name=original.name, created=shown(original.created))
    call.print(f"Imported session as '{chat.name}' (ID: {chat.short_id}) from {path} (original: '{original.name}')")
    activate(call, chat)
