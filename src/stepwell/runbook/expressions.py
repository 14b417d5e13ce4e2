"""The expressions in sentences: a small part of Python's syntax, over JSON values."""

import ast
import json
import math
import operator
import re
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from stepwell.engine.frames import as_text, is_longer
from stepwell.engine.signals import Failure
from stepwell.gradual import ITEM_SIZE

MAX_SOURCE = 2000
MAX_NESTING = 50
MAX_SIZE = 16 * 2**20  # of a text or list
MAX_INTEGER_BITS = 4096
MAX_ITEMS = 10**6  # of a range
MAX_SECONDS = 2.0  # of processor time, for a pattern and for a whole expression
DIFF_LINES = 40
QUICK_SIZE = 2**16  # characters of all the values, where an item counts as ITEM_SIZE
QUICK_ITEMS = 1000  # of a range

CONSTANTS = {"true": True, "false": False, "null": None}
NUMBER = re.compile(r"[+-]?(\d{1,1000}|(?P<real>(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?))", re.ASCII)
QUANTITY = re.compile(r"([+-]?\d{1,18}(?:\.\d{1,18})?) ?([A-Za-z%]{0,3})", re.ASCII)  # "95%", "1.5G", "250 ms"
SYNTAX = (
    *(ast.Constant, ast.Name, ast.List, ast.Tuple, ast.Dict, ast.Subscript, ast.Slice, ast.Call, ast.Attribute),
    *(ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.boolop, ast.expr_context, ast.cmpop),
)
AMPLIFYING = frozenset({"matches", "range", "replace", "join"})
COSTLY = (ast.Call, ast.BinOp, ast.Compare, ast.Subscript)
FALSE_TEXTS = frozenset({"", "false", "no", "off", "0"})
TEXT_METHODS = frozenset({"strip", "lower", "upper", "split", "splitlines", "startswith", "endswith", "count"})


def number(value: Any) -> int | float:
    if isinstance(value, int | float):
        return value
    if isinstance(value, str) and (found := NUMBER.fullmatch(value.strip())):
        return float(found[0]) if found["real"] else int(found[0])
    raise ValueError(f"{shown(value)} is not a number")


def shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 80 else f"{text[:77]}..."


def holds(value: Any) -> bool:
    """Inputs and output are text, and `--var force=false` must not count as a yes."""
    return value.strip().lower() not in FALSE_TEXTS if isinstance(value, str) else bool(value)


def _alike(left: Any, right: Any) -> tuple[Any, Any]:
    """Text that meets a number is read as one."""
    if isinstance(left, int | float) or isinstance(right, int | float):
        return number(left), number(right)
    return left, right


def _equal(left: Any, right: Any) -> bool:
    for truth, text in ((left, right), (right, left)):
        if isinstance(truth, bool) and isinstance(text, str) and text.strip().lower() in ("true", "false"):
            return as_text(truth) == text.strip().lower()
    try:
        left, right = _alike(left, right)
    except ValueError:
        return False
    return bool(left == right)


def _within(item: Any, container: Any) -> bool:
    return any(_equal(item, each) for each in container) if isinstance(container, list) else as_text(item) in container


def _bounded(value: Any) -> Any:
    if isinstance(value, int) and value.bit_length() > MAX_INTEGER_BITS:
        raise ValueError("the number is too large")
    if isinstance(value, complex) or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError("the result is not a real number")
    if isinstance(value, str | list) and len(value) > MAX_SIZE:
        raise ValueError("the result is over the limit of 16 MB")
    return value


def _power(base: float, exponent: float) -> Any:
    bits = base.bit_length() - 1 if isinstance(base, int) else 0  # found out afterwards, it could have taken seconds
    if abs(exponent) > MAX_INTEGER_BITS or bits * exponent > MAX_INTEGER_BITS:
        raise ValueError("the number is too large")
    return base**exponent


def _orderings(pair: Callable[[Any, Any], Iterable[Any]]) -> dict[type[ast.AST], Callable[..., Any]]:
    comparisons = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
    return {kind: partial(lambda compare, *sides: compare(*pair(*sides)), each) for kind, each in comparisons.items()}


def _amounts(values: tuple[Any, Any]) -> list[int | float]:
    """The numbers in two texts such as "9" and "10", or "90%" and "100%". Empty for any other values."""
    if _numerals(values):
        return list(map(number, values))
    found = [match for each in values if isinstance(each, str) and (match := QUANTITY.fullmatch(each.strip()))]
    if len(found) < 2:
        return []
    if found[0][2] != found[1][2]:
        raise ValueError(f"{shown(values[0])} and {shown(values[1])} have different units")
    return [number(match[1]) for match in found]


def _numerals(values: Iterable[Any]) -> bool:
    """Output is text, and nobody means "10" to come before "9"."""
    return all(isinstance(each, str) and NUMBER.fullmatch(each.strip()) for each in values)


def _matches(text: Any, pattern: str) -> bool:
    import regex

    try:
        return regex.search(pattern, as_text(text), regex.MULTILINE, concurrent=True, timeout=MAX_SECONDS) is not None
    except TimeoutError:
        raise ValueError(f"the pattern took more than {MAX_SECONDS:g} s") from None
    except regex.error as error:
        raise ValueError(f"the pattern is not valid: {error}") from None


def _range(*bounds: Any) -> list[int]:
    numbers = range(*(int(number(bound)) for bound in bounds))
    if numbers[MAX_ITEMS:]:
        raise ValueError(f"the range is over the limit of {MAX_ITEMS:,} items")
    return list(numbers)


def _arithmetic(compute: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: _bounded(compute(*map(number, operands)))


def _extreme(pick: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: pick(map(number, values[0] if len(values) == 1 else values))


def _lines(text: Any) -> list[str]:
    """A blank line would make a loop run a command with an empty argument."""
    return [line for line in re.split(r"\r?\n", as_text(text)) if line.strip()]


def _replace(text: Any, old: str, new: str) -> str:
    if as_text(text).count(old) * len(new) > MAX_SIZE:
        raise ValueError("the result is over the limit of 16 MB")
    return as_text(text).replace(old, new)


OPERATORS: Mapping[type[ast.AST], Callable[..., Any]] = {
    **_orderings(lambda left, right: _amounts((left, right)) or _alike(left, right)),
    ast.Eq: _equal,
    ast.NotEq: lambda left, right: not _equal(left, right),
    ast.In: _within,
    ast.NotIn: lambda item, container: not _within(item, container),
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.Not: lambda value: not holds(value),
    ast.Add: lambda left, right: _bounded(operator.add(*_alike(left, right))),
    ast.Sub: _arithmetic(operator.sub),
    ast.Mult: _arithmetic(operator.mul),
    ast.Div: _arithmetic(operator.truediv),
    ast.FloorDiv: _arithmetic(operator.floordiv),
    ast.Mod: _arithmetic(operator.mod),
    ast.Pow: _arithmetic(_power),
    ast.USub: _arithmetic(operator.neg),
    ast.UAdd: _arithmetic(operator.pos),
}

FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    "len": len,
    "lines": _lines,
    "words": lambda text: as_text(text).split(),
    "json": lambda text: json.loads(text) if isinstance(text, str) else text,
    "matches": _matches,
    "number": number,
    "int": lambda value: int(number(value)),
    "float": lambda value: float(number(value)),
    "str": as_text,
    "abs": _arithmetic(abs),
    "round": _arithmetic(lambda value, digits=None: round(value, digits and max(-300, digits))),
    "min": _extreme(min),
    "max": _extreme(max),
    "sum": lambda values: sum(map(number, values)),
    "sorted": lambda values: sorted(values, key=number) if _numerals(values) else sorted(values),
    "range": _range,
    "join": lambda values, between=" ": _bounded(between[:100].join(map(as_text, values))),
    "replace": _replace,
}


@lru_cache(maxsize=256)
def parse(expression: str) -> ast.expr:
    """Raises ValueError for anything that is not in the language, so that `check` can say so before a run."""
    if len(expression) > MAX_SOURCE:
        raise ValueError(f"an expression may have at most {MAX_SOURCE} characters")
    try:
        with warnings.catch_warnings(action="ignore"):  # "\d" in a pattern is what people write
            tree = ast.parse(expression.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        hint = "; write a variable's name without $" if re.search(r"\$[{\w]", expression) else ""
        hint = hint or ("; compare with ==" if re.search(r"[^=!<>]=[^=]", expression) else "")
        raise ValueError(f"{getattr(error, 'msg', 'it is nested too deeply')}{hint}") from None
    checked: ast.expr = _checked(tree, 0)
    return checked


def _checked(node: Any, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise ValueError(f"an expression may be nested at most {MAX_NESTING} deep")
    match node:
        case ast.Call(func=ast.Name(id="defined"), args=[ast.Name(id=name) | ast.Constant(value=str(name))]):
            return ast.Call(ast.Name("defined"), [ast.Constant(name)], [])
        case ast.Call(func=ast.Name(id=name)) if name not in FUNCTIONS:
            raise ValueError(f"there is no function {name}(); there are defined, {', '.join(FUNCTIONS)}")
        case ast.Call(func=ast.Attribute(attr=name)) if name not in TEXT_METHODS:
            raise ValueError(f"there is no method .{name}(); there are {', '.join(sorted(TEXT_METHODS))}")
        case ast.Constant(value=value) if not isinstance(value, str | int | float | None):
            raise ValueError(f"`{ast.unparse(node)}` cannot be used in an expression")
        case ast.Attribute(value=owner, attr=name) if name not in TEXT_METHODS:
            node = ast.Subscript(owner, ast.Constant(name), ast.Load())  # pod.status is pod["status"]
        case ast.Tuple(elts=items):
            node = ast.List(items, ast.Load())
    if not isinstance(node, SYNTAX) and type(node) not in OPERATORS:
        raise ValueError(f"`{ast.unparse(node) or type(node).__name__}` cannot be used in an expression")
    for name, child in ast.iter_fields(node):
        if isinstance(child, list):
            setattr(node, name, [_checked(each or ast.Starred(ast.Name("*")), depth + 1) for each in child])
        elif isinstance(child, ast.AST):
            setattr(node, name, _checked(child, depth + 1))
    return node


@lru_cache(maxsize=256)
def names(expression: str) -> frozenset[str]:
    """The variables that it needs. One that it tests with `defined` may be missing, and is not among them."""
    tree = parse(expression)
    called = {id(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}
    read = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and id(node) not in called}
    return frozenset(read - CONSTANTS.keys() - tested(expression))


@lru_cache(maxsize=256)
def tested(expression: str) -> frozenset[str]:
    found = set()
    for node in ast.walk(parse(expression)):
        match node:
            case ast.Call(func=ast.Name(id="defined"), args=[ast.Constant(value=str(name))]):
                found.add(name)
    return frozenset(found)


def _chosen(value_of: Callable[[ast.expr], Any], node: ast.BoolOp | ast.IfExp) -> Any:
    """`and`, `or` and `if`, by our own idea of what holds."""
    if isinstance(node, ast.IfExp):
        return value_of(node.body if holds(value_of(node.test)) else node.orelse)
    for operand in node.values:
        if holds(value := value_of(operand)) == isinstance(node.op, ast.Or):
            break
    return value


def _in_time(deadline: float, compute: Callable[[ast.AST], Any], node: ast.AST) -> Any:
    value = compute(node)
    if time.thread_time() > deadline:
        raise ValueError(f"it took more than {MAX_SECONDS:g} s")
    return value


@lru_cache(maxsize=256)
def is_costly(expression: str) -> bool:
    """Whether it can take long even over small values."""
    return any(isinstance(node, ast.Name) and node.id in AMPLIFYING for node in ast.walk(parse(expression)))


def is_quick(expression: str, values: Mapping[str, Any]) -> bool:
    """Whether it is sure to take only a moment over these values. So is this test, whatever their size."""
    if (is_large := is_longer([*values.values()], QUICK_SIZE, ITEM_SIZE)) or not is_costly(expression):
        return not is_large
    nodes = list(ast.walk(parse(expression)))
    harmless = {node.func for node in nodes if isinstance(node, ast.Call) and _is_short_range(node, values)}
    return all(node in harmless for node in nodes if isinstance(node, ast.Name) and node.id in AMPLIFYING)


def _is_short_range(call: ast.Call, values: Mapping[str, Any]) -> bool:
    bounds = (
        values.get(each.id) if isinstance(each, ast.Name) else each.value if isinstance(each, ast.Constant) else None
        for each in call.args
    )
    with suppress(ValueError):
        return getattr(call.func, "id", "") == "range" and all(abs(number(each)) <= QUICK_ITEMS for each in bounds)
    return False


def sides(expression: str) -> tuple[str, ...]:
    """The two expressions of `a == b`, or none."""
    match parse(expression):
        case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
            return ast.unparse(left), ast.unparse(right)
    return ()


def difference(labels: Sequence[str], values: Sequence[Any]) -> str:
    """The lines in which two long texts or lists differ, each after a newline."""
    texts = [side if isinstance(side, str) else json.dumps(side, ensure_ascii=False, indent=1) for side in values]
    if all(len(text) < 70 and "\n" not in text for text in texts):
        return ""
    import difflib

    # Matching is quadratic, so it sees only a stretch from just before the first difference.
    rows = [re.findall(r"[^\n]{1,100}\n?|\n", text) for text in texts]
    same = next((n for n, (one, other) in enumerate(zip(*rows, strict=False)) if one != other), min(map(len, rows)))
    first, second = (each[max(same - 3, 0) : same + 10 * DIFF_LINES] for each in rows)
    lines = [line.rstrip("\n") for line in difflib.unified_diff(first, second, labels[0][:80], labels[1][:80])]
    lines = ["..." if line.startswith("@@") else line for line in lines[:2] + lines[3:]]
    return "".join(f"\n{line}" for line in [*lines[:DIFF_LINES], *["..."] * (len(lines) > DIFF_LINES)])


def evaluate(expression: str, values: Mapping[str, Any], text_order: bool = False) -> Any:
    import simpleeval

    evaluator = simpleeval.EvalWithCompoundTypes(
        operators={**OPERATORS, **_orderings(_alike)} if text_order else OPERATORS,
        functions={**FUNCTIONS, "defined": values.__contains__, **({"sorted": sorted} if text_order else {})},
        names={**CONSTANTS, **values},
        allowed_attrs={str: TEXT_METHODS},
    )
    evaluator.nodes |= dict.fromkeys((ast.BoolOp, ast.IfExp), partial(_chosen, partial(evaluator.eval, expression)))
    deadline = time.thread_time() + MAX_SECONDS
    evaluator.nodes |= {kind: partial(_in_time, deadline, evaluator.nodes[kind]) for kind in COSTLY}
    try:
        value = evaluator.eval(expression, parse(expression))
        return value if isinstance(value, str | bool) else json.loads(json.dumps(value, allow_nan=False))
    except simpleeval.NameNotDefined as error:
        raise Failure(f"`{expression}`: {error.name} is not set", "variable") from None
    except LookupError as error:
        missing = f"there is no key {error}" if isinstance(error, KeyError) else "the index is out of range"
        raise Failure(f"`{expression}`: {missing}", "variable") from None
    except (TypeError, ValueError, AttributeError) as error:
        raise Failure(f"`{expression}`: {error}", "variable") from None
    except (simpleeval.InvalidExpression, ArithmeticError, RecursionError) as error:
        raise Failure(f"`{expression}`: {error}") from None
    finally:
        evaluator.nodes.clear()  # they refer back to it, and would keep all the values until the next collection
