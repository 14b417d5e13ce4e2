"""Saving a verb that is part way through, and entering it again at that place.

A generator cannot be saved, but its locals can be read. The compiler notes which of them matter at each site, and for
which node of the syntax tree each one stands. So what is saved speaks only of the MOO program, and any later compiler
can take it up: the site's node, the variables, and for other nodes

- an operand: its value;
- a `for` loop: what it has yet to go through;
- an `except` clause or a catch expression: its codes;
- a `try` whose `finally` is running: what is to happen afterwards.

To go on, the program is compiled once more, as a variant that skips all that leads up to the site.
"""

import ast
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from stepwell.moo.compiler.emitter import Code, Emitter, Lines, Site
from stepwell.moo.runtime.frames import as_value
from stepwell.moo.syntax import tree
from stepwell.moo.syntax.printer import listing
from stepwell.moo.values import MooList

LAYOUT = "layout"  # its name among a function's globals
UNSET = object()


class Layout:
    """Where one compiled function keeps its state."""

    def __init__(self, program: tree.Program, debug: bool, sites: list[Site], namespace: Mapping[str, Any]) -> None:
        self.program = program
        self.debug = debug
        self._sites = sites
        self._namespace = namespace

    @cached_property
    def source(self) -> MooList:
        return MooList(listing(self.program, parenthesize=False))

    def number(self, node: Any) -> int:
        return self._numbers[id(node)]

    def read(self, python_locals: Mapping[str, Any]) -> tuple[Any, list[tuple[Any, Any]]]:
        """The node at which a waiting function stands, and what it holds for other nodes."""
        site = self._sites[python_locals["site"]]
        held = [(node, self._value(code, python_locals)) for node, code in site.held()]
        return site.node, [(node, value) for node, value in held if value is not UNSET]

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {id(node): number for number, node in enumerate(tree.numbered(self.program.body))}

    def _value(self, atom: Code, python_locals: Mapping[str, Any]) -> Any:
        if isinstance(atom, ast.Constant):
            return atom.value
        assert isinstance(atom, ast.Name)
        return as_value(python_locals.get(atom.id, self._namespace.get(atom.id, UNSET)))


def temporaries(site: Site) -> list[tuple[Any, ast.Name]]:
    """What must be put back, besides the variables."""
    return [(node, code) for node, code in site.held() if isinstance(code, ast.Name) and code.id.startswith("t")]


def enter_at(c: Emitter, body: Lines, site: Site, entry: ast.stmt) -> None:
    """Emit the start of a function that resumes, and make its body lead straight to that statement."""
    c.emit("seeking = True")
    for _, name in temporaries(site):
        c.emit("NAME = held[KEY]", NAME=name, KEY=name.id)
    _seek(c, body, entry)


def _seek(c: Emitter, lines: Lines, entry: ast.stmt) -> bool:
    for place, statement in enumerate(lines):
        if statement is entry or _seek_within(c, statement, entry):
            start = int(isinstance(lines[0], ast.Nonlocal))
            with c.captured() as skipped:
                c.emit("if not seeking: LINES", LINES=lines[start:place])
            lines[start:place] = skipped
            return True
    return False


def _seek_within(c: Emitter, statement: ast.stmt, entry: ast.stmt) -> bool:
    if isinstance(statement, ast.If) and _seek(c, statement.orelse, entry):
        statement.test = c.code("not seeking and TEST", TEST=statement.test)
        return True
    if not _seek(c, getattr(statement, "body", []), entry):
        return False
    if isinstance(statement, ast.If):
        statement.test = c.code("seeking or TEST", TEST=statement.test)
    elif isinstance(statement, ast.For):  # the round that was under way leaves the loop's variable as it is
        variable = statement.target.elts[1] if isinstance(statement.target, ast.Tuple) else statement.target
        assert isinstance(variable, ast.Name)
        current = c.code("V" if variable is statement.target else "(0, V)", V=c.name(variable.id))
        statement.iter = c.code("chain((CURRENT,), REST) if seeking else REST", CURRENT=current, REST=statement.iter)
    return True
