"""Shows a question with all that a person needs to answer it."""

from stepwell.engine.effects.people import AskWhere, Consent, Recover
from stepwell.frontends.terminal.screen import Screen
from stepwell.runtime.questions.routing import Prompt

TAIL_LINES = 10
RISK_COLOURS = {"read": "green", "change": "yellow", "destroy": "red"}


def show_consent(screen: Screen, prompt: Prompt, question: Consent) -> str:
    """Returns the words that lead in to the choices."""
    if question.command:
        screen.say(screen.command(question.command))
    for name, value in question.values:
        screen.say(screen.style(f"    where {name} = {value!r}", dim=True))
    for doubt in question.doubts:
        screen.say(f"  {screen.style(f'? {doubt.text}', fg='yellow')}")
    _advise(screen, prompt)
    if not question.command:
        kinds = {doubt.kind for doubt in question.doubts}
        return "Done?" if "manual" in kinds else "Stay?" if "stay" in kinds else "Go ahead?"
    lines = question.command.count("\n") + 1
    lead = screen.style(f"{question.risk}:", fg=RISK_COLOURS[question.risk], bold=True)
    lead += f" run {f'these {lines} lines' if lines > 1 else 'it'}"
    return lead + screen.style(f" on {question.where}?" if question.where else "?")


def show_failure(screen: Screen, prompt: Prompt, question: Recover) -> None:
    failure = question.failure
    where = f"{question.place.location}: " if question.place else ""
    screen.say("\n" + screen.style(f"{where}{failure.message}", fg="red", bold=True))
    if failure.command:
        screen.say(screen.command(failure.command))
    for line in prompt.output.replace("\r\n", "\n").rstrip().split("\n")[-TAIL_LINES:] if prompt.output else ():
        screen.say(screen.style(f"  | {line.rpartition(chr(13))[2][:300]}", dim=True))
    if failure.may_have_run and "may have run" not in failure.message:
        screen.say(screen.style("  It may have run, wholly or in part.", fg="yellow"))
    _advise(screen, prompt)


def show_where(screen: Screen, question: AskWhere) -> None:
    screen.say(screen.command(question.command))
    screen.say(screen.style(f"  ? This belongs on {question.name}. Where is that?", fg="yellow"))


def _advise(screen: Screen, prompt: Prompt) -> None:
    if prompt.advice:
        screen.say(screen.style(f"  The model says: {prompt.advice}", fg="cyan"))
    if prompt.suggestion:
        screen.say("  It suggests this, which 'edit' lets you read and accept:")
        screen.say(screen.command(prompt.suggestion))
