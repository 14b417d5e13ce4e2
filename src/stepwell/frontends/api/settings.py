"""The keywords of `run` and `Debugger`. Each is checked, since a slip in one must never pass for consent."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TextIO, TypedDict, get_args

from stepwell.frontends.api.programs import Runnable, launch_of
from stepwell.service.errors import BadInput
from stepwell.service.runs import Launch, Options, Part, addressed

Confirm = Literal["change", "destroy", "never"]
OnError = Literal["abort", "skip", "repair"]


class Settings(TypedDict, total=False):
    """All but `inputs`, `start` and `echo` are named for the flags of `stepwell run`."""

    inputs: Mapping[str, Any]
    cwd: str | os.PathLike[str]
    only: str | Sequence[str]
    start: str
    confirm: Confirm
    read_only: bool
    answers: Mapping[str, bool]
    targets: Mapping[str, str]
    on_error: OnError
    step_timeout: float
    model: str
    model_url: str
    max_tokens: int
    max_cost: float
    echo: TextIO


def prepare(program: Runnable, settings: Settings, confirm: Confirm) -> tuple[Launch, Options]:
    """`confirm` is the default. A setting that is None is taken as not given."""
    given: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
    _check(given)
    only, cwd = settings.get("only") or (), settings.get("cwd")
    part = Part((only,) if isinstance(only, str) else tuple(map(str, only)), settings.get("start"))
    launch = launch_of(program, None if cwd is None else Path(cwd), part)
    options = Options(confirm=confirm)._replace(**{name: given[name] for name in Options._fields if name in given})
    answers = addressed(launch.program, {str(place): said for place, said in options.answers.items()})
    variables = as_json(dict(settings.get("inputs") or {}), "an input")
    return launch._replace(variables=variables), options._replace(answers=answers, targets=dict(options.targets))


def as_json(value: Any, what: str) -> Any:
    """A copy, in which paths have become text."""
    try:
        return json.loads(json.dumps(value, allow_nan=False, default=os.fspath))
    except (TypeError, ValueError, RecursionError):
        raise BadInput(f"{what} must be text, a number, a boolean, None, a path, or a list or dict of those") from None


def _check(given: Mapping[str, Any]) -> None:
    if unknown := given.keys() - Settings.__annotations__.keys():
        raise TypeError(f"{min(unknown)!r} is not a setting; there are {', '.join(Settings.__annotations__)}")
    for name, value in given.items():
        if (wanted := _unmet(name, value)) is not None:
            raise BadInput(f"{name} must be {wanted}")


def _unmet(name: str, value: Any) -> str | None:
    match name:
        case "confirm" | "on_error" if value not in (choices := get_args(Confirm if name == "confirm" else OnError)):
            return f"one of {', '.join(choices)}"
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


def _maps_to(value: Any, kind: type) -> bool:
    return isinstance(value, Mapping) and all(isinstance(each, kind) for each in value.values())
