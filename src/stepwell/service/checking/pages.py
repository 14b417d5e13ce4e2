"""Checking one page or script."""

import os
from collections.abc import Collection, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from shutil import which
from typing import NamedTuple

from stepwell.engine.text import BadInput
from stepwell.runbook.check import Finding, Lookups, check
from stepwell.runbook.check.markup import Markup
from stepwell.runtime.launch.launching import BY_SUFFIX
from stepwell.runtime.launch.loading import load_runbook, load_text
from stepwell.runtime.launch.planning import code_problems, plan_file
from stepwell.service.checking.project import Project
from stepwell.service.checking.settings import SettingsFinder, unknown_rule


class Page(NamedTuple):
    file: str  # as the user would write it
    folder: str = ""  # that was named, if the file was not


class Checker:
    """It keeps what it has read of the pages' surroundings. Raises BadInput only for a file of settings."""

    def __init__(self, enabled: Collection[str], ignored: Collection[str]) -> None:
        self._enabled, self._ignored = enabled, ignored
        self._settings = SettingsFinder()
        self._project = cache(Project)

    def excludes(self, file: str) -> bool:
        return self._settings((path := _absolute(file)).parent).excludes(path)

    def page(self, page: Page) -> list[Finding]:
        try:
            text = load_text(Path(page.file))
            if page.folder and not text.strip():  # such as a site's index, which is only there to make a section
                return []
            markup = Markup(text)
            return self.kept(page.file, markup, self._findings(page, markup))
        except BadInput as error:
            return self.kept(page.file, Markup(""), [unreadable(page.file, error)])

    def kept(self, file: str, markup: Markup, findings: Iterable[Finding]) -> list[Finding]:
        """Those that neither the settings nor the file's comments pass over."""
        settings, rules, ignores = self._settings(_absolute(file).parent), self._rules(file), list(markup.ignores())
        slips = [Finding(line, problem, "syntax") for line, _, names in ignores if (problem := unknown_rule(names))]
        return sorted(
            finding
            for finding in {*findings, *slips}
            if finding.rule in rules
            and not settings.allows(finding)
            and not any(finding.line in lines and finding.rule in (names or rules) for _, lines, names in ignores)
        )

    def _rules(self, file: str) -> set[str]:
        return self._settings((path := _absolute(file)).parent).rules(path, self._enabled, self._ignored)

    def _findings(self, page: Page, markup: Markup) -> Iterator[Finding]:
        path, program = _absolute(page.file), plan_file(Path(page.file))
        top = next((folder for folder in path.parents if (folder / ".git").exists()), None)
        project = self._project(top or (_absolute(page.folder) if page.folder else path.parent), top is not None)
        lookups = Lookups(
            runbook=cache(lambda name: load_runbook(Path(name))),
            has_tool=(lambda name: which(name) is not None) if "missing-tool" in self._rules(page.file) else None,
            has_script=partial(project.has_script, path),
            code_problems=code_problems,
        )
        yield from (own := check(program, lookups))
        broken = {finding.line for finding in own if finding.message.startswith("broken link")}
        for link in markup.links() if path.suffix not in (*BY_SUFFIX, ".json") else ():
            if link.line not in broken and (finding := project.dead(path, markup, link)):
                yield finding


def unreadable(file: str, error: BadInput) -> Finding:
    return Finding(error.line, str(error) if error.file != file else error.cause, "unreadable", "error")


def _absolute(file: str) -> Path:
    """Without following links, as git and a site do not."""
    return Path(os.path.abspath(file))  # noqa: PTH100
