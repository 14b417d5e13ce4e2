"""Who and where a run is, going by the environment that it was given."""

import os
import pwd
from pathlib import Path

from stepwell.engine.effects.system import HostFacts
from stepwell.host.context import HostSettings


def describe_host(settings: HostSettings) -> HostFacts:
    environment = settings.environment
    try:
        account = pwd.getpwuid(os.getuid())
        user, home = account.pw_name, account.pw_dir
    except KeyError:  # a container may run under a number that has no account
        user, home = str(os.getuid()), "/"
    home = environment.get("HOME") or home
    user = environment.get("LOGNAME") or environment.get("USER") or user
    config = Path(environment.get("XDG_CONFIG_HOME") or Path(home, ".config"), "stepwell")
    system = os.uname()
    return HostFacts(str(settings.directory), home, user, f"{system.sysname.lower()}/{system.machine}", str(config))
