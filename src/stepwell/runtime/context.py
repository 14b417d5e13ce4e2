"""The machine, account and cluster that commands act on, so that a resume can notice a difference."""

import os
import re
from functools import lru_cache
from pathlib import Path

from stepwell.engine.effects.descriptions import describe_effect
from stepwell.engine.notices import Request
from stepwell.host.context import HostSettings
from stepwell.store.events import Context
from stepwell.store.ownership import account

LARGEST_KUBECONFIG = 16 * 2**20
MAY_SWITCH = re.compile("context|ctx|config|credentials|login")


def current(settings: HostSettings) -> Context:
    return Context(
        os.uname().nodename, settings.account.name if settings.account else account(), kube_context(settings)
    )


def after(command: Request | None, before: Context, settings: HostSettings) -> Context:
    """Another account's file takes a process to read, which is too dear after every command."""
    if settings.account and not (command and MAY_SWITCH.search(describe_effect(command.effect))):
        return before
    return before._replace(kube_context=kube_context(settings))


def kube_context(settings: HostSettings) -> str:
    """As kubectl finds it: from the first of its files that names one."""
    environment = settings.environment
    for name in (environment.get("KUBECONFIG") or f"{environment.get('HOME', '')}/.kube/config").split(os.pathsep):
        try:
            if settings.account:
                found = _named_by(settings.account.read(Path(name), LARGEST_KUBECONFIG))
            else:
                found = _named_in(name, os.stat(name).st_mtime_ns)  # noqa: PTH116 - this is asked after every command
            if found:
                return found
        except OSError:
            continue
    return ""


@lru_cache(maxsize=16)
def _named_in(file: str, modified: int) -> str:
    return _named_by(Path(file).read_bytes())


def _named_by(config: bytes) -> str:
    found = re.search(r"""^\s*"?current-context"?:[ \t]*["']?([^\s"',]*)""", config.decode(errors="replace"), re.M)
    return found[1] if found else ""


def differences(then: Context, now: Context) -> list[str]:
    labels = ("host", "user", "kube context")
    return [
        f"The {label} is now {new or 'unset'}; it was {old or 'unset'} when the run stopped."
        for label, old, new in zip(labels, then, now, strict=True)
        if old != new
    ]
