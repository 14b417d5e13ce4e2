"""Writing text in the person's editor."""

from stepwell.commands.calls import Call, command
from stepwell.commands.scope import Environment
from stepwell.commands.sealing import split
from stepwell.engine.effects.editor import EditText
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.entries import Work
from stepwell.engine.signals import Failure


@command("editor", "TEXT")
def editor(call: Call) -> Work[None]:
    r"""Open the text in your editor, and store what you save in _output.

    The editor is the one in _editor, or else in the environment variable VISUAL or EDITOR.
    Example: \editor Why did this service stop?
    """
    text = yield from edit(call, call.text)
    call.scope.put_data("_output", text)
    call.print(f"Stored {len(text)} characters in ${{_output}}")


def edit(call: Call, text: str) -> Work[str]:
    if call.services.task.name != "main":
        raise Failure("the editor needs the terminal, which a background task does not get")
    overlay = call.services.shared(Environment)
    chosen = ShellText(tuple(split(call.scope.get("_editor")))).render()
    if chosen := chosen or overlay.get("VISUAL") or overlay.get("EDITOR", ""):
        yield from call.services.permit("shell", f"{chosen} FILE")  # a script may name any program as its editor
    return (yield from EditText(text and f"{text}\n", chosen)).strip()
