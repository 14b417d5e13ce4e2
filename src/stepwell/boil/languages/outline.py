"""What boil needs to know about a source file, in terms that fit every language."""

import enum
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import tree_sitter
from tree_sitter import Node


class Reach(enum.Enum):
    """Where the thing that a name refers to may be defined."""

    FILE = enum.auto()  # in this file, or in one that it star-imports
    GLOBAL = enum.auto()  # at the top of any file
    MEMBER = enum.auto()  # anywhere, in a class too
    MODULE = enum.auto()  # it is a file
    STAR = enum.auto()  # it is a file, and all that the file exports is taken
    EXPORT = enum.auto()  # in this file, and needed only if somebody star-imports the file


@dataclass(frozen=True)
class Mention:
    name: str
    reach: Reach
    row: int
    offset: int
    called: bool = False
    qualifier: str = ""  # the `a` of `a.b`, or of `from a import b`
    quoted: bool = False  # it is a string, which may be only half of a name

    @classmethod
    def at(cls, node: Node, reach: Reach, name: str = "", *, called: bool = False, qualifier: str = "") -> "Mention":
        return cls(name or text(node), reach, node.start_point.row, node.start_byte, called, qualifier)


@dataclass(frozen=True)
class Definition:
    """Whole lines that define something. Rows count from 0."""

    kind: str
    names: tuple[str, ...]
    rows: range = range(0)  # with its decorators, without the comments above them
    name_row: int = 0
    scope: tuple[str, ...] = ()  # the names of the definitions around it
    implicit: bool = False  # it works without being named, as a test or a constructor does
    bound: bool = False  # if what surrounds it is deleted too, the two come back as one
    private: bool = False  # other files cannot name it
    block: int | None = None  # the same for definitions that fill a block which must not be left empty

    @property
    def is_function(self) -> bool:
        return self.kind in ("function", "method")


@dataclass(frozen=True)
class Outline:
    definitions: list[Definition] = field(default_factory=list)  # outer before inner
    comment_rows: frozenset[int] = frozenset()
    units: dict[int, int] = field(default_factory=dict)  # first row -> end, of the least code that fills whole lines


class Language:
    """Reads one language. A subclass says what is a definition, and what is a mention of one."""

    name: str
    suffixes: tuple[str, ...]
    grammar: Callable[[], object]
    is_compiled = False
    shares_names = False  # a file can use another's names without importing each

    def parse(self, source: bytes) -> Node:
        return tree_sitter.Parser(tree_sitter.Language(self.grammar())).parse(source).root_node

    def outline(self, source: bytes) -> Outline:
        root, lines = self.parse(source), source.split(b"\n")
        alone = [node for node in walk(root) if node.is_named and _has_lines_to_itself(node, lines)]
        comments = frozenset(row for node in alone if is_comment(node) for row in rows(node))
        units = {span.start: span.stop for span in map(rows, alone)}  # an inner node comes later, and wins
        return Outline(list(self.definitions(root, lines)), comments, units)

    def definitions(self, root: Node, lines: list[bytes]) -> Iterator[Definition]:
        pending: list[tuple[Node, tuple[str, ...]]] = [(root, ())]
        while pending:
            node, scope = pending.pop()
            found = self.describe(node, scope)
            if found and found.names and _has_lines_to_itself(node, lines):
                yield found
                scope = (*scope, found.names[0])
            pending += [(child, scope) for child in reversed(node.named_children)]

    def describe(self, node: Node, scope: tuple[str, ...]) -> Definition | None:
        """The definition that `node` is, if it is one."""
        return None

    def mentions(self, source: bytes) -> Iterable[Mention]:
        raise NotImplementedError

    def errors(self, source: bytes) -> int:
        """How many places do not parse. Grammars reject some valid code, so compare counts and do not demand 0."""
        root = self.parse(source)
        return sum(node.is_error or node.is_missing for node in walk(root)) if root.has_error else 0


def walk(root: Node, skip: Callable[[Node], bool] = lambda _: False) -> Iterator[Node]:
    """Every node in source order, but not the children of those that `skip` picks."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        if not skip(node):
            pending += reversed(node.children)


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def rows(node: Node) -> range:
    end = node.end_point
    return range(node.start_point.row, end.row + (end.column > 0))


def is_comment(node: Node) -> bool:
    return node.type.endswith("comment") and node.type != "doc_comment"


def is_field(node: Node, parent_type: str, name: str) -> bool:
    parent = node.parent
    return parent is not None and parent.type == parent_type and parent.child_by_field_name(name) == node


def _has_lines_to_itself(node: Node, lines: list[bytes]) -> bool:
    start, end = node.start_point, node.end_point
    before = lines[start.row][: start.column].strip().removeprefix(b"\xef\xbb\xbf")
    after = lines[end.row][end.column :].strip(b" \t\r;,") if end.column else b""
    return not before and (not after or after.startswith((b"#", b"//")) or (after[:2], after[-2:]) == (b"/*", b"*/"))
