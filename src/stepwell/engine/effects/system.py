"""Time, chance, the environment, files, one-off processes and the persistent memory."""

from collections.abc import Mapping
from dataclasses import field
from typing import Any, NamedTuple

from stepwell.engine.effects import Effect
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.records import record


@record
class Sleep(Effect[None]):
    seconds: float
    #: When they are over, since the epoch. Sleepers that give this wake in its order, whenever they began.
    until: float | None = field(default=None, compare=False)


class Moment(NamedTuple):
    seconds: float  # since the epoch
    utc_offset: int
    zone: str


@record
class Now(Effect[Moment]):
    keeps_turn = True


@record
class RandomBits(Effect[int]):
    keeps_turn = True
    count: int


@record
class ReadEnvironment(Effect[dict[str, str]]):
    """Those of these variables that are set in the caller's environment."""

    keeps_turn = True
    names: tuple[str, ...]


@record
class ReadFile(Effect[str]):
    """Exactly as it is, in UTF-8; or, as `source`, decoded however it was saved and with plain line ends."""

    keeps_turn = True
    path: str
    source: bool = False
    assigns: str = ""  # the name that gets it, by which a secret is known


@record
class ReadPackageFile(Effect[str]):
    """Text that is installed with a package. It is named this way so that a run outlives the installation."""

    keeps_turn = True
    package: str
    name: str


class HostFacts(NamedTuple):
    directory: str  # where the run's commands start
    home: str
    user: str
    system: str  # "linux/x86_64"
    config_folder: str


@record
class DescribeHost(Effect[HostFacts]):
    keeps_turn = True


@record
class WriteFile(Effect[None]):
    """Makes the folders above it too."""

    touches_world = True
    keeps_turn = True
    path: str
    text: str
    append: bool = False


class ProcessResult(NamedTuple):
    status: int
    stdout: str
    stderr: str
    timed_out: bool = False


@record
class RunProcess(Effect[ProcessResult]):
    """Run a program to its end and collect its output. Cancelling it, or the timeout, ends its processes."""

    touches_world = True
    arguments: tuple[str | ShellText, ...]  # ShellText is rendered into one argument
    input: str = ""
    environment: Mapping[str, str] = field(default_factory=dict)
    inherit_environment: bool = True
    timeout: float | None = None
    encoding: str = "utf-8"


@record
class Recall(Effect[dict[str, Any]]):
    """All that earlier runs of a runbook remembered."""

    keeps_turn = True
    runbook: str


@record
class Remember(Effect[None]):
    keeps_turn = True
    runbook: str
    name: str
    value: Any
