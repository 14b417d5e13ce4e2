"""Making, finding, showing and removing sessions."""

from stepwell.commands.calls import Call, command
from stepwell.commands.chat_state import RESERVED, Chat, clean_name, search
from stepwell.commands.chats.changes import DEFAULT_SYSTEM, activate, changed, chats, create, new_id, shown
from stepwell.commands.escapes import escape
from stepwell.engine.entries import Work
from stepwell.engine.signals import Failure

NO_SESSIONS = r"No sessions found. Use \session-new to create a session."


@command("session-new", "NAME", options="system")
def new(call: Call) -> Work[None]:
    r"""Start a chat session and make it the active one.

    Example: \session-new[system=Answer in one line.] triage
    """
    if not call.text:
        name = chats(call).free_name()
        call.print(f"Auto-generated session name: '{name}'")
    elif chats(call).named(name := clean_name(call.text)) or name.lower() in RESERVED:
        wanted, name = name, chats(call).free_name(":v{}", stem=name)
        call.print(f"Warning: the name '{wanted}' is taken or reserved, so the session is called '{name}'")
    chat = yield from create(call, name, call.option("system", DEFAULT_SYSTEM), [])
    call.print(f"Created session '{name}' (ID: {chat.short_id})")
    activate(call, chat)


@command("session-activate", "TEXT", options="id")
def activate_(call: Call) -> None:
    r"""Switch to the session whose name contains the text, or with id=true, whose id starts with it.

    With no text, says which session is active.
    Example: \session-activate triage
    """
    if not call.text and (active := chats(call).active):
        call.report(f"Active session: {active.name} (ID: {active.short_id})")
        call.scope.put_data("_session_id", active.id)
    elif chat := _searched(call):
        call.print(activate(call, chat))


@command("session-show", "TEXT", options="id")
def show(call: Call) -> None:
    """Show a session and make it the active one. With no text, shows the one that is active."""
    if not (chat := _searched(call)):
        return
    rows = [
        f"[{number}] {message.role} ({shown(message.timestamp, '%H:%M:%S')}): {_abridged(message.content, 80)}"
        for number, message in enumerate(chat.messages, 1)
    ]
    if len(rows) > 10:
        rows[5:-5] = [f"... ({len(rows) - 10} more messages) ..."]
    call.print(f"Session: {chat.name} (ID: {chat.short_id})\nSystem: {_abridged(chat.system, 100)}\n")
    call.print(f"Created: {shown(chat.created)}\nUpdated: {shown(chat.updated)}")
    call.print("".join(f"{row}\n" for row in (f"Messages: {len(chat.messages)} total", "", *rows)))
    activate(call, chat)


@command("session-list", options="sort filter")
def list_(call: Call) -> None:
    """List the sessions. `sort` is created, updated or name, and `filter` is all or active."""
    order = call.choice("sort", "created", "updated", "name", any_case=False)
    only_active = call.choice("filter", "all", "active", any_case=False) != "all"
    active = chats(call).active
    found = [chat for chat in reversed(chats(call).all) if chat is active or not only_active]
    if order == "name":
        found.sort(key=lambda chat: chat.name.lower())
    elif order == "updated":
        found.sort(key=lambda chat: chat.changed_at, reverse=True)
    rows = [f"Sessions ({len(found)} total):", *(_row(chat, chat is active) for chat in found)]
    call.report("\n".join(rows) + "\n" if found else "No sessions found.\n")


@command("session-delete", "NAME", options="name")
def delete(call: Call) -> None:
    """Delete a session, by its name, its id or the start of its name."""
    if call.option("name") and call.text:
        raise call.misuse("give the name as an option or as the message, not both")
    store = chats(call)
    chat = store.by_prefix(call.option("name") or call.required_text("a session's name"))
    store.all.remove(chat)
    if chat.id == store.active_id:
        store.active_id = ""
        if successor := store.last_changed():
            activate(call, successor)
    call.report(f"Deleted session '{chat.name}' (ID: {chat.short_id})")


@command("session-rename", "NAME", options="session")
def rename(call: Call) -> Work[None]:
    """Rename a session: the active one, unless `session` names another."""
    name = clean_name(call.required_text("a new name"))
    chat = chats(call).exact(call.option("session"))
    if chats(call).named(name) not in (None, chat):
        raise Failure(f"session name '{name}' is already in use")
    old, chat.name = chat.name, name
    call.scope.describe("#", session_id=chat.id, old_session_name=old, new_session_name=name)
    call.report(f"Renamed session from '{old}' to '{name}'")
    yield from changed(call, chat)


@command("session-edit-system", "TEXT", options="session")
def edit_system(call: Call) -> Work[None]:
    """Replace a session's system prompt, or with no text, clear it."""
    chat = chats(call).exact(call.option("session"))
    old, chat.system = chat.system, call.text
    call.scope.describe("#session_", id=chat.id, name=chat.name)
    call.scope.describe("#", old_system_prompt=old, new_system_prompt=chat.system)
    call.report(f"{'Updated' if chat.system else 'Cleared'} system prompt for session '{chat.name}'")
    yield from changed(call, chat)


@command("session-copy", options="source_session_name source_session_id target_session_name")
def copy(call: Call) -> Work[None]:
    r"""Copy a session with its messages, without switching to the copy.

    Example: \session-copy[source_session_name=triage, target_session_name=plan-b]
    """
    by_name, by_id, store = call.option("source_session_name"), call.option("source_session_id"), chats(call)
    if not by_name and not by_id:
        raise Failure("must specify either source_session_id or source_session_name")
    if by_name and by_id:
        raise Failure("cannot specify both source_session_id and source_session_name - use exactly one")
    try:
        source = store.by_prefix(by_name or by_id)
    except Failure as failure:
        raise Failure(f"session copy failed: source session lookup failed: {failure}") from None
    if store.named(name := clean_name(call.option("target_session_name") or store.free_name())):
        raise Failure(f"session copy failed: target session name '{name}' is already in use")
    messages = []
    for message in source.messages:
        messages.append(message._replace(id=(yield from new_id())))
    chat = yield from create(call, name, source.system, messages)
    call.scope.describe("#source_session_", id=source.id, name=source.name, created=shown(source.created))
    call.report(f"Copied session '{source.name}' to '{name}' (ID: {chat.short_id}) with {len(messages)} messages")


def _searched(call: Call) -> Chat | None:
    """The session that the message means. With no message and no sessions, says so."""
    store = chats(call)
    if call.text:
        return search(store.all, "session", call.text, by_id=call.flag("id"))
    if not store.all:
        call.report(NO_SESSIONS)
    return store.active or store.last_changed()


def _row(chat: Chat, active: bool) -> str:
    count = f"{len(chat.messages)} message{'' if len(chat.messages) == 1 else 's'}"
    state = "active, " if active else ""
    return f"  {chat.name}    (ID: {chat.short_id}, {state}{count}, created: {shown(chat.created, '%Y-%m-%d')})"


def _abridged(text: str, limit: int) -> str:
    escaped, half = escape(text), limit // 2
    return escaped if len(escaped) <= limit else f"{escaped[:half]}...{escaped[3 - half :]} ({len(text)} chars)"
