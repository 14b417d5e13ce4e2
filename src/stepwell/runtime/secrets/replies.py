"""Secrets that a person types in reply to a question."""

from dataclasses import replace

from stepwell.engine.effects.people import AskText, AskWhere, Consent, Field, Question, Recover, Reply
from stepwell.runtime.secrets.vault import Vault


def tag_secret(vault: Vault, question: Question) -> Question:
    """The question, with `secret` set wherever the answer is one, so that a front end reads that without echo."""
    if isinstance(question, AskText) and question.kind != "line":
        if question.secret:
            vault.declared.add(question.name)
        field = question.field and _tagged(vault, question.field)
        return replace(question, secret=vault.is_secret(question.name), field=field)
    if isinstance(question, Recover):
        return replace(question, secret=any(map(vault.is_secret, question.assigns)))
    if isinstance(question, Consent | AskWhere) and question.fields:
        return replace(question, fields=tuple(_tagged(vault, field) for field in question.fields))
    return question


def mask_reply(vault: Vault, question: Question, reply: Reply) -> Reply:
    """The reply as the engine and the journal may see it. A default is the program's own text, or masked already."""
    defaults = {field.name: field.default for field in getattr(question, "fields", ())}
    values = reply.values and {
        name: mask_typed(vault, "" if text == defaults.get(name) else name, text) for name, text in reply.values.items()
    }
    return reply._replace(text=mask_typed(vault, _name_of_text(vault, question, reply), reply.text), values=values)


def _tagged(vault: Vault, field: Field) -> Field:
    if field.secret:
        vault.declared.add(field.name)
    return field._replace(secret=vault.is_secret(field.name))


def mask_typed(vault: Vault, name: str, text: str) -> str:
    """An edited command may hold references already, and those stay as they are."""
    if not text or vault.missing(text):
        return vault.hide(text)
    if vault.is_secret(name):  # its field was tagged so, whatever the value looks like
        vault.declared.add(name)
    return str(vault.consider(name, vault.reveal(text), "input"))


def _name_of_text(vault: Vault, question: Question, reply: Reply) -> str:
    if isinstance(question, AskText) and reply.text != question.default:
        return question.name
    if isinstance(question, Recover) and reply.action == "manual":
        return next(filter(vault.is_secret, question.assigns), "")
    return ""
