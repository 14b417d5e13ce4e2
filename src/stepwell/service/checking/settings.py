"""`.stepwell-check.toml`: what to pass over in the folder that holds it, and below."""

import tomllib
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec
from pathspec import GitIgnoreSpec

from stepwell.engine.text import BadInput
from stepwell.runbook.check import OFF_BY_DEFAULT, RULES, Finding
from stepwell.runtime.launch.loading import load_text

FILE = ".stepwell-check.toml"


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    exclude: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    enable: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    per_file_ignores: dict[str, tuple[str, ...]] = {}


class Settings:
    def __init__(self, folder: Path, table: Table) -> None:
        self._folder, self._table = folder, table
        self._excluded = GitIgnoreSpec.from_lines(table.exclude)
        self._per_file = [(GitIgnoreSpec.from_lines([glob]), rules) for glob, rules in table.per_file_ignores.items()]

    def excludes(self, file: Path) -> bool:
        return self._excluded.match_file(file.relative_to(self._folder))

    def rules(self, file: Path, enabled: Collection[str], ignored: Collection[str]) -> set[str]:
        """Those that apply to it. The command line's come after the file's."""
        rules = (RULES.keys() - OFF_BY_DEFAULT | {*self._table.enable}) - {*self._table.ignore} | {*enabled}
        own = (names for glob, names in self._per_file if glob.match_file(file.relative_to(self._folder)))
        return rules.difference(ignored, *own)

    def allows(self, finding: Finding) -> bool:
        return bool(finding.subject) and any(fnmatchcase(finding.subject, each) for each in self._table.allow)


class SettingsFinder:
    """Of the nearest such file, up to the top of the repository. Paths are absolute."""

    def __init__(self) -> None:
        self._by_folder: dict[Path, Settings] = {}

    def __call__(self, folder: Path) -> Settings:
        if folder not in self._by_folder:
            if (folder / FILE).is_file():
                self._by_folder[folder] = _read(folder / FILE)
            elif folder == folder.parent or (folder / ".git").exists():
                self._by_folder[folder] = Settings(folder, Table())
            else:
                self._by_folder[folder] = self(folder.parent)
        return self._by_folder[folder]


def unknown_rule(names: Collection[str]) -> str:
    """Why one of them will not do, if so."""
    return next((f"there is no rule {name}; there are {', '.join(RULES)}" for name in names if name not in RULES), "")


def _read(path: Path) -> Settings:
    try:
        table = msgspec.convert(tomllib.loads(load_text(path)), Table)
        named = (*table.ignore, *table.enable, *(name for names in table.per_file_ignores.values() for name in names))
        if problem := unknown_rule(named):
            raise BadInput(problem, str(path))
        return Settings(path.parent, table)
    except (ValueError, msgspec.ValidationError) as error:
        raise BadInput(str(error), str(path)) from None
