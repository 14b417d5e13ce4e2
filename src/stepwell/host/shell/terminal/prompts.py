"""Tells from a terminal's latest output what is waiting for input: a shell, a question, or a full-screen program."""

import re

SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-OQ-WYZ\\`-~])")
CHANGE_OF_SCREEN = re.compile(rb"\x1b\[\?(?:47|104[79])([hl])")
# A program that turns on the alternate screen, cursor keys or bracketed paste is going to read keys.
READS_KEYS = re.compile(rb"\x1b\[\?(?:47|104[79]|1|2004)h")
SHELL_PROMPT = re.compile(r"[$#%>\u276f\u00bb\u03bb]\Z")
QUESTION = re.compile(r"[:?\uff1a]\Z|\b(?:pass(?:word|phrase|code)|yes/no|y/n|press)\b", re.IGNORECASE)


def last_line(output: bytes) -> str:
    """As it looks, less blanks around it."""
    line = SEQUENCE.sub("", output.rpartition(b"\n")[2].decode(errors="replace"))
    return "".join(filter(str.isprintable, line.rstrip("\r").rpartition("\r")[2])).strip()


def is_full_screen(output: bytes) -> bool:
    return CHANGE_OF_SCREEN.findall(output)[-1:] == [b"h"]


def is_shell_prompt(output: bytes) -> bool:
    edits_a_line = output.rfind(b"\x1b[?2004h") > output.rfind(b"\x1b[?2004l")
    line = last_line(output)
    return bool(SHELL_PROMPT.search(line) or (edits_a_line and line and not line.endswith((":", "?"))))


def is_question(output: bytes) -> bool:
    return bool(QUESTION.search(last_line(output))) and not is_shell_prompt(output)
