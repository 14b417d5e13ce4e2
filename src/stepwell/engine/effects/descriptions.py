"""Effects in words, for reports and messages."""

import shlex
from typing import Any

from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.signals import Failure

LONGEST_TEXT = 300


def describe_effect(effect: Any) -> str:
    """What a request that touches the world does, in a line."""
    match type(effect).__name__:
        case "RunShell":
            return effect.label or (f"(open {effect.where})" if effect.quiet else shown(effect.command))
        case "RunProcess":
            words = list(map(shown, effect.arguments))
            return words[2] if words[:2] == ["bash", "-c"] and len(words) == 3 else shlex.join(words)
        case "WriteFile":
            return f"({'append to' if effect.append else 'write'} {effect.path})"
        case "Repair":
            return f"(repair from git) {shown(effect.command)}"
        case "CallModel":
            return f"(ask the model) {effect.turns[-1].content[:LONGEST_TEXT] if effect.turns else ''}"
        case other:
            return f"({other})"


def shown(text: ShellText | str) -> str:
    try:
        return text if isinstance(text, str) else text.render()
    except Failure:
        return "".join(text.parts) if isinstance(text, ShellText) else text
