"""Which of a run's variables a shell is given. It reports all that it holds after each command, so it holds few."""

import re
from collections.abc import Collection, Mapping
from itertools import islice

from stepwell.engine.effects.shell import values_of
from stepwell.engine.frames import is_longer

LATEST = 64  # variables that are given in any case, as a trap or a job may read them later
LONGEST_UNASKED = 2**16
# These can read a variable whose name is nowhere in the text.
INDIRECT = re.compile(r"\b(source|eval|declare|typeset|compgen|set(?! +[-+])|set +-\w*a)\b|(?<![^\s;&|(])\.\s|\$\{!")


def within_reach(variables: Mapping[str, str], code: str, own: Collection[str]) -> Mapping[str, str]:
    """`code` is the command with the shell's functions and aliases, and `own` the names that it has anyway."""
    if not variables or INDIRECT.search(code):
        return variables
    values = values_of(variables)
    names = islice(reversed(list(variables)), LATEST)
    latest = {name: variables[name] for name in names if not is_longer(values[name], LONGEST_UNASKED)}
    named = {name: variables[name] for name in (*own, *re.findall(r"\w+", code)) if name in variables}
    return {name: value for name, value in latest.items() if len(value) <= LONGEST_UNASKED} | named
