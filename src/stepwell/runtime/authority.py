"""What a server imposes on its runs."""

import os

from stepwell.engine.effects.people import ApprovalLevel
from stepwell.host.accounts import Account
from stepwell.store import RunInfo

OUR_SECRETS = ("STEPWELL_TOKEN", "STEPWELL_DATABASE_URL")  # with these, any step's output could drive the server


class Authority:
    """The limits on a run that nobody who drives it can change. This one is the command line's, and sets none."""

    #: Whether a second person can be asked.
    has_approvers = False

    @property
    def approval(self) -> ApprovalLevel:
        return "none"

    def account_of(self, user: str) -> Account | None:
        """The account that this user's commands run as, if it is not this process's own."""
        return None

    def environment(self, account: Account | None) -> dict[str, str]:
        """What a run's commands start with."""
        return {name: value for name, value in os.environ.items() if name not in OUR_SECRETS}

    def objection(self, user: str, account: Account | None) -> str:
        """Why this user's runs may touch nothing now, if there is a reason."""
        return ""

    def admit_page(self, run: RunInfo, path: str) -> None:
        """The run is about to read a runbook. Raises BadInput if it may not."""

    def admit_memory(self, run: RunInfo, path: str) -> None:
        """The same, for the memory of the runbook at this path."""
