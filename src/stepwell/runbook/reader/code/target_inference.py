"""Where each command is meant to run: here, in a shell that an earlier one opened, or on a machine that is named.

A named machine holds for the rest of its section. After that it still holds for commands that act on whatever machine
runs them, since restarting a service here by mistake is worse than one more question.
"""

import re
from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

from stepwell.runbook.analyser import Analysed
from stepwell.runbook.reader.code.command_detection import is_known
from stepwell.runbook.reader.code.prompts import UNNAMED, Prompt
from stepwell.runbook.reader.cues import machines as cues
from stepwell.runbook.reader.cues.machines import Mention, mention
from stepwell.shellsyntax.arguments import program_name
from stepwell.shellsyntax.tables.programs import CLIENTS, HOST_TOOLS

NEUTRAL = frozenset({"echo", "printf", "export", "sleep", "read", "set", "unset", "true", "false", "[", "test", "jq"})
_CLIENTS, _HOST_TOOLS = frozenset(CLIENTS.split()), frozenset(HOST_TOOLS.split())
SERVER = "the page's server"
STARTS_COMMAND = r"(?m)(?:^[ \t]*+(?:\$ )?|`)(?:bundle exec )?([a-z-]++) [\w-]"


class Where(NamedTuple):
    elsewhere: bool = False
    machine: str = ""
    local: bool = False
    moved_on: bool = False
    reason: str = ""
    opens: bool = False  # the command may give a shell, so those after it are somewhere else


class Opened(NamedTuple):
    words: set[str]  # of its command and of the prose that introduced it
    remote: bool
    container: bool
    outer: Mention | None  # the machine on which it was opened
    machine: str = ""  # what steps call that machine
    host: str = ""  # as its prompt shows it
    line: int = 0


class TargetTracker:
    def __init__(self, page: str = "") -> None:
        self.has_servers = _reaches_servers(page)  # why the page seems to be followed from a workstation
        self.shells: list[Opened] = []
        self.left_open = False  # by an earlier section, so that whether to stay is a question at run time
        self.occupied: dict[str, int] = {}  # machines from which a shell was opened elsewhere, and at which line
        self.named: Mention | None = None
        self.hint: Mention | None = None  # a machine that the section speaks of, without sending the reader there
        self.level = 0  # of the section that named it
        self.distant = False  # that section has ended
        self.fresh = False  # no command has come since it was named
        self.direct = False  # it was named by the prose that introduces this command
        self.own = False  # that prose says to use the reader's own machine
        self.beside = ""  # another machine that it mentions, while the named one still holds
        self.section_level = 0
        self.heard = ""
        self.moved_on = ""  # why the page seems to have left a shell that is still open
        self.own_reason = ""
        self.used_there: frozenset[str] = frozenset()  # the clients and a site's own programs that have run there

    def copy(self) -> "TargetTracker":
        other = copy(self)
        other.shells, other.occupied = list(self.shells), dict(self.occupied)
        return other

    @classmethod
    def inside(cls, opener: str) -> "TargetTracker":
        """For what is nested under "On `ssh db1`:"."""
        targets = cls()
        targets.shells.append(Opened(_words(opener), remote=True, container=True, outer=None))
        return targets

    @property
    def on_switch(self) -> bool:
        return self.named is not None and not self.distant and self.named.is_switch

    def enter_section(self, title: str, level: int) -> None:
        self.left_open |= bool(self.shells)
        if self.shells and not self.named:
            self.named = self.shells[0].outer
        self.shells = []
        self.section_level = level
        self.hint = None
        if self.named and not self.named.whole_file and (level <= self.level or not self.level):
            self.distant = True
            self.named = None if self.named.how == "titled" else self.named
        self.next_passage()
        self.hear(title, introduces=False)
        self.direct = False

    def next_passage(self) -> None:
        self.direct = self.own = False
        self.heard = self.beside = ""
        self.hint = self.hint and self.hint._replace(name=SERVER)  # further on, it may be another that is meant

    def hear(self, plain: str, introduces: bool) -> None:
        self.heard = f"{self.heard[-300:]} {plain.lower()}"
        found = mention(plain, introduces)
        if not found:
            return
        if found.how == "hinted":
            self.hint = found
            return
        self.own = found.how == "own"
        if found.how in ("own", "left"):
            self.distant, self.own_reason, self.used_there, self.hint = True, found.reason, frozenset(), None
            self.moved_on = found.reason if found.how == "left" and self.shells else ""
        elif self._explains(found):
            self.named = None
        elif found.how == "titled":  # as often a site that the section is about
            self._name(found)
            self.distant, self.has_servers = True, self.has_servers or "a heading names a machine"
        elif found.how != "passing" or not self.named or self.named.how == "passing" or self.distant:
            self._name(found)
        elif not found.distinguishing_words <= self.named.distinguishing_words:
            self.beside = found.name

    def hear_comment(self, comment: str) -> None:
        """Only "# On the primary" and the like count: most comments say what a command is about."""
        found = mention(comment.strip("# \t"), introduces=True)
        if found and found.how == "stated" and not self._explains(found):
            self._name(found)

    def _name(self, found: Mention) -> None:
        self.named, self.level, self.beside = found, self.section_level, ""
        self.distant, self.fresh, self.direct, self.used_there = False, True, True, frozenset()

    def _explains(self, found: Mention) -> bool:
        shell = next((shell for shell in reversed(self.shells) if shell.remote), None)
        if not shell or found.is_many or (found.is_container and not shell.container):
            return False
        return found.distinguishing_words <= shell.words

    def place(self, block: Sequence[tuple[Analysed, Prompt | None]]) -> list[Where]:
        """Call it for each block, in order."""
        ways_in = [at for at, (each, _) in enumerate(block) if self._goes_there(each)]
        way_in = next((at for at in ways_in if block[at][0].command.opens_shell), max(ways_in, default=-1))
        has_client = any(_is_client(each) for each, _ in block)
        found = []
        for at, (analysed, prompt) in enumerate(block):
            if prompt and prompt.machine:
                self._see(prompt.machine)
            is_client = _is_client(analysed) or (has_client and not _acts_on_host(analysed))
            moved_on = self._moves_on(analysed, prompt) if at == 0 else ""
            on_the_way = at <= way_in and self.named is not None and self.named.how != "marked"
            if not (self.own or self.named or self.shells or self.left_open or is_client):
                self._infer_server(analysed)
            named = "" if self.own or on_the_way else self._machine(analysed, is_client)
            where = self._where(named, is_client)._replace(opens=analysed.command.opens_shell or _may_open(analysed))
            found.append(where._replace(moved_on=True, reason=where.reason or moved_on) if moved_on else where)
            was_sent = named and self.named and self.named.how in ("entered", "broken")
            self.used_there |= {
                name for name in analysed.programs[:1] if named and ("-" in name or (was_sent and is_client))
            }
            self._follow(analysed, named)
        if self.named and self.direct and self.named.how != "entered" and has_client and not found[-1].machine:
            self.named = None  # it was what the commands are about, not where they run
        self.fresh = False
        return found

    def _infer_server(self, analysed: Analysed) -> None:
        """A server's command is amiss on a workstation. What follows it stays with it, as after "on the server"."""
        why = self.hint.reason if self.hint else self.has_servers
        if why and (acts := cues.FOR_SERVER.weigh(words=analysed.command.text)):
            self._name(Mention(self.hint.name if self.hint else SERVER, "passing", f"{acts}, and {why}"))
            self.direct = False

    def _moves_on(self, analysed: Analysed, prompt: Prompt | None) -> str:
        """A cluster's client is seldom meant to run inside one of its pods."""
        reason, self.moved_on = self.moved_on, ""
        if analysed.command.leaves_shell or not self.shells or not self.shells[0].line or self.own:
            return ""
        pod = next((shell for shell in self.shells if shell.container), None)
        if (
            pod
            and not (prompt and (prompt.machine or prompt.root))
            and "kubectl" in map(program_name, analysed.programs)
        ):
            reason = f"a cluster's client is seldom run inside the shell that line {pod.line} opens"
        if reason:
            self.named, self.shells, self.left_open = self.named or self.shells[0].outer, [], True
        return reason

    def _where(self, named: str, is_client: bool) -> Where:
        if self.own:
            return Where(local=True, reason=self.own_reason)
        # A shell that was opened on a named machine is reached through that machine.
        machine = named or next((shell.machine for shell in reversed(self.shells) if shell.machine), "")
        if named and self.named:
            return Where(True, machine, reason=self.named.reason if named != self.beside else "its sentence names it")
        if self.shells:
            line = self.shells[-1].line
            return Where(True, machine, reason=f"line {line} opens a shell" if line else "it is nested under an On")
        return Where(True, reason="a shell was left open above") if self.left_open and not is_client else Where()

    def _see(self, host: str) -> None:
        self.own = False
        shell = self.shells[-1] if self.shells else None
        was_outside = shell and shell.outer and shell.outer.name == host and shell.remote
        is_away = any(each.remote or each.outer for each in self.shells)  # `sudo -i` stays on the machine it is on
        if shell and shell.host in ("", host) and not was_outside and (is_away or host == UNNAMED):
            self.shells[-1] = shell._replace(host=host)
            self.named = None
        elif host != UNNAMED or not (self.named or self.left_open):
            self._name(Mention(host, "marked", "its prompt shows it"))
        else:
            self.distant = False

    def _machine(self, analysed: Analysed, is_client: bool) -> str:
        named = self.named
        if not named:
            return ""
        if not self.used_there.isdisjoint(analysed.programs[:1]):
            holds = True
        elif self.distant:
            holds = _acts_on_host(analysed) or named.how == "marked"
        elif named.how == "passing":
            holds = not is_client and not NEUTRAL.issuperset(analysed.programs)
        elif named.how == "broken":
            holds = not _is_client(analysed) or (self.fresh and "remote" not in analysed.traits)
        else:
            is_the_way_in = named.how == "entered" and self.direct and not re.search(r"\b(?:and|then) \w+", self.heard)
            holds = named.how == "marked" or not (is_client and (is_the_way_in or named.is_container))
        if holds and self.beside and not is_client:  # an answer for one machine must not be taken for another
            return self.beside
        if holds and named.name in self.occupied:
            return f"{named.name}, outside the shell of line {self.occupied[named.name]}"
        return named.name if holds else ""

    def _goes_there(self, analysed: Analysed) -> bool:
        """Whether the command reaches the named machine by itself."""
        named = self.named
        if not named or named.how == "marked":
            return False
        if not _reaches_out(analysed):
            return named.how == "entered" and self.direct and " ssh " in analysed.command.text
        if named.is_container or named.how == "passing" or (named.how == "entered" and self.fresh):
            return True
        if named.distinguishing_words and named.distinguishing_words <= _words(analysed.command.text):
            return True
        if named.how == "stated" and " " not in named.name:  # it goes on from there to another machine
            return False
        return (
            self.direct and not analysed.command.opens_shell and not re.search(r"\bfrom\b|bastion|jump", named.reason)
        )

    def _follow(self, analysed: Analysed, machine: str) -> None:
        command, remote = analysed.command, "remote" in analysed.traits
        if command.opens_shell:
            container = bool(re.search(r"\b(?:exec|rsh|debug|run)\b", command.text))
            words = _words(f"{command.text} {self.heard} {self.named.name if self.named and not machine else ''}")
            host = self.shells[-1].host if self.shells and not remote and not machine else ""
            self.shells.append(
                Opened(words, remote, container, self.named if machine else None, machine, host, command.line)
            )
            if remote and machine:
                self.occupied[machine] = command.line
            self.named = None if remote or machine else self.named
            self.own = False
        elif "fails to open" in analysed.traits or _may_open(analysed):
            name = self.named.name if self.named and self.fresh else f"the shell that line {command.line} should open"
            self._name(Mention(name, "broken", f"line {command.line} gives no shell that stepwell can enter"))
            self.direct = self.own = False
        elif command.leaves_shell and self.shells:
            shell = self.shells.pop()
            self.occupied.pop(shell.machine, None)
            self.named = shell.outer
        elif command.leaves_shell:
            self.left_open, self.distant = False, True


def _reaches_servers(page: str) -> str:
    login = re.search(cues.LOGS_IN, page)
    found = login or next((each for each in re.finditer(STARTS_COMMAND, page) if each[1] in _CLIENTS), None)
    line = found and page.count("\n", 0, found.end()) + 1
    return f"line {line} is {'on another machine' if login else 'for a workstation'}" if found else ""


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[a-z\d]+", text.lower())}


def _wrapped(analysed: Analysed) -> list[str]:
    """The first words after a site's own tool, which may hand over to a client or have an `ssh` of its own."""
    found = re.match(cues.WRAPS, analysed.command.text)
    return found["words"].split() if found and not (found["own"] and is_known(found["own"])) else []


def _may_open(analysed: Analysed) -> bool:
    text = analysed.command.text.replace("\\\n", " ")[:1000]
    is_own = _wrapped(analysed) and not text.startswith("bundle") and "knife" not in text
    return bool(re.match(cues.MAY_OPEN, text) if is_own else re.match(cues.RUNS_IMAGE, text))


def _reaches_out(analysed: Analysed) -> bool:
    names_host = analysed.command.console and re.search(r"\s(?:-h|--host)[ =]|://", analysed.command.text)
    return "remote" in analysed.traits or bool(names_host) or "ssh" in _wrapped(analysed) or _may_open(analysed)


def _is_client(analysed: Analysed) -> bool:
    return _reaches_out(analysed) or not _CLIENTS.isdisjoint(
        [*map(program_name, analysed.programs), *_wrapped(analysed)]
    )


def _acts_on_host(analysed: Analysed) -> bool:
    command, programs = analysed.command, set(map(program_name, analysed.programs))
    is_local = re.search(cues.ACTS_ON_HOST, command.text) or cues.FOR_SERVER.weigh(words=command.text)
    return bool(is_local or command.risk == "destroy" or programs & _HOST_TOOLS) and not _is_client(analysed)
