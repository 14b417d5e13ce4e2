"""Runbooks and the user's risk table, from files."""

import os
from pathlib import Path

from stepwell.engine.text import BadInput, decode
from stepwell.host.system import read_bytes
from stepwell.runbook.program import Program
from stepwell.shellsyntax.risk import RISKS, Risks


def load_runbook(path: Path) -> Program:
    """Read Markdown, or a Program in a .json file."""
    text = load_text(path)
    if path.suffix.lower() == ".json":
        return _load_program(text, str(path))
    from stepwell.runbook.reader import read

    return read(text, str(path), user_risks())


def load_text(path: Path) -> str:
    return decode(read_bytes(path, str(path)), str(path))


def _load_program(text: str, file: str) -> Program:
    import json

    from stepwell.runbook.serial import from_json

    try:
        return from_json(json.loads(text))._replace(file=file)
    except json.JSONDecodeError as error:
        raise BadInput(f"not valid JSON: {error.msg}", file, error.lineno) from None
    except (RecursionError, ValueError):
        raise BadInput("the JSON is nested too deeply, or holds too long a number", file) from None
    except BadInput as error:
        raise BadInput(str(error), file) from None


def settings_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "stepwell")


def user_risks() -> Risks:
    """The risk table, extended by risks.toml in the user's configuration folder."""
    path = settings_folder() / "risks.toml"
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises for a folder that may not be entered
        return Risks()
    import tomllib

    try:
        given = tomllib.loads(load_text(path))
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"not valid TOML: {error}", str(path)) from None
    for risk, patterns in given.items():
        if risk not in RISKS:
            raise BadInput(f"{risk} is not a risk; there are {', '.join(RISKS)}", str(path))
        if not isinstance(patterns, list) or not all(isinstance(each, str) and each.strip() for each in patterns):
            raise BadInput(f'{risk} must be a list of commands, such as ["mytool status"]', str(path))
    return Risks({risk: given[risk] for risk in RISKS if risk in given})
