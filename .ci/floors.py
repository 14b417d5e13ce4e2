"""The parts of check-floors that need Python. As a pytest plugin, it keeps a quick sample of the suite."""

import ast
import re
import sys
import tomllib
from importlib import metadata
from pathlib import Path

DEVELOPMENT_EXTRAS = {"test", "lint"}
# Folders of tests that are slow, and use no dependency that the others do not.
UNSAMPLED = {"dap", "debugging", "engine", "host", "manual", "page", "runs"}


def requirements():
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    extras = (lines for extra, lines in project["optional-dependencies"].items() if extra not in DEVELOPMENT_EXTRAS)
    return [*project["dependencies"], *(line for lines in extras for line in lines if not line.startswith("stepwell"))]


def untested_floors():
    """A floor that another package forces up, or that was never released, would pass without being tried."""
    from packaging.requirements import Requirement
    from packaging.version import Version

    for requirement in map(Requirement, requirements()):
        if requirement.marker and not requirement.marker.evaluate():
            continue
        floors = [Version(each.version) for each in requirement.specifier if each.operator in (">=", "~=", "==")]
        installed = Version(metadata.version(requirement.name))
        if not floors or (installed.major, installed.minor) != (floors[0].major, floors[0].minor):
            yield f"{requirement}: the lowest release that can be installed is {installed}, so make that its floor"


def failing_imports():
    """Every import statement in the source, since many stand inside functions that a sample would not reach."""
    statements = {}
    for path in sorted(Path("src").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                statements.setdefault(ast.unparse(node), f"{path}:{node.lineno}")
    for statement, place in statements.items():
        if re.split(r"[ .]", statement)[1] not in {*sys.stdlib_module_names, "_typeshed"}:
            try:
                exec(statement, {})
            except Exception as error:
                yield f"{place}: {error!r}"


def pytest_collection_modifyitems(config, items):
    """The first test of each file: a new dependency comes with new files of tests, and so is tried too."""
    first = {}
    for item in items:
        if UNSAMPLED.isdisjoint(item.path.relative_to(config.rootpath).parts):
            first.setdefault(item.path, item)
    items[:] = first.values()


if __name__ == "__main__":
    if sys.argv[1] == "requirements":
        print("\n".join(requirements()))
    else:
        sys.exit("\n".join([*untested_floors(), *failing_imports()]) or None)
