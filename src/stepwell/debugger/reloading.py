"""What a fresh run of a program starts with."""

import os
from dataclasses import replace
from pathlib import Path

from stepwell.engine.text import BadInput
from stepwell.runtime.launch.launching import Launch, from_file


def reloaded(launch: Launch, present: Launch | None = None) -> Launch:
    """The same part, hosts and values, with the file as it is now, unless that has been read already."""
    if not launch.path:
        raise BadInput("this program has no file to read again")
    spelled = Path(launch.source.file)  # as its steps have named it so far
    path = spelled if os.path.realpath(spelled) == launch.path else Path(launch.path)
    present = present or from_file(path, launch.directory)
    kept = {name: value for name, value in launch.source.options.items() if name not in ("markdown", "sent")}
    source = replace(present.source, options={**kept, **present.source.options})
    return present._replace(source=source, directory=launch.directory, variables=launch.variables)


def outdated(launch: Launch) -> bool:
    """Whether its file now says something else."""
    try:
        present = reloaded(launch) if launch.path and Path(launch.path).is_file() else launch
    except BadInput:
        return True
    if launch.program is None or present.program is None:
        return present.source.text != launch.source.text
    return present.program._replace(file="", name="") != launch.program._replace(file="", name="")
