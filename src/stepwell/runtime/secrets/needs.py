"""Which of the secrets that a resume has lost are needed. One in a variable that nothing reads again is not."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from stepwell.engine.effects import Effect
from stepwell.engine.effects.shell import CloseShell, Lent, RunShell, Shell, values_of
from stepwell.runtime.driver import Halt
from stepwell.runtime.secrets.vault import Vault
from stepwell.store.events import SecretUsed

E = TypeVar("E", bound=Effect[Any])

# These can read a variable without naming it.
READS_ANY = re.compile(r"(?:^|[\s;&|({])(?:source|\.|eval|compgen|declare -[pn]|local -n|set *$)(?:\s|$)|\$\{!", re.M)


class SecretsNeeded(Halt):
    """The run cannot go on without these. Each of `names` is a name for --var, or for a field of a form."""

    def __init__(self, secrets: Iterable[SecretUsed]) -> None:
        pairs = [(name_to_give(secret), secret) for secret in secrets]
        self.names = tuple(dict.fromkeys(name for name, _ in pairs))
        variables = all(name == secret.name and secret.origin != "output" for name, secret in pairs)
        super().__init__(
            f"the run needs secrets that are never stored: {', '.join(self.names)}. "
            f"Set them {'in the environment or ' * variables}with --var, "
            "or resume in a terminal, where the step that made one can be run again"
        )


def name_to_give(secret: SecretUsed) -> str:
    """The variable that held it, if a person gave that; else what its reference says."""
    found = secret.origin == "output" or (secret.field and secret.origin == "step")
    return secret.label if found else secret.name


def without_unread(vault: Vault, effect: E) -> E:
    """The effect less those variables that hold a lost secret, and that it cannot read."""
    if isinstance(effect, CloseShell):
        return replace(effect, shell=trimmed_shell(vault, effect.shell, ""))
    if not isinstance(effect, RunShell):
        return effect
    code = " ".join(effect.command.parts[::2] + (effect.console.opener.parts[::2] if effect.console else ()))
    values, reads_any = values_of(effect.variables), READS_ANY.search(code) is not None
    lent = Lent(_kept(vault, values, f"{code}\n{_functions(effect.shell)}", reads_any))
    shell = trimmed_shell(vault, effect.shell, code)
    return replace(effect, variables=lent, shell=shell)


def trimmed_shell(vault: Vault, shell: Shell, code: str) -> Shell:
    """The same for a shell that is to run this code. Any program may read what is exported."""
    variables = shell.state.variables
    exported = {name: each for name, each in variables.items() if each is not None and "x" in each.flags}
    kept = _kept(vault, variables, f"{code}\n{_functions(shell)}", READS_ANY.search(code) is not None)
    outer = shell.outer and trimmed_shell(vault, shell.outer, " ".join(shell.opener.parts[::2]) if shell.opener else "")
    return shell._replace(state=shell.state._replace(variables=kept | exported), outer=outer)


def _functions(shell: Shell) -> str:
    return "\n".join(filter(None, shell.state.definitions.values()))


def _kept(vault: Vault, variables: Mapping[str, Any], code: str, reads_any: bool) -> dict[str, Any]:
    words = set(re.findall(r"\w+", code))
    return {name: each for name, each in variables.items() if reads_any or name in words or not vault.missing(each)}
