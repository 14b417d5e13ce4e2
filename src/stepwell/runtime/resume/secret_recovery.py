"""A resumed run has references to secrets and none of their values. This gets back those that it still needs."""

from collections.abc import Sequence
from typing import Any

from stepwell.engine.effects.descriptions import shown
from stepwell.engine.effects.people import AskText, Consent, Doubt
from stepwell.engine.effects.shell import RunShell, Shell
from stepwell.engine.frames import as_text
from stepwell.engine.names import loosely
from stepwell.engine.places import Place
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Task
from stepwell.host.context import EffectContext
from stepwell.host.model_keys import keys_in_files
from stepwell.host.performers import Host
from stepwell.runtime.driver import Halt
from stepwell.runtime.questions.routing import Person, Prompt
from stepwell.runtime.run import Run
from stepwell.runtime.secrets.vault import leaves
from stepwell.store.events import SecretUsed


async def recover_secrets(run: Run, warnings: Sequence[str]) -> None:
    """The warnings, about a change of host or cluster, are shown with any offer to run a command."""
    vault = run.vault
    for secret in vault.secrets.values():
        if (value := _at_hand(run, secret)) is not None:
            vault.bind(secret.label, value)
    run.learn_environment()
    needed = vault.missing(_held(run))
    missing = [secret for label, secret in vault.secrets.items() if label in needed]
    if missing and run.questions.person is None:
        names = ", ".join(dict.fromkeys(secret.name for secret in missing))
        raise Halt(
            f"the run needs secrets that are never stored: {names}. Set them in the environment or with --var, "
            "or resume in a terminal, where the step that made one can be run again"
        )
    for secret in missing:
        assert run.questions.person is not None
        value = await _rerun(run, run.questions.person, secret, warnings) or await _ask(run.questions.person, secret)
        vault.bind(secret.label, value)


def _at_hand(run: Run, secret: SecretUsed) -> str | None:
    given = {loosely(name): value for pair in run.launch.variables.items() for name, value in leaves(*pair)}
    if loosely(secret.name) in given:
        return as_text(given[loosely(secret.name)]) or None
    if key := keys_in_files(run.settings).get(secret.name):
        return key
    # The environment's value is the old one, if the run went on to replace it.
    namesakes = [other for other in run.vault.secrets.values() if other.name == secret.name and other is not secret]
    if any(other.origin == "environment" for other in namesakes) and secret.origin != "environment":
        return None
    return run.environment.get(secret.name) or run.environment.get(secret.name.upper()) or None


def _tasks(run: Run) -> list[Task]:
    return list(dict.fromkeys(filter(None, (run.machine.main, *run.machine.tasks.values()))))


def _held(run: Run) -> list[Any]:
    """Whatever may yet be part of a command."""
    held: list[Any] = [run.policy.options, [request.effect for request in run.machine.requests.values()]]
    for task in _tasks(run):
        frame = task.failed_state.frame if task.done and task.failed_state else task.frame
        held += [task.shell, task.inbox, list(task.locals.values()), [each.variables for each in frame.chain()]]
    return held


async def _rerun(run: Run, person: Person, secret: SecretUsed, warnings: Sequence[str]) -> str | None:
    """With consent, in a shell of its own, so that nothing else of the run changes."""
    main = run.machine.main
    if secret.command is None or main is None:
        return None
    offer = f"The secret {secret.name} was not stored. Run the command that made it again?"
    doubts = tuple(Doubt("condition", text) for text in (*warnings, offer))
    question = Consent(Place(run.launch.source.file, 0, step="secret"), shown(secret.command), "change", doubts)
    if (await person.ask(Prompt(question, main.id, ("yes", "skip")))).action != "yes":
        return None
    frame, state = main.failed_state.frame if main.done and main.failed_state else main.frame, main.shell.state
    known = {name: variable.text for name, variable in frame.visible().items() if name.isidentifier()}
    kept = {name: each for name, each in state.variables.items() if not run.vault.missing(each)}
    lent = {name: text for name, text in known.items() if not run.vault.missing(text)}
    shell = Shell(0, state._replace(variables=kept), main.shell.opener, main.shell.outer)
    host = Host(run.settings)
    try:
        request = run.vault.reveal(RunShell(secret.command, shell, lent, capture=secret.captured))
        result = await host.perform(request, EffectContext(0, lambda output: None, lambda process: None))
    except Failure:
        return None
    finally:
        await host.close()
    run.warn(f"Ran `{shown(secret.command)}` again, for the secret {secret.name}.")
    if result.failed or secret.captured:
        return None if result.failed else str(result.output).removesuffix("\n")
    variable = result.changes.variables.get(secret.name)
    return str(variable.value) if variable else None


async def _ask(person: Person, secret: SecretUsed) -> str:
    question = AskText(None, f"{secret.name} (a secret, so it was not stored)", secret.name, "input", secret=True)
    reply = await person.ask(Prompt(question, 0, ("answer", "quit")))
    if reply.action != "answer" or not reply.text:
        raise Halt(f"the run cannot go on without the secret {secret.name}")
    return reply.text
