"""Whether a command that follows or watches does nothing else."""

import re

from stepwell.shellsyntax.behaviour import Behaviour
from stepwell.shellsyntax.risk import Risks
from stepwell.shellsyntax.syntax import parse
from stepwell.shellsyntax.words import ShellError

SEQUENCE = re.compile(r";|&&|\|\||(?<![\\|])\n")


def only_follows(command: str) -> bool:
    """If so, to end it is no failure. In `deploy && tail -f log`, Ctrl-C may have cut the deployment short."""
    if not SEQUENCE.search(command.strip()):
        return True
    try:
        behaviours = [Behaviour(line, Risks(), {}) for line in parse(command)]
    except ShellError:
        return False
    return all(each.risk == "read" or each.programs[:1] == ["watch"] for each in behaviours)
