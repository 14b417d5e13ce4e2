"""A builtin is a Python function, and its annotations are its signature.

The first parameter may be the `Activation` that calls it or the size `Limits`. A generator may wait or call verbs. What
it returns passes through `adopt`, and a result annotated as `bool` becomes 1 or 0. A name may end in an underscore.
"""

from collections.abc import Callable
from inspect import CO_GENERATOR, CO_VARARGS, ismethod
from typing import Any, get_args

from stepwell.engine.entries import Work
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.builtin import Builtin, Continuation
from stepwell.moo.values import TYPE_CODES, Limits, Value


def builtin(function: Callable[..., Any], name: str = "") -> Builtin:
    code, notes = function.__code__, function.__annotations__
    annotations = [notes[parameter] for parameter in code.co_varnames[ismethod(function) : code.co_argcount]]
    context = annotations.pop(0) if annotations[:1] in ([Activation], [Limits]) else None
    types = [tuple(kind for kind in get_args(note) or [note] if kind in TYPE_CODES) for note in annotations]
    return Builtin(
        name or function.__name__.rstrip("_"),
        function,
        len(types) - len(function.__defaults__ or ()),
        -1 if code.co_flags & CO_VARARGS else len(types),
        tuple(types),
        notes["return"],
        "activation" if context is Activation else "limits" if context is Limits else None,
        waits=bool(code.co_flags & CO_GENERATOR),
        for_wizards=False,
    )


def wizard_builtin(function: Callable[..., Any]) -> Builtin:
    return builtin(function)._replace(for_wizards=True)


def continuation(name: str, stage: str) -> Callable[[Callable[..., Work[Value]]], Continuation]:
    return lambda function: Continuation(name, stage, function)
