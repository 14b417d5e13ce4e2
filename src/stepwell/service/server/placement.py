"""Which process may own a run. This is the plain server, which owns them all; `service.workers` has the others."""

import re
from collections.abc import Callable, Collection
from typing import Any

from stepwell.runtime.launch.launching import Launch
from stepwell.runtime.run import Run
from stepwell.service.errors import BadInput, NoWorker, blaming
from stepwell.store import RunInfo
from stepwell.store.options import Options

DEFAULT_LABEL = "default"


class Elsewhere(Exception):
    """The request is for another process: the worker that has this run, or else one with this label."""

    def __init__(self, label: str = "", run_id: str = "") -> None:
        super().__init__(label or run_id)
        self.label, self.run_id = label, run_id


def label_of(launch: Launch, options: Options) -> str:
    """The one that the start asks for, or else the runbook."""
    with blaming("worker"):
        return checked_label(options.worker or (launch.program.worker if launch.program else "") or DEFAULT_LABEL)


def checked_label(label: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,64}", label):
        raise BadInput(f"{label[:80]!r} is not a label; use up to 64 letters, digits and . _ -")
    return label


class Placement:
    owns_runs = True
    poll_seconds = 0.1  # between a follower's looks at a run

    def __init__(self, labels: Collection[str] = ()) -> None:
        self.labels = sorted({DEFAULT_LABEL, *map(checked_label, labels)})

    async def start(self) -> None:
        pass

    async def drain(self, hurried: Callable[[], bool]) -> None:
        """The process is to stop. The runs that are still live after this are closed as they stand."""

    async def close(self) -> None:
        pass

    def require_room(self, label: str) -> None:
        """Raises unless a run with this label may become live here."""
        if label not in self.labels:
            raise NoWorker(f"this run belongs on {label}; if that is here, serve with --label {label}", "worker")

    def vet_call(self, run: Run, label: str) -> None:
        """Raises BadInput unless the run may call a page that has this label."""
        if label and not run.policy.options.worker and label not in self.labels_for(run):
            raise BadInput(f"that page belongs on the worker {label}, and this run does not; start the page by itself")

    def labels_for(self, run: Run) -> Collection[str]:
        """Those that the run is sure to have, wherever it goes on."""
        return self.labels

    def admitted(self, run: Run) -> None:
        pass

    def released(self, run: Run) -> None:
        pass

    def is_placed(self, info: RunInfo) -> bool:
        """Whether it should have a worker."""
        return False

    def call_off(self, info: RunInfo) -> None:
        """If the run is between two workers, it is not to go on by itself."""

    def status(self, info: RunInfo) -> str | None:
        """That of its debugger, if a worker other than this process has the run."""
        return None

    async def snapshot(self, info: RunInfo, token: str) -> dict[str, Any] | None:
        """What that worker would answer this token's holder, if it can be asked."""
        return None

    def server_account(self, token: str) -> str | None:
        """The account of the server that forwards its own user's requests under this token."""
        return None
