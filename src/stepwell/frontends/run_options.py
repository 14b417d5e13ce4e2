"""The options that `run`, `resume`, `debug` and an editor's launch share."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from stepwell.service.programs import Program
    from stepwell.service.runs import Launch, Options, Part, Run

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)
COUNT = click.IntRange(min=1)
POSITIVE = click.FloatRange(min=0, min_open=True)


def _pairs(context: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    if any("=" not in each or each.startswith("=") for each in given):
        raise click.BadParameter(f"write it as {option.metavar}")  # without the text, which may be a secret
    return {name.strip(): value for name, _, value in (each.partition("=") for each in given)}


def _answers(context: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, bool]:
    return {place: click.BOOL.convert(said, option, context) for place, said in _pairs(context, option, given).items()}


def _all_of(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


var = click.option("--var", multiple=True, metavar="NAME=VALUE", callback=_pairs, help="An input's value.")
answer = click.option(
    "--answer", multiple=True, metavar="PLACE=yes|no", callback=_answers, help="Answer one prompt ahead."
)
choose = click.option("--choose", multiple=True, metavar="TITLE", help="Take this alternative; also all, or none.")
target = click.option(
    "--target", multiple=True, metavar="NAME=COMMAND", callback=_pairs, help="Where a machine that prose names is."
)
step_timeout = click.option(
    "--step-timeout", type=POSITIVE, metavar="SECONDS", help="Stop any command that takes longer."
)

conduct = _all_of(
    var,
    click.option("--var-file", multiple=True, type=PATH, help="Values from a .env, JSON or YAML file."),
    click.option("--cwd", type=PATH, help="The directory that the shell starts in."),
    click.option(
        "--confirm",
        type=click.Choice(["change", "destroy", "never"]),
        help="The least risk that needs consent. Default: change.",
    ),
    click.option("--yes", "-y", is_flag=True, help="--confirm destroy, and manual steps are printed, not awaited."),
    click.option("--read-only", is_flag=True, help="Run the steps that change nothing, and list the rest."),
    answer,
    choose,
    click.option("--assume", type=click.Choice(["no"]), help="Decline every question that has no --answer."),
    click.option("--run-doubtful", is_flag=True, help="Accept the steps that only look like commands."),
    target,
    click.option(
        "--on-error",
        type=click.Choice(["abort", "skip", "repair"]),
        help="What to do when a step fails. Default: ask in a terminal, else abort.",
    ),
    step_timeout,
    click.option("--model", metavar="PROVIDER:NAME", help="The language model."),
    click.option("--model-url", metavar="URL", help="An OpenAI-compatible server."),
    click.option("--judge", type=click.Choice(["model"]), help="Let the model propose answers to prose conditions."),
    click.option("--max-tokens", type=COUNT, metavar="N", help="Make no further model call once N are spent."),
    click.option("--max-cost", type=POSITIVE, metavar="DOLLARS", help="The same, by cost."),
)

part = _all_of(
    click.option("--only", multiple=True, metavar="SECTION", help="Run just this section or step."),
    click.option("--from", "start", metavar="SECTION", help="Start at this section or step."),
    click.option("--on", multiple=True, metavar="COMMAND", help="Run in the shell that this opens: 'ssh db1'."),
    click.option("--hosts", type=PATH, help="Run on each host that this file lists."),
    click.option("--parallel", type=COUNT, metavar="N", help="At most N hosts at once. Default: 10."),
    click.option("--max-failures", type=COUNT, metavar="N", help="Start no further host once N have failed."),
)

as_json = click.option("--json", "as_json", is_flag=True, help="Print the run's events, one on each line.")

junit = click.option(
    "--junit",
    type=click.Path(path_type=Path, dir_okay=False, readable=False),
    help="Write each step as a test case, however the run ends.",
)


def announcer(config: Path | None) -> "Callable[[Run], AbstractContextManager[None]]":
    """What tells people about a run. Call this before the run starts, since it may refuse the file."""
    if config is None:
        return lambda run: nullcontext()
    from stepwell.service.config import load
    from stepwell.service.notifying.watching import CommandAnnouncer

    return CommandAnnouncer(load(config)).watching


def check_junit(path: Path | None) -> None:
    """Before the run, since afterwards is too late to learn that the file cannot be written."""
    from stepwell.service.errors import BadInput

    try:
        if path is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.open("a").close()
    except OSError as error:
        raise BadInput(f"cannot write the report: {error.strerror}", str(path)) from None


def write_junit(path: Path | None, run: "Run", status: int) -> int:
    """Returns the run's exit status, which is not 0 if this fails."""
    if path is None:
        return status
    from stepwell.service.errors import BadInput, StoreError
    from stepwell.service.history import save_report
    from stepwell.service.text import visible

    try:
        save_report(run.info.id, "junit", path, run.store)
    except (BadInput, StoreError) as error:
        click.echo(f"stepwell: {visible(str(error))}", err=True)
        return status or 1
    return status


def launch_of(file: Path, flags: Mapping[str, Any]) -> "Launch":
    from stepwell.service import runs

    return runs.from_file(file, flags["cwd"], part_of(flags))._replace(variables=variables_of(flags))


def part_of(flags: Mapping[str, Any]) -> "Part":
    from stepwell.service import runs

    hosts = (*flags["on"], *(runs.read_hosts(flags["hosts"]) if flags["hosts"] else ()))
    return runs.Part(flags["only"], flags["start"], hosts, flags["parallel"], flags["max_failures"])


def variables_of(flags: Mapping[str, Any]) -> dict[str, Any]:
    from stepwell.service.runs import read_variables

    filed = {name: value for file in flags["var_file"] for name, value in read_variables(file).items()}
    return {**filed, **flags["var"]}


def options_of(flags: Mapping[str, Any], base: "Options", program: "Program | None") -> "Options":
    """The base, with whatever the flags say laid over it."""
    from stepwell.service.runs import addressed, chosen

    said: dict[str, Any] = {name: flags.get(name) for name in base._fields} | {
        "confirm": flags["confirm"] or ("destroy" if flags["yes"] and base.confirm == "change" else None),
        "print_manual": flags["yes"],
        "assume_no": bool(flags["assume"]),
        "judge": bool(flags["judge"]),
        "answers": {**base.answers, **addressed(program, flags["answer"])},
        "choices": chosen(program, flags["choose"]),
        "targets": {**base.targets, **flags["target"]},
    }
    return base._replace(**{name: value for name, value in said.items() if value})
