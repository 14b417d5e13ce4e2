"""Bytes from a client, as lines."""

import re

MAX_LINE_BYTES = 2**20
MAX_NEGOTIATION_BYTES = 4096
IAC = 255
ECHO_OFF, ECHO_ON = b"\xff\xfb\x01", b"\xff\xfc\x01"  # "we will echo", which hides what is typed, and "we will not"
# A subnegotiation, an option, or any other command.
COMMAND = re.compile(rb"(?s)\xff(?:\xfa(?:[^\xff]++|\xff[^\xf0])*+\xff\xf0|[\xfb-\xfe].|[^\xfa-\xfe])")
UNPRINTABLE = bytes(byte for byte in range(256) if not (32 <= byte < 127 or byte in b"\t\r\n\b\x7f"))
ERASED = re.compile("[\b\x7f]")


class LineReader:
    """Lines end with CR, LF or both. Telnet's negotiation is dropped, as is all but printable ASCII and tab."""

    def __init__(self) -> None:
        self._command = b""  # the start of one
        self._line = bytearray()
        self._too_long = False
        self._after_cr = False

    def feed(self, data: bytes) -> list[str | None]:
        """None stands for a line that was too long. No part of such a line is kept."""
        text = self._without_commands(data).translate(None, UNPRINTABLE)
        if not text:
            return []
        skip, self._after_cr = self._after_cr and text.startswith(b"\n"), text.endswith(b"\r")
        *ended, rest = re.split(rb"\r\n?|\n", text[skip:])
        lines: list[str | None] = []
        for piece in ended:
            self._extend(piece)
            lines.append(None if self._too_long else _edited(self._line.decode()))
            self._line, self._too_long = bytearray(), False
        self._extend(rest)
        return lines

    def _extend(self, piece: bytes) -> None:
        self._too_long |= len(self._line) + len(piece) > MAX_LINE_BYTES
        if not self._too_long:
            self._line += piece

    def _without_commands(self, data: bytes) -> bytes:
        data, self._command, kept, start = self._command + data, b"", [], 0
        while (at := data.find(IAC, start)) >= 0:
            kept.append(data[start:at])
            if command := COMMAND.match(data, at, at + MAX_NEGOTIATION_BYTES):
                start = command.end()
            elif len(data) - at >= MAX_NEGOTIATION_BYTES:  # it will never end
                start = at + MAX_NEGOTIATION_BYTES
            else:
                self._command, start = data[at:], len(data)
        return b"".join([*kept, data[start:]])


def _edited(line: str) -> str:
    """A client that sends each key as it is pressed also sends its backspaces."""
    first, *others = ERASED.split(line)
    if not others:
        return line
    kept = list(first)
    for piece in others:
        kept[-1:] = piece
    return "".join(kept)
