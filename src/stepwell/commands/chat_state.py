"""The run's chat sessions, and the ways of finding one."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from typing import Literal, NamedTuple, Protocol, TypeVar

from stepwell.engine.signals import Failure

Role = Literal["user", "assistant"]
MAX_NAME = 64
RESERVED = frozenset({"new", "list", "active", "current", "default", "temp", "temporary"})


class Message(NamedTuple):
    id: str
    role: Role
    content: str
    timestamp: str  # all times are in ISO 8601, with their offset


@dataclass(eq=False)
class Chat:
    id: str
    name: str
    system: str
    created: str
    updated: str
    messages: list[Message] = field(default_factory=list)

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def changed_at(self) -> datetime:
        return datetime.fromisoformat(self.updated)

    def position(self, index: str) -> int | None:
        """Where in `messages` an index points: N counts from the newest, and .N from the oldest."""
        number = int(index.removeprefix("."))
        if not 1 <= number <= len(self.messages):
            return None
        return number - 1 if index.startswith(".") else len(self.messages) - number


@dataclass
class Chats:
    all: list[Chat] = field(default_factory=list)
    active_id: str = ""

    @property
    def active(self) -> Chat | None:
        return next((chat for chat in reversed(self.all) if chat.id == self.active_id), None)

    def message(self, index: str) -> Message | None:
        if (chat := self.active) is None or (position := chat.position(index)) is None:
            return None
        return chat.messages[position]

    def named(self, name: str) -> Chat | None:
        return next((chat for chat in self.all if chat.name == name), None)

    def free_name(self, pattern: str = "Session {}", stem: str = "") -> str:
        taken = {chat.name for chat in self.all}
        return next(name for number in count(1) if (name := stem + pattern.format(number)) not in taken)

    def last_changed(self) -> Chat | None:
        return max(reversed(self.all), key=lambda chat: chat.changed_at, default=None)

    def exact(self, text: str) -> Chat:
        """By name or full id; with neither, the active one."""
        if not text and self.active is None:
            raise Failure(r"no session is active: name one with session=, or use \session-new")
        if found := self._identified(text) if text else self.active:
            return found
        raise Failure(f"failed to find session '{text}': session '{text}' not found (tried both name and ID)")

    def by_prefix(self, text: str) -> Chat:
        if found := self._identified(text):
            return found
        if matches := [chat for chat in self.all if chat.name.lower().startswith(text.lower())]:
            return _only(matches, "session", text)
        raise Failure(f"no session found for '{text}' (tried exact name, exact ID, prefix match)")

    def _identified(self, text: str) -> Chat | None:
        return self.named(text) or next((chat for chat in self.all if chat.id == text), None)


class Named(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...


Item = TypeVar("Item", bound=Named)


def search(items: Iterable[Item], kind: str, text: str, *, by_id: bool) -> Item:
    """The one whose name is or contains the text, or whose id starts with it."""
    if by_id:
        return _only([item for item in items if item.id.lower().startswith(text.lower())], kind, text)
    matches = [item for item in items if text.lower() in item.name.lower()]
    return _only([item for item in matches if item.name == text] or matches, kind, text)


def _only(matches: list[Item], kind: str, text: str) -> Item:
    if not matches:
        raise Failure(f"no {kind} matches '{text}'")
    if len(matches) > 1:
        raise Failure(f"several {kind}s match '{text}': {', '.join(item.name for item in matches)}")
    return matches[0]


def clean_name(text: str) -> str:
    name = text.strip()
    if len(name) > 1 and name[0] in "\"'" and name[0] == name[-1]:
        name = name[1:-1].strip()
    if not 1 <= len(name) <= MAX_NAME:
        raise Failure(f"invalid name: it must have 1 to {MAX_NAME} characters")
    if any(unicodedata.category(char) == "Cc" for char in name):
        raise Failure("invalid name: it cannot contain control characters")
    return name
