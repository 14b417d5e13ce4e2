"""Setting, reading and listing variables, and the environment's."""

import re

from stepwell.commands.calls import Call, command
from stepwell.commands.scope import Environment
from stepwell.commands.sealing import plain, trim
from stepwell.engine.effects.system import ReadEnvironment
from stepwell.engine.entries import Work
from stepwell.engine.signals import Failure

SHELL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
SYSTEM_GROUPS = (("@", "Environment"), ("#", "Metadata"), ("_", "Command Outputs"))


@command("set", "NAME VALUE", any_options=True)
def set_(call: Call) -> None:
    r"""Set variables.

    Example: \set[host=db1, port=5432]
    Example: \set greeting Good morning
    """
    for name, value in _assignments(call):
        call.scope.assign(name, value)
        call.print(f"Setting {name} = {plain(value)}\n")


@command("get", "NAME", any_options=True)
def get(call: Call) -> Work[None]:
    r"""Print a variable.

    Example: \get @status
    """
    name = _name(call)
    call.print(f"{name} = {plain((yield from call.scope.read(name)))}\n")


@command("set-env", "NAME VALUE", any_options=True)
def set_env(call: Call) -> Work[None]:
    r"""Set environment variables, which \bash inherits.

    Example: \set-env[KUBECONFIG=staging.yaml]
    """
    for name, sealed in _assignments(call):
        value = plain(sealed)
        if not name or "=" in name or "\0" in name + value:
            raise Failure(f"the environment cannot hold this variable: {name!r}", "variable")
        if not SHELL_NAME.fullmatch(name):  # bash reads some such names as functions
            yield from call.services.permit("change", f"set {name} in the environment to {value}")
        call.services.shared(Environment)[name] = value
        call.print(f"Setting {name} = {value}\n")


@command("get-env", "NAME", any_options=True)
def get_env(call: Call) -> Work[None]:
    r"""Print an environment variable, and copy it to #os.NAME.

    Example: \get-env PATH
    """
    name = _name(call)
    value = call.services.shared(Environment).get(name)
    if value is None:
        value = (yield from ReadEnvironment((name,))).get(name, "")
    call.scope.put_data(f"#os.{name}", value)
    call.print(f"{name} = {value}\n")


@command("vars", options="pattern type")
def vars_(call: Call) -> Work[None]:
    r"""List the variables whose names match a regular expression. `type` is all, user or system.

    Example: \vars[pattern=^db_, type=user]
    """
    try:
        pattern = re.compile(call.option("pattern"))
    except (re.error, OverflowError, RecursionError) as error:
        raise Failure(f"invalid regex pattern: {error}") from None
    if call.option("type", "all") not in ("all", "user", "system"):
        call.ignore("type", "it must be all, user or system")
    unwanted = {"user": {"@", "#", "_"}, "system": {""}}.get(call.option("type"), set())
    rows: dict[str, list[str]] = {}
    for name in sorted(call.scope.names()):
        group = name[0] if name.startswith(("@", "#", "_")) else ""
        if group not in unwanted and pattern.search(name):
            rows.setdefault(group, []).append(_row(name, plain((yield from call.scope.read(name)))))
    call.print(_listing(rows) if rows else "No variables found matching the specified criteria.")


def _assignments(call: Call) -> list[tuple[str, str]]:
    if call.options:
        return sorted(call.options.items())
    call.required_text("a name")
    name, *value = call.message.split(None, 1)
    return [(plain(name), trim("".join(value)))]


def _name(call: Call) -> str:
    return named_option(call) or call.required_text("a name").split()[0]


def named_option(call: Call) -> str:
    r"""The first option's name, for a command written as \get[NAME]."""
    first, *others = call.options or [""]
    for name in others:
        call.ignore(name, "it takes one name")
    return first


def _row(name: str, value: str) -> str:
    shown = value.replace("\n", r"\n").replace("\r", r"\r").replace("\t", r"\t")
    if len(shown) > 80:
        shown = f"{shown[:30]}...{shown[-20:]} (length: {len(value)} chars)"
    return f"{name:<20} = {shown}"


def _listing(rows: dict[str, list[str]]) -> str:
    blocks = [["Variables"]]
    if "" in rows:
        blocks.append(["User Variables:", *(f"  {row}" for row in rows[""])])
    if groups := [(prefix, title) for prefix, title in SYSTEM_GROUPS if prefix in rows]:
        blocks.append(["System Variables:"])
        for prefix, title in groups:
            blocks[-1] += [f"  {title} ({prefix}):", *(f"    {row}" for row in rows[prefix])]
    blocks.append([f"Total: {sum(map(len, rows.values()))} variables"])
    return "\n\n".join("\n".join(block) for block in blocks)
