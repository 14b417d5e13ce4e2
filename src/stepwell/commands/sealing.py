"""Data inside a line, in a form that no stage can mistake for syntax.

A stretch of data is spelled in hexadecimal between two lone surrogates, which no decoded file can hold. So expansion
and parsing stay plain string code, and find no quote, bracket or `${` in it. Text is unsealed only where it is used.
"""

import re

OPEN, CLOSE = "\ud800", "\ud801"
SEALS = re.compile(f"[{OPEN}{CLOSE}]")


def seal(data: str) -> str:
    return f"{OPEN}{data.encode(errors='surrogatepass').hex()}{CLOSE}"


def as_source(text: str) -> str:
    """The text with nothing in it that passes for a seal. Only JSON can smuggle a lone surrogate in."""
    return text if text.isascii() else SEALS.sub("\ufffd", text)


def has_data(text: str) -> bool:
    return OPEN in text


def split(text: str) -> list[str]:
    """Source and data, alternating, source first."""
    parts = SEALS.split(text)
    parts[1::2] = [bytes.fromhex(part).decode(errors="surrogatepass") for part in parts[1::2]]
    return parts


def join(parts: list[str]) -> str:
    return "".join(seal(part) if index % 2 else part for index, part in enumerate(parts))


def plain(text: str) -> str:
    return "".join(split(text)) if OPEN in text else text


def trim(text: str) -> str:
    """Without whitespace at either end, whether source or data put it there."""
    text = text.strip()
    if not (text.startswith(OPEN) or text.endswith(CLOSE)):
        return text
    parts = split(text)
    for indexes, strip in ((range(len(parts)), str.lstrip), (reversed(range(len(parts))), str.rstrip)):
        for index in indexes:
            parts[index] = strip(parts[index])
            if parts[index]:
                break
    return join(parts)


def skip_blank(text: str) -> str:
    """From the first character that shows."""
    text = text.lstrip()
    while text.startswith(OPEN):
        end = text.index(CLOSE) + 1
        if plain(text[:end]).strip():
            break
        text = text[end:].lstrip()
    return text
