"""The syntax tree. A variable's name is always in lower case; the program keeps how it was first spelled."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

from stepwell.moo.values import Value

ASSIGNMENT, CHOICE, POWER, UNARY, POSTFIX = 1, 2, 9, 10, 11
PRECEDENCE = {
    operator: level
    for level, operators in enumerate(("|| &&", "== != < <= > >= in", "|. &. ^.", "<< >>", "+ -", "* / %", "^"), 3)
    for operator in operators.split()
}


class Literal(NamedTuple):
    value: Value


class Variable(NamedTuple):
    name: str


class Edge(NamedTuple):
    """`$` or `^` within brackets."""

    last: bool


class Splice(NamedTuple):
    value: "Expression"


class ListDisplay(NamedTuple):
    items: "Items"


class MapDisplay(NamedTuple):
    pairs: tuple[tuple["Expression", "Expression"], ...]


class Unary(NamedTuple):
    operator: str
    operand: "Expression"


class Binary(NamedTuple):
    operator: str
    left: "Expression"
    right: "Expression"


class Choice(NamedTuple):
    condition: "Expression"
    yes: "Expression"
    no: "Expression"


class Index(NamedTuple):
    subject: "Expression"
    key: "Expression"


class Range(NamedTuple):
    subject: "Expression"
    first: "Expression"
    last: "Expression"


class Property(NamedTuple):
    subject: "Expression"
    name: "Expression"


class VerbCall(NamedTuple):
    subject: "Expression"
    name: "Expression"
    arguments: "Items"


class BuiltinCall(NamedTuple):
    name: str
    arguments: "Items"


class Assign(NamedTuple):
    target: "Expression"
    value: "Expression"


class Target(NamedTuple):
    mark: str  # `!` required, `?` optional, `@` the rest
    name: str
    default: "Expression | None" = None


class Scatter(NamedTuple):
    targets: tuple[Target, ...]
    value: "Expression"


class Catch(NamedTuple):
    attempt: "Expression"
    codes: "Items | None"  # None is ANY
    fallback: "Expression | None"


Expression: TypeAlias = (
    Literal
    | Variable
    | Edge
    | ListDisplay
    | MapDisplay
    | Unary
    | Binary
    | Choice
    | Index
    | Range
    | Property
    | VerbCall
    | BuiltinCall
    | Assign
    | Scatter
    | Catch
)
Items: TypeAlias = tuple[Expression | Splice, ...]


class Line(NamedTuple):
    written: int  # in the source as given, which breakpoints go by
    printed: int  # in the re-printed program, which tracebacks go by


class Evaluate(NamedTuple):
    line: Line
    value: Expression


class Return(NamedTuple):
    line: Line
    value: Expression | None


class Jump(NamedTuple):
    line: Line
    keyword: str  # break or continue
    loop: str | None


class Arm(NamedTuple):
    line: Line
    condition: Expression
    body: "Block"


class If(NamedTuple):
    line: Line
    arms: tuple[Arm, ...]
    otherwise: "Block"


class While(NamedTuple):
    line: Line
    name: str | None
    condition: Expression
    body: "Block"


class ForEach(NamedTuple):
    line: Line
    name: str
    key: str | None
    subject: Expression
    body: "Block"


class ForRange(NamedTuple):
    line: Line
    name: str
    first: Expression
    last: Expression
    body: "Block"


class Fork(NamedTuple):
    line: Line
    name: str | None
    delay: Expression
    body: "Block"


class Handler(NamedTuple):
    line: Line
    name: str | None
    codes: Items | None
    body: "Block"


class TryExcept(NamedTuple):
    line: Line
    body: "Block"
    handlers: tuple[Handler, ...]


class TryFinally(NamedTuple):
    line: Line
    body: "Block"
    cleanup: "Block"


Statement: TypeAlias = Evaluate | Return | Jump | If | While | ForEach | ForRange | Fork | TryExcept | TryFinally
Block: TypeAlias = tuple[Statement, ...]


class Program(NamedTuple):
    body: Block
    variables: dict[str, str]  # how each is spelled
    builtins: dict[str, int]  # the line on which each is first called


def walk(root: Any) -> Iterator[Any]:
    """Every node at or under this one, in the order of the source."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += [child for child in reversed(node) if isinstance(child, tuple)]


def numbered(block: Block) -> list[Any]:
    """The statements, clauses and expressions, in the order of the source.

    A suspended task is saved with places in this list, so it is part of the textdump's format.
    """
    return [node for node in walk(block) if type(node) is not tuple and type(node) is not Line]


def is_comment(node: Any) -> bool:
    """A string by itself, which is how a verb keeps a comment."""
    return isinstance(node, Evaluate) and isinstance(node.value, Literal)
