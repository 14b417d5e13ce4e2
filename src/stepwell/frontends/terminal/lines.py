"""Reads a line at a prompt of `run`, where `!command` and `:words` leave the path."""

import re
from collections.abc import Callable, Iterable, Sequence

from stepwell.frontends.terminal.display import MAIN
from stepwell.frontends.terminal.keyboard import Keyboard
from stepwell.frontends.terminal.questions import show_items
from stepwell.frontends.terminal.screen import Screen
from stepwell.service.errors import BadInput
from stepwell.service.events import Item, Prompt, Reply
from stepwell.service.text import visible

HELP = {
    "shell": ("!COMMAND", "run a command of your own, in this step's shell"),
    "goto": (":go [SECTION]", "see the outline, and go to a section"),
    "follow": (":follow [LINK]", "follow a link to another runbook, and come back"),
    "back": (":back", "come back now"),
    "repeat": (":repeat [STEP]", "run an earlier step again"),
    "change": (":change [NAME]", "change an earlier value, target or answer"),
    "note": (":note TEXT", "add a note to the report"),
}
SLIP = re.compile(r":[A-Za-z]|!")
WORDS = {"go": "goto", "outline": "goto"}

Reveal = Callable[[str], str]  # a secret's value, by its name


class Answered(Exception):
    """The line was no answer to what was asked, but is a reply to the prompt as a whole."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


class Lines:
    def __init__(self, screen: Screen, keyboard: Keyboard, prompt: Prompt, reveal: Reveal | None) -> None:
        self._screen = screen
        self._keyboard = keyboard
        self._prompt = prompt
        self._reveal = reveal
        # Another task's question may have to give the terminal up to a command, which only a plain line can.
        self.redraws = screen.live and prompt.task == MAIN

    async def read(self, label: str | Callable[[str], str], words: Iterable[str] = (), *, menu: bool = False) -> str:
        """Raises Answered. At a `menu`, where no text is expected, the colon may be left out."""
        while True:
            typed = await self._line(label, [*words, *self._completions()])
            if typed.startswith(("\\!", "\\:", "\\?", "\\#")):
                return typed
            word, _, rest = typed.strip().removeprefix(":").partition(" ")
            action = WORDS.get(word, word) if menu or typed.startswith(":") else ""
            if typed.strip() == "?":
                self._help()
            elif typed.startswith("!") and "shell" in self._prompt.detours:
                raise Answered(Reply("shell", typed[1:]))
            elif action == "reveal" and self._reveal is not None:
                self._show_secret(self._reveal, rest.strip())
            elif action in self._prompt.detours:
                if reply := await self._detour(action, rest.strip()):
                    raise Answered(reply)
            elif action in ("skip", "quit") and action in self._prompt.actions:
                raise Answered(Reply(action))
            elif self._prompt.detours and SLIP.match(typed):  # taken for a value, it would be consent to run the step
                hint = f"{typed.split()[0]} does nothing here. ? lists what does, and \\{typed[0]} begins a value."
                self._screen.say(self._screen.style(f"  {hint}", fg="red"))
            else:
                return typed

    async def _line(self, label: str | Callable[[str], str], words: Sequence[str] = ()) -> str:
        message = label if callable(label) else lambda typed: label
        if self.redraws:
            return await self._keyboard.edited_line(message, words)
        return await self._keyboard.line(message(""))

    def _show_secret(self, reveal: Reveal, name: str) -> None:
        try:
            self._screen.say(visible(reveal(name)) if name else "  Which? For [secret:NAME], type :reveal NAME")
        except BadInput as error:
            self._screen.say(self._screen.style(f"  {error}", fg="red"))

    def _items(self, action: str) -> Sequence[Item]:
        prompt = self._prompt
        lists = {"goto": prompt.outline, "follow": prompt.links, "repeat": prompt.repeatable, "change": prompt.earlier}
        return lists.get(action, ())

    def _completions(self) -> list[str]:
        words = [f":{action}" for action in ("skip", "quit") if action in self._prompt.actions]
        for action in (each for each in self._prompt.detours if each != "shell"):
            word = HELP[action][0].partition(" ")[0]
            words += [word, *(f"{word} {item.key}" for item in self._items(action))]
        return words

    async def _detour(self, action: str, text: str) -> Reply | None:
        """None if they think better of it."""
        items = self._items(action)
        by_number = action == "follow"  # after :go or :repeat, a number is a line
        if not text and action != "back":
            show_items(self._screen, items)
            label = "Which? (Enter for none)" if items else "Your note:" if action == "note" else "Which file?"
            if not (text := (await self._line(f"  {label} ", [item.key for item in items])).strip()):
                return None
            by_number = True
        if by_number and text.isdecimal() and 0 < int(text[:9]) <= len(items):
            text = items[int(text) - 1].key
        name, given, value = text.partition("=")
        item = next((each for each in items if name.strip() in (each.key, each.key.strip("<>"))), None)
        if action != "change" or item is None or item.state == "answer":
            return Reply(action, text)
        if not given:
            label = f"  {self._screen.style(item.title, bold=True)} (Enter to be asked again): "
            value = await (self._keyboard.line(label, secret=True) if item.secret else self._line(label))
        return Reply(action, item.key, values={item.key: value} if value or given else None)

    def _help(self) -> None:
        rows = [HELP[action] for action in self._prompt.detours]
        rows += [(":reveal NAME", "show a secret on this screen; the report says that you did")] * bool(self._reveal)
        rows += [(":skip, :quit", "where a value is asked for")] * ("quit" in self._prompt.actions)
        for usage, meaning in [*rows, ("Tab, Up", "complete, and recall what you typed")]:
            self._screen.say(f"    {self._screen.style(usage.ljust(16), bold=True)}{meaning}")
