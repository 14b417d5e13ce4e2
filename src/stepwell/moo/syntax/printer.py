"""Prints a tree in the one canonical way, a statement to a line."""

import re

from stepwell.moo.syntax import room_to_recurse, tree
from stepwell.moo.syntax.lexer import KEYWORDS
from stepwell.moo.syntax.tree import ASSIGNMENT, CHOICE, POSTFIX, POWER, PRECEDENCE, UNARY, Block, Expression, Items
from stepwell.moo.values import ERRORS, SYSTEM, TYPE_VARIABLES, Obj, Value
from stepwell.moo.values.text import to_literal

IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)
PRESETS = "player this caller verb args argstr dobj dobjstr prepstr iobj iobjstr true false"
#: The preset variables are printed so, however they were written.
SPELLINGS = {name.lower(): name for name in (*PRESETS.split(), *TYPE_VARIABLES)}


def listing(program: tree.Program, *, parenthesize: bool = True, indent: bool = False) -> list[str]:
    """By default in the form that a textdump holds."""
    printer = Printer(program.variables | SPELLINGS, parenthesize, "  " if indent else "")
    with room_to_recurse():
        printer.block(program.body, "")
    return printer.lines


class Printer:
    def __init__(self, spellings: dict[str, str], parenthesize: bool, step: str) -> None:
        self.lines: list[str] = []
        self._spellings = spellings
        self._parenthesize = parenthesize
        self._step = step

    def block(self, statements: Block, margin: str) -> None:
        for statement in statements:
            for part in self._parts(statement):
                if isinstance(part, str):
                    self.lines.append(margin + part)
                else:
                    self.block(part, margin + self._step)

    def _parts(self, statement: tree.Statement) -> list[str | Block]:
        """A statement's own lines, and the blocks between them."""
        text, named = self._text, self._named
        parts: list[str | Block] = []
        match statement:
            case tree.Evaluate(_, value):
                return [f"{text(value)};"]
            case tree.Return(_, value):
                return ["return;" if value is None else f"return {text(value)};"]
            case tree.Jump(_, keyword, loop):
                return [f"{named(keyword, loop)};"]
            case tree.If(_, arms, otherwise):
                for arm in arms:
                    parts += [f"{'elseif' if parts else 'if'} ({text(arm.condition)})", arm.body]
                return [*parts, "else", otherwise, "endif"] if otherwise else [*parts, "endif"]
            case tree.While(_, name, condition, body):
                return [f"{named('while', name)} ({text(condition)})", body, "endwhile"]
            case tree.ForEach(_, name, key, subject, body):
                head = named("for", name) if key is None else named(named("for", name) + ",", key)
                return [f"{head} in ({text(subject)})", body, "endfor"]
            case tree.ForRange(_, name, first, last, body):
                return [f"{named('for', name)} in [{text(first)}..{text(last)}]", body, "endfor"]
            case tree.Fork(_, name, delay, body):
                return [f"{named('fork', name)} ({text(delay)})", body, "endfork"]
            case tree.TryExcept(_, body, handlers):
                for handler in handlers:
                    parts += [f"{named('except', handler.name)} ({self._items(handler.codes)})", handler.body]
                return ["try", body, *parts, "endtry"]
            case tree.TryFinally(_, body, cleanup):
                return ["try", body, "finally", cleanup, "endtry"]

    def _named(self, keyword: str, name: str | None) -> str:
        return keyword if name is None else f"{keyword} {self._spellings[name]}"

    def _items(self, items: Items | None) -> str:
        if items is None:
            return "ANY"
        return ", ".join([f"@{self._text(x.value)}" if isinstance(x, tree.Splice) else self._text(x) for x in items])

    def _inner(self, node: Expression, floor: int) -> str:
        """An operand, in parentheses if it binds less tightly than this."""
        level = _level(node)
        negative = isinstance(node, tree.Literal) and _literal(node.value).startswith("-")
        bare = level >= (POSTFIX if self._parenthesize else floor) and not (negative and floor == POSTFIX)
        return self._text(node) if bare else f"({self._text(node)})"

    def _member(self, subject: Expression, mark: str, name: Expression) -> str:
        plain = _plain_name(name)
        if plain and isinstance(subject, tree.Literal) and type(subject.value) is Obj and subject.value == SYSTEM:
            return f"${plain}"
        # A dot straight after an integer would make it a float.
        gap = " " if mark == "." and isinstance(subject, tree.Literal) and type(subject.value) is int else ""
        return f"{self._inner(subject, POSTFIX)}{gap}{mark}{plain or f'({self._text(name)})'}"

    def _target(self, target: tree.Target) -> str:
        default = "" if target.default is None else f" = {self._text(target.default)}"
        return f"{target.mark.strip('!')}{self._spellings[target.name]}{default}"

    def _text(self, node: Expression) -> str:
        match node:
            case tree.Unary(operator, operand):
                return operator + self._inner(operand, UNARY)
            case tree.Binary(operator, left, right):
                level = PRECEDENCE[operator]
                left_floor, right_floor = (level + 1, level) if level == POWER else (level, level + 1)
                return f"{self._inner(left, left_floor)} {operator} {self._inner(right, right_floor)}"
            case tree.Choice(condition, yes, no):
                return f"{self._inner(condition, CHOICE + 1)} ? {self._text(yes)} | {self._inner(no, CHOICE + 1)}"
            case tree.Assign(target, value):
                return f"{self._text(target)} = {self._text(value)}"
            case tree.Scatter(targets, value):
                return f"{{{', '.join([self._target(target) for target in targets])}}} = {self._text(value)}"
            case tree.Catch(attempt, codes, fallback):
                tail = "" if fallback is None else f" => {self._text(fallback)}"
                return f"`{self._text(attempt)} ! {self._items(codes)}{tail}'"
        return self._term(node)

    def _term(self, node: Expression) -> str:
        match node:
            case tree.Literal(value):
                return _literal(value)
            case tree.Variable(name):
                return self._spellings[name]
            case tree.Edge(last):
                return "$" if last else "^"
            case tree.ListDisplay(items):
                return f"{{{self._items(items)}}}"
            case tree.MapDisplay(pairs):
                return f"[{', '.join([f'{self._text(key)} -> {self._text(value)}' for key, value in pairs])}]"
            case tree.Index(subject, key):
                return f"{self._inner(subject, POSTFIX)}[{self._text(key)}]"
            case tree.Range(subject, first, last):
                return f"{self._inner(subject, POSTFIX)}[{self._text(first)}..{self._text(last)}]"
            case tree.Property(subject, name):
                return self._member(subject, ".", name)
            case tree.VerbCall(subject, name, arguments):
                return f"{self._member(subject, ':', name)}({self._items(arguments)})"
        assert isinstance(node, tree.BuiltinCall)
        return f"{node.name}({self._items(node.arguments)})"


def _level(node: Expression) -> int:
    if isinstance(node, tree.Binary):
        return PRECEDENCE[node.operator]
    levels = {tree.Assign: ASSIGNMENT, tree.Scatter: ASSIGNMENT, tree.Choice: CHOICE, tree.Unary: UNARY}
    return levels.get(type(node), POSTFIX)


def _literal(value: Value) -> str:
    """A float gets more digits than usual if it needs them, so that printing never changes a program."""
    text = to_literal(value)
    return repr(value) if type(value) is float and float(text) != value else text


def _plain_name(name: Expression) -> str:
    if not isinstance(name, tree.Literal) or type(text := name.value) is not str:
        return ""
    return text if IDENTIFIER.fullmatch(text) and text.lower() not in KEYWORDS and text.upper() not in ERRORS else ""
