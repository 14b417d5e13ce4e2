"""What `check` reports, and the rules by which it can be told not to."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

RULES: Mapping[str, str] = {
    "syntax": "Markdown, a sentence or code that cannot be read as it was meant",
    "not-a-command": "A block that is tagged as shell, and holds something else",
    "undefined-variable": "A variable that is misspelt, used too early, or private to a called section",
    "unreachable-step": "A step that no run can get to",
    "dead-link": "A relative link, a picture or a call whose file is not there",
    "dead-anchor": "A link to a heading that its page does not have",
    "missing-script": "A script that a step runs, and that is not in the repository",
    "missing-tool": "A program that is not installed on this machine",
    "missing-runbook": "An alert that leads to no page",
    "unreadable": "A file that cannot be read at all",
}
# The one says more about the machine than about the page, and authors seldom mind the other.
OFF_BY_DEFAULT = frozenset({"missing-tool", "not-a-command"})


class Finding(NamedTuple):
    line: int
    message: str
    rule: str
    severity: Literal["error", "warning"] = "warning"  # an error stops a run
    subject: str = ""  # the link, script, program, variable or alert, as it is written
