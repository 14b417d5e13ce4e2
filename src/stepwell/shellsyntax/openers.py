"""Rewrites a command that opens a shell, so that it passes its input on, and asks for a terminal or for none."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stepwell.shellsyntax.arguments import Arguments
from stepwell.shellsyntax.syntax import ASSIGNMENT, parse
from stepwell.shellsyntax.words import Line, ShellError, Word
from stepwell.shellsyntax.wrappers import guessed_handoff, handoffs

ENTERING = ("exec", "run", "attach", "debug", "rsh")
CONTAINER_TOOLS = ("kubectl", "docker", "docker-compose", "crictl")
INPUT_FLAGS = ("-i", "--stdin", "--interactive")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class _Declined(Exception):
    pass


def without_terminal(opener: str) -> str:
    return _rewritten(opener, terminal=False)


def with_terminal(opener: str) -> str | None:
    """None if it says that it wants none, as `ssh -T` does."""
    try:
        return _rewritten(opener, terminal=True)
    except _Declined:
        return None


def _rewritten(opener: str, terminal: bool) -> str:
    """Ends with its last word, so that a redirection can follow."""
    lines = _lines(opener)
    edits = [edit for line in lines for call in line.calls for edit in _edits(opener, call.words, terminal)]
    edits += [Edit(start, end, "") for line in lines for start, end in line.comments]
    for start, end, text in sorted(edits, reverse=True):
        opener = opener[:start] + text + opener[end:]
    return opener.rstrip(" \t\n;")


def program(opener: str) -> str:
    calls = (call for line in _lines(opener) for call in line.calls if call.top and call.words)
    return next((call.words[0].text.rpartition("/")[2] for call in calls), "")


def _lines(text: str) -> list[Line]:
    try:
        return list(parse(text))
    except ShellError:  # the shell will say what is wrong with it
        return []


def _edits(source: str, words: Sequence[Word], terminal: bool) -> Iterator[Edit]:
    while words and ASSIGNMENT.match(words[0].text):
        words = words[1:]
    if not words:
        return
    name = words[0].text.rpartition("/")[2]
    if not (inner := handoffs(name, words[1:])):
        yield from () if terminal else _edits_of_unknown(words)
        inner = [guessed] if (guessed := guessed_handoff(words[1:])) else []
    for handoff in inner:
        if handoff.arguments and terminal:
            yield from _asking_for_terminal(words[0], handoff.arguments)
        elif handoff.arguments:
            yield from _edits_of_options(source, words[0], handoff.arguments)
        if handoff.reread and len(handoff.words) == 1:
            yield from _edits_in_quotes(source, handoff.words[0], terminal)
        else:
            yield from _edits(source, handoff.words, terminal)


def _edits_in_quotes(source: str, word: Word, terminal: bool) -> Iterator[Edit]:
    quote, inside = source[word.start], source[word.start + 1 : word.end - 1]
    if quote in "'\"" and source[word.end - 1] == quote and "#" not in inside:
        yield Edit(word.start + 1, word.end - 1, _rewritten(inside, terminal))


def _edits_of_unknown(words: Sequence[Word]) -> Iterator[Edit]:
    """It may be an alias or a function for a container tool."""
    texts = [word.text for word in words]
    own = words[: texts.index("--")] if "--" in texts else words
    if any(word.text in ENTERING for word in own):
        yield from (Edit(word.start, word.end, "-i") for word in own if word.text in ("-it", "-ti"))


def _asking_for_terminal(program: Word, arguments: Arguments) -> Iterator[Edit]:
    verbs = [word for word in arguments.operands[:2] if word.text in ENTERING]
    is_ssh = arguments.program in ("ssh", "autossh")
    if not is_ssh and not (arguments.program in CONTAINER_TOOLS and verbs):
        return
    if arguments.has("-T", "--no-tty", "--no-TTY"):
        raise _Declined
    after = program if is_ssh else verbs[0]
    if not is_ssh and not _passes_input(program, arguments, after) and not arguments.has(*INPUT_FLAGS):
        yield Edit(after.end, after.end, " -i")
    if not arguments.has("-t", "--tty") and (is_ssh or not _is_compose(arguments)):
        yield Edit(after.end, after.end, " -t")


def _is_compose(arguments: Arguments) -> bool:
    return "compose" in arguments.program or arguments.operands[0].text == "compose"


def _passes_input(program: Word, arguments: Arguments, verb: Word) -> bool:
    """Without being asked to. These also take a terminal unasked, unless they are given -T."""
    return _is_compose(arguments) or (program.text.rpartition("/")[2] == "oc" and verb.text in ("rsh", "debug"))


def _edits_of_options(source: str, program: Word, arguments: Arguments) -> Iterator[Edit]:
    verbs = [word for word in arguments.operands[:2] if word.text in ENTERING]
    if arguments.program in ("ssh", "autossh"):
        yield Edit(program.end, program.end, " -T")
    elif arguments.program in CONTAINER_TOOLS and verbs:
        if _passes_input(program, arguments, verbs[0]):
            yield Edit(verbs[0].end, verbs[0].end, " -T")
        elif not arguments.has(*INPUT_FLAGS):
            yield Edit(verbs[0].end, verbs[0].end, " -i")
    else:
        return
    words = [program, *arguments.words]
    for position in {each.position for each in arguments.options if each.name in ("-t", "--tty") and each.sure}:
        before, word = words[position : position + 2]
        rest = _without_tty(source[word.start : word.end], arguments, position)
        yield Edit(word.start if rest else before.end, word.end, rest)


def _without_tty(flag: str, arguments: Arguments, position: int) -> str:
    if flag.partition("=")[0] in ("-t", "--tty"):
        return ""
    letters = sum(each.position == position and each.value is None and each.known for each in arguments.options)
    rest = flag[1 : 1 + letters].replace("t", "") + flag[1 + letters :]
    return rest and f"-{rest}"
