"""Outside text in Markdown. It is escaped or set as code, so that none of it becomes markup."""

import re

from stepwell.engine.text import visible

MARKUP = re.compile(r"[\\`*\[\]<>&|~$#]|(?<![^\W_])_|_(?![^\W_])")
LONGEST_CODE = 300


def escaped(text: str) -> str:
    """For the middle of a line."""
    return MARKUP.sub(r"\\\g<0>", " ".join(visible(text).split()))


def prose(text: str) -> str:
    """The same for a message or a note, whose `code` stays code."""
    parts = re.split(r"(?<!\S)`([^`\n]+)`(?!`)", text)
    words = (code(part) if index % 2 else MARKUP.sub(r"\\\g<0>", visible(part)) for index, part in enumerate(parts))
    return re.sub(r"\s*\n\s*", " ", "".join(words)).strip()


def code(text: str) -> str:
    """A code span on one line. A long one is cut."""
    line = re.sub(r"\s*\n\s*", " ↵ ", re.sub(r"\\\n\s*", "", visible(text[: 4 * LONGEST_CODE]).strip())) or '""'
    line = line if len(line) <= LONGEST_CODE else f"{line[:LONGEST_CODE]}…"
    ticks, space = _ticks(line, 1), " " * ("`" in line)
    return f"{ticks}{space}{line}{space}{ticks}"


def fenced(text: str, language: str = "text") -> str:
    fence = _ticks(text, 3)
    return f"{fence}{language}\n{text}\n{fence}" if text else ""


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
