r"""Backslash escapes: the ones that `\echo` reads, and the ones that the trace writes."""

import re

from stepwell.commands.sealing import join, split

LETTERS = dict(zip('abfnrtv\\"', '\a\b\f\n\r\t\v\\"', strict=True))
SPELLED = {"\\": r"\\", '"': r"\"", "\n": r"\n", "\t": r"\t", "\r": r"\r"}
BYTE = r"\\x[0-9a-fA-F]{2}|\\[0-3][0-7]{2}"
ESCAPE = re.compile(
    rf'\\(?P<letter>[abfnrtv\\"])|(?P<bytes>(?:{BYTE})+)|\\(?P<code>u[0-9a-fA-F]{{4}}|U[0-9a-fA-F]{{8}})|[\\"]'
)


def decode_escapes(text: str) -> str:
    """All or nothing: one stray quote or backslash in the source leaves it as it is. Data has no say."""
    if "\\" not in text:
        return text
    parts = split(text)
    try:
        parts[::2] = [ESCAPE.sub(_decoded, source) for source in parts[::2]]
    except ValueError:
        return text
    return join(parts)


def escape(text: str) -> str:
    return "".join(SPELLED.get(char) or (char if char.isprintable() else _by_number(ord(char))) for char in text)


def _decoded(found: re.Match[str]) -> str:
    if found["letter"]:
        return LETTERS[found["letter"]]
    if found["bytes"]:
        digits = found["bytes"].split("\\")[1:]
        return bytes(int(byte[1:], 16) if byte[0] == "x" else int(byte, 8) for byte in digits).decode(errors="replace")
    if found["code"] and (code := int(found["code"][1:], 16)) <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
        return chr(code)
    raise ValueError(found[0])


def _by_number(code: int) -> str:
    if code < 0x80:
        return rf"\x{code:02x}"
    return rf"\u{code:04x}" if code <= 0xFFFF else rf"\U{code:08x}"
