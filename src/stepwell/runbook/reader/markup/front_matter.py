"""The YAML at the top of a file: a title, a directory and declared inputs. Other keys belong to other tools."""

import re
from typing import Any, NamedTuple

from stepwell.engine.text import BadInput
from stepwell.runbook.program import Input

MAX_LENGTH = 100_000


class FrontMatter(NamedTuple):
    title: str = ""
    cwd: str = ""
    inputs: tuple[Input, ...] = ()


def split(text: str, file: str) -> tuple[FrontMatter, str]:
    """The front matter, and the text with blank lines in its place."""
    opening = re.match(r"\s*+---[ \t]*\n", text)
    # A rule at the top of a file is not front matter, so what follows must start like a mapping.
    if not opening or not re.match(
        r"(?:[ \t]*+(?:#.*+)?\n)*+[ \t]*[\w\"'.-]+[\"']?[ \t]*:|[^\n#`]", text[opening.end() :]
    ):
        return FrontMatter(), text
    first = opening[0].count("\n")
    closing = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE).search(text, opening.end())
    if not closing:
        raise BadInput("the front matter is never closed: it needs a second line of ---", file, first)
    source = text[opening.end() : closing.start()]
    if len(source) > MAX_LENGTH:
        raise BadInput(f"the front matter is over the limit of {MAX_LENGTH:,} characters", file, first)
    return _Reading(source, file, first).front_matter(), "\n" * text.count("\n", 0, closing.end()) + text[
        closing.end() :
    ]


class _Reading:
    """Works on YAML's nodes, which know their lines and keep `010` and `no` as written."""

    def __init__(self, source: str, file: str, offset: int) -> None:
        self.source = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), source)
        self.file = file
        self.offset = offset

    def front_matter(self) -> FrontMatter:
        import yaml

        try:
            root = yaml.compose(self.source, yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            cause = getattr(error, "problem", None) or getattr(error, "reason", "it is nested too deeply")
            line = self.offset + (mark.line + 1 if mark else 0)
            raise BadInput(f"bad front matter: {cause}", self.file, line) from None
        keys = self._mapping(root, "it") if root else {}
        title = keys["title"].value if "title" in keys and keys["title"].id == "scalar" else ""
        cwd = self._text(keys["cwd"], "cwd") if "cwd" in keys else ""
        return FrontMatter(title, cwd, self._inputs(keys["inputs"]) if "inputs" in keys else ())

    def _line(self, node: Any) -> int:
        return int(self.offset + node.start_mark.line + 1)

    def _fault(self, node: Any, message: str) -> BadInput:
        return BadInput(f"bad front matter: {message}", self.file, self._line(node))

    def _mapping(self, node: Any, what: str) -> dict[str, Any]:
        if node.id == "scalar" and not node.value:
            return {}
        if node.id != "mapping":
            raise self._fault(node, f"{what} must be a mapping, with lines such as `name: value`")
        return {self._text(key, "a key"): value for key, value in node.value}

    def _text(self, node: Any, what: str) -> str:
        if node.id != "scalar":
            raise self._fault(node, f"{what} must be text")
        return str(node.value)

    def _inputs(self, node: Any) -> tuple[Input, ...]:
        if node.id == "sequence":
            return tuple(
                Input(self._text(each, "an input's name"), "declared", self._line(each)) for each in node.value
            )
        return tuple(self._input(name, value) for name, value in self._mapping(node, "inputs").items())

    def _input(self, name: str, node: Any) -> Input:
        if node.id == "scalar":
            return Input(name, "declared", self._line(node), _default(node))
        given = self._mapping(node, f"the input {name}")
        for key, value in given.items():
            if key not in ("default", "description", "secret"):  # a misspelt `secret` would expose one
                raise self._fault(value, f"the input {name} has `{key}`; it may have default, description and secret")
            self._text(value, f"the {key} of {name}")
        secret = given["secret"].value.lower() if "secret" in given else "false"
        if secret not in ("true", "yes", "false", "no"):
            raise self._fault(given["secret"], f"the secret of {name} must be true or false")
        default = _default(given["default"]) if "default" in given else None
        description = given["description"].value if "description" in given else ""
        return Input(name, "declared", self._line(node), default, description, secret in ("true", "yes"))


def _default(node: Any) -> str | None:
    return None if not node.style and node.value in ("", "~", "null") else str(node.value)
