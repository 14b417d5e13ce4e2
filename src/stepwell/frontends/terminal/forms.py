"""Asks for a step's values, with the command above the cursor filling in as they are typed."""

import re
from collections.abc import Callable

from stepwell.frontends.terminal.keyboard import Keyboard
from stepwell.frontends.terminal.lines import Lines
from stepwell.frontends.terminal.questions import show_picks
from stepwell.frontends.terminal.screen import Screen
from stepwell.service.events import Field, Prompt

PICK = re.compile(r"#(\d{1,4})(?:[ .](.+))?")
Preview = Callable[[dict[str, str], bool], str]  # of the values so far, and whether this is the last


class Form:
    def __init__(self, screen: Screen, keyboard: Keyboard, lines: Lines, prompt: Prompt) -> None:
        self.values: dict[str, str] = {}
        self.typed = ""  # for the last field
        self._screen = screen
        self._keyboard = keyboard
        self._lines = lines
        self._picks = prompt.picks

    async def fill(self, field: Field, preview: Preview | None = None, last: bool = True) -> bool:
        """False if nothing was typed, and there is no default."""
        screen = self._screen
        self._offer(field)
        default = "" if field.default is None else f" [{field.default}]"
        name = f"{field.noun or 'yours'}, in place of {field.label}" if field.example == field.label else field.label
        label = f"  {screen.style(name + default, bold=True)}: "

        def message(typed: str) -> str:
            value = None if typed.startswith(("!", ":", "?")) else self._resolved(field, typed)
            return (
                f"{preview(self.values | ({field.name: value} if value else {}), last)}\n{label}" if preview else label
            )

        while True:
            if field.secret:  # a password may begin with anything, so it is never a detour
                self.typed = await self._keyboard.line(label, secret=True)
                value = self.typed or field.default
                break
            self.typed = await self._lines.read(message, self._candidates(field))
            if (value := self._resolved(field, self.typed)) is not None or not self.typed:
                break
            screen.say(screen.style("  No such row or column. Type \\# for a # of your own.", fg="red"))
        if value is not None:
            self.values[field.name] = value
        return value is not None

    def _offer(self, field: Field) -> None:
        screen, hints = self._screen, [field.description] if field.description else []
        for number, choice in enumerate(field.choices, 1):
            screen.say(f"{screen.style(f'#{number}'.rjust(6), fg='cyan')}  {screen.style(choice)}")
        if self._picks and field.name in self._picks.columns:
            show_picks(screen, self._picks, field)
        hints += ["#1 picks a row"] * bool(self._rows(field))
        hints += ["Tab offers the page's own"] * bool(field.example)
        hints += [f"Enter keeps {field.default}, {field.origin}"] * bool(field.origin)
        hints += [f"it must match {field.pattern}"] * bool(field.pattern)
        if hints:
            screen.say(screen.style(f"  ({'; '.join(hints)})", dim=True))

    def _rows(self, field: Field) -> list[str]:
        if field.choices or not self._picks or field.name not in self._picks.columns:
            return list(field.choices)
        return [row[self._picks.columns[field.name][0]] for row in self._picks.rows]

    def _candidates(self, field: Field) -> list[str]:
        picks = self._picks
        cells = [row[column] for column in picks.columns.get(field.name, ())[1:] for row in picks.rows] if picks else []
        return list(dict.fromkeys(filter(None, [*self._rows(field), field.default, field.example, *cells])))

    def _resolved(self, field: Field, typed: str) -> str | None:
        """`#2` is the second row's likeliest cell, and `#2 STATUS` or `#2.3` another. A bare number is itself."""
        rows, picks = self._rows(field), self._picks
        if not rows or not (found := PICK.fullmatch(typed.strip())):
            return re.sub(r"^\\(?=[!:?#])", "", typed) or field.default
        if not 0 < (number := int(found[1])) <= len(rows):
            return None
        if not found[2] or picks is None or field.choices:
            return None if found[2] else rows[number - 1]
        row = picks.rows[number - 1]
        by_name = {str(n): cell for n, cell in enumerate(row, 1)} | dict(
            zip(map(str.lower, picks.header), row, strict=False)
        )
        return by_name.get(found[2].lower())
