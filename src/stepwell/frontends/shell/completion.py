"""Completing commands, options, variables and paths."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from stepwell.service.lines import Command, Registry, parse

OPEN_REFERENCE = re.compile(r"\$\{([^${}]*)$")
COMMAND_WORD = re.compile(r"\\([^\s[]*)")
OPEN_OPTIONS = re.compile(r"\\(?P<command>[^\s[]+)\[(?:[^]]*,)?\s*(?P<key>[^],=\s]*)(?:\s*=\s*(?P<value>[^],]*))?")
NAMES_A_VARIABLE = ("get", "set")
PATH_OPTIONS = ("file", "path")


class LineCompleter(Completer):
    def __init__(self, registry: Registry, variables: Callable[[], Iterable[str]]) -> None:
        self._registry = registry
        self._variables = variables

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        text = document.current_line_before_cursor.lstrip()
        commands = {found.name: found for found in self._registry.all()}
        if reference := OPEN_REFERENCE.search(text):
            closing = "" if document.current_char == "}" else "}"
            return among(self._variables(), reference[1], closing)
        while (parsed := parse(text)).name in commands and commands[parsed.name].wraps and parsed.rest:
            text = text[text.rindex(parsed.rest) :]
        if word := COMMAND_WORD.fullmatch(text):
            return self._commands(commands, word[1])
        if option := OPEN_OPTIONS.fullmatch(text):
            return self._option(commands.get(option["command"]), option["key"], option["value"])
        word_so_far = re.split(r"[\s\]]", text)[-1]
        if parsed.name == "help":
            return among(commands, word_so_far.removeprefix("\\"))
        if parsed.name in NAMES_A_VARIABLE and parsed.rest == word_so_far:
            return among(self._variables(), word_so_far)
        return paths(word_so_far)

    def _commands(self, commands: Mapping[str, Command], start: str) -> Iterator[Completion]:
        for name, found in commands.items():
            if name.startswith(start):
                yield Completion(name, -len(start), display_meta=found.summary)
        if start:
            yield from paths(start, lambda path: path.endswith(".neuro"))

    def _option(self, command: Command | None, key: str, value: str | None) -> Iterator[Completion]:
        if value is not None:
            return paths(value) if key in PATH_OPTIONS else among(self._variables() if key == "to" else (), value)
        if command is not None and command.name in NAMES_A_VARIABLE:
            return among(self._variables(), key)
        return among(command.options if command else (), key, "=")


def among(names: Iterable[str], start: str, suffix: str = "") -> Iterator[Completion]:
    return (Completion(name + suffix, -len(start), name) for name in sorted(names) if name.startswith(start))


def paths(start: str, wanted: Callable[[str], bool] = lambda path: True) -> Iterator[Completion]:
    for found in PathCompleter().get_completions(Document(start), CompleteEvent()):
        folder = found.display_text.endswith("/")
        if folder or wanted(found.display_text):
            yield Completion(found.text + "/" * folder, found.start_position, found.display)
