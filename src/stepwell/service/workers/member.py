"""What servers and workers on one PostgreSQL store have in common: they know of the workers."""

import random
from collections.abc import Collection
from typing import NoReturn

from stepwell.service.errors import NoWorker
from stepwell.service.server.placement import DEFAULT_LABEL, Elsewhere, Placement
from stepwell.service.server.workspace import Workspace
from stepwell.store import RunInfo
from stepwell.store.postgres.workers import WorkerInfo, Workers


class Member(Placement):
    def __init__(self, workspace: Workspace, labels: Collection[str] = ()) -> None:
        super().__init__(labels)
        self.workers = Workers(workspace.store)
        self._workspace = workspace
        self._folder = str(workspace.folder.root)

    def status(self, info: RunInfo) -> str | None:
        return self.workers.status(info.id) if info.status == "running" else None

    def is_placed(self, info: RunInfo) -> bool:
        return self.workers.is_placed(info.id)

    def call_off(self, info: RunInfo) -> None:
        self.workers.unplace(info.id)

    def choose(self, label: str, passed_over: Collection[str], run_id: str = "") -> WorkerInfo:
        """The least busy worker with this label. Raises NoWorker, with the reason.

        A run goes back to the machine that it was last on if it can, since its steps may have left files there.
        """
        host = self.workers.last_holder(run_id).partition(":")[0] if run_id else ""
        labelled = [(worker, load) for worker, load in self.workers.alive() if label in worker.labels]
        fitting = [(worker, load) for worker, load in labelled if worker.folder == self._folder]
        if free := [(worker, load) for worker, load in fitting if load < worker.slots and worker.id not in passed_over]:
            near = [(worker, load) for worker, load in free if worker.id.partition(":")[0] == host]
            return min(near or free, key=lambda pair: (pair[1] / pair[0].slots, random.random()))[0]
        if fitting:
            raise NoWorker(f"every worker with the label {label} is full, is stopping or does not answer", "worker")
        if labelled:
            raise NoWorker(f"the workers with the label {label} have another folder than {self._folder}", "worker")
        flag = "" if label == DEFAULT_LABEL else f" --label {label}"
        raise NoWorker(f"no worker has the label {label}; start one: stepwell worker {self._folder}{flag}", "worker")

    def _pass_on(self, label: str) -> NoReturn:
        """With nobody to pass it to, that is an ordinary refusal, after which a request of many parts can go on."""
        self.choose(label, [self.workers.own_id])
        raise Elsewhere(label)
