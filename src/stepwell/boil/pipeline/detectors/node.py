"""Node."""

from collections.abc import Iterator

from stepwell.boil.pipeline.detectors.matching import clues
from stepwell.boil.pipeline.models import ErrorClue


def missing_module(output: str) -> Iterator[ErrorClue]:
    # `require('..')` names no file: it is the folder's index.
    for clue in clues(output, "missing_file", r"Cannot find module '(?P<path>[^']+)'"):
        is_folder = not clue.context["path"].strip("./")
        yield ErrorClue(clue.clue_type, 0.8, {"path": "index"}, clue.source_line) if is_folder else clue


def undefined_name(output: str) -> Iterator[ErrorClue]:
    return clues(
        output,
        "missing_name",
        r"ReferenceError:? .*?(?P<name>[\w$]+) is not defined",
        r"TypeError:? .*?(?P<name>[\w$]+)\)? is not a (?:function|constructor)",
        r"does not provide an export named '(?P<name>[\w$]+)'",
        r"SyntaxError: (?:Export|Named export) '(?P<name>[\w$]+)'",
    )
