"""Missing files, folders and run bits, as shells, common tools and make report them."""

from collections.abc import Iterator

from stepwell.boil.pipeline.detectors.matching import CLOSE, OPEN, clues
from stepwell.boil.pipeline.models import ErrorClue

_QUOTED = rf"{OPEN}(?P<path>[^'\"`’]+){CLOSE}"
_FIELD = r"(?:^|: )(?!\*\*\* )(?P<path>[^:]+)"  # make puts stars before a folder that it cannot enter


def missing_file(output: str) -> Iterator[ErrorClue]:
    return clues(
        output,
        "missing_file",
        rf"can't open file {_QUOTED}",
        rf"[Nn]o such file or directory(?::|, \w+) {_QUOTED}",
        rf"{_QUOTED}(?: for reading)?: No such file",
        r"cannot open (?P<path>[^:]+): No such file",
        rf"{_FIELD}: (?:No such file or directory|(?:command )?not found$)",
        r"file or directory not found: (?P<path>.+?)(?:::.*)?$",
    )


def missing_directory(output: str) -> Iterator[ErrorClue]:
    return clues(
        output,
        "missing_directory",
        r"can't cd to (?P<path>.+)",
        r"\bcd: (?P<path>[^:]+): No such file or directory",
        r"\*\*\* (?P<path>[^:]+): No such file or directory\.  Stop",
        r"cannot create (?P<path>[^:]+)/[^/:]+: Directory nonexistent",
        rf"Start directory is not importable: {_QUOTED}",
    )


def missing_run_bit(output: str) -> Iterator[ErrorClue]:
    return clues(
        output,
        "permission_denied",
        rf"Permission denied: {_QUOTED}",
        rf"{_QUOTED}: Permission denied",
        rf"{_FIELD}: Permission denied",
        r"spawn(?:Sync)? (?P<path>.+) EACCES",
    )


def make_target(output: str) -> Iterator[ErrorClue]:
    yield from clues(output, "missing_target", rf"No rule to make target {_QUOTED}")
    for clue in clues(output, "missing_file", "No targets specified and no makefile found"):
        yield ErrorClue(clue.clue_type, clue.confidence, {"path": "Makefile"}, clue.source_line)
