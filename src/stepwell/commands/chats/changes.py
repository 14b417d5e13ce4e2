"""What the session commands have in common: making and changing a session, and the variables that tell of it."""

from datetime import datetime
from uuid import UUID

from stepwell.commands.builtins.system import write_file
from stepwell.commands.calls import Call
from stepwell.commands.chat_state import Chat, Chats, Message, Role
from stepwell.commands.chats.export import dump
from stepwell.commands.scope import now, truthy
from stepwell.engine.effects.system import DescribeHost, RandomBits
from stepwell.engine.entries import Work

DEFAULT_SYSTEM = "You are a helpful assistant."


def chats(call: Call) -> Chats:
    return call.services.shared(Chats)


def timestamp() -> Work[str]:
    return (yield from now()).isoformat()


def shown(time: str, layout: str = "%Y-%m-%d %H:%M:%S") -> str:
    return datetime.fromisoformat(time).strftime(layout)


def new_id() -> Work[str]:
    return str(UUID(int=(yield from RandomBits(128)), version=4))


def create(call: Call, name: str, system: str, messages: list[Message]) -> Work[Chat]:
    time = yield from timestamp()
    chat = Chat((yield from new_id()), name, system, time, time, messages)
    chats(call).all.append(chat)
    call.scope.describe("#session_", id=chat.id, name=name, created=shown(time))
    call.scope.describe("#", system_prompt=system, message_count=len(messages))
    yield from _autosave(call, chat)
    return chat


def activate(call: Call, chat: Chat) -> str:
    chats(call).active_id = chat.id
    count = len(chat.messages)
    line = f"Activated session '{chat.name}' (ID: {chat.short_id}, Messages: {count})"
    call.scope.describe(
        "#active_session_", id=chat.id, name=chat.name, created=shown(chat.created), message_count=count
    )
    call.scope.describe("_", session_id=chat.id, output=line)
    return line


def add_message(call: Call, chat: Chat, role: Role, content: str) -> Work[None]:
    chat.messages.append(Message((yield from new_id()), role, content, (yield from timestamp())))
    yield from changed(call, chat)


def changed(call: Call, chat: Chat) -> Work[None]:
    chat.updated = yield from timestamp()
    yield from _autosave(call, chat)


def export(call: Call, chat: Chat, path: str) -> Work[None]:
    yield from write_file(call, path, dump(chat, active=chat is chats(call).active))


def save(call: Call, chat: Chat) -> Work[str]:
    """Export it under the configuration folder, and say where in that."""
    path = f"sessions/{chat.id}.json"
    yield from export(call, chat, f"{(yield from DescribeHost()).config_folder}/{path}")
    return path


def _autosave(call: Call, chat: Chat) -> Work[None]:
    if truthy(call.scope.get("_session_autosave")):
        yield from save(call, chat)
