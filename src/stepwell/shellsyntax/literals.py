"""Words with no expansion in them: reading their quotes, and writing text so that a shell reads it back exactly.

Shells print their state in such words, after every command, so this reads them without the parser.
"""

import re

ANSI_QUOTED = r"\$'(?:[^'\\]++|\\.)*+'"
_PIECES = re.compile(rf"""{ANSI_QUOTED}|'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\.""", re.S)
_IN_DOUBLE_QUOTES = re.compile(r'\\([$`"\\\n])')
_C_ESCAPES = re.compile(rb"\\([0-7]{1,3}|.)", re.S)
_C_LETTERS = dict(zip(b"abeEfnrtv", b"\a\b\x1b\x1b\f\n\r\t\v", strict=True))
_NOT_PRINTABLE = re.compile(rb"[^ -~]")


def to_bytes(text: str) -> bytes:
    """UTF-8 whatever the locale: a command reaches the shell as its runbook has it, and any bytes come back whole."""
    return text.encode(errors="surrogateescape")


def to_text(data: bytes | bytearray) -> str:
    return data.decode(errors="surrogateescape")


def unquote(word: str) -> str:
    return _PIECES.sub(_unquote_piece, word)


def _unquote_piece(match: re.Match[str]) -> str:
    piece = match[0]
    match piece[0]:
        case "$":
            # Line ends are most of the escapes in a long value, and each other one costs a call.
            parts = (part.replace(b"\\n", b"\n") for part in to_bytes(piece[2:-1]).split(b"\\\\"))
            return to_text(b"\\".join(_C_ESCAPES.sub(_unescape, part) for part in parts))
        case "'":
            return piece[1:-1]
        case '"':
            return _IN_DOUBLE_QUOTES.sub(r"\1", piece[1:-1])  # bash 3.2 puts a backslash before a newline too
    return piece[1]


def _unescape(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 8) % 256 if code[0] in b"01234567" else _C_LETTERS.get(code[0], code[0])])


def quote(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def escape_in_ascii(text: str) -> str:
    """For bash's `$'...'`: one line, which means the same bytes in every locale."""
    raw = to_bytes(text).replace(b"\\", b"\\\\").replace(b"'", b"\\'").replace(b"\n", b"\\n")
    return _NOT_PRINTABLE.sub(lambda match: b"\\%03o" % match[0][0], raw).decode()
