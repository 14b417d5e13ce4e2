"""The YAML or TOML at the top of a file: title, directory, inputs, worker, approval. Other keys are other tools'."""

import re
from functools import cache
from typing import Any, NamedTuple

from stepwell.engine.effects.people import APPROVAL_LEVELS, ApprovalLevel
from stepwell.engine.text import BadInput
from stepwell.runbook.program import Input

MAX_LENGTH = 100_000
MAX_DEPTH = 3  # inputs, an input, its choices
INPUT_KEYS = ("default", "description", "secret", "choices", "choices_from", "pattern")


class FrontMatter(NamedTuple):
    title: str = ""
    cwd: str = ""
    inputs: tuple[Input, ...] = ()
    worker: str = ""
    approval: ApprovalLevel = "none"


class Node(NamedTuple):
    """A value as written, so that `010` and `no` stay text. None is an absent one."""

    value: "str | list[Node] | dict[str, Node] | None"
    line: int


def split(text: str, file: str) -> tuple[FrontMatter, str]:
    """The front matter, and the text with blank lines in its place."""
    opening = re.match(r"\s*+(---|\+\+\+)[ \t]*\n", text)
    # A rule at the top of a file is not front matter, so what follows must start like a mapping.
    if not opening or not re.match(
        r"(?:[ \t]*+(?:#.*+)?\n)*+[ \t]*[\w\"'.-]+[\"']?[ \t]*[:=]|[^\n#`]", text[opening.end() :]
    ):
        return FrontMatter(), text
    first, mark = opening[0].count("\n"), opening[1]
    closing = re.compile(rf"^(?:{re.escape(mark)}|\.\.\.)[ \t]*$", re.MULTILINE).search(text, opening.end())
    if not closing:
        raise BadInput(f"the front matter is never closed: it needs a second line of {mark}", file, first)
    source = text[opening.end() : closing.start()]
    if len(source) > MAX_LENGTH:
        raise BadInput(f"the front matter is over the limit of {MAX_LENGTH:,} characters", file, first)
    root = (_yaml if mark == "---" else _toml)(source, file, first)
    return _Keys(file).front_matter(root), "\n" * text.count("\n", 0, closing.end()) + text[closing.end() :]


def _yaml(source: str, file: str, offset: int) -> Node:
    import yaml

    @cache  # an alias is converted once, so aliases of aliases cannot multiply
    def node(given: Any, depth: int) -> Node:
        line = offset + given.start_mark.line + 1
        if given.id == "scalar":
            return Node(None if not given.style and given.value in ("", "~", "null") else given.value, line)
        if depth > MAX_DEPTH:
            return Node([], line)
        if given.id == "sequence":
            return Node([node(each, depth + 1) for each in given.value], line)
        pairs = [(key.value, value) for key, value in given.value if key.id == "scalar"]
        return Node({key: node(value, depth + 1) for key, value in pairs}, line)

    try:
        root = yaml.compose(re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), source), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or getattr(error, "reason", "it is nested too deeply")
        raise BadInput(f"bad front matter: {cause}", file, offset + (mark.line + 1 if mark else 0)) from None
    return node(root, 0) if root else Node(None, offset)


def _toml(source: str, file: str, offset: int) -> Node:
    import tomllib

    def node(given: Any) -> Node:
        if isinstance(given, dict):
            return Node({key: node(value) for key, value in given.items()}, offset)
        if isinstance(given, list):
            return Node(list(map(node, given)), offset)
        return Node(str(given).lower() if isinstance(given, bool) else str(given), offset)

    try:
        return node(tomllib.loads(source))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        row = re.search(r" \(at line (\d+).*", str(error))
        cause = str(error)[: row.start()] if row else error
        raise BadInput(f"bad front matter: {cause}", file, offset + (int(row[1]) if row else 0)) from None


class _Keys:
    def __init__(self, file: str) -> None:
        self.file = file

    def front_matter(self, root: Node) -> FrontMatter:
        keys = self._mapping(root, "it")
        title = keys["title"].value if "title" in keys else ""
        cwd = self._text(keys["cwd"], "cwd") if "cwd" in keys else ""
        inputs = self._inputs(keys["inputs"]) if "inputs" in keys else ()
        worker = self._text(keys["worker"], "worker") if "worker" in keys else ""
        return FrontMatter(title if isinstance(title, str) else "", cwd, inputs, worker, self._approval(keys))

    def _approval(self, keys: dict[str, Node]) -> ApprovalLevel:
        """Any other value is refused, since a slip must not drop the demand."""
        for node in (node for key, node in keys.items() if key.lower() == "approval"):
            for level in APPROVAL_LEVELS:
                if self._text(node, "approval").lower() == level:
                    return level
            raise self._fault(node, "approval must be destroy, change or none")
        return "none"

    def _fault(self, node: Node, message: str) -> BadInput:
        return BadInput(f"bad front matter: {message}", self.file, node.line)

    def _mapping(self, node: Node, what: str) -> dict[str, Node]:
        if not isinstance(node.value, dict | None):
            raise self._fault(node, f"{what} must be a mapping, with lines such as `name: value`")
        return node.value or {}

    def _text(self, node: Node, what: str) -> str:
        if not isinstance(node.value, str | None):
            raise self._fault(node, f"{what} must be text")
        return node.value or ""

    def _inputs(self, node: Node) -> tuple[Input, ...]:
        if isinstance(node.value, list):
            return tuple(Input(self._text(each, "an input's name"), "declared", each.line) for each in node.value)
        return tuple(self._input(name, value) for name, value in self._mapping(node, "inputs").items())

    def _input(self, name: str, node: Node) -> Input:
        if isinstance(node.value, str | None):
            return Input(name, "declared", node.line, node.value)
        given = self._mapping(node, f"the input {name}")
        for key, value in given.items():
            if key not in INPUT_KEYS:  # a misspelt `secret` would expose one
                raise self._fault(value, f"the input {name} has `{key}`; it may have {', '.join(INPUT_KEYS)}")
        texts = {key: self._text(value, f"the {key} of {name}") for key, value in given.items() if key != "choices"}
        secret = texts.get("secret", "false").lower()
        if secret not in ("true", "yes", "false", "no"):
            raise self._fault(given["secret"], f"the secret of {name} must be true or false")
        found = Input(
            name,
            "declared",
            node.line,
            default=texts["default"] if "default" in given and given["default"].value is not None else None,
            description=texts.get("description", ""),
            secret=secret in ("true", "yes"),
            choices=self._choices(name, given["choices"]) if "choices" in given else (),
            choices_from=texts.get("choices_from", ""),
            pattern=texts.get("pattern", ""),
        )
        if fault := _contradiction(found):
            raise self._fault(node, f"the input {name} {fault}")
        return found

    def _choices(self, name: str, node: Node) -> tuple[str, ...]:
        if not isinstance(node.value, list) or not node.value:
            raise self._fault(node, f"the choices of {name} must be a list; for a command, write choices_from")
        return tuple(self._text(each, f"each choice of {name}") for each in node.value)


def _contradiction(given: Input) -> str:
    try:
        re.compile(given.pattern)
    except (re.error, RecursionError, OverflowError) as error:
        return f"has a pattern that is not a regular expression: {error}"
    if given.choices and given.choices_from:
        return "has both choices and choices_from"
    if given.choices and given.default is not None and given.default not in given.choices:
        return "has a default that is not among its choices"
    return ""
