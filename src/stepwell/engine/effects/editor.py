"""Text for the person to edit."""

from stepwell.engine.effects import Effect
from stepwell.engine.records import record


@record
class EditText(Effect[str]):
    """Open the text in an editor on the person's terminal, and return it as they saved it."""

    touches_world = True
    text: str
    editor: str = ""  # a command line, in place of the one in the environment
