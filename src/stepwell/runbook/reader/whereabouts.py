"""Where each command is meant to run: here, in a shell that an earlier one opened, or on a machine that is named.

A named machine holds for the rest of its section. After that it still holds for commands that act on whatever machine
runs them, since restarting a service here by mistake is worse than one more question.
"""

import re
from typing import NamedTuple

from stepwell.runbook.reader.mentions import Mention, mention
from stepwell.runbook.reader.prompts import UNNAMED, Prompt
from stepwell.runbook.shell import Analysed, table
from stepwell.runbook.shell.arguments import program_name

NEUTRAL = frozenset({"echo", "printf", "export", "sleep", "read", "set", "unset", "true", "false", "[", "test", "jq"})


class Where(NamedTuple):
    elsewhere: bool = False
    machine: str = ""
    local: bool = False


class Opened(NamedTuple):
    words: set[str]  # of its command and of the prose that introduced it
    remote: bool
    container: bool
    outer: Mention | None  # the machine on which it was opened
    host: str = ""  # as its prompt shows it


class Whereabouts:
    def __init__(self) -> None:
        self.shells: list[Opened] = []
        self.left_open = False  # by an earlier section, so that whether to stay is a question at run time
        self.named: Mention | None = None
        self.level = 0  # of the section that named it
        self.distant = False  # that section has ended
        self.fresh = False  # no command has come since it was named
        self.direct = False  # it was named by the prose that introduces this command
        self.own = False  # that prose says to use the reader's own machine
        self.section_level = 0
        self.heard = ""

    @classmethod
    def inside(cls, opener: str) -> "Whereabouts":
        """For what is nested under "On `ssh db1`:"."""
        whereabouts = cls()
        whereabouts.shells.append(Opened(_words(opener), remote=True, container=True, outer=None))
        return whereabouts

    def enter_section(self, title: str, level: int) -> None:
        self.left_open |= bool(self.shells)
        if self.shells and not self.named:
            self.named = self.shells[0].outer
        self.shells = []
        self.section_level = level
        if self.named and not self.named.whole_file and (level <= self.level or not self.level):
            self.distant = True
        self.next_passage()
        self.hear(title, introduces=False)
        self.direct = False

    def next_passage(self) -> None:
        self.direct = self.own = False
        self.heard = ""

    def hear(self, plain: str, introduces: bool) -> None:
        self.heard = f"{self.heard[-300:]} {plain.lower()}"
        found = mention(plain, introduces)
        if not found:
            return
        self.own = found.how == "own"
        if found.how in ("own", "left"):
            self.distant = True
        elif self._explains(found):
            self.named = None
        elif found.how != "passing" or not self.named or self.named.how == "passing" or self.distant:
            self._name(found)

    def _name(self, found: Mention) -> None:
        self.named, self.level = found, self.section_level
        self.distant, self.fresh, self.direct = False, True, True

    def _explains(self, found: Mention) -> bool:
        shell = next((shell for shell in reversed(self.shells) if shell.remote), None)
        if not shell or found.is_many or (found.is_container and not shell.container):
            return False
        return found.distinguishing_words <= shell.words

    def place(self, analysed: Analysed, prompt: Prompt | None = None) -> Where:
        """Call it for each command, in order."""
        if prompt and prompt.machine:
            self._see(prompt.machine)
        machine = "" if self.own else self._machine(analysed)
        is_open = bool(self.shells) or (self.left_open and not _is_client(analysed))
        where = Where(bool(machine) or (is_open and not self.own), machine, self.own)
        self._follow(analysed, machine)
        self.fresh = False
        return where

    def _see(self, host: str) -> None:
        self.own = False
        shell = self.shells[-1] if self.shells else None
        was_outside = shell and shell.outer and shell.outer.name == host and shell.remote
        if shell and shell.host in ("", host) and not was_outside and (shell.remote or shell.outer or host == UNNAMED):
            self.shells[-1] = shell._replace(host=host)
            self.named = None
        elif host != UNNAMED or not (self.named or self.left_open):
            self._name(Mention(host, "marked"))
        else:
            self.distant = False

    def _machine(self, analysed: Analysed) -> str:
        named = self.named
        if not named:
            return ""
        if self.distant:
            return named.name if _acts_on_host(analysed) or (named.how == "marked" and not self.left_open) else ""
        if "remote" in analysed.traits and self._goes_there(named, analysed):
            return ""
        if named.how == "passing":
            return "" if _is_client(analysed) or NEUTRAL.issuperset(analysed.programs) else named.name
        is_the_way_in = named.how == "entered" and self.direct and not re.search(r"\b(?:and|then) \w+", self.heard)
        return "" if _is_client(analysed) and (is_the_way_in or named.is_container) else named.name

    def _goes_there(self, named: Mention, analysed: Analysed) -> bool:
        """Whether the command reaches the named machine by itself."""
        if named.how == "marked":
            return False
        if named.is_container or named.how == "passing" or (named.how == "entered" and self.fresh):
            return True
        if named.distinguishing_words and named.distinguishing_words <= _words(analysed.command.text):
            return True
        return self.direct and not analysed.command.opens_shell and not re.search(r"\bfrom\b|bastion|jump", self.heard)

    def _follow(self, analysed: Analysed, machine: str) -> None:
        command, remote = analysed.command, "remote" in analysed.traits
        if command.opens_shell:
            container = bool(re.search(r"\b(?:exec|rsh|debug|run)\b", command.text))
            outer = self.named if machine else None
            words = _words(f"{command.text} {self.heard} {self.named.name if self.named and not machine else ''}")
            self.shells.append(Opened(words, remote, container, outer))
            self.named = None if remote or machine else self.named
            self.own = False
        elif "fails to open" in analysed.traits:
            name = self.named.name if self.named and self.fresh else f"the shell that line {command.line} should open"
            self._name(Mention(name, "stated" if machine else "entered"))
            self.direct = self.own = False
        elif command.leaves_shell and self.shells:
            self.named = self.shells.pop().outer
        elif command.leaves_shell:
            self.left_open, self.distant = False, True
        elif self.named and self.direct and not machine and self.named.how != "entered" and _is_client(analysed):
            self.named = None  # it was what the command is about, not where it runs


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[a-z\d]+", text.lower())}


def _is_client(analysed: Analysed) -> bool:
    programs = set(map(program_name, analysed.programs))
    return "remote" in analysed.traits or not programs.isdisjoint(table.CLIENTS.split())


def _acts_on_host(analysed: Analysed) -> bool:
    programs = set(map(program_name, analysed.programs))
    is_local = re.search(r"localhost|127\.0\.0\.1|(?<![\w.])/(?:var|etc|opt|proc|sys)/", analysed.command.text)
    acts = is_local or analysed.command.risk == "destroy" or not programs.isdisjoint(table.HOST_TOOLS.split())
    return bool(acts) and not _is_client(analysed)
