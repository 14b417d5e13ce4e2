"""Replacing `${name}`, innermost first."""

import re

from stepwell.commands.scope import Scope
from stepwell.commands.sealing import plain
from stepwell.engine.entries import Work
from stepwell.engine.signals import Failure

REFERENCE = re.compile(r"\$\{((?:[^$}]|\$(?!\{))*+)\}")
MAX_PASSES = 10
# A variable that mentions itself many times would otherwise fill the memory within those passes.
MAX_REFERENCES = 100_000
MAX_LENGTH = 2**28


def expand(text: str, scope: Scope) -> Work[str]:
    references = 0
    for _ in range(MAX_PASSES):
        if "${" not in text or len(parts := REFERENCE.split(text)) == 1:
            break
        references += len(parts) // 2
        if references > MAX_REFERENCES:
            raise Failure(f"this line expands more than {MAX_REFERENCES:,} references", "variable")
        length = 0
        for index in range(1, len(parts), 2):
            parts[index] = yield from scope.read(plain(parts[index]))
            length += len(parts[index])
            if length > MAX_LENGTH:
                raise Failure("this line is too long once it is expanded", "variable")
        text = "".join(parts)
    return text
