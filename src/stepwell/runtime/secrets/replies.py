"""Secrets that a person types in reply to a question."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from stepwell.engine.effects.people import AskText, Question, Recover, Reply
from stepwell.runtime.secrets.vault import Vault


def tag_secret(vault: Vault, question: Question) -> Question:
    """The question, with `secret` set if its answer is one, so that a front end reads that without echo."""
    if isinstance(question, AskText) and question.kind != "line":
        if question.secret:
            vault.declared.add(question.name)
        return replace(question, secret=vault.is_secret(question.name))
    if isinstance(question, Recover):
        return replace(question, secret=any(map(vault.is_secret, question.assigns)))
    return question


def mask_reply(vault: Vault, question: Question, reply: Reply) -> Reply:
    """The reply as the engine and the journal may see it. Each value in a map is judged by its own name."""
    maps: dict[str, Any] = {
        field: {name: mask_typed(vault, name, value) for name, value in values.items()}
        for field, values in reply._asdict().items()
        if isinstance(values, Mapping) and values
    }
    return reply._replace(text=mask_typed(vault, _name_of_text(vault, question, reply), reply.text), **maps)


def mask_typed(vault: Vault, name: str, value: Any) -> Any:
    """A default or an edited command may hold references already, and those stay as they are."""
    return vault.consider(name, vault.reveal(value), "input") if value else value


def _name_of_text(vault: Vault, question: Question, reply: Reply) -> str:
    if isinstance(question, AskText) and reply.text != question.default:  # a default is a literal of the program
        return question.name
    if isinstance(question, Recover) and reply.action == "manual":
        return next(filter(vault.is_secret, question.assigns), "")
    return ""
