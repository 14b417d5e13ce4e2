"""Whether a reply will do, and its plain form."""

from stepwell.engine.effects.people import AskGiven, AskText, AskWhere, Choose, Field, Question, Reply
from stepwell.engine.names import loosely
from stepwell.engine.text import BadInput
from stepwell.runbook.validation import objection
from stepwell.runtime.questions.prompt import Picks


def fields_of(question: Question) -> tuple[Field, ...]:
    if isinstance(question, AskText):
        return (question.field,) if question.field else ()
    return getattr(question, "fields", ())


def checked(question: Question, reply: Reply, picks: Picks | None = None) -> Reply:
    """Raises BadInput, with words for the person."""
    if isinstance(question, AskGiven):
        return reply
    if isinstance(question, Choose) and reply.action == "choose":
        picked = _picked(question, reply)
        return reply._replace(text=", ".join(picked.values()), values=picked)
    if isinstance(question, AskWhere) and reply.action == "answer" and not reply.text.strip():
        raise BadInput("give a command that opens a shell there, or say here")
    if reply.action not in ("answer", "here", "yes", "all"):
        return reply._replace(values=None)
    fields = {field.name: field for field in fields_of(question)}
    values = dict.fromkeys(fields, reply.text) if isinstance(question, AskText) else reply.values or {}
    origins = {}
    for name, value in values.items():
        if name not in fields:
            raise BadInput(f"this step has no value called {name}")
        if "\0" in value:
            raise BadInput(f"{name} cannot hold a NUL character")
        if problem := objection(name, value, fields[name].choices, fields[name].pattern):
            raise BadInput(problem)
        if picks is not None and value and value != fields[name].default and any(value in row for row in picks.rows):
            origins[name] = f"from the output of `{picks.command.partition(chr(10))[0][:60]}`"
    return reply._replace(origins=origins or None)


def _picked(question: Choose, reply: Reply) -> dict[str, str]:
    """Titles by key, in the page's order. A title may itself hold commas."""
    by_name = {loosely(option.title): option.key for option in question.options}
    by_name |= {option.key: option.key for option in question.options}
    whole = [reply.text] if loosely(reply.text) in by_name else reply.text.split(",")
    names = list(reply.values or ()) or _keys(reply.text) or whole
    if unknown := [name.strip() for name in names if loosely(name) not in by_name or not name.strip()]:
        raise BadInput(f"{unknown[0]!r} is none of the options; give their numbers, from 1 to {len(question.options)}")
    keys = {by_name[loosely(name)] for name in names}
    return {option.key: option.title for option in question.options if option.key in keys}


def _keys(text: str) -> list[str]:
    words = text.replace(",", " ").split()
    return words if all(map(str.isdigit, words)) else []
