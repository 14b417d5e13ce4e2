"""What a user may be called."""

import re

from stepwell.engine.text import BadInput
from stepwell.store.ownership import account


def check_name(name: str) -> None:
    """Names stand in reports and beside approvals, so none can pass for another, or for a flag."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.@+'-]{0,127}", name, re.ASCII):
        raise BadInput(f"{name!r} is not a user's name; use up to 128 letters, digits and . _ @ + ' -")
    if name == account():
        raise BadInput(f"{name} is the server's own account, whose token 'stepwell serve' prints")
