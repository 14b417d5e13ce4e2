"""Undefined names in a tree, by ruff and gcc. It shares no code with boil, whose repairs it checks."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def undefined_names(tree: Path) -> set[tuple[str, str]]:
    """Each file and name for which ruff reports F821, or gcc an implicit declaration."""
    return _in_python(tree) | _in_c(tree)


def forced_lines(ref: Path, damaged: Path) -> int:
    """The size of the definitions that the surviving code refers to, directly or not, whatever its tests need.

    Each is put back whole, until no name is missing. boil can restore less, since it also splits classes.
    """
    known, lines = undefined_names(ref), 0
    with tempfile.TemporaryDirectory() as folder:
        tree = shutil.copytree(damaged, Path(folder, "tree"), symlinks=True)
        while missing := (undefined_names(tree) | _in_javascript(ref, tree)) - known:
            known |= missing
            for path, name in missing:
                find = _python_definition if path.endswith(".py") else _braced_definition
                text = find((ref / path).read_text(errors="replace"), name)
                with (tree / path).open("a") as file:
                    file.write(f"\n{text}")
                lines += len(text.splitlines())
    return lines


def _python_definition(source: str, name: str) -> str:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) and node.name == name:
            first = min(part.lineno for part in (node, *node.decorator_list))
            lines = source.split("\n")[first - 1 : node.end_lineno]
            return "if True:\n" * bool(node.col_offset) + "\n".join(lines) + "\n"
    return ""


def _braced_definition(source: str, name: str) -> str:
    """A function of C or JavaScript that starts and ends in the first column."""
    found = re.search(rf"^(?=\w)[^\n;]*\b{name}(?: = function \w*)?\([^;{{]*\{{\n.*?^\}};?\n", source, re.M | re.S)
    return found[0] if found else ""


def _in_javascript(ref: Path, tree: Path) -> set[tuple[str, str]]:
    """The ref's top-level names that a file still uses, and no longer declares."""
    found = set()
    for file in tree.rglob("*.js"):
        path, text = str(file.relative_to(tree)), file.read_text()
        then, now = (set(re.findall(r"^(?:var|function) (\w+)", one, re.M)) for one in ((ref / path).read_text(), text))
        found |= {(path, name) for name in then - now if re.search(rf"(?<![.\w]){name}[(,;]", text)}
    return found


def _in_python(tree: Path) -> set[tuple[str, str]]:
    options = [
        "--isolated",
        "--no-cache",
        "--no-respect-gitignore",
        "--exit-zero",
        "--select=F821",
        "--output-format=json",
    ]
    done = subprocess.run([sys.executable, "-m", "ruff", "check", *options], cwd=tree, capture_output=True, check=True)
    return {
        (os.path.relpath(found["filename"], tree.resolve()), found["message"].split("`")[1])
        for found in json.loads(done.stdout)
        if found["code"] == "F821"
    }


def _in_c(tree: Path) -> set[tuple[str, str]]:
    found = set()
    for file in tree.rglob("*.c"):
        path = str(file.relative_to(tree))
        command = ["gcc", "-fsyntax-only", "-Wimplicit-function-declaration", "-I.", path]
        errors = subprocess.run(
            command, cwd=tree, env={**os.environ, "LC_ALL": "C"}, capture_output=True, text=True
        ).stderr
        found |= {(path, name) for name in re.findall(r"implicit declaration of function '(\w+)'", errors)}
    return found
