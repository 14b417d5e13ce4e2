"""Questions about a whole program that decide what kind of function it becomes."""

from collections.abc import Mapping
from typing import Any

from stepwell.moo.runtime.builtin import Builtin
from stepwell.moo.syntax import tree

WAITING = frozenset((tree.VerbCall, tree.While, tree.ForEach, tree.ForRange, tree.Fork))


def inline_builtin(node: tree.BuiltinCall, inline: Mapping[str, Builtin]) -> Builtin | None:
    """The builtin, if this call of it can be an ordinary Python call."""
    builtin = inline.get(node.name)
    if builtin is None or builtin.waits or not builtin.takes(len(node.arguments)):
        return None
    return None if any(isinstance(item, tree.Splice) for item in node.arguments) else builtin


def can_wait(nodes: list[Any], inline: Mapping[str, Builtin]) -> bool:
    """A loop counts, since a long one has to let the engine breathe."""
    return any(
        type(node) in WAITING or (type(node) is tree.BuiltinCall and inline_builtin(node, inline) is None)
        for node in nodes
    )


def only_computes(block: tree.Block, inline: Mapping[str, Builtin]) -> bool:
    """Whether it can neither wait nor ask how many ticks are left."""
    nodes = list(tree.walk(block))
    calls = (node for node in nodes if type(node) is tree.BuiltinCall)
    return not can_wait(nodes, inline) and all(inline[call.name].is_pure for call in calls)


def only_unpacks_args(nodes: list[Any], inline: Mapping[str, Builtin]) -> bool:
    """Whether `args` is only ever taken apart, so that it need never be made a list."""
    uses = 0
    for node in nodes:
        match node:
            case tree.Variable("args"):
                uses += 1
            case (
                tree.Index(tree.Variable("args"), tree.Literal() | tree.Variable())
                | tree.Evaluate(_, tree.Scatter(_, tree.Variable("args")))
                | tree.Splice(tree.Variable("args"))
            ):
                uses -= 1
            case tree.BuiltinCall("length", [tree.Variable("args")]) if "length" in inline:
                uses -= 1
            case tree.Assign(target):
                while isinstance(target, tree.Index | tree.Range):
                    target = target.subject
                uses += isinstance(target, tree.Variable) and target.name == "args"
    return uses == 0
