"""Completing the prompt's commands, and the places, variables, tasks and paths that they take."""

import re
from collections.abc import Iterable, Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from stepwell.frontends.debug_prompt.commands import COMMANDS, CONDITION
from stepwell.frontends.debug_prompt.focus import Focus
from stepwell.frontends.shell.completion import LineCompleter, among, paths
from stepwell.frontends.typed_answers import DETOURS
from stepwell.service.debugging import Debugger, menu, places
from stepwell.service.lines import registry_of


class DebugCompleter(Completer):
    def __init__(self, debugger: Debugger, focus: Focus) -> None:
        self._debugger = debugger
        self._focus = focus
        self._lines = LineCompleter(registry_of(debugger.run), self._variables)

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        text = document.current_line_before_cursor.lstrip()
        word, spaced, argument = text.partition(" ")
        name_so_far = re.split(r"\W", text)[-1]
        if text.startswith("\\"):
            return self._lines.get_completions(document, complete_event)
        if text.startswith("!") and not text.endswith(f"${name_so_far}"):
            return paths(re.split(r"[\s!=<>]", text)[-1])
        if text.startswith(("!", ";")):
            return among(self._variables(), name_so_far)
        if not spaced:
            return _commands(word)
        takes = next((each.argument for each in COMMANDS if word in each.names), "")
        if takes.startswith(("EXPRESSION", "NAME")) or ("TEST" in takes and CONDITION.search(argument)):
            return among(self._variables(), name_so_far)
        if word in DETOURS and (asking := self._debugger.asking):
            return among([item.key for item in menu(asking.prompt, DETOURS[word][0])], argument.lstrip())
        if takes == "FILE":
            return paths(argument.lstrip())
        if "COMMAND" in takes:
            return _commands(argument.lstrip())
        return among(self._choices(takes, argument), argument.lstrip())

    def _variables(self) -> Iterable[str]:
        return self._debugger.variables(self._focus.frame)

    def _choices(self, takes: str, argument: str) -> Iterable[str]:
        debugger = self._debugger
        if takes == "NUMBER":
            return map(str, debugger.threads())
        if takes == "SECRET":
            return list(debugger.state()["secrets"])
        if takes == "[PLACE]":
            return debugger.breakpoints
        sections = places(debugger) if "PLACE" in takes else {}
        return [step for steps in sections.values() for step in steps] if ":" in argument else sections


def _commands(start: str) -> Iterator[Completion]:
    for command in COMMANDS:
        if (name := max(command.names, key=len)).startswith(start):
            yield Completion(name, -len(start), display_meta=command.summary)
