"""Setting a runbook's memory by hand."""

import json
from pathlib import Path
from typing import Any

from stepwell.engine.text import BadInput
from stepwell.runtime.launch.loading import load_runbook
from stepwell.runtime.secrets.vault import Vault
from stepwell.store import Store


def remember_typed(store: Store, runbook: Path, name: str, text: str, is_json: bool) -> None:
    if not name.isidentifier():
        raise BadInput(f"{name!r} is not a variable's name: use letters, digits and underscores")
    value = _parsed(text) if is_json else text
    vault = Vault(lambda secret: None)
    vault.declared.update(given.name for given in load_runbook(runbook).inputs if given.secret)
    vault.learn(name, value, "input")
    if vault.secrets:
        raise BadInput(f"{name} is a secret, and secrets are never stored; set it in the environment")
    store.remember(str(runbook), name, value)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"the value is not valid JSON: {getattr(error, 'msg', 'it is too large')}") from None
