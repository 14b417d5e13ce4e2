"""Values as text, and binary strings."""

import re
from collections.abc import Iterable

from stepwell.moo.values import MESSAGES, Err, MooError, MooList, MooMap, Value, Waif

NEEDS_ESCAPE = re.compile(r"[^ -}]")
ESCAPE = re.compile(rb"~([0-9A-Fa-f]{2})?")
PLACEHOLDERS: dict[type, str] = {MooList: "{list}", MooMap: "[map]", Waif: "[[waif]]"}


def float_text(number: float) -> str:
    text = f"{number:.15g}"
    return text if "." in text or "e" in text else text + ".0"


def to_str(value: Value) -> str:
    kind = type(value)
    if kind is str:
        text: str = value
        return text
    if kind is Err:
        return MESSAGES[value]
    return PLACEHOLDERS.get(kind) or to_literal(value)


def to_literal(value: Value) -> str:
    kind = type(value)
    if kind is str:
        return '"' + str.replace(value, "\\", "\\\\").replace('"', '\\"') + '"'
    if kind is MooList:
        return "{" + ", ".join([to_literal(item) for item in value]) + "}"
    if kind is MooMap:
        return "[" + ", ".join([f"{to_literal(key)} -> {to_literal(item)}" for key, item in value.items()]) + "]"
    if kind is bool:
        return "true" if value else "false"
    return float_text(value) if kind is float else repr(value)


def raw_bytes(text: str) -> bytes:
    """A string is a row of bytes. Only a script or a runbook can bring in wider characters, which become UTF-8."""
    try:
        return text.encode("latin-1")
    except UnicodeEncodeError:
        return text.encode(errors="replace")


def to_binary(raw: bytes) -> str:
    return NEEDS_ESCAPE.sub(lambda found: f"~{ord(found[0]):02X}", raw.decode("latin-1"))


def from_binary(text: str) -> bytes:
    def byte(found: re.Match[bytes]) -> bytes:
        if found[1] is None:
            raise MooError(Err.INVARG)
        return bytes([int(found[1], 16)])

    return ESCAPE.sub(byte, raw_bytes(text))


def flattened(parts: Iterable[Value], codes: range) -> str:
    """Joins strings, character codes within this range, and lists of either."""
    pieces = []
    for part in parts:
        if type(part) is MooList:
            pieces.append(flattened(part, codes))
        elif type(part) is str:
            pieces.append(part)
        elif type(part) is int and part in codes:
            pieces.append(chr(part))
        else:
            raise MooError(Err.INVARG)
    return "".join(pieces)
