"""Shell commands and files."""

import shlex

from stepwell.commands.builtins.variables import SHELL_NAME
from stepwell.commands.calls import Call, command
from stepwell.commands.scope import Environment
from stepwell.commands.sealing import seal, split
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.effects.system import ReadFile, RunProcess, WriteFile
from stepwell.engine.entries import Work
from stepwell.engine.signals import Failure


@command("bash", "COMMAND", options="timeout")
def bash(call: Call) -> Work[None]:
    r"""Run a command in a fresh bash, and store its output in _output. Data in it arrives as literal text.

    Example: \bash[timeout=10] df -h ${mount}
    """
    text = call.required_text("a command")
    _stay_here(call)
    script = ShellText(tuple(split(call.rest)))
    environment, timeout = dict(call.services.peek(Environment)), call.number("timeout", 0.0) or None
    yield from call.services.permit("shell", _as_it_runs(script.render(), environment))
    result = yield from RunProcess(("bash", "-c", script), environment=environment, timeout=timeout)
    output, errors = result.stdout.rstrip("\n"), result.stderr.rstrip("\n")
    call.scope.put_data("_output", output)
    if output:
        call.print(output)
    if errors:
        call.print(f"Error: {errors}")
    if result.timed_out:
        raise Failure(f"bash timed out after {timeout:g} s", "tool")
    if result.status:
        call.print(f"Exit status: {result.status}")
        raise Failure(errors or f"command failed with exit code {result.status}", "tool", result.status, text)


@command("cat", "PATH", options="path to silent start lines")
def cat(call: Call) -> Work[None]:
    r"""Print a text file or some of its lines, and store what was read.

    Example: \cat[start=10, lines=5, to=excerpt] app.log
    """
    path = call.option("path") or call.required_text("a file's path")
    text = yield from ReadFile(path, assigns=call.option("to"))
    start, count = call.number("start", 1, lowest=1), call.number("lines", 0)
    if start > 1 or count:
        text = "\n".join(text.removesuffix("\n").split("\n")[start - 1 :][: count or None])
    call.store(seal(text))
    if text and not call.flag("silent"):
        call.print(text)


@command("write", "TEXT", options="file mode silent")
def write(call: Call) -> Work[None]:
    r"""Write text to a file, adding no newline. `mode` is overwrite or append.

    Example: \write[file=notes/disk.txt, mode=append] ${_output}
    """
    path, text = call.required_option("file"), call.text
    append = call.choice("mode", "overwrite", "append") == "append"
    yield from write_file(call, path, text, append=append)
    if not call.flag("silent"):
        call.print(f"{'Appended' if append else 'Wrote'} {len(text.encode(errors='replace'))} bytes to '{path}'")


def write_file(call: Call, path: str, text: str, *, append: bool = False) -> Work[None]:
    _stay_here(call)
    yield from call.services.permit("change", f"{'append to' if append else 'write'} {path}")
    yield from WriteFile(path, text, append)


def _as_it_runs(script: str, environment: dict[str, str]) -> str:
    """The environment decides what a command does, so consent is asked, and the risk rated, for both."""
    names = filter(SHELL_NAME.fullmatch, environment)  # any other needed consent when it was set
    settings = "".join(f"{name}={shlex.quote(environment[name])} " for name in names)
    return f"{settings}bash -c {shlex.quote(script)}" if settings else script


def _stay_here(call: Call) -> None:
    """A fence among a runbook's steps for another machine must not quietly act on this one."""
    if where := call.services.task.shell.where:
        raise Failure(rf"\{call.name} acts on this machine, but the steps here are meant for `{where}`")
