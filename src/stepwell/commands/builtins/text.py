"""Printing, and comparing."""

import json
from collections.abc import Mapping
from typing import Any

from stepwell.commands.calls import Call, command
from stepwell.commands.escapes import decode_escapes
from stepwell.commands.sealing import has_data, plain, seal
from stepwell.engine.effects.programs import Compute
from stepwell.engine.entries import Work
from stepwell.engine.signals import Failure
from stepwell.engine.text import SECRET_MARK

MAX_INDENT = 64


@command("echo", "TEXT", options="to silent raw display_only")
def echo(call: Call) -> None:
    r"""Print text, and store it in _output or the variable that `to` names.

    Escapes such as \n and \t are decoded, unless `raw` is on. `display_only` leaves _output alone.
    Example: \echo[to=greeting] Hello, ${@user}
    """
    value = call.message if call.flag("raw") else decode_escapes(call.message)
    silent = call.flag("silent")
    if not call.flag("display_only") or (call.option("to") and not silent):
        call.store(value)
    if not silent and (text := plain(value)):
        call.print(text)


@command("echo-json", "JSON", options="to indent")
def echo_json(call: Call) -> None:
    r"""Print and store JSON with its keys sorted. It never fails: a fault is printed instead.

    Example: \echo-json[indent=0] {"b": 1, "a": 2}
    """
    text = _formatted(call.text, call.number("indent", 2, highest=MAX_INDENT))
    call.store(seal(text) if has_data(call.rest) else text)
    call.print(text)


def _formatted(source: str, indent: int) -> str:
    if not source:
        return "Error: No JSON data provided"
    try:
        value = json.loads(source, parse_float=_number)
        layout = (",", ": " if indent else ":")
        text = json.dumps(
            value, indent=indent or None, separators=layout, sort_keys=True, ensure_ascii=False, allow_nan=False
        )
    except (ValueError, RecursionError) as error:
        return f"Error: Invalid JSON - {error}\nOriginal input: {source}"
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # JSON can spell half a character


def _number(text: str) -> int | float:
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 1e21 else number


@command("render", "TEXT", options="to silent")
def render(call: Call) -> None:
    r"""Print text as it is. With `to` or `silent`, store it as \echo does.

    Example: \render[to=title, silent=true] Disk report
    """
    silent = call.flag("silent")
    if silent or call.option("to"):
        call.store(call.message)
    if call.text and not silent:
        call.print(call.text)


@command("render-markdown", "TEXT", options="raw display_only")
def render_markdown(call: Call) -> None:
    r"""Print Markdown as it is. raw=false decodes escapes such as \n, and display_only=false stores it in _output."""
    value = call.message if "raw" not in call.options or call.flag("raw") else decode_escapes(call.message)
    if "display_only" in call.options and not call.flag("display_only"):
        call.scope.put("_output", value)
    if text := plain(value).strip():
        call.print(text)


@command("assert-equal", options="expect actual")
def assert_equal(call: Call) -> Work[None]:
    r"""Fail unless two values are the same text. Sets _assert_result to PASS or FAIL.

    Example: \assert-equal[expect=0, actual=${@status}]
    """
    if not {"expect", "actual"} <= call.options.keys():
        raise call.misuse("both expect and actual are required")
    expected, actual = call.option("expect"), call.option("actual")
    equal = expected == actual
    if not equal and SECRET_MARK in expected + actual:  # a line holds only a reference to a secret
        equal = yield from Compute("a == b", {"a": expected, "b": actual}, _are_equal, is_quick=lambda *_: True)
    call.scope.put("_assert_result", "PASS" if equal else "FAIL")
    call.scope.put("_assert_expected", call.options["expect"])
    call.scope.put("_assert_actual", call.options["actual"])
    if not equal:
        call.print(f"✗ Assertion failed: values are not equal\n  Expected: {expected}\n  Actual:   {actual}\n")
        raise Failure(f"assertion failed: expected '{expected}' but got '{actual}'")
    call.print(f"✓ Assertion passed: values are equal\n  Value: {actual if SECRET_MARK in actual else expected}\n")


def _are_equal(expression: str, values: Mapping[str, Any]) -> bool:
    return bool(values["a"] == values["b"])
