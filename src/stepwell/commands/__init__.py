"""The line language of `.neuro` scripts, `neuro` fences and the prompt.

A popped line (`lines`) is expanded (`expansion`), parsed (`parsing`), resolved (`registry`) and executed (`calls`).
Commands direct the flow only by pushing. Text from outside travels through all of this sealed (`sealing`).
"""

from stepwell.commands.calls import Call, Command, command
from stepwell.commands.language import LineLanguage

__all__ = ["Call", "Command", "LineLanguage", "command"]
