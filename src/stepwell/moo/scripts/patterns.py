"""Patterns in a run. One that may backtrack for long is searched off the loop, which other runs share, and is timed."""

import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from stepwell.engine.entries import Work
from stepwell.engine.signals import Failure
from stepwell.moo.builtins.pure import patterns
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.builtin import Builtin
from stepwell.moo.values import Value

MOST_SECONDS = 10.0
FEW_STEPS = 10**6  # some milliseconds
# A repeated group or a counted repeat, in either syntax; or the flag x, under which blanks may stand before a repeat.
UNBOUNDED = re.compile(r"\)\?*[*+]|\{|\(\?\w*x|\As.*x[a-zA-Z]{0,9}\Z", re.DOTALL)


def is_harmless(subject: str, pattern: str) -> bool:
    """At worst, each repeat tries each length from each start, and each alternative is tried."""
    repeats, choices = sum(map(pattern.count, "*+")), sum(map(pattern.count, "?|"))
    return not UNBOUNDED.search(pattern) and (len(subject) + 1) ** min(repeats + 1, 99) << choices <= FEW_STEPS


class TimedPattern:
    """As much of `re.Pattern` as the builtins use. The `regex` library can stop in time, and lets other threads run."""

    def __init__(self, compiled: re.Pattern[str]) -> None:
        import regex

        self.groups, self.groupindex = compiled.groups, compiled.groupindex
        self._pattern = regex.compile(compiled.pattern, regex.ASCII | (compiled.flags & re.IGNORECASE))
        self._deadline = time.thread_time() + MOST_SECONDS
        self.search, self.match, self.sub = (partial(self._timed, name) for name in ("search", "match", "sub"))

    def _timed(self, method: str, *arguments: Any, **options: Any) -> Any:
        left = max(self._deadline - time.thread_time(), 0)
        try:
            return getattr(self._pattern, method)(*arguments, **options, concurrent=True, timeout=left)
        except TimeoutError:
            raise Failure(f"the pattern took more than {MOST_SECONDS:g} s") from None


def _guarded(plain: Builtin) -> Builtin:
    def function(act: Activation, subject: str, pattern: str, *rest: Value) -> Work[Value]:
        context = [act] if plain.context == "activation" else [act.realm.limits] * (plain.context == "limits")
        call: Callable[..., Value] = partial(plain.function, *context, subject, pattern, *rest)
        if is_harmless(subject, pattern):
            return call()
        return (yield from act.realm.compute(act.task, act, plain.name, partial(call, searcher=TimedPattern)))

    return plain._replace(function=function, context="activation", waits=True)


GUARDED = {
    each.name: _guarded(each) for each in (patterns.match, patterns.rmatch, patterns.pcre_match, patterns.pcre_replace)
}
