import re
from pkgutil import iter_modules

from stepwell.frontends.cli import commands
from tests.support import stepwell


def test_the_help_lists_each_command_once_and_run_first():
    listed = re.findall(r"(?m)^  ([a-z]+)  ", stepwell("--help").stdout)
    assert (listed[0], sorted(listed)) == ("run", sorted(each.name for each in iter_modules(commands.__path__)))
