"""A launch configuration, read as the command line that means the same."""

from pathlib import Path
from typing import Any, NamedTuple

import click

from stepwell.frontends import run_options
from stepwell.frontends.dap.arguments import Arguments
from stepwell.frontends.dap.sources import existing_file, path_of
from stepwell.service.debugging import resume_options
from stepwell.service.errors import BadInput
from stepwell.service.runs import Launch, Options, StoredRun
from stepwell.service.text import as_text


class Configuration(NamedTuple):
    launch: Launch
    options: Options
    environment: dict[str, str]
    debugging: bool
    stop_on_entry: bool
    forms: bool
    stored: StoredRun | None  # the run to take up, in place of a new one


def configuration(given: Arguments) -> Configuration:
    debugging = not given.get("noDebug", False)
    folder = path_of(given.get("cwd", ""))
    words = [f"--{name}={value}" for name, value in (("cwd", folder), ("confirm", given.get("confirm", ""))) if value]
    flags = _flags([*words, *given.items("args", str)])
    _refuse_stray_flags(given, flags)
    if (stored := _stored(given, flags)) is None:
        launch = run_options.launch_of(existing_file(Path(folder, path_of(given.need("program", str)))), flags)
        base = Options(on_error=None if debugging else "abort")
    else:
        launch, base = stored.launch._replace(variables=run_options.variables_of(flags)), resume_options(stored)
    environment = {name: as_text(value) for name, value in given.mapping("env").items()}
    if any(not name or "=" in name for name in environment):
        raise BadInput("a name in env is empty, or holds =")
    return Configuration(
        launch._replace(variables={**launch.variables, **given.mapping("inputs")}),
        run_options.options_of(flags, base, launch.program),
        environment,
        debugging,
        given.get("stopOnEntry", False) and debugging,
        given.get("forms", False),
        stored,
    )


def _stored(given: Arguments, flags: dict[str, Any]) -> StoredRun | None:
    if not (run_id := given.get("resume", "")):
        return None
    if any(flags[name] for name in ("only", "start", "on", "hosts", "parallel", "max_failures")):
        raise BadInput("a run that is resumed keeps its part of the runbook and its hosts")
    return StoredRun(None if run_id == "latest" else run_id)


def _flags(words: list[str]) -> dict[str, Any]:
    parser = click.command(add_help_option=False)(run_options.part(run_options.conduct(lambda **flags: None)))
    try:
        return parser.make_context("args", words).params
    except click.ClickException as error:
        raise BadInput(error.format_message()) from None


def _refuse_stray_flags(given: Arguments, flags: dict[str, Any]) -> None:
    """Editors add keys of their own, so unknown ones pass. But `"readOnly": true` must not be taken for nothing."""
    for name in flags.keys() - {"cwd", "confirm", "start"} | {"from"}:
        first, *rest = name.split("_")
        flag = name.replace("_", "-")
        if any(key in given for key in (name, flag, first + "".join(map(str.title, rest)))):
            raise BadInput(f'--{flag} is not a key of a configuration; put it in "args"')
