"""A resumed run has references to secrets and none of their values. This gets back those that it still needs."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from stepwell.engine.effects import Effect
from stepwell.engine.effects.descriptions import shown
from stepwell.engine.effects.people import AskText, Consent, Doubt, Question
from stepwell.engine.effects.shell import Lent, RunShell, ShellResult
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.frames import Frame, as_text
from stepwell.engine.names import loosely
from stepwell.engine.notices import Request
from stepwell.engine.places import Place
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Task
from stepwell.gradual import gradually, paced
from stepwell.host.model_keys import keys_in_files
from stepwell.runtime.questions.prompt import Person, Prompt
from stepwell.runtime.run import Run
from stepwell.runtime.secrets.needs import SecretsNeeded, trimmed_shell, without_unread
from stepwell.runtime.secrets.shapes import find_secrets
from stepwell.runtime.secrets.vault import leaves
from stepwell.store.events import SecretUsed, Settled

NO_TASK = 0  # a replay passes over what is recorded for it
EXPANSION = re.compile(r"\$(?:\{#?)?(\w+)")


async def recover_secrets(run: Run, warnings: Sequence[str]) -> None:
    """The warnings, about a change of host or cluster, are shown with any offer to run a command.

    Raises SecretsNeeded if there is nobody to ask, or they give none.
    """
    vault, person = run.vault, run.questions.person
    await gradually(lambda: _bind_those_at_hand(run))
    run.learn_environment()
    needed = set(vault.missing(list(_needed(run)))) if vault.incomplete else set()
    missing = [secret for label, secret in vault.secrets.items() if label in needed]
    for secret in missing:
        if person is not None and secret.label not in vault.values:
            await _rerun(run, person, secret, warnings)
        if person is not None and secret.label not in vault.values:
            await _ask(run, person, secret)
        if secret.label not in vault.values:
            raise SecretsNeeded(each for each in missing if each.label not in vault.values)


def _bind_those_at_hand(run: Run) -> None:
    secrets, environment = list(run.vault.secrets.values()), run.environment | keys_in_files(run.settings)
    given = {loosely(name): as_text(value) for pair in run.launch.variables.items() for name, value in leaves(*pair)}
    inherited = {secret.name for secret in secrets if secret.origin == "environment"}
    for secret in paced(secrets):
        value = given.get(loosely(secret.label))
        if not value and secret.origin != "output":
            whole = given.get(loosely(secret.name))
            # The environment's value is the old one, if the run went on to replace it.
            if secret.origin == "environment" or secret.name not in inherited:
                whole = whole or environment.get(secret.name) or environment.get(secret.name.upper())
            value = _part(secret, whole or "")
        if value:
            run.vault.bind(secret.label, value)


def _part(secret: SecretUsed, whole: str) -> str:
    """The secret within the value that held it. Of several fields of its name, nothing says which it was."""
    if not secret.field:
        return whole
    values = [whole[start:end] for start, end, name in find_secrets(whole) if name == secret.field]
    return values[0] if len(values) == 1 else ""


def _needed(run: Run) -> Iterator[Any]:
    """What the rest of the run is expected to use. Should it use more, it stops before that command."""
    yield run.policy.options
    for request in run.machine.requests.values():
        if not isinstance(request.effect, Question):
            yield without_unread(run.vault, request.effect)
    for task in dict.fromkeys(filter(None, (run.machine.main, *run.machine.tasks.values()))):
        frame, place = _position(task)
        names = set(_names_ahead(run, place))
        yield trimmed_shell(run.vault, task.shell, " ".join(names))
        wanted = set(map(loosely, names))
        yield [value for each in frame.chain() for name, value in each.variables.items() if loosely(name) in wanted]


def _position(task: Task) -> tuple[Frame, Place | None]:
    return (
        (task.failed_state.frame, task.failed_state.place)
        if task.done and task.failed_state
        else (task.frame, task.place)
    )


def _names_ahead(run: Run, place: Place | None) -> Iterator[str]:
    """The variables that the program reads from this place on."""
    source, program = run.launch.source, run.launch.program
    line = place.line if place is not None and place.file == source.file else 1
    if program is None:  # each line of a script gives `_output` a new value
        yield from re.findall(r"\b[^\W_]\w*", "\n".join(source.text.split("\n")[max(line - source.line, 0) :]))
        return
    from stepwell.runbook.analysis import steps_of

    for step in (step for _, step in steps_of(program) if step.end_line >= line):
        expressions = (getattr(step, "expression", ""), *dict(getattr(step, "arguments", ())).values())
        yield from re.findall(r"\w+", " ".join(expressions))
        for command in getattr(step, "commands", ()):
            yield from (*EXPANSION.findall(command.text), *(slot.name for slot in command.slots))


async def _rerun(run: Run, person: Person, secret: SecretUsed, warnings: Sequence[str]) -> None:
    """With consent, in a shell of its own, so that nothing else of the run changes."""
    main, vault = run.machine.main, run.vault
    if secret.command is None or secret.command.language or main is None:  # a console's statement is no shell command
        return
    if (effect := _request_again(run, main, secret.command, secret.captured)) is None:
        return
    offer = f"The secret {secret.name} was not stored. Run the command that made it again?"
    doubts = tuple(Doubt("condition", text) for text in (*warnings, offer))
    place = Place(run.launch.source.file, 0, step="secret")
    question = Consent(place, shown(secret.command), "change", doubts, where=effect.where)
    reply = await person.ask(Prompt(question, main.id, ("yes", "skip")))
    if reply.action != "yes":
        return
    actor = reply.by or run.actor
    _record_outcome(run, _record_intent(run, question), reply._replace(by=actor), actor=actor)
    if (result := await _run_journaled(run, effect)) is None or result.failed:
        return
    for each in list(vault.secrets.values()):  # one command may make several
        if each.label not in vault.values and (each.command, each.captured) == (secret.command, secret.captured):
            variable = result.changes.variables.get(each.name)
            whole = (result.output or "").removesuffix("\n") if each.captured else variable and variable.value
            if isinstance(whole, str) and (value := _part(each, whole)):
                vault.bind(each.label, value)


def _request_again(run: Run, task: Task, command: ShellText, captured: bool) -> RunShell | None:
    """None if the command would need another secret that is lost."""
    state, visible = task.shell.state, _position(task)[0].visible()
    lost = {name for name, each in (*state.variables.items(), *visible.items()) if run.vault.missing(each)}
    kept = {name: each for name, each in state.variables.items() if name not in lost}
    lent = Lent({name: each.value for name, each in visible.items() if name.isidentifier() and name not in lost})
    shell = task.shell._replace(state=state._replace(variables=kept)).copy_for(NO_TASK)
    effect = without_unread(run.vault, RunShell(command, shell, lent, shell.where, capture=captured))
    reads_lost = lost.intersection(EXPANSION.findall(shown(command)))
    return None if reads_lost or run.vault.missing(effect) else effect


async def _run_journaled(run: Run, effect: RunShell) -> ShellResult | None:
    """Intent first, like any command. Of its result, only the status is kept."""
    request = _record_intent(run, effect)
    await run.journal.commit()
    try:
        result = await run.dispatcher.run_unseen(effect)
    except Failure as failure:
        failure.message, failure.command = run.vault.hide(failure.message), ""
        _record_outcome(run, request, None, failure)
        return None
    _record_outcome(run, request, ShellResult(result.status, result.failed, result.note))
    return result


def _record_intent(run: Run, effect: Effect[Any]) -> Request:
    request = Request(NO_TASK, -(run.journal.seq + 1), effect)  # the engine counts upwards
    run.journal.told(request)
    return request


def _record_outcome(run: Run, request: Request, value: Any, failure: Failure | None = None, actor: str = "") -> None:
    run.journal.record(Settled(NO_TASK, "", request.id, value, failure), actor)
    run.journal.secure()


async def _ask(run: Run, person: Person, secret: SecretUsed) -> None:
    name = secret.label if secret.field or secret.origin == "output" else secret.name
    question = AskText(None, f"{name} (a secret, so it was not stored)", name, "input", secret=True)
    reply = await person.ask(Prompt(question, NO_TASK, ("answer", "quit")))
    if reply.action == "answer" and reply.text:
        run.vault.bind(secret.label, reply.text)
