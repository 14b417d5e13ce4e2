"""The commands that direct the flow. Like any other, all they can do about it is push."""

from stepwell.commands.blocks import BlockNumbers, BlockStart, SilentEnd, TryEnd, check_depth
from stepwell.commands.calls import Call, command
from stepwell.commands.parsing import script_lines
from stepwell.commands.scope import truthy
from stepwell.commands.sealing import as_source
from stepwell.engine.signals import Failure, Stop


@command("try", "COMMAND", wraps=True)
def try_(call: Call) -> None:
    r"""Run a command and go on if it fails. _status is then 0 or 1, and _error holds the error.

    Example: \try \bash ping -c1 db1
    """
    check_depth(call.services)
    block = f"try_id_{call.services.shared(BlockNumbers).next()}"
    call.services.stack.push(TryEnd(block))
    if call.text:
        call.push(call.rest)
    else:
        call.scope.put("_output", "")
    call.services.stack.push(BlockStart(f"ERROR_BOUNDARY_START:{block}"))


@command("silent", "COMMAND", wraps=True)
def silent(call: Call) -> None:
    r"""Run a command without printing its output.

    Example: \silent \bash hostname
    """
    if call.text:
        check_depth(call.services)
        block = f"silent_id_{call.services.shared(BlockNumbers).next()}"
        call.services.output.silence(SilentEnd(block))
        call.push(call.rest)
        call.services.stack.push(BlockStart(f"SILENT_BOUNDARY_START:{block}"))


@command("if", "COMMAND", options="condition", wraps=True)
def if_(call: Call) -> None:
    r"""Run a command if the condition is true. Only empty, false, 0, no, off and disabled are not.

    Example: \if[condition=${_status}] \echo It failed: ${_error}
    """
    if _condition(call, "#if_result") and call.text:
        call.push(call.rest)


@command("if-not", "COMMAND", options="condition", wraps=True)
def if_not(call: Call) -> None:
    r"""Run a command if the condition is false. That is: empty, false, 0, no, off or disabled.

    Example: \if-not[condition=${host}] \set[host=localhost]
    """
    if not _condition(call, "#if_not_result") and call.text:
        call.push(call.rest)


@command("while", "COMMAND", options="condition", wraps=True)
def while_(call: Call) -> None:
    r"""Repeat a command while the condition is true. Both are expanded afresh for each round.

    Example: \while[condition=${_status}] \try \bash sleep 1; curl -fs localhost:8080
    """
    if _condition(call, "#while_result"):
        call.push(call.line.text)
        if call.text:
            call.services.stack.push(call.line.inner_step(call.rest))


@command("run", "PATH")
def run(call: Call) -> None:
    r"""Run a script. Text after its path becomes its ${_1}.

    Example: \run checks/disk.neuro /var
    """
    call.required_text("a script's path")
    call.push("\\" + call.message)


@command("eval", "TEXT")
def eval_(call: Call) -> None:
    r"""Run text as code, even if it is data. Use it only on text that you trust.

    Example: \eval ${_output}
    """
    lines = [call.line.inner(line) for _, line in script_lines(as_source(call.text))]
    call.services.stack.push(*lines)


@command("exit", options="code message")
def exit_(call: Call) -> None:
    r"""End the run, with a status from 0 to 255.

    Example: \exit[code=2, message=Nothing to do]
    """
    if message := call.option("message"):
        call.print(message)
    raise Stop(call.number("code", 0, highest=255))


def _condition(call: Call, result: str) -> bool:
    if "condition" not in call.options:
        raise Failure("condition parameter is required")
    truth = truthy(call.options["condition"])
    call.scope.put(result, "true" if truth else "false")
    return truth
