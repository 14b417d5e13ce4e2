"""The keywords of `run` and `Debugger`. Each is checked, since a slip in one must never pass for consent."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO, TypedDict, get_args

from stepwell.frontends.api.programs import Runnable, launch_of
from stepwell.service.errors import BadInput
from stepwell.service.runs import Confirm, Interrupted, Launch, OnError, Options, Part, addressed, chosen, openers

CHOICES = {"confirm": get_args(Confirm), "on_error": get_args(OnError), "interrupted": get_args(Interrupted)}
NEW_RUNS_ONLY = ("only", "start", "on", "hosts", "parallel", "max_failures")


class Settings(TypedDict, total=False):
    """All but `inputs`, `start` and `echo` are named for the flags of `stepwell run`."""

    inputs: Mapping[str, Any]
    cwd: str | os.PathLike[str]
    only: str | Sequence[str]
    start: str
    on: str | Sequence[str]
    hosts: Sequence[str] | os.PathLike[str]
    parallel: int
    max_failures: int
    confirm: Confirm
    read_only: bool
    answers: Mapping[str, bool]
    choose: str | Sequence[str]
    targets: Mapping[str, str]
    on_error: OnError
    interrupted: Interrupted
    step_timeout: float
    model: str
    model_url: str
    max_tokens: int
    max_cost: float
    echo: TextIO


def prepare(program: Runnable, settings: Settings) -> tuple[Launch, Options]:
    """For a new run."""
    given = _given(settings)
    only, on, hosts = (given.get(name, ()) for name in ("only", "on", "hosts"))
    everywhere = (
        *((on,) if isinstance(on, str) else on),
        *openers(Path(hosts) if isinstance(hosts, os.PathLike) else hosts),
    )
    sections = (only,) if isinstance(only, str) else tuple(map(str, only))
    part = Part(sections, given.get("start"), everywhere, given.get("parallel"), given.get("max_failures"))
    launch = launch_of(program, Path(given["cwd"]) if "cwd" in given else None, part)
    return _applied(given, launch, Options())


def prepare_again(launch: Launch, stored: Options, settings: Settings) -> tuple[Launch, Options]:
    """For a stored run: the settings are laid over those that it had."""
    given = _given(settings)
    if fixed := [name for name in NEW_RUNS_ONLY if name in given]:
        raise BadInput(f"{fixed[0]} is for a new run; one that is resumed keeps its part of the runbook and its hosts")
    return _applied(given, launch._replace(directory=Path(given.get("cwd", launch.directory))), stored)


def _applied(given: Mapping[str, Any], launch: Launch, base: Options) -> tuple[Launch, Options]:
    options = base._replace(**{name: given[name] for name in Options._fields if name in given})
    answers = addressed(launch.program, {str(place): said for place, said in given.get("answers", {}).items()})
    options = options._replace(answers={**base.answers, **answers}, targets={**base.targets, **options.targets})
    if titles := given.get("choose"):
        options = options._replace(choices=chosen(launch.program, [titles] if isinstance(titles, str) else titles))
    return launch._replace(variables=as_json(dict(given.get("inputs", {})), "an input")), options


def as_json(value: Any, what: str) -> Any:
    """A copy, in which paths have become text."""
    try:
        return json.loads(json.dumps(value, allow_nan=False, default=os.fspath))
    except (TypeError, ValueError, RecursionError):
        raise BadInput(f"{what} must be text, a number, a boolean, None, a path, or a list or dict of those") from None


def _given(settings: Settings) -> dict[str, Any]:
    """A setting that is None is taken as not given."""
    given = {name: value for name, value in settings.items() if value is not None}
    if unknown := given.keys() - Settings.__annotations__.keys():
        raise TypeError(f"{min(unknown)!r} is not a setting; there are {', '.join(Settings.__annotations__)}")
    for name, value in given.items():
        if (wanted := _unmet(name, value)) is not None:
            raise BadInput(f"{name} must be {wanted}")
    return given


def _unmet(name: str, value: Any) -> str | None:
    match name:
        case _ if name in CHOICES and value not in CHOICES[name]:
            return f"one of {', '.join(CHOICES[name])}"
        case "parallel" | "max_failures" if not (type(value) is int and value > 0):
            return "a whole number over 0"
        case "on" if not (isinstance(value, str) or _texts(value)):  # an empty list must not mean this machine
            return "a command, or a list of at least one"
        case "choose" if not (isinstance(value, str) or _texts(value)):
            return "a title, or a list of at least one"
        case "hosts" if not (isinstance(value, os.PathLike) or _texts(value)):
            return "a list of at least one host's name, or the Path of a hosts file"
        case "answers" if not _maps_to(value, bool):
            return "a dict of places to True or False"
        case "targets" if not _maps_to(value, str):
            return "a dict of names to commands"
        case "inputs" if not _maps_to(value, object):
            return "a dict"
        case "step_timeout" | "max_tokens" | "max_cost" if not (type(value) in (int, float) and value > 0):
            return "a number over 0"
        case "start" | "model" | "model_url" if not (isinstance(value, str) and value):
            return "text that is not empty"
        case "only" if not value:  # a list that came out empty must not mean the whole runbook
            return "a name, or a list of at least one"
        case "echo" if not hasattr(value, "write"):
            return "a text stream, such as sys.stdout"
    return None


def _texts(value: Any) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(isinstance(each, str) for each in value)


def _maps_to(value: Any, kind: type) -> bool:
    return isinstance(value, Mapping) and all(isinstance(each, kind) for each in value.values())
