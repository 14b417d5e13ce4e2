"""The machine, account and cluster that commands act on, so that a resume can notice a difference."""

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from stepwell.store.events import Context
from stepwell.store.ownership import account


def current(environment: Mapping[str, str]) -> Context:
    return Context(os.uname().nodename, account(), kube_context(environment))


def kube_context(environment: Mapping[str, str]) -> str:
    """As kubectl finds it: from the first of its files that names one."""
    for name in (environment.get("KUBECONFIG") or f"{environment.get('HOME', '')}/.kube/config").split(os.pathsep):
        try:
            if found := _named_in(name, os.stat(name).st_mtime_ns):  # noqa: PTH116 - this is asked after every command
                return found
        except OSError:
            continue
    return ""


@lru_cache(maxsize=16)
def _named_in(file: str, modified: int) -> str:
    found = re.search(
        r"""^\s*"?current-context"?:[ \t]*["']?([^\s"',]*)""", Path(file).read_text(errors="replace"), re.M
    )
    return found[1] if found else ""


def differences(then: Context, now: Context) -> list[str]:
    labels = ("host", "user", "kube context")
    return [
        f"The {label} is now {new or 'unset'}; it was {old or 'unset'} when the run stopped."
        for label, old, new in zip(labels, then, now, strict=True)
        if old != new
    ]
