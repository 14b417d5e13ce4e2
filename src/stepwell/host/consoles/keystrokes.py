"""A statement as the lines to type for it: short, and in printable ASCII.

A line editor takes a tab for completion and may drop what is not ASCII, and a terminal without one cuts long lines.
"""

import re
from base64 import b64encode
from collections.abc import Callable
from pathlib import Path

from stepwell.engine.signals import Failure
from stepwell.shellsyntax.consoles import redis as redis_syntax
from stepwell.shellsyntax.consoles import sql_tokens
from stepwell.shellsyntax.consoles.sql_tokens import Token
from stepwell.shellsyntax.literals import to_bytes

LONGEST_LINE = 900
LONGEST_REDIS_LINE = 4090
TYPEABLE = re.compile(rf"[ -~]{{0,{LONGEST_LINE}}}")


def _chunks(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]


def _tokens(statement: str, dialect: str) -> list[Token]:
    return [token for each in sql_tokens.statements(statement, dialect) for token in each if token.kind != "comment"]


def _joined(tokens: list[Token], spell: Callable[[Token], str] = lambda token: token.text) -> str:
    """With a line break wherever a line would grow too long."""
    pieces, width = [], 0
    for before, token in zip(tokens[:1] + tokens, tokens, strict=False):
        text, gap = spell(token), " " * (before.end < token.start)
        if width + len(text) >= LONGEST_LINE and width and (gap or before.text == ","):
            gap, width = "\n", 0
        pieces.append(gap + text)
        width += len(pieces[-1])
    return "".join(pieces)


def psql(statement: str) -> list[str]:
    """It goes into a variable, which psql then reads as if typed. A leading space keeps it out of the history."""
    is_ended = _tokens(statement, "psql")[-1].kind in ("end", "client")
    pieces = _chunks(to_bytes(statement if is_ended else f"{statement};"), LONGEST_LINE // 4 - 20)
    escaped = (re.sub(rb"[^ -~]|['\\]", lambda byte: b"\\x%02x" % byte[0][0], each).decode() for each in pieces)
    lines = [rf" \set stepwell {':stepwell' * bool(index)}'{piece}'" for index, piece in enumerate(escaped)]
    return [*lines[:-1], rf"{lines[-1]} \unset ERROR \\ :stepwell"]


def mysql(statement: str) -> list[str]:
    """What cannot be typed is prepared from hexadecimal."""
    tokens = _tokens(statement, "mysql")
    if tokens[-1].kind == "client":
        return [statement]
    ending = tokens.pop().text.rstrip(";") if tokens[-1].kind == "end" else ""
    lines = _joined(tokens).split("\n")
    if not all(map(TYPEABLE.fullmatch, lines)):
        pieces = _chunks(to_bytes(statement[: tokens[-1].end]), LONGEST_LINE // 2)
        return [
            "SET @stepwell = CONVERT(CONCAT(''",
            *(f", X'{piece.hex()}'" for piece in pieces),
            ") USING utf8mb4);",
            "PREPARE stepwell FROM @stepwell;",
            f"EXECUTE stepwell{ending or ';'}",
        ]
    if any(token.kind in ("end", "sign") and token.text == ";" for token in tokens):  # a routine's body
        return ["delimiter ;;;", *lines[:-1], f"{lines[-1]} ;;; \\d ;"]
    return [*lines[:-1], lines[-1] + (ending or ";")]


def sqlite(statement: str) -> list[str]:
    def spell(token: Token) -> str:
        if token.kind != "string" or token.text[0] != "'" or TYPEABLE.fullmatch(token.text):
            return token.text
        pieces = _chunks(to_bytes(token.text[1:-1].replace("''", "'")), LONGEST_LINE // 2)
        return "(''" + "".join(f"\n||X'{piece.hex()}'" for piece in pieces) + "\n)"

    tokens = _tokens(statement, "sqlite")
    return (_joined(tokens, spell) + ";" * (tokens[-1].kind not in ("end", "client"))).split("\n")


def redis(statement: str) -> list[str]:
    line = " ".join(map(redis_syntax.quote, redis_syntax.arguments(statement)))
    if len(line) > LONGEST_REDIS_LINE:
        raise Failure(f"this did not run: redis-cli takes lines of at most {LONGEST_REDIS_LINE:,} characters")
    return [line]


def mongo(statement: str) -> list[str]:
    """It would run a line that looks whole, so one that goes on from it is joined to it."""
    from stepwell.shellsyntax.consoles.scripts import Mongo

    code = Mongo().code(statement)
    kept = "".join(" " if sign in " \t" else own for sign, own in zip(code, statement, strict=False))
    joints = [each.span() for each in re.finditer(r"\s*\n\s*(?=\.|else\b|catch\b)|(?<=[,.=+&|?:])\s*\n", code)]
    for start, end in reversed(joints):
        kept = f"{kept[:start]} {kept[end:]}"
    return kept.replace("\t", "\\t").split("\n")


def encoded(statement: str) -> list[str]:
    """For the loops in repl.rb and repl.pyt, which run what they have gathered at a dot."""
    lines = [b64encode(piece).decode() for piece in _chunks(to_bytes(statement), LONGEST_LINE // 4 * 3)]
    return [*lines[:-1], f"{lines[-1]}."]


def _source(name: str) -> str:
    return re.sub(r"(?m)^ *#.*\n", "", Path(__file__).with_name(name).read_text())


def start_ruby(mark: str) -> list[str]:
    """irb takes seconds to draw a long line, so a short one reads the rest."""
    read = f'(STDOUT.print "<"+"{mark} more>"; STDOUT.flush; c += STDIN.gets.strip) until c[-1] == "."'
    return [f'->(c, b) {{ {read}; eval(c.unpack("m")[0]).("{mark}", b) }}.("", binding)', *encoded(_source("repl.rb"))]


def start_python(mark: str) -> list[str]:
    source = b64encode(_source("repl.pyt").encode()).decode()
    return [f'exec(__import__("base64").b64decode("{source}"), {{"mark": "{mark}", "scope": globals()}})']
