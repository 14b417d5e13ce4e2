"""Personal tokens: their terms, and how they are shown."""

import time
from typing import Any

from stepwell.engine.text import BadInput
from stepwell.store.events import timestamp
from stepwell.store.users import Token, Users

DAY = 86400
USUAL_DAYS = 90
MOST_DAYS = 366
LONGEST_LABEL = 100


def issue(users: Users, holder: str, label: str = "", days: float = USUAL_DAYS) -> tuple[Token, str]:
    if not 0 < days <= MOST_DAYS:
        raise BadInput(f"a token lasts for at most {MOST_DAYS} days, and for some time")
    if len(label) > LONGEST_LABEL or not label.isprintable():
        raise BadInput(f"a token's label is one line of at most {LONGEST_LABEL} characters")
    return users.issue(holder, label, days * DAY)


def view(token: Token) -> dict[str, Any]:
    times = {"created": timestamp(token.created), "expires": timestamp(token.expires)}
    facts = {"id": token.id, "user": token.holder, "label": token.label, "session": token.is_session}
    return facts | times | {"expired": token.expires <= time.time()}
