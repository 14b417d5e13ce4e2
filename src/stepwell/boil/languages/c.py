"""C: functions, prototypes, types, variables, macros and includes.

Macros, `#ifdef` and old-style parameters derail the grammar's tree, at times for the rest of a file.
Its tokens stay right, so definitions are found by counting braces among them.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath

import tree_sitter_c
from tree_sitter import Node

from stepwell.boil.languages.outline import Definition, Language, Mention, Reach, is_comment, rows, text, walk

_DIRECTIVE = re.compile(rb"\s*#\s*(\w+)\s*(?:[<\"]([^>\"]+)|(\w+))?")
_WORD = re.compile(r"[A-Za-z_]\w*")
_DECLARES = ("declaration", "parameter_declaration", "init_declarator", "pointer_declarator", "array_declarator")
_OPENS, _BRANCHES = ("if", "ifdef", "ifndef"), ("else", "elif")

Directives = dict[int, tuple[str, str]]  # row -> its directive and first argument; both empty on a continued line


class C(Language):
    name = "C"
    suffixes = (".c", ".h")
    grammar = staticmethod(tree_sitter_c.language)
    is_compiled = shares_names = True

    def definitions(self, root: Node, lines: list[bytes]) -> Iterator[Definition]:
        directives = _directives(root, lines)
        statements = _statements(root, directives)
        spans = [range(tokens[0].start_point.row, rows(tokens[-1]).stop) for tokens in statements]
        shared = {one[-1] for one, other in pairwise(spans) if one[-1] == other[0]}
        for tokens, span in zip(statements, spans, strict=True):
            whole = _with_conditionals(span, directives)
            if whole and not shared.intersection(span) and (found := _describe(tokens, whole)).names:
                yield found
        covered = {row for span in spans for row in span}
        for row, (directive, name) in directives.items():
            if directive in ("define", "include") and name and row not in covered:
                end = row + 1
                while directives.get(end) == ("", ""):
                    end += 1
                # Both can matter to code that never names them: think of _GNU_SOURCE.
                implicit = directive == "include" or name.startswith("_")
                kind = "macro" if directive == "define" else "import"
                yield Definition(kind, (name,), range(row, end), row, implicit=implicit, bound=implicit)

    def mentions(self, source: bytes) -> Iterator[Mention]:
        root, lines = self.parse(source), source.split(b"\n")
        around = {row: found for found in self.definitions(root, lines) for row in found.rows}
        declared = _locals(root, around) | {(one, one.names[0]) for one in around.values() if one.kind == "prototype"}
        for token in _tokens(root):
            row = token.start_point.row
            if token.type == "string_literal":
                if re.match(rb"\s*#\s*include", lines[row]):
                    yield Mention.at(token, Reach.MODULE, PurePosixPath(text(token).strip('"')).name)
            elif token.type not in ("field_identifier", "char_literal", "system_lib_string"):
                words = (word for word in _WORD.findall(text(token)) if (around.get(row), word) not in declared)
                yield from (Mention.at(token, Reach.GLOBAL, word) for word in words)

    def errors(self, source: bytes) -> int:
        root = self.parse(source)
        directives = _directives(root, source.split(b"\n"))
        words = [text(token) for token in _tokens(root)]
        unbalanced = sum(words.count(left) != words.count(right) for left, right in ("{}", "()", "[]"))
        return unbalanced + (_nesting(directives, range(rows(root).stop)) != (0, 0))


def _locals(root: Node, around: dict[int, Definition]) -> set[tuple[Definition, str]]:
    """The parameters and local variables of each function and prototype."""
    declarators = ((node, node.child_by_field_name("declarator")) for node in walk(root) if node.type in _DECLARES)
    return {
        (found, text(name))
        for node, name in declarators
        if name and name.type == "identifier" and not node.has_error and not text(node).startswith("extern")
        if (found := around.get(name.start_point.row)) and found.kind in ("function", "prototype")
        if text(name) not in found.names and not text(name).isupper()
    }


def _tokens(root: Node) -> Iterator[Node]:
    def is_atom(node: Node) -> bool:
        return not node.children or node.type in ("string_literal", "char_literal")

    return (node for node in walk(root, skip=is_atom) if is_atom(node) and text(node).strip() and not is_comment(node))


def _directives(root: Node, lines: list[bytes]) -> Directives:
    commented = {row for node in walk(root) if is_comment(node) for row in rows(node)[1:]}
    found: Directives = {}
    for row, line in enumerate(lines):
        if row - 1 in found and (lines[row - 1].rstrip().endswith(b"\\") or row in commented):
            found[row] = ("", "")
        elif row not in commented and (match := _DIRECTIVE.match(line)):
            found[row] = (match[1].decode(), (match[2] or match[3] or b"").decode(errors="replace"))
    return found


def _depths(root: Node, directives: Directives) -> Iterator[tuple[Node, int]]:
    """Each token outside directives, and how many braces are open after it. Every `#else` starts afresh."""
    depth, saved, previous = 0, [], None
    seen: set[int] = set()
    for token in _tokens(root):
        row = token.start_point.row
        if row in directives:
            directive = "" if row in seen else directives[row][0]
            seen.add(row)
            if directive in _OPENS:
                saved.append(depth)
            elif saved and directive in (*_BRANCHES, "endif"):
                depth = saved[-1] if directive in _BRANCHES else depth
                saved = saved if directive in _BRANCHES else saved[:-1]
            continue
        opens = text(token) == "{" and text(previous) != '"C"'
        depth = max(0, depth + opens - (text(token) == "}"))
        previous = token
        yield token, depth


def _statements(root: Node, directives: Directives) -> list[list[Node]]:
    done: list[list[Node]] = []
    current: list[Node] = []
    is_body, before = False, 0
    for token, depth in _depths(root, directives):
        word = text(token)
        if word in ("{", "}") and before == depth == 0:  # the braces of extern "C"
            current = []
            continue
        if word == "{" and before == 0:
            while done and (not current or (text(current[-1]) == ";" and not _has_old_parameters(current))):
                current = done.pop() + current
            words = [text(part) for part in current]
            is_body = bool(words) and words[-1] in (")", ";") and "=" not in words and words[0] != "typedef"
        current.append(token)
        before = depth
        if depth == 0 and (word == ";" or (word == "}" and is_body)):
            done.append(current)
            current, is_body = [], False
    return done


def _has_old_parameters(tokens: list[Node]) -> bool:
    return any(text(one) == ")" and _WORD.match(text(other)) for one, other in pairwise(tokens))


def _nesting(directives: Directives, span: range) -> tuple[int, int]:
    """How many conditionals `span` continues that began above it, and how many it leaves open."""
    level = lowest = 0
    for row in span:
        directive = directives.get(row, ("", ""))[0]
        level += (directive in _OPENS) - (directive == "endif")
        lowest = min(lowest, level - (directive in _BRANCHES))
    return -lowest, level - lowest


def _with_conditionals(span: range, directives: Directives) -> range | None:
    """The span, with an `#if` just above it that it closes. None if it cannot go without upsetting one."""
    for rows_taken in (span, range(span.start - 1, span.stop)):
        if _nesting(directives, rows_taken) == (0, 0):
            return rows_taken
    return None


def _describe(tokens: list[Node], span: range) -> Definition:
    words = [text(token) for token in tokens]
    called, declared = _declarators(words)
    if words[-1] == "}" or (called and "=" not in words and "{" not in words and words[0] != "typedef"):
        kind = "function" if words[-1] == "}" else "prototype"
        names = ([name for name in called if not name.isupper()] or called)[-1:]
    else:
        kind = "type" if words[0] == "typedef" or ("{" in words and "=" not in words) else "variable"
        names = declared
    # A name in capitals is a macro that defines or registers something, such as TEST(parses_numbers).
    implicit = kind in ("function", "prototype") and any(name == "main" or name.isupper() for name in names)
    row = tokens[words.index(names[0])].start_point.row if names else span.start
    return Definition(kind, tuple(dict.fromkeys(names)), span, row, implicit=implicit, private="static" in words[:2])


def _declarators(words: list[str]) -> tuple[list[str], list[str]]:
    """The names that a statement declares with parameters, and those that it declares without."""
    called, declared, depth = [], [], 0
    padded = ["", *words, "", ""]
    for before, word, after, beyond in zip(padded, words, padded[2:], padded[3:], strict=False):
        depth += (word in ("(", "{", "[")) - (word in (")", "}", "]"))
        if not _WORD.fullmatch(word) or word in ("struct", "union", "enum", "__attribute__") or before == "=":
            continue
        if depth == 0 and after == "(" and beyond != "*":
            called.append(word)
        elif (
            (depth == 0 and after in (",", ";", "=", "[", "{"))
            or (depth == 1 and (before, after, beyond) == ("*", ")", "("))
            or (depth == 1 and "enum" in words[:2] and before in ("{", ","))
        ):
            declared.append(word)
    return called, declared
