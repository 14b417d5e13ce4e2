"""What a logical line would do, following each wrapper to the program behind it."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from stepwell.shellsyntax.arguments import Arguments, has_option, program_name
from stepwell.shellsyntax.consoles import programs as consoles
from stepwell.shellsyntax.guessing import Risk, code_risk, gravest, guess
from stepwell.shellsyntax.judges import JUDGES
from stepwell.shellsyntax.patterns import Patterns
from stepwell.shellsyntax.restarts import is_restart
from stepwell.shellsyntax.risk import Risks, arguments_of, built_in, is_installed
from stepwell.shellsyntax.syntax import ASSIGNMENT, parse
from stepwell.shellsyntax.tables import programs
from stepwell.shellsyntax.variables import (
    CONTEXT_VARIABLES,
    hijacks,
    line_hijacks,
    makes_up_configuration,
    names_unsurely,
)
from stepwell.shellsyntax.words import Call, Line, Redirect, ShellError, Word
from stepwell.shellsyntax.wrappers import PREFIX_PROGRAMS, SHELLS, SPECIAL, Handoff, guessed_handoff, handoffs

MAX_WRAPPERS = 12
HARMLESS_FILES = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty")
FILTERS = frozenset("awk base64 cat column cut grep head jq nl rev sed sort tac tail tr uniq wc yq".split())  # noqa: SIM905

Route = tuple[Handoff, ...]
GUESSED = Handoff((), sure=False, attached=False)


@cache
def _traits() -> Patterns:
    return Patterns.of(**programs.TRAITS)


@cache
def known_programs() -> frozenset[str]:
    listed = f"{programs.CLIENTS} {programs.HOST_TOOLS} {programs.OTHER_PROGRAMS}".split()
    return frozenset(listed).union(
        built_in().by_program,
        _traits().by_program,
        programs.CONSOLES,
        programs.PROMPTING,
        JUDGES,
        PREFIX_PROGRAMS,
        SPECIAL,
    )


class Behaviour:
    """The risk and the traits of one logical line. `functions` has the risk of each that earlier lines defined."""

    def __init__(self, line: Line, risks: Risks, functions: Mapping[str, Risk]) -> None:
        self.risks = risks
        self.functions = functions
        self.risk: Risk = "read"
        self.programs: list[str] = []  # those started on this machine, as written
        self.reread: list[tuple[int, int]] = []  # stretches that another shell reads
        self.evaluated: set[str] = set()  # variables whose values are read as code
        self.traits: set[str] = set()
        self.console = ""  # the language of the one that it leaves waiting for the next steps
        self._rated_input: dict[Call, Risk] = {}
        self._suspected: set[Word] = set()
        self._line(line, ())
        if "runs input" in self.traits:
            self.reread.append((line.start, line.end))
            self.evaluated.update(line.expanded)
            self._raise_to("destroy" if "downloads" in self.traits else "change")

    def _raise_to(self, risk: Risk) -> None:
        self.risk = gravest((self.risk, risk))

    def _line(self, line: Line, route: Route, outer: Call | None = None) -> None:
        if line.opaque or line_hijacks(line):
            self._raise_to("change")
        for call in line.calls:
            if outer:
                call.top, call.fed = call.top and outer.top, call.fed or _is_fed(outer)
                call.upstream = call.upstream or [*outer.upstream, _redirects_of(outer)]
            for redirect in call.redirects:
                self._raise_to(_redirect_risk(redirect, call))
            if any(name.startswith(CONTEXT_VARIABLES) for name in call.assigned if name in line.sets):
                self.traits.add("context")
            self._run(call.words, call, route)

    def _run(self, words: Sequence[Word], call: Call, route: Route) -> None:
        while route and words and (assignment := ASSIGNMENT.match(words[0].text)):
            self._raise_to("change" if hijacks(assignment[1], words[0].text[assignment.end() :]) else "read")
            words = words[1:]
        if not words:
            return
        word, *texts = (each.text for each in words)
        if len(route) > MAX_WRAPPERS:
            self._raise_to(guess(word, texts))
            return
        if not any(each.remote for each in route):
            self.programs.append(word)
        self.evaluated.update(words[0].variables)
        name, arguments = word.rpartition("/")[2], arguments_of(word, words[1:])
        if not route and is_restart(call):
            self.traits.update(("restarts", "sets anything"))
            self._raise_to("change")
            return
        if makes_up_configuration(arguments.program, words[1:]):
            self._raise_to("change")
        inner = handoffs(name, words[1:])
        console = "" if _is_fed(call) or word in self.functions else consoles.opened(arguments)
        if console:
            self._open_console(console, consoles.only_opens(word, arguments), arguments, call, route)
        elif word in self.functions:
            self._raise_to(self.functions[word])
            self._raise_to(guess("", texts) if self.functions[word] != "read" else "read")
        elif inner and name != "find":
            self._raise_to(self.risks.own_rating(arguments) or "read")
            self._raise_to("read" if is_installed(word) else "change")
        elif (risk := self.risks.rate(word, arguments)) is not None:
            self._raise_to(risk if not words[0].shape else gravest((risk, "change")))
            self._check_input(arguments, call)
        else:
            inner = self._unknown(words, call, route) or inner
        self._note_traits(arguments, call)
        for handoff in inner:
            self._hand_over(handoff, call, (*route, handoff))

    def _open_console(self, language: str, is_plain: bool, arguments: Arguments, call: Call, route: Route) -> None:
        """No harm by itself: each statement that follows is rated in its turn."""
        self.traits.add("interactive")
        waits = call.top and not call.background and GUESSED not in route
        self.console = language if waits else self.console
        texts = [word.text for word in arguments.words]
        self._raise_to(
            self.risks.own_rating(arguments) or ("read" if waits and is_plain else code_risk(" ".join(texts)))
        )

    def _unknown(self, words: Sequence[Word], call: Call, route: Route) -> list[Handoff]:
        word, *texts = (each.text for each in words)
        self._raise_to(guess(word, texts))
        self._raise_to(self._input_risk(call))
        if program_name(word) not in known_programs() or word in ("tmux", "screen"):
            self._suspect(words[1:], route)
        elif word == "alias":
            self._suspect([each._replace(text=each.text.partition("=")[2]) for each in words[1:]], route)
        guessed = guessed_handoff(words[1:])
        is_plausible = guessed and (not guessed.words or program_name(guessed.words[0].text) in known_programs())
        return [guessed] if guessed and is_plausible else []

    def _suspect(self, words: Sequence[Word], route: Route) -> None:
        """Any of these words may start a command, or hold one. That can raise the risk, and says nothing else."""
        found = self.traits, self.programs, self.reread, self.evaluated
        self.traits, self.programs, self.reread, self.evaluated = set(), [], [], set()
        # A guess is not built on a guess, which keeps this linear.
        if GUESSED not in route:
            guessed = (*route, GUESSED)
            for index, word in enumerate(words[:8]):
                if word in self._suspected or program_name(word.text.partition(" ")[0]) not in known_programs():
                    continue
                self._suspected.add(word)
                if " " in word.text:
                    self._reread([word], Call(), guessed)
                else:
                    self._run(words[index:], Call(), guessed)
        self.traits, self.programs, self.reread, self.evaluated = found

    def _input_risk(self, call: Call) -> Risk:
        """Of what it is fed, if it takes that for commands."""
        for writer in call.upstream:
            if writer not in self._rated_input:  # many may read from one
                self._rated_input[writer] = _risk_of_writer(writer)
        return gravest([_risk_of_writer(_redirects_of(call)), *map(self._rated_input.__getitem__, call.upstream)])

    def _check_input(self, arguments: Arguments, call: Call) -> None:
        """What a rating by arguments alone cannot see."""
        program, texts = arguments.program, [word.text for word in arguments.words]
        if _takes_statements(arguments) or (program == "openssl" and "s_client" in texts):
            self._raise_to(self._input_risk(call))
        elif names_unsurely(program, arguments.words):
            self._raise_to("change")

    def _hand_over(self, handoff: Handoff, call: Call, route: Route) -> None:
        self._raise_to(handoff.risk)
        if handoff.remote:
            self.traits.add("remote")
        if not handoff.sure:
            self._suspect(handoff.words[1:], route)
        if not handoff.words:
            if handoff.empty != "nothing":
                self._enter(handoff, call, route)
        elif handoff.reread:
            self._reread(handoff.words, call, route)
        else:
            self._run(handoff.words, call, route)

    def _reread(self, words: Sequence[Word], call: Call, route: Route) -> None:
        if not any(each.reread for each in route[:-1]):  # deeper down, positions are no longer the line's
            self.reread.append((words[0].start, words[-1].end))
        if any(word.expands for word in words):  # whatever it expands to is code
            self._raise_to("change")
            self.evaluated.update(name for word in words for name in word.variables)
        script = " ".join(word.text for word in words)
        if script.startswith(("$", "`")):
            self.traits.update(("runs input", "context") if not route[-1].remote else ())
        try:
            for line in parse(script):
                self._line(line, route, outer=call)
        except ShellError:
            self._raise_to(guess("", script.split()))

    def _enter(self, handoff: Handoff, call: Call, route: Route) -> None:
        """A shell with no command: it runs what it is fed, or waits for the next steps."""
        if scripts := _input_of(call):
            self._reread(scripts[-1:], Call(), (*route[:-1], handoff._replace(reread=True)))
        elif _is_fed(call):
            self.traits.add("runs input")
            self._suspect([Word(_written_by(each), 0, 0) for each in call.upstream], route)
        elif handoff.empty == "broken" or not all(each.attached for each in route):
            self.traits.add("fails to open")
            self._raise_to("change")
        elif call.top and not call.background:
            self.traits.add("opens")  # no harm by itself: each command that follows is rated in its turn
        else:
            self.traits.add("interactive")
            self._raise_to("change")

    def _note_traits(self, arguments: Arguments, call: Call) -> None:
        program, texts = arguments.program, [word.text for word in arguments.words]
        traits = {pattern.label for pattern in _traits().matching(arguments)}
        if "counted" in traits and not has_option(texts, "-c", "-w", "-r"):
            traits.add("endless")
        if program in ("vmstat", "iostat", "mpstat", "pidstat", "sar") and sum(map(str.isdigit, texts)) == 1:
            traits.add("endless")
        if program in ("curl", "wget"):
            traits.add("downloads")
        if _runs_its_input(program, texts, call):
            traits.add("runs input")
        if not _is_fed(call) and _prompts(arguments):
            traits.add("interactive")
        if _is_fed(call) and program not in FILTERS:
            traits.add("is fed")
        if program in ("source", ".", "eval"):
            traits.add("sets anything")
        if call.background:
            traits.discard("endless")
        self.traits |= traits


def _is_fed(call: Call) -> bool:
    return call.fed or any(redirect.operator.startswith("<") for redirect in call.redirects)


def _redirects_of(call: Call) -> Call:
    bare = Call()
    bare.redirects = call.redirects
    return bare


def _input_of(call: Call) -> list[Word]:
    return [each.body or each.target for each in call.redirects if each.operator.startswith("<<")]


def _written_by(call: Call) -> str:
    """What the line itself spells out of its output: its here-documents, and what `echo` prints."""
    texts = [word.text for word in _input_of(call)]
    if call.words and call.words[0].text in ("echo", "printf"):
        printed = (word.text for word in call.words[1:] if not re.fullmatch(r"-[neE]+|(%s|\\[rn])+", word.text))
        texts.append(re.sub(r"(\\[rn])+", "\n", " ".join(printed)))
    return "\n".join(texts)


def _risk_of_writer(call: Call) -> Risk:
    """`read` only if it surely gives a console nothing to do, as `echo |` and `</dev/null` do. Q ends s_client."""
    text = _written_by(call)
    is_all = all(word.text in ("echo", "printf", "true", ":") for word in call.words[:1]) and all(
        each.target.text == "/dev/null" for each in call.redirects if each.operator in ("<", "<&", "<>")
    )
    return "read" if is_all and text.strip() in ("", "Q") else code_risk(text)


def _runs_its_input(program: str, arguments: list[str], call: Call) -> bool:
    if program in SHELLS or program in ("source", "."):
        return any(each.startswith(("<(", "/dev/stdin")) for each in arguments)
    return call.fed and program in ("python", "perl", "ruby", "node", "php") and arguments[:1] in ([], ["-"])


def _takes_statements(arguments: Arguments) -> bool:
    """`redis-cli get key` has no use for its input."""
    program = arguments.program
    return program in programs.CONSOLES and (program != "redis-cli" or not arguments.operands)


def _prompts(arguments: Arguments) -> bool:
    texts = [word.text for word in arguments.words]
    if (work := programs.PROMPTING.get(arguments.program)) is None:
        return False
    if work:
        return not has_option(texts, *work.split())
    return not arguments.operands and not any(re.match(r"--|-[vV]$", each) for each in texts)


def _redirect_risk(redirect: Redirect, call: Call) -> Risk:
    target = redirect.target.text
    if ">" not in redirect.operator or target in HARMLESS_FILES or target.startswith(">("):
        return "read"
    if redirect.operator == ">&" and (target.isdigit() or target == "-"):
        return "read"
    if re.match(r"/dev/(sd|vd|xvd|hd|nvme|md|mapper/|disk)|/proc/sysrq-trigger", target):
        return "destroy"
    if target.startswith("/dev/tcp/"):
        return code_risk("\n".join(word.text for word in call.words[1:]))
    typed = " ".join(word.text for word in call.words).strip()
    prints_nothing = typed in ("", ":", "true", "cat /dev/null", "echo", "echo -n")
    return "destroy" if prints_nothing and redirect.operator in (">", ">|") else "change"
