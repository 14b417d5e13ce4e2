"""The names under which records are stored. They are a format: a class may be renamed or moved, and its name here not.

A record may gain a field, last and with a default. None is renamed, removed or reordered.
"""

from collections.abc import Mapping
from functools import cache
from pkgutil import resolve_name
from typing import Any

# By module: each stored name, with `=Class` where the class is now called something else.
MODULES = {
    "engine.inputs": "Start Outcome Interrupt Kill Edit Aside Redirect Revive",
    "engine.notices": "Request Cancel TaskBegan TaskEnded Entered StepBegan StepEnded Printed Remarked Shown",
    "engine.checkpoints": "Checkpoint TaskState FrameState",
    "engine.frames": "Variable Change",
    "engine.places": "Source Place",
    "engine.signals": "Failure Abort Stop Return",
    "engine.tasks": "FailedState",
    "engine.effects.editor": "EditText",
    "engine.effects.models": "Turn Usage ModelReply CallModel ListedModel ListModels Configuration FindConfiguration",
    "engine.effects.people": """Doubt Reply Field KnownValue Alternative Consent AskText AskWhere Choose AskGiven
        Recover""",
    "engine.effects.programs": "LoadRunbook Compute Calculate",
    "engine.effects.repair": "Repaired PlanRepair Repair",
    "engine.effects.shell": """ShellVariable ShellState Shell ShellResult RunShell CloseShell ConsoleTarget
        ConsoleReport CheckConsole""",
    "engine.effects.shell_text": "ShellText",
    "engine.effects.system": """Sleep Moment Now RandomBits ReadEnvironment ReadFile ReadPackageFile HostFacts
        DescribeHost WriteFile ProcessResult RunProcess Recall Remember""",
    "store.events": """Settled Withheld Context Opened Given=VariablesProvided Closed Paused Steered Running
        Driven Parked Wrote Spilled SecretUsed SecretRevealed Advised Spent Lost Noted Viewed Alerted
        ApprovalRequired ApprovalRequested ApprovalDecided Exported Imported""",
}
PATHS: Mapping[str, str] = {
    entry.partition("=")[0]: f"stepwell.{module}:{entry.rpartition('=')[2]}"
    for module, entries in MODULES.items()
    for entry in entries.split()
}
NAMES: Mapping[str, str] = {path: name for name, path in PATHS.items()}


@cache
def name_of(kind: type) -> str | None:
    return NAMES.get(f"{kind.__module__}:{kind.__qualname__}")


@cache
def type_of(name: str) -> Any:
    """Raises KeyError for a name that this release does not know."""
    return resolve_name(PATHS[name])
