"""Reading the replies to a runbook's questions."""

from stepwell.engine.effects.people import Reply
from stepwell.engine.signals import Abort, Skip


def agreed(reply: Reply) -> bool:
    if reply.action == "quit":
        raise Abort.on_request()
    return reply.action != "skip"


def insist(reply: Reply) -> Reply:
    """The reply, unless it leaves the step out."""
    if not agreed(reply):
        raise Skip
    return reply
