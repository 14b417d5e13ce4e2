"""What runbooks remember from run to run."""

import json
from pathlib import Path
from typing import Any

from stepwell.engine.text import BadInput
from stepwell.store import Store


def recall(runbook: Path | None) -> dict[str, dict[str, Any]]:
    """One runbook's memory, or that of all, by runbook."""
    store = Store(looking=True)
    return {name: store.recall(name) for name in ([str(runbook)] if runbook else store.remembering())}


def forget(runbook: Path, name: str | None) -> int:
    """One value, or all. Returns how many went."""
    return Store().forget(str(runbook), name)


def remember(runbook: Path, name: str, text: str, is_json: bool) -> None:
    from stepwell.runtime.launch.loading import load_runbook
    from stepwell.runtime.secrets.vault import Vault

    if not name.isidentifier():
        raise BadInput(f"{name!r} is not a variable's name: use letters, digits and underscores")
    value = _parsed(text) if is_json else text
    vault = Vault(lambda secret: None)
    vault.declared.update(given.name for given in load_runbook(runbook).inputs if given.secret)
    vault.learn(name, value, "input")
    if vault.secrets:
        raise BadInput(f"{name} is a secret, and secrets are never stored; set it in the environment")
    Store().remember(str(runbook), name, value)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"the value is not valid JSON: {getattr(error, 'msg', 'it is too large')}") from None
