"""The debug console: what the run shows there, and the answers that are typed there."""

import shlex
from collections import Counter

from stepwell.frontends import typed_answers
from stepwell.frontends.dap.client import Client
from stepwell.frontends.terminal.display import Display
from stepwell.frontends.terminal.screen import Screen
from stepwell.service.errors import BadInput
from stepwell.service.events import Cancel, Consent, Prompt, Record, Recover, Settled, Wrote

MOST_OUTPUT = 2**20  # characters of one command's: an editor keeps all that it is sent
WITH_TEXT = {"answer": "VALUE", "edit": "COMMAND", "manual": "RESULT", "choose": "NUMBERS"}


class Console(Screen):
    """It shows what a terminal would, in plain text."""

    def __init__(self, client: Client) -> None:
        super().__init__()
        self.live = self.colour = False
        self.display = Display(self)
        self._client = client
        self._sizes: Counter[int] = Counter()  # by request

    def output(self, text: str) -> None:
        if text:
            self._mid_line = not text.endswith("\n")
            self._client.event("output", category="stdout", output=text)

    def say(self, text: str = "", end: str = "\n") -> None:
        self._client.event("output", category="console", output="\n" * self._mid_line + text + end)
        self._mid_line = False

    def hear(self, record: Record) -> None:
        event = record.event
        if isinstance(event, Settled | Cancel):
            self._sizes.pop(event.request if isinstance(event, Settled) else event.id, None)
        if not isinstance(event, Wrote):
            self.display(record)
        elif (room := MOST_OUTPUT - self._sizes[event.request]) >= 0:
            self._sizes[event.request] += len(event.text)
            self.display(record._replace(event=event._replace(text=event.text[:room])))
            if len(event.text) > room:
                self.say("  The rest of this command's output is not shown here; the run keeps it.")

    def put(self, prompt: Prompt) -> str:
        """Show a question, and sum it up in a line."""
        question = prompt.question
        lead = typed_answers.show(self, prompt._replace(output=""))  # a failed command's is just above
        if is_form(prompt):
            blanks = " ".join(f"{shlex.quote(field.name)}=…" for field in prompt.fields)
            self.say(self.style(f"  To give its values and consent at once: yes {blanks}"))
        if asks_secret(prompt):
            self.say("  The editor shows and keeps what is typed here. A secret is safer in the environment.")
        words = typed_answers.detour_words(prompt)
        self.say(f"  {lead}\n  {choices(prompt.actions)}" + f" Or {', '.join(words)}." * bool(words))
        return self.style(question.failure.message) if isinstance(question, Recover) else lead


def choices(actions: tuple[str, ...]) -> str:
    words = (f"{action} {WITH_TEXT[action]}" if action in WITH_TEXT else action for action in actions)
    return f"Type in the debug console: {', '.join(words)}."


def answer_in(line: str, prompt: Prompt) -> tuple[str, str] | None:
    """The action and its text, if the line is an answer. Only a whole word is: `y` and `n` may be variables."""
    word, text = [*line.split(maxsplit=1), "", ""][:2]
    if word == "pick" and text and prompt.picks:
        return typed_answers.read_pick(prompt, text)[:2]
    action = "skip" if word.lower() == "no" else word.lower()
    if action not in prompt.actions or (text and action not in WITH_TEXT):
        return None
    if text or action not in ("answer", "edit"):
        return action, "" if text == '""' and action != "edit" else text
    if (default := getattr(prompt.question, "default", None)) is not None:
        return action, default
    if action == "edit":
        raise BadInput(f"give the new text, as in: edit {getattr(prompt.question, 'editable', '')}")
    raise BadInput('give the value, as in: answer db1, or answer "" for an empty one')


def is_form(prompt: Prompt) -> bool:
    return isinstance(prompt.question, Consent) and bool(prompt.fields)


def asks_secret(prompt: Prompt) -> bool:
    return getattr(prompt.question, "secret", False) or any(field.secret for field in prompt.fields)


def form_values(text: str, prompt: Prompt) -> dict[str, str]:
    """From `NAME=VALUE` words, quoted as in a shell. No error repeats the text, which may hold a secret."""
    try:
        values = dict(word.split("=", 1) for word in shlex.split(text))
    except ValueError:
        raise BadInput("give each value as NAME=VALUE, in quotes if it has spaces") from None
    if not values.keys() <= (names := {field.name for field in prompt.fields}):
        raise BadInput(f"this step's values are called {', '.join(sorted(names))}")
    return values
