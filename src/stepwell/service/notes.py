"""Notes on a run that this process does not own: it is live elsewhere, or over."""

import os
from contextlib import closing

from stepwell.runtime.secrets.vault import Vault
from stepwell.store import RunInfo, Store, annotations
from stepwell.store.events import Noted, Record
from stepwell.store.ownership import account


def add_to(run_id: str | None, text: str) -> RunInfo:
    """As this account. By default, to the latest run."""
    with closing(Store()) as store:
        add(store, info := store.find(run_id), text, account())
    return info


def add(store: Store, info: RunInfo, text: str, actor: str) -> None:
    """The run's own secrets are not at hand, so only those of the environment and those with a shape are hidden."""
    text, vault = Noted.checked(text).text, Vault(lambda used: None)
    for name, value in os.environ.items():
        vault.learn(name, value, "environment")
    vault.learn_assignments(text)
    annotations.add(store, info, Noted(vault.hide(text)), actor)


def of(store: Store, info: RunInfo) -> list[Record]:
    """Oldest first, with those in the journal."""
    found = (*store.records(info, kinds=[Noted]), *annotations.of(store, info))
    return sorted((record for record in found if isinstance(record.event, Noted)), key=lambda record: record.seq)
