"""`exec $SHELL`, with which a page starts its shell afresh."""

import re

from stepwell.shellsyntax.syntax import parse
from stepwell.shellsyntax.words import Call, ShellError

SHELL = r"(\S*/)?(ba|z|da|k)?sh|\$\{?(SHELL|BASH|0)\b.*"


def is_restart(call: Call) -> bool:
    """Whether it is an `exec` of a shell that is given nothing to run."""
    texts = [word.text for word in call.words if word.text not in ("-l", "-i", "--login", "-")]
    is_plain = call.top and not (call.fed or call.background or call.redirects)
    return is_plain and len(texts) == 2 and texts[0] == "exec" and re.fullmatch(SHELL, texts[1]) is not None


def with_restarts_as(program: str, text: str) -> str:
    """The text with `program` in the place of each such `exec`."""
    try:
        found = [call.words[0] for line in parse(text) for call in line.calls if is_restart(call)]
    except ShellError:
        return text
    for word in reversed(found):
        text = text[: word.start] + program + text[word.end :]
    return text
