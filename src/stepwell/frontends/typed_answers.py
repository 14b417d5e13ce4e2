"""Questions that are answered by typing a whole line, as at the debugger's prompt and in an editor's console."""

from stepwell.frontends.terminal import questions
from stepwell.frontends.terminal.screen import Screen
from stepwell.service.debugging import menu
from stepwell.service.errors import BadInput
from stepwell.service.events import AskText, AskWhere, Choose, Consent, Prompt, Recover, Reply

#: The words of `stepwell run`. A command of one's own needs no detour, since a debugger can run one at any stop.
DETOURS = {
    ":go": ("goto", "[SECTION]", "See the outline, or go to a section"),
    ":follow": ("follow", "[LINK]", "Follow a link to another runbook, and come back"),
    ":back": ("back", "", "Come back from it now"),
    ":repeat": ("repeat", "[STEP]", "Run an earlier step again"),
    ":change": ("change", "[NAME [= VALUE]]", "Change an earlier value, target or answer"),
}


def show(screen: Screen, prompt: Prompt) -> str:
    """Returns the words that lead in to the choices."""
    if prompt.error:
        screen.say(screen.style(f"  {prompt.error}", fg="red"))
    match question := prompt.question:
        case Consent():
            return questions.show_consent(screen, prompt, question)
        case Recover():
            questions.show_failure(screen, prompt, question)
            return "What now?"
        case AskWhere():
            questions.show_where(screen, question)
            return "Give a command that opens a shell there, such as 'ssh db1':"
        case Choose():
            questions.show_options(screen, question)
            return "Which? One or several:"
    assert isinstance(question, AskText)
    for field in prompt.fields:
        hints = [f"The page has {field.example}."] * bool(field.example)
        hints += [f"It is one of {', '.join(field.choices)}."] * bool(field.choices)
        hints += [f"The default is {field.origin}."] * bool(field.origin)
        if prompt.picks and field.name in prompt.picks.columns:
            questions.show_picks(screen, prompt.picks, field)
            hints.append("'pick ROW [COLUMN]' takes a cell.")
        if hints:
            screen.say(screen.style(f"  {' '.join(hints)}", dim=True))
    return screen.style(question.prompt + ("" if question.default is None else f" [{question.default}]"), bold=True)


def detour_words(prompt: Prompt) -> list[str]:
    return [word for word, (action, *_) in DETOURS.items() if action in prompt.detours]


def read_detour(screen: Screen, prompt: Prompt, word: str, text: str) -> Reply | None:
    """None if the word came alone, and its menu has been shown."""
    if word not in (offered := detour_words(prompt)):
        raise BadInput(f"{word} is not on offer here" + f"; there are {', '.join(offered)}" * bool(offered))
    action, items = DETOURS[word][0], menu(prompt, DETOURS[word][0])
    if not text and items:
        rows = [item._replace(detail=item.key + f"  {item.detail}" * (item.detail != item.key)) for item in items]
        questions.show_items(screen, rows)
        return None
    if text.isdecimal() and 0 < int(text[:9]) <= len(items):
        text = items[int(text) - 1].key
    name, given, value = map(str.strip, text.partition("="))
    return Reply(action, name, values={name: value}) if action == "change" and given else Reply(action, text)


def read_pick(prompt: Prompt, text: str) -> Reply:
    """`2` is the likeliest cell in that row of the output above, and `2 STATUS` or `2 3` another."""
    picks, (number, _, column) = prompt.picks, text.removeprefix("#").partition(" ")
    if picks is None or "answer" not in prompt.actions or not isinstance(prompt.question, AskText):
        raise BadInput("there is nothing to pick from")
    if not (number.isdecimal() and 0 < int(number[:9]) <= len(picks.rows)):
        raise BadInput(f"give a row from 1 to {len(picks.rows)}")
    row = picks.rows[int(number) - 1]
    cells = {str(index): cell for index, cell in enumerate(row, 1)}
    cells |= dict(zip(map(str.lower, picks.header), row, strict=False))
    cells[""] = row[picks.columns.get(prompt.fields[0].name, (0,))[0]]
    if (cell := cells.get(column.strip().lower())) is None:
        raise BadInput(f"there is no column {column}")
    return Reply("answer", cell)
