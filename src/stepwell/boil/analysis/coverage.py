"""What one passing run used: the files that it opened, and the Python and JavaScript that it entered.

A trace only steers the search. Every guess made from it is then tried for real.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from tree_sitter import Node

from stepwell.boil.analysis.sources import Source
from stepwell.boil.languages.outline import walk
from stepwell.boil.languages.python import Python, statements

_COMPOUND = ("if_", "for_", "while_", "try_", "with_", "match_", "function_", "class_", "decorated_")


@dataclass(frozen=True)
class Coverage:
    """What ran of one file."""

    skipped: list[range] = field(default_factory=list)  # the bytes that never ran
    called: set[int] = field(default_factory=set)  # the first row of each function that ran

    def ran(self, offset: int) -> bool:
        return not any(self._is_skipped[offset : offset + 1])

    @cached_property
    def _is_skipped(self) -> bytearray:
        flags = bytearray(max((span.stop for span in self.skipped), default=0))
        for span in self.skipped:
            flags[span.start : span.stop] = b"\1" * len(span)
        return flags


@dataclass(frozen=True)
class Trace:
    """The files that a run opened, and what ran of them."""

    opened: frozenset[str] = frozenset()
    coverage: Mapping[str, Coverage] = field(default_factory=dict)


class Probes:
    """Makes each Python block leave a mark when it is first entered, and has Node report by itself.

    Probes are written into the scratch copy's sources, because a command may set up its own Python environment.
    """

    def __init__(self, sources: Mapping[str, Source], folder: Path) -> None:
        self._sources, self._folder = sources, folder
        self._blocks: dict[str, list[tuple[str, Node]]] = {}
        self.environment = {"NODE_V8_COVERAGE": str(folder / "node")}
        self.rewritten: dict[str, bytes] = {}
        folder.mkdir()
        for number, (path, source) in enumerate(sources.items()):
            if isinstance(source.language, Python):
                blocks = [(f"boil_{number}_{block.start_byte}", block) for block in _blocks(source)]
                probed = self._with_probes(source.data, blocks)
                if not source.language.errors(probed):
                    self._blocks[path], self.rewritten[path] = blocks, probed

    def _with_probes(self, data: bytes, blocks: list[tuple[str, Node]]) -> bytes:
        parts, done = [], 0
        for offset, probe in sorted(_insertion(data, block, self._probe(mark)) for mark, block in blocks):
            parts += [data[done:offset], probe]
            done = offset
        return b"".join([*parts, data[done:]])

    def _probe(self, mark: str) -> bytes:
        """One expression that binds no name, and avoids `open` and `os`, which tests like to replace."""
        touch = f"__import__('posix').open({str(self._folder / mark)!a}, {os.O_CREAT})"
        flags = "__import__('sys').__dict__"
        return f"'{mark}' in {flags} or {flags}.update({mark}=1) or __import__('posix').close({touch})".encode()

    def coverage(self, root: Path) -> dict[str, Coverage]:
        marks = {entry.name for entry in self._folder.iterdir()}
        found = {path: Coverage() for path in self._blocks}
        for path, blocks in self._blocks.items():
            for mark, block in blocks:
                if mark not in marks:
                    found[path].skipped.append(range(block.start_byte, block.end_byte))
                elif block.parent and block.parent.type == "function_definition":
                    found[path].called.add(block.parent.start_point.row)
        return found | self._node_coverage(root)

    def _node_coverage(self, root: Path) -> dict[str, Coverage]:
        loads: dict[str, list[Any]] = {}
        for report in (self._folder / "node").glob("*.json"):
            with suppress(ValueError, KeyError):  # a process that was killed leaves half a report
                for script in json.loads(report.read_bytes())["result"]:
                    path = unquote(script["url"]).removeprefix(f"file://{root}/")
                    if path in self._sources:
                        loads.setdefault(path, []).append(script["functions"])
        return {path: found for path in loads if (found := _from_v8(self._sources[path].data, loads[path]))}


def _blocks(source: Source) -> Iterator[Node]:
    for node in walk(source.language.parse(source.data)):
        always_runs = node.parent and node.parent.type in ("class_definition", "match_statement")
        if node.type == "block" and statements(node) and not always_runs:
            yield node


def _insertion(data: bytes, block: Node, probe: bytes) -> tuple[int, bytes]:
    first = statements(block)[0]
    if first.type == "expression_statement" and first.children[0].type.endswith("string"):  # a docstring stays first
        return first.end_byte, b"; " + probe
    if first.type.startswith(_COMPOUND):
        return first.start_byte, probe + b"\n" + data[first.start_byte - first.start_point.column : first.start_byte]
    return first.start_byte, probe + b"; "


def _from_v8(data: bytes, loads: list[Any]) -> Coverage | None:
    """V8 counts in UTF-16 units. None if a test runner transformed the source, so that the counts do not fit it."""
    units = data.decode(errors="replace").encode("utf-16-le")

    def offset(position: int) -> int:
        return (
            position
            if len(units) == 2 * len(data)
            else len(units[: 2 * position].decode("utf-16-le", "replace").encode())
        )

    if any(not functions or functions[0]["ranges"][0]["endOffset"] != len(units) // 2 for functions in loads):
        return None
    ran = {
        offset(function["ranges"][0]["startOffset"])
        for functions in loads
        for function in functions[1:]
        if function["ranges"][0]["count"]
    }
    idle = [
        {
            range(offset(span["startOffset"]), offset(span["endOffset"]))
            for function in functions
            for span in function["ranges"]
            if not span["count"]
        }
        for functions in loads
    ]
    return Coverage(list(set.intersection(*idle)), {data.count(b"\n", 0, start) for start in ran})
