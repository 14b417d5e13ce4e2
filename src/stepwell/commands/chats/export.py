"""A session as a JSON file. This is a released format."""

import json
from datetime import datetime
from typing import Any

from stepwell.commands.chat_state import Chat, Message
from stepwell.engine.signals import Failure


def dump(chat: Chat, *, active: bool) -> str:
    messages = [{**message._asdict(), "timestamp": _rfc3339(message.timestamp)} for message in chat.messages]
    document = {
        "id": chat.id,
        "name": chat.name,
        "system_prompt": chat.system,
        "messages": messages,
        "created_at": _rfc3339(chat.created),
        "updated_at": _rfc3339(chat.updated),
        "is_active": active,
    }
    return json.dumps(document, indent=2, ensure_ascii=False)


def load(text: str, file: str, now: datetime) -> Chat:
    """The session as it was exported. A time that the file lacks is taken to be now."""
    try:
        document = json.loads(text)
        if not isinstance(document, dict) or not {"name", "messages"} & document.keys():
            raise ValueError("it has neither a name nor messages")
        items = document.get("messages") or []
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise ValueError("messages must be a list of objects")
        id, name, system = (_text(document, key) for key in ("id", "name", "system_prompt"))
        created, updated = (_time(document, key, now) for key in ("created_at", "updated_at"))
        return Chat(id, name, system, created, updated, [_message(item, now) for item in items])
    except (ValueError, RecursionError) as error:
        raise Failure(f"{file} is not an exported session: {error}") from None


def _message(item: dict[str, Any], now: datetime) -> Message:
    if item.get("role") not in ("user", "assistant"):
        raise ValueError(f"a message's role must be user or assistant, not {item.get('role')!r}")
    return Message(_text(item, "id"), item["role"], _text(item, "content"), _time(item, "timestamp", now))


def _text(item: dict[str, Any], key: str) -> str:
    if not isinstance(value := item.get(key), str | None):
        raise ValueError(f"{key} must be a string")
    return (value or "").encode(errors="replace").decode()


def _time(item: dict[str, Any], key: str, now: datetime) -> str:
    time = datetime.fromisoformat(text) if (text := _text(item, key)) else now
    return (time if time.tzinfo else time.replace(tzinfo=now.tzinfo)).isoformat()


def _rfc3339(time: str) -> str:
    return time.replace("+00:00", "Z")
