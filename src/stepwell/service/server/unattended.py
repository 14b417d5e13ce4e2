"""Starting a run with nobody there, as an alert or a schedule does."""

from stepwell.debugger import Debugger
from stepwell.runtime.launch.launching import Launch
from stepwell.service.server.workspace import Caller
from stepwell.store.accounts import TEAM
from stepwell.store.options import Options


def start(caller: Caller, launch: Launch, options: Options) -> Debugger:
    """It goes on at once, and any operator of its folder may drive it.

    Under the default options it does its `read` steps, and waits at the first step that needs a person.
    """
    workspace = caller.workspace
    caller.require("operator", launch.path)
    debugger = workspace.registry.start(launch, options, caller.user)
    workspace.accounts.share(debugger.run.info, TEAM, "drive")
    workspace.announcer.left_alone(debugger)
    debugger.step("continue")
    return debugger
