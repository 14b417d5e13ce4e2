"""The output of several hosts on one screen."""

import re

from stepwell.frontends.terminal.screen import Screen

LONGEST_HELD = 2**16
PROMPT = re.compile(r"[:?>#$\])] ?\Z")
FULL_SCREEN = "\x1b[?1049h"


class LabelledOutput:
    """Each line has its host's name before it, and is shown once it is whole, unless it asks the person something."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._held: dict[str, str] = {}
        self._asking = ""  # the host whose unfinished line is the last on the screen
        self._drawing: set[str] = set()  # those that run a full-screen program

    def write(self, host: str, text: str) -> None:
        screen = self._screen
        if screen.live and FULL_SCREEN in text:
            self._drawing.add(host)
        if host in self._drawing:
            screen.output(text)
            return
        if host == self._asking and screen.mid_line:
            answer, end, text = text.partition("\n")
            screen.output(answer + end)
        *lines, rest = (self._held.pop(host, "") + text).split("\n")
        shown = "".join(f"[{host}] {line}\n" for line in lines)
        if len(rest) > LONGEST_HELD:
            shown += f"[{host}] {rest}\n"
        elif screen.live and PROMPT.search(rest[-2:]):
            shown += f"[{host}] {rest}"
        elif rest:
            self._held[host] = rest
        if shown:
            screen.output("\n" * bool(self._asking and screen.mid_line) + shown)
            self._asking = "" if shown.endswith("\n") else host

    def finish(self, host: str) -> None:
        """Its command is over."""
        self._drawing.discard(host)
        if host in self._held:
            self.write(host, "\n")
