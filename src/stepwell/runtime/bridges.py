"""The backslash commands that cross into runbooks, MOO and repair."""

from os.path import normpath
from pathlib import PurePath

from stepwell.commands import Call, command
from stepwell.commands.blocks import check_depth
from stepwell.commands.builtins import flow
from stepwell.commands.scope import Environment, Scope
from stepwell.commands.sealing import has_data, split
from stepwell.engine.boundaries import FrameEnd, frame_end
from stepwell.engine.effects.repair import Repair
from stepwell.engine.effects.shell import ShellState, ShellVariable
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.effects.system import DescribeHost
from stepwell.engine.entries import Work
from stepwell.engine.frames import as_text
from stepwell.engine.places import Source
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure


class RunbookEnd(FrameEnd):
    def returned(self, services: Services, value: object) -> None:
        Scope(services).put_data("_output", as_text(services.task.result))


@command("runbook", "PATH", options="section", any_options=True)
def runbook(call: Call) -> Work[None]:
    r"""Run a runbook or one of its sections, and store what it returns. Other options are its inputs.

    Example: \runbook[section=Clean up, dir=/tmp] disk-full.md
    """
    file, services = call.required_text("a runbook's path"), call.services
    check_depth(services)
    path = normpath(PurePath((yield from DescribeHost()).directory, file))
    # The inputs get a frame of their own, so that none is left over for the next call.
    services.enter(PurePath(file).name, RunbookEnd(), called=False)
    for name in sorted(call.options.keys() - {"section"}):
        call.scope.put_data(name, call.option(name))
    services.task.result = None
    services.stack.push(
        services.entry(Source("runbook", "", file, options={"call": call.option("section"), "path": path}))
    )


def _run_script_or_runbook(call: Call) -> Work[None] | None:
    return (runbook if call.text.lower().endswith(".md") else flow.run)(call)


@command("moo", "CODE")
def moo(call: Call) -> None:
    r"""Evaluate MOO code and print its value. At the prompt, ;CODE is short for this.

    Example: \moo length({1, 2, 3})
    """
    code = call.required_text("some code")
    if has_data(call.rest):
        raise Failure(r"data cannot become MOO code; to run text that you trust, use \eval")
    place = call.line.origin
    call.services.stack.push(call.services.entry(Source("moo", code, place.file, place.line, {"eval": True})))


@command("boil", "COMMAND")
def boil(call: Call) -> Work[None]:
    r"""Restore from git what a failing command needs. Fails if that does not make it pass.

    Example: \boil make test
    """
    text, services = call.required_text("a command"), call.services
    script, shell = ShellText(tuple(split(call.rest))), services.task.shell
    yield from services.permit("shell", script.render())
    yield from services.permit("change", f"restore from git what `{script.render()}` needs")
    exported = {name: ShellVariable(value, "x") for name, value in services.peek(Environment).items()}
    result = yield from Repair(script, shell._replace(state=shell.state.updated(ShellState(exported))))
    call.report(result.account)
    if not result.success:
        raise Failure("the repair did not make the command pass", "tool", command=text)


BRIDGES = (runbook, flow.run._replace(run=_run_script_or_runbook, any_options=True), moo, boil)
BRIDGE_TYPES = {"runbook_end": frame_end(RunbookEnd)}
