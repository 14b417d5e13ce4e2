"""A line with history and completion. The history is this run's alone, and is never stored."""

import sys
from collections.abc import Callable, Iterable, Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.output import ColorDepth, create_output
from prompt_toolkit.shortcuts import CompleteStyle


class LineEditor:
    def __init__(self, colour: bool) -> None:
        output = create_output(sys.stderr)
        output.enable_cpr = False  # type: ignore[attr-defined]
        self._history = _History()
        self._session: PromptSession[str] = PromptSession(
            history=self._history,
            output=output,
            color_depth=ColorDepth.ANSI_COLORS_ONLY if colour else ColorDepth.MONOCHROME,
            complete_while_typing=False,
            complete_style=CompleteStyle.COLUMN,
            reserve_space_for_menu=0,
        )

    async def read(self, message: Callable[[str], str], words: Iterable[str]) -> str:
        """`message` gives the prompt for what is typed so far. Raises EOFError and KeyboardInterrupt."""

        def formatted() -> StyleAndTextTuples:
            fragments = to_formatted_text(ANSI(message(self._session.default_buffer.text)))
            return [(f"fg:ansidefault {style}", each) for style, each, *_ in fragments]  # keeps the last blank

        completer = _Words(list(words))
        return await self._session.prompt_async(formatted, completer=completer, handle_sigint=False)

    def discard_typed(self) -> None:
        clear_typeahead(self._session.input)


class _History(InMemoryHistory):
    def append_string(self, string: str) -> None:
        if len(string) > 1:  # Up should find the last command or value, and not "y"
            super().append_string(string)


class _Words(Completer):
    """Those that begin with what is typed, then those that hold it. After `!`, file names."""

    def __init__(self, words: list[str]) -> None:
        self._words = words

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        if typed.startswith("!"):
            last = Document(typed[1:].rpartition(" ")[2])
            yield from PathCompleter(expanduser=True).get_completions(last, complete_event)
            return
        fitting = [word for word in self._words if word.startswith(":") == typed.startswith(":")]
        starting = [word for word in fitting if word.lower().startswith(typed.lower())]
        for word in starting or [word for word in fitting if typed.lower() in word.lower()]:
            yield Completion(word, -len(typed))
