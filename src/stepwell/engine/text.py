"""Text from outside: reading it however it was saved, and showing it without letting it drive the terminal."""

import re
from json import detect_encoding

# Controls other than tab and newline, and the characters that are invisible or reorder text.
HIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff]")


# The engine never sees a secret, only a reference that starts like this.
SECRET_MARK = "[secret:"


class BadInput(Exception):
    """Something that the user gave cannot be used, and nothing has run."""

    def __init__(self, message: str, file: str = "", line: int = 0) -> None:
        self.cause, self.file, self.line = message, file, line
        place = f"{file}:{line}" if line else file
        super().__init__(f"{place}: {message}" if place else message)


def decode(raw: bytes, file: str) -> str:
    """The text of a file in UTF-8, UTF-16 or UTF-32, with plain line ends."""
    try:
        text = raw.decode(detect_encoding(raw))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise BadInput("this is a binary file, or text that is not UTF-8: save the file as UTF-8", file, line) from None
    if "\0" in text:
        raise BadInput("this is a binary file, not text", file, text.count("\n", 0, text.index("\0")) + 1)
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff"))


def visible(text: str) -> str:
    """The text with every character that could hide or disguise another spelled out."""
    return HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
