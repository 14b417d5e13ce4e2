"""Adding, editing and deleting a session's messages."""

from typing import NamedTuple

from stepwell.commands.builtins import editing
from stepwell.commands.calls import Call, command
from stepwell.commands.chat_state import Chat, Role
from stepwell.commands.chats.changes import activate, add_message, changed, chats, shown
from stepwell.commands.scope import MESSAGE_INDEX
from stepwell.engine.entries import Work
from stepwell.engine.signals import Failure

FROM_OLDEST = ("first", "second", "third")
FROM_NEWEST = ("last", "second-to-last", "third-to-last")


class Target(NamedTuple):
    """The message that the options `idx` and `session` point to."""

    chat: Chat
    idx: str
    at: int

    @property
    def position(self) -> str:
        number, from_oldest = int(self.idx.removeprefix(".")), self.idx.startswith(".")
        if number <= 3:
            return f"{(FROM_OLDEST if from_oldest else FROM_NEWEST)[number - 1]} message"
        suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
        return f"{number}{suffix}{'' if from_oldest else ' from last'} message"

    def __str__(self) -> str:
        return f"message {self.idx} ({self.position})"

    def describe(self, call: Call, prefix: str) -> None:
        message = self.chat.messages[self.at]
        call.scope.describe("#session_", id=self.chat.id, name=self.chat.name)
        call.scope.describe(prefix, id=message.id, role=message.role, timestamp=shown(message.timestamp))
        call.scope.describe(prefix, index=self.idx, position=self.position)


@command("session-add-usermsg", "TEXT", options="session")
def add_user(call: Call) -> Work[None]:
    """Add a message of yours to a session, without sending it."""
    return _add(call, "user")


@command("session-add-assistantmsg", "TEXT", options="session")
def add_assistant(call: Call) -> Work[None]:
    """Add a message to a session as if the model had written it."""
    return _add(call, "assistant")


@command("session-edit-msg", "TEXT", options="idx session")
def edit(call: Call) -> Work[None]:
    r"""Replace a message. idx=N counts from the newest, and idx=.N from the oldest.

    Example: \session-edit-msg[idx=.1] Why is the disk full?
    """
    content = call.required_text("the new text")
    yield from _replace(call, _target(call, "edit"), content)


@command("session-edit-with-editor", options="idx session")
def edit_with_editor(call: Call) -> Work[None]:
    r"""Change a message in your editor. See \editor and \session-edit-msg.

    Example: \session-edit-with-editor[idx=1]
    """
    chat, _, at = target = _target(call, "edit")
    message = chat.messages[at]
    if not (content := (yield from editing.edit(call, message.content))):
        raise Failure("the text was left empty, so the message stays as it was")
    if chat.messages[at : at + 1] != [message]:
        call.scope.put_data("_output", content)
        raise Failure("a background task changed the session meanwhile; your text is in _output")
    yield from _replace(call, target, content)


@command("session-delete-msg", options="idx session confirm")
def delete(call: Call) -> Work[None]:
    r"""Delete a message. Without confirm=false, it only shows which message that would be.

    Example: \session-delete-msg[idx=1, confirm=false]
    """
    if call.text:
        call.print("Input text ignored for message deletion command")
    chat, _, at = target = _target(call, "delete")
    content = chat.messages[at].content
    if call.option("confirm", "true").lower() == "true":
        call.print(f"About to delete {target} from session '{chat.name}'")
        call.print(f"Message content: {content[:100]}{'...' if len(content) > 100 else ''}")
        call.print("Deletion is permanent and cannot be undone\nTo proceed without confirmation, use: confirm=false")
        raise Failure("deletion cancelled for safety - use confirm=false to bypass confirmation")
    target.describe(call, "#deleted_message_")
    del chat.messages[at]
    call.scope.describe("#", remaining_messages=len(chat.messages), deleted_content=content)
    call.report(f"Deleted {target} from session '{chat.name}'")
    call.print(f"Session now has {len(chat.messages)} messages remaining")
    yield from changed(call, chat)


def _add(call: Call, role: Role) -> Work[None]:
    content = call.required_text("the message")
    chat = chats(call).exact(call.option("session"))
    yield from add_message(call, chat, role, content)
    call.print(f"Added {role} message to session '{chat.name}'")
    activate(call, chat)


def _replace(call: Call, target: Target, content: str) -> Work[None]:
    chat, _, at = target
    target.describe(call, "#message_")
    call.scope.describe("#", old_content=chat.messages[at].content, new_content=content)
    chat.messages[at] = chat.messages[at]._replace(content=content)
    call.report(f"Edited {target} in session '{chat.name}'")
    yield from changed(call, chat)


def _target(call: Call, verb: str) -> Target:
    index = call.required_option("idx")
    chat = chats(call).exact(call.option("session"))
    if not chat.messages:
        raise Failure(f"session '{chat.name}' has no messages to {verb}")
    if not MESSAGE_INDEX.fullmatch(index) or (at := chat.position(index)) is None:
        raise Failure(f"invalid index '{index}': use N or .N, from 1 to {len(chat.messages)}")
    return Target(chat, index, at)
