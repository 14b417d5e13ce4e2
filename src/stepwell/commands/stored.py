"""The names under which checkpoints store the line language's state. They are a format: change none."""

from copy import copy
from dataclasses import replace
from typing import Any

from stepwell.commands import blocks, jumping, lines, prompt, reloading, scope, scripts
from stepwell.commands.builtins.tasks import Forks
from stepwell.commands.calls import Warnings
from stepwell.commands.chat_state import Chat, Chats, Message
from stepwell.commands.chats.keys import ChosenKeys
from stepwell.commands.chats.models import NamedModel, NamedModels
from stepwell.commands.registry import Registry
from stepwell.engine.boundaries import frame_end
from stepwell.engine.stored import StoredType, StoredTypes, stored_mapping


def stored_types(registry: Registry) -> StoredTypes:
    return {
        "registry": StoredType(Registry, load=lambda: registry),
        "script": StoredType(scripts.Script, "source registry"),
        "script_end": frame_end(scripts.ScriptEnd, "parameters lines"),
        "lines": StoredType(lines.Lines, "numbered registry start done"),
        "line": StoredType(lines.Line, "text registry origin step"),
        "give_output": StoredType(lines.GiveOutput),
        "block_start": StoredType(blocks.BlockStart, "label"),
        "try_end": StoredType(blocks.TryEnd, "id"),
        "silent_end": StoredType(blocks.SilentEnd, "id"),
        "start_prompt": StoredType(prompt.StartPrompt, "startup registry"),
        "prompt": StoredType(prompt.Prompt, "registry number"),
        "jump": StoredType(jumping.JumpTo, "target outermost"),
        "landing": StoredType(jumping.Landing, "lines"),
        "reload": StoredType(reloading.Reload, "source registry"),
        "status": StoredType(scope.Status),
        "message": StoredType(Message),
        "chat": StoredType(Chat),
        "model": StoredType(NamedModel),
        # These change in place.
        "block_numbers": _copied(blocks.BlockNumbers),
        "environment": stored_mapping(scope.Environment),
        "forks": stored_mapping(Forks),
        "chats": StoredType(Chats, save=_chats),
        "models": _copied(NamedModels),
        "keys": _copied(ChosenKeys),
        "warnings": _copied(Warnings),
    }


def _copied(kind: type) -> StoredType:
    return StoredType(kind, save=lambda state: {name: copy(value) for name, value in vars(state).items()})


def _chats(chats: Chats) -> dict[str, Any]:
    return {"all": [replace(chat, messages=chat.messages.copy()) for chat in chats.all], "active_id": chats.active_id}
