"""Shows a question with all that a person needs to answer it."""

from collections.abc import Sequence

from stepwell.frontends.terminal.screen import Screen
from stepwell.service.events import AskWhere, Choose, Consent, Field, Item, Picks, Prompt, Recover

TAIL_LINES = 10
ROWS_SHOWN = 12
RISK_COLOURS = {"read": "green", "change": "yellow", "destroy": "red"}
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
MARKS = {"current": "▸", "visited": "✓"}


def show_consent(screen: Screen, prompt: Prompt, question: Consent, text: str | None = None) -> str:
    """Returns the words that lead in to the choices. `text` stands in for the command."""
    if text := question.filled({}) if text is None else text:
        screen.say(subject(screen, question, text))
        show_sources(screen, question)
    for doubt in question.doubts:
        screen.say(f"  {screen.style(f'? {doubt.text}', fg='yellow')}")
    _advise(screen, prompt)
    return lead(screen, question)


def lead(screen: Screen, question: Consent) -> str:
    kinds = {doubt.kind for doubt in question.doubts}
    if not question.command or kinds & {"console", "stay"}:
        return "Done?" if kinds & {"manual", "console"} else "Stay?" if "stay" in kinds else "Go ahead?"
    lines = question.command.count("\n") + 1
    what = f"run {f'these {lines} lines' if lines > 1 else 'it'}"
    if question.language in ("file", "diff"):
        what = f"{'change' if question.language == 'diff' else 'write'} {question.path or 'this file'}"
    return f"{risk(screen, question)} " + screen.style(what + (f" on {question.where}?" if question.where else "?"))


def risk(screen: Screen, question: Consent) -> str:
    return screen.style(f"{question.risk}:", fg=RISK_COLOURS[question.risk], bold=True)


def subject(screen: Screen, question: Consent, text: str) -> str:
    if question.language == "diff":
        return "\n".join(f"  {screen.style(line, fg=DIFF_COLOURS.get(line[:1]))}" for line in text.split("\n"))
    return screen.quoted(text) if question.language else screen.command(text)


def show_sources(screen: Screen, question: Consent) -> None:
    for line in sources(screen, question):
        screen.say(line)


def sources(screen: Screen, question: Consent) -> list[str]:
    known = ((label.removeprefix("$"), value, origin) for label, value, origin in question.sources)
    return [screen.style(f"    where {name} = {value!r}, {origin}", dim=True) for name, value, origin in known]


def show_unanswered(screen: Screen, prompt: Prompt) -> None:
    """As a dry run shows it."""
    match question := prompt.question:
        case Consent():
            asked = show_consent(screen, prompt, question)
        case AskWhere():
            show_where(screen, question)
            asked = "Where?"
        case Choose():
            show_options(screen, question)
            asked = "Which?"
        case _:
            asked = screen.style(getattr(question, "prompt", ""))
    needs = f" It needs {', '.join(field.label for field in prompt.fields)}." if prompt.fields else ""
    screen.say(f"  {screen.style('Would ask:', fg='magenta')} {asked}{screen.style(needs)}")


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
    if question.risk == "destroy":
        screen.say(screen.style("  destroy: a retry runs this command again.", fg="red", bold=True))
    _advise(screen, prompt)


def show_where(screen: Screen, question: AskWhere) -> None:
    if (step := question.step) is None:
        screen.say(screen.command(question.command))
    else:
        show_consent(screen, Prompt(step, 0, ()), step)
    asked = (
        f"This is for {question.console}. Which command opens it?"
        if question.console
        else f"This belongs on {question.name}. Where is that?"
    )
    screen.say(screen.style(f"  ? {asked}", fg="yellow"))


def show_options(screen: Screen, question: Choose) -> None:
    screen.say()
    for option in question.options:
        head = f"  {option.key:>3}  {option.title}"
        summary = _cut(option.summary, screen.width - len(head) - 3)
        screen.say(f"{screen.style(head, bold=True)}  {screen.style(summary, dim=True)}".rstrip())


def show_items(screen: Screen, items: Sequence[Item]) -> None:
    for number, item in enumerate(items, 1):
        title = _cut("  " * item.depth + item.title.partition("\n")[0], screen.width - 30)
        line = screen.style(f"  {number:>3} {MARKS.get(item.state, ' ')} {title}", bold=item.state == "current")
        screen.say(f"{line}  {screen.style(_cut(item.detail, 60), dim=True)}")


def show_picks(screen: Screen, picks: Picks, field: Field) -> None:
    """The likeliest column first, and as many others as fit."""
    rows = [row for row in (picks.header, *picks.rows[:ROWS_SHOWN]) if row]
    order = picks.columns[field.name]
    order = (order[0], *sorted(order[1:]))
    widths = [max(len(row[column]) for row in rows) for column in order]
    for number, row in enumerate(rows, 0 if picks.header else 1):
        first, *rest = (row[column].ljust(width) for column, width in zip(order, widths, strict=True))
        others = _cut("  ".join(rest).rstrip(), screen.width - len(first) - 11)
        key = screen.style(f"{f'#{number}' if number else '':>6}", fg="cyan")
        screen.say(f"{key}  {screen.style(first, bold=bool(number), dim=not number)}  {screen.style(others, dim=True)}")
    if len(picks.rows) > ROWS_SHOWN:
        screen.say(screen.style(f"        and {len(picks.rows) - ROWS_SHOWN} more, which Tab offers", dim=True))


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room - 1]}…" if room > 8 else ""


def _advise(screen: Screen, prompt: Prompt) -> None:
    if prompt.advice:
        screen.say(screen.style(f"  The model says: {prompt.advice}", fg="cyan"))
    if prompt.suggestion:
        screen.say("  It suggests this, which 'edit' lets you read and accept:")
        screen.say(screen.command(prompt.suggestion))
