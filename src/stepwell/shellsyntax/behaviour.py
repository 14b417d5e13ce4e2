"""What a logical line would do, following each wrapper to the program behind it."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from stepwell.shellsyntax import table
from stepwell.shellsyntax.arguments import has_option, operands, program_name
from stepwell.shellsyntax.patterns import Patterns
from stepwell.shellsyntax.risk import JUDGES, SYSTEM_FOLDERS, Risk, Risks, built_in, code_risk, gravest, guess
from stepwell.shellsyntax.syntax import ASSIGNMENT, parse
from stepwell.shellsyntax.words import Call, Line, Redirect, ShellError, Word
from stepwell.shellsyntax.wrappers import PREFIXES, SHELLS, SPECIAL, Handoff, guessed_handoff, handoffs

MAX_WRAPPERS = 12
HARMLESS_FILES = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty")
CONTEXT_VARIABLES = ("KUBECONFIG", "AWS_PROFILE", "AWS_REGION", "DOCKER_HOST", "CLOUDSDK_", "VAULT_ADDR", "PGHOST")
# With one of these in its environment, a harmless program can be made to run another.
HIJACKING = r"PATH|LD_\w+|DYLD_\w+|BASH_ENV|ENV|\w*PAGER|LESSOPEN|GIT_\w+|\w*EXTERNAL_DIFF"
# These make every later program run code, and no runbook sets them in passing.
LOADING = frozenset({"BASH_ENV", "LD_PRELOAD", "LD_AUDIT", "DYLD_INSERT_LIBRARIES"})


@cache
def _traits() -> Patterns:
    return Patterns.of(**table.TRAITS)


@cache
def known_programs() -> frozenset[str]:
    listed = f"{table.CLIENTS} {table.HOST_TOOLS} {table.OTHER_PROGRAMS} {table.BARE_CONSOLES}".split()
    return frozenset(listed).union(
        built_in().by_program, _traits().by_program, table.CONSOLES, JUDGES, PREFIXES, SPECIAL
    )


class Behaviour:
    def __init__(self, line: Line, risks: Risks, functions: Mapping[str, Risk]) -> None:
        self.risks = risks
        self.functions = functions
        self.risk: Risk = "read"
        self.programs: list[str] = []  # those started on this machine, as written
        self.reread: list[tuple[int, int]] = []  # stretches that another shell reads
        self.traits: set[str] = set()
        self._line(line, (), outermost=True)
        if {"downloads", "runs input"} <= self.traits:
            self.risk = "destroy"

    def _raise_to(self, risk: Risk) -> None:
        self.risk = gravest((self.risk, risk))

    def _line(self, line: Line, route: tuple[Handoff, ...], outermost: bool = False, outer: Call | None = None) -> None:
        if line.opaque or not LOADING.isdisjoint(line.sets):
            self._raise_to("change")
        for call in line.calls:
            if outer:
                call.top, call.fed = call.top and outer.top, call.fed or _is_fed(outer)
            for redirect in call.redirects:
                self._raise_to(_redirect_risk(redirect, call))
            if any(name.startswith(CONTEXT_VARIABLES) for name in call.assigned if name in line.sets):
                self.traits.add("context")
            if any(re.fullmatch(HIJACKING, name) for name in call.assigned if name not in line.bound):
                self._raise_to("change")
            self._run(call.words, call, route)
        if outermost and "runs input" in self.traits:
            self.reread.append((line.start, line.end))

    def _run(self, words: Sequence[Word], call: Call, route: tuple[Handoff, ...]) -> None:
        while route and words and (assignment := ASSIGNMENT.match(words[0].text)):
            self._raise_to("change" if re.fullmatch(HIJACKING, assignment[1]) else "read")
            words = words[1:]
        if not words:
            return
        word, *arguments = (each.text for each in words)
        if len(route) > MAX_WRAPPERS:
            self._raise_to(guess(word, arguments))
            return
        if not any(each.remote for each in route):
            self.programs.append(word)
        folder, _, name = word.rpartition("/")
        inner = handoffs(name, words[1:])
        if word in self.functions:
            self._raise_to(self.functions[word])
        elif inner and name != "find":
            self._raise_to(self.risks.own_rating(program_name(word), arguments) or "read")
            self._raise_to("read" if folder in SYSTEM_FOLDERS else "change")
        elif (risk := self.risks.rate(word, arguments)) is not None:
            self._raise_to(risk)
        else:
            self._raise_to(guess(word, arguments))
            for given in _input_of(call):
                self._raise_to(code_risk(given.text))
            if (guessed := guessed_handoff(words[1:])) and _is_plausible(guessed):
                inner = [guessed]
        self._note_traits(program_name(word), arguments, call)
        for handoff in inner:
            self._hand_over(handoff, call, (*route, handoff))

    def _hand_over(self, handoff: Handoff, call: Call, route: tuple[Handoff, ...]) -> None:
        self._raise_to(handoff.risk)
        if handoff.remote:
            self.traits.add("remote")
        if not handoff.words:
            if handoff.empty != "nothing":
                self._enter(handoff, call, route)
        elif handoff.reread:
            self._reread(handoff.words, call, route)
        else:
            self._run(handoff.words, call, route)

    def _reread(self, words: Sequence[Word], call: Call, route: tuple[Handoff, ...]) -> None:
        if not any(each.reread for each in route[:-1]):  # deeper down, positions are no longer the line's
            self.reread.append((words[0].start, words[-1].end))
        script = " ".join(word.text for word in words)
        if script.startswith(("$", "`")):
            self.traits.update(("runs input", "context") if not route[-1].remote else ())
        try:
            for line in parse(script):
                self._line(line, route, outer=call)
        except ShellError:
            self._raise_to(guess("", script.split()))

    def _enter(self, handoff: Handoff, call: Call, route: tuple[Handoff, ...]) -> None:
        """A shell with no command: it runs what it is fed, or waits for the next steps."""
        if scripts := _input_of(call):
            self._reread(scripts[-1:], Call(), (*route[:-1], handoff._replace(reread=True)))
            return
        self._raise_to("change")
        if _is_fed(call):
            self.traits.add("runs input")
        elif handoff.empty == "broken" or not all(each.attached for each in route):
            self.traits.add("fails to open")
        else:
            self.traits.add("opens" if call.top and not call.background else "interactive")

    def _note_traits(self, program: str, arguments: list[str], call: Call) -> None:
        traits = {pattern.label for pattern in _traits().matching(program, arguments)}
        if "counted" in traits and not has_option(arguments, "-c", "-w", "-r"):
            traits.add("endless")
        if program in ("vmstat", "iostat", "mpstat", "pidstat", "sar") and sum(map(str.isdigit, arguments)) == 1:
            traits.add("endless")
        if program in ("curl", "wget"):
            traits.add("downloads")
        if _runs_its_input(program, arguments, call):
            traits.add("runs input")
        if not _is_fed(call) and _is_console(program, arguments):
            traits.update(("interactive", "console") if program != "top" else ("interactive",))
        if program in ("source", ".", "eval"):
            traits.add("sets anything")
        if call.background:
            traits.discard("endless")
        self.traits |= traits


def _is_plausible(handoff: Handoff) -> bool:
    return not handoff.words or program_name(handoff.words[0].text) in known_programs()


def _is_fed(call: Call) -> bool:
    return call.fed or any(redirect.operator.startswith("<") for redirect in call.redirects)


def _input_of(call: Call) -> list[Word]:
    return [each.body or each.target for each in call.redirects if each.operator.startswith("<<")]


def _runs_its_input(program: str, arguments: list[str], call: Call) -> bool:
    if program in SHELLS or program in ("source", "."):
        return any(each.startswith(("<(", "/dev/stdin")) for each in arguments)
    return call.fed and program in ("python", "perl", "ruby", "node", "php") and arguments[:1] in ([], ["-"])


def _is_console(program: str, arguments: list[str]) -> bool:
    if program in table.CONSOLES:
        return not has_option(arguments, *table.CONSOLES[program].split())
    if program in table.BARE_CONSOLES.split():
        return not operands(program, arguments) and not any(re.match(r"--|-[vV]$", each) for each in arguments)
    return program.endswith("rails") and arguments[:1] in (["c"], ["console"], ["dbconsole"], ["db"])


def _redirect_risk(redirect: Redirect, call: Call) -> Risk:
    target = redirect.target.text
    if ">" not in redirect.operator or target in HARMLESS_FILES or target.startswith(">("):
        return "read"
    if redirect.operator == ">&" and (target.isdigit() or target == "-"):
        return "read"
    if re.match(r"/dev/(sd|vd|xvd|hd|nvme|md|mapper/|disk)|/proc/sysrq-trigger", target):
        return "destroy"
    typed = " ".join(word.text for word in call.words).strip()
    prints_nothing = typed in ("", ":", "true", "cat /dev/null", "echo", "echo -n")
    return "destroy" if prints_nothing and redirect.operator in (">", ">|") else "change"
