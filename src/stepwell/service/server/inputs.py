"""The value that each of a runbook's inputs would take if none were given, and where that comes from."""

from collections.abc import Mapping
from typing import Any

from stepwell.engine.frames import as_text
from stepwell.runbook.program import Input, Program
from stepwell.runtime.secrets.vault import Vault


def effective_inputs(program: Program, memory: dict[str, Any], environment: Mapping[str, str]) -> list[dict[str, Any]]:
    """A secret has its origin and no value."""
    vault = Vault(lambda secret: None)
    vault.declared.update(each.name for each in program.inputs if each.secret)
    for name, value in environment.items():
        vault.learn(name, value, "environment")

    def view(given: Input) -> dict[str, Any]:
        value, origin = _found(given, memory, environment)
        secret = vault.is_secret(given.name)
        shown = None if secret or value is None else as_text(vault.consider(given.name, value, "input"))
        return given._asdict() | {"secret": secret, "value": shown, "origin": origin}

    return [view(each) for each in program.inputs]


def _found(given: Input, memory: dict[str, Any], environment: Mapping[str, str]) -> tuple[Any, str | None]:
    """In the order in which a run looks. It asks for a placeholder or an example, whatever those hold."""
    if given.kind not in ("declared", "variable"):
        return None, None
    if given.name in memory:
        return memory[given.name], "memory"
    for name in (given.name, given.name.upper()) if given.secret else (given.name,):
        if name in environment:
            return environment[name], "environment"
    return (given.default, "default") if given.kind == "declared" and given.default is not None else (None, None)
