"""Text from outside: reading it however it was saved, and showing it without letting it drive the terminal."""

import codecs
import re

MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Controls other than tab and newline, and the characters that are invisible or reorder text.
HIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff]")


# The engine never sees a secret, only a reference that starts like this.
SECRET_MARK = "[secret:"


class BadInput(Exception):
    """Something that the user gave cannot be used, and nothing has run."""

    def __init__(self, message: str, file: str = "", line: int = 0) -> None:
        place = f"{file}:{line}" if line else file
        super().__init__(f"{place}: {message}" if place else message)


def decode(raw: bytes, file: str) -> str:
    """The text of a source file, with plain line ends."""
    encoding = next((name for mark, name in MARKS if raw.startswith(mark)), None) or _unmarked(raw)
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        text = _windows_text(raw, error, file)
    if "\0" in text:
        raise BadInput("this is a binary file, not text", file, text.count("\n", 0, text.index("\0")) + 1)
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff"))


def _unmarked(raw: bytes) -> str:
    """UTF-16 without its mark shows in the zero that goes with each ASCII character."""
    even, odd = raw[:2000:2], raw[1:2000:2]
    for zeros, others, name in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > max(len(zeros) * 0.6, others.count(0) * 20):
            return name
    return "utf-8"


def _windows_text(raw: bytes, error: UnicodeDecodeError, file: str) -> str:
    line = raw.count(b"\n", 0, error.start) + 1
    if re.search(rb"[\x00-\x06\x0e-\x19]", raw):
        raise BadInput("this is a binary file, not text", file, line)
    # Only a file with no UTF-8 in it at all, and accents one at a time, is taken for Windows-1252.
    if raw.decode("utf-8", "ignore").isascii() and not re.search(rb"[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]", raw):
        return raw.decode("cp1252")
    raise BadInput("this line is not valid UTF-8; save the file as UTF-8", file, line)


def visible(text: str) -> str:
    """The text with every character that could hide or disguise another spelled out."""
    return HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
