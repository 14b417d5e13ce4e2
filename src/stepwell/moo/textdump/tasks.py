"""Reads a textdump's forks, and names the tasks that another server suspended in its own bytecode."""

import re
from typing import NamedTuple

from stepwell.moo import textdump
from stepwell.moo.textdump import SavedFork, Version
from stepwell.moo.textdump.values import ValueReader, integer
from stepwell.moo.values import Obj, Value
from stepwell.moo.world.objects import CLEAR, DEBUG, Verb

BUILTIN_STATE = re.compile(r"bf_\w+ data: ")


class Call(NamedTuple):
    this: Value
    name: str
    player: Obj
    verb: Verb


class TaskReader:
    def __init__(self, items: ValueReader, version: int) -> None:
        self._items = items
        self._version = version

    def tasks(self) -> tuple[list[SavedFork], list[str]]:
        items = self._items
        items.skip(items.count("clocks"))
        forks = [self._fork() for _ in range(items.count("queued tasks"))]
        may_end = self._version < Version.ANONYMOUS and items.peek() is None
        foreign = [] if may_end else [self._suspended() for _ in range(items.count("suspended tasks"))]
        if self._version >= Version.ANONYMOUS or (self._version >= Version.INTERRUPTS and items.peek() is not None):
            for _ in range(items.count("interrupted tasks")):
                foreign.append(self._stack(int(items.line().partition(" ")[0])))
        return forks, foreign

    def _fork(self) -> SavedFork:
        _, first_line, due, number = map(integer, self._items.line().split())
        call, variables = self._call(), self._variables()
        if any(value is CLEAR or value is None for value in (call.this, *variables.values())):
            raise self._items.error(f"the database is damaged: forked task {number} has a variable with no value")
        call.verb.source = self._items.source()
        return SavedFork(number, due, first_line, *call, variables)

    def _call(self) -> Call:
        items, version = self._items, self._version
        items.value()
        this = items.value() if version >= Version.THIS else None
        if version >= Version.ANONYMOUS:
            items.value()
        items.skip(version >= Version.THREADS)
        receiver, _, _, player, _, programmer, definer, _, debug = map(Obj, items.line().split())
        items.skip(4)
        name, verb = items.line(), Verb(items.line(), programmer, 0 if debug == 0 else DEBUG, definer)
        return Call(receiver if this is None else this, name, player, verb)

    def _variables(self) -> dict[str, Value]:
        items = self._items
        pairs = [(items.line(), items.value()) for _ in range(items.count("variables"))]
        return {name: value for name, value in pairs if value is not None}

    def _suspended(self) -> str:
        _, number, *kind = self._items.line().split(" ")
        if kind:  # of the value that it is to be resumed with
            self._items.value(int(kind[0]))
        return self._stack(int(number))

    def _stack(self, number: int) -> str:
        """All of it is read, since a waif that the world holds too is written in full only where it first appears."""
        if self._version >= Version.TASK_LOCAL:
            self._items.value()
        if (top := int(self._items.line().split(" ")[0])) < 0:
            raise ValueError
        calls = [self._frame() for _ in range(top + 1)]
        return f"task {number} of {calls[0].player} in {calls[-1].verb.definer}:{calls[-1].verb.names}"

    def _frame(self) -> Call:
        items = self._items
        items.skip(self._version >= Version.FLOATS)
        items.source()
        self._variables()
        for _ in range(items.count("rt_stack slots in use")):
            if (kind := items.number()) in (textdump.CATCH, textdump.FINALLY):
                items.line()
            else:
                items.value(None if kind == textdump.ITERATOR else kind)
        call = self._call()
        items.value()
        _, in_builtin, *_ = items.line().split(" ")
        if int(in_builtin):
            items.line()
            while BUILTIN_STATE.match(items.peek() or ""):
                items.line()
        return call
