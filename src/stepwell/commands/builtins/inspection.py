"""Looking at the stack, and at the language itself."""

from stepwell.commands.blocks import Marker, TryEnd
from stepwell.commands.builtins.variables import named_option
from stepwell.commands.calls import Call, Command, command
from stepwell.commands.lines import Line, Lines
from stepwell.commands.scripts import DOCUMENTATION, read_bundled, run_bundled_script
from stepwell.engine.entries import Entry, Work

MAX_ROW_BYTES = 80
OVERVIEW = r"""
A line is \command[option=value, ...] message, and ${name} is replaced by a variable.
A line with no backslash goes to the default command. \help COMMAND says more about one."""


@command("show-stack", options="detailed")
def show_stack(call: Call) -> None:
    """List what is waiting to run, the next entry first."""
    stack = call.services.stack
    entries = [text for entry in stack for text in _shown(entry)]
    if not entries:
        call.print("Execution stack is empty")
    elif not call.flag("detailed"):
        call.print("\n".join(["Execution Stack:", *_rows(entries, "🔝 ", "   ", "🔻 ")]))
    else:
        rows = [f"Execution Stack (Size: {len(entries)})", *_rows(entries, "[TOP] ", "[   {}] ", "[BOTTOM] ")]
        rows += ["", "Stack operations: LIFO (Last In, First Out)", f"Next command to execute: {entries[0]}"]
        if tries := [entry.id for entry in stack if isinstance(entry, TryEnd)]:
            rows.append(f"Currently in try block: {tries[0]} (depth: {len(tries)})")
        call.print("\n".join(rows))


def _shown(entry: Entry) -> list[str]:
    """Nothing of the engine's own bookkeeping."""
    if isinstance(entry, Lines):
        return entry.texts()
    return [str(entry)] if isinstance(entry, Line | Marker) else []


def _rows(entries: list[str], top: str, middle: str, bottom: str) -> list[str]:
    rows = []
    for index, entry in enumerate(entries):
        row = (top if not index else bottom if index == len(entries) - 1 else middle.format(index)) + entry
        raw = row.encode(errors="replace")
        rows.append(row if len(raw) <= MAX_ROW_BYTES else raw[: MAX_ROW_BYTES - 3].decode(errors="ignore") + "...")
    return rows


@command("help", "COMMAND", any_options=True)
def help_(call: Call) -> Work[None]:
    r"""List the commands, or explain one.

    Example: \help bash
    """
    registry = call.line.registry
    if name := (named_option(call) or call.text).removeprefix("\\"):
        call.print((yield from _explanation(registry.resolve(name))))
    else:
        call.print("\n".join([*(rf"  \{found.name:<26}{found.summary}" for found in registry.all()), OVERVIEW]))


def _explanation(found: Command) -> Work[str]:
    if found.run is run_bundled_script:
        text = yield from read_bundled(found.name)
        return "\n".join(f"{heading}: {words}" for heading, words in DOCUMENTATION.findall(text))
    return f"Usage: {found.synopsis}\n\n{found.help}"


@command("version")
def version(call: Call) -> None:
    """Print stepwell's version."""
    from importlib import metadata

    call.print(f"stepwell {metadata.version('stepwell')}")
