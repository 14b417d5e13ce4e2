"""The builtins that ask about the server's process and its machine."""

import difflib
import os
import resource
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from stepwell.engine.entries import Work
from stepwell.moo.builtins.declare import builtin, wizard_builtin
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.builtin import Builtin
from stepwell.moo.values import Err, MooError, Value, fold

WORD_LIST = Path("/usr/share/dict/words")
LOAD_SCALE = 2**16  # Linux's own unit of load
SUGGESTIONS = 10


class Process:
    def __init__(self, newest_database: Callable[[], Path]) -> None:
        self._newest_database = newest_database

    def builtins(self) -> list[Builtin]:
        return [
            builtin(self.memory_usage),
            builtin(self.db_disk_size),
            builtin(self.spellcheck),
            wizard_builtin(self.usage),
        ]

    def memory_usage(self, act: Activation) -> list[float]:
        """In pages: in all, resident, shared, code and data. LambdaMOO listed its blocks, if it knew them."""
        if act.world.is_lambdamoo:
            return []
        size, resident, shared, code, _, data, _ = map(float, Path("/proc/self/statm").read_text().split())
        return [size, resident, shared, code, data]

    def usage(self, act: Activation) -> list[Value]:
        used = resource.getrusage(resource.RUSAGE_SELF)
        names = ("utime", "stime", "minflt", "majflt", "inblock", "oublock", "nvcsw", "nivcsw", "nsignals")
        return [[int(load * LOAD_SCALE) for load in os.getloadavg()], *(getattr(used, f"ru_{name}") for name in names)]

    def db_disk_size(self, act: Activation) -> int:
        try:
            return self._newest_database().stat().st_size
        except OSError:
            raise MooError(Err.QUOTA, "No database file(s) available") from None

    def spellcheck(self, act: Activation, word: str) -> Work[Value]:
        """1 for a word that the system's list has, and else those most like it."""
        word = fold(word)
        if word in (alike := self._words.get(word[:1], set())):
            return 1
        near = sorted(each for each in alike if abs(len(each) - len(word)) < 3)
        return (yield from act.compute("spellcheck", lambda: difflib.get_close_matches(word, near, SUGGESTIONS, 0.75)))

    @cached_property
    def _words(self) -> dict[str, set[str]]:
        """By their first letter."""
        try:
            text = fold(WORD_LIST.read_text("latin-1"))
        except OSError:
            raise MooError(Err.FILE, f"There is no word list at {WORD_LIST}") from None
        words: dict[str, set[str]] = {}
        for word in text.split():
            words.setdefault(word[0], set()).add(word)
        return words
