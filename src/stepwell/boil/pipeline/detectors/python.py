"""Python's errors, bare or as pytest and unittest print them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from stepwell.boil.pipeline.detectors.matching import clues, lines_of, listed
from stepwell.boil.pipeline.models import ErrorClue

_PLACE = re.compile(r'File "(?P<file>[^"]+)", line \d+|^(?P<short>\S.*?\.py):\d+: in ')


def missing_module(output: str) -> Iterator[ErrorClue]:
    return clues(output, "missing_module", r"No module named '?(?P<module>[\w.]+)")


def missing_import(output: str) -> Iterator[ErrorClue]:
    pattern = r"cannot import name '(?P<name>\w+)' from (?:partially initialized module )?'(?P<owner>[\w.]+)'"
    return clues(output, "missing_name", pattern)


def undefined_name(output: str) -> Iterator[ErrorClue]:
    yield from _located(output, "missing_name", r"NameError: name '(?P<name>\w+)' is not defined")
    yield from clues(output, "missing_name", r"fixture '(?P<name>\w+)' not found")


def missing_attribute(output: str) -> Iterator[ErrorClue]:
    return clues(
        output,
        "missing_name",
        r"AttributeError: .*'(?P<owner>[\w.]+)'(?: object)? has no attribute '(?P<name>\w+)'",
        r"AttributeError: .* does not have the attribute '(?P<name>\w+)'",
        confidence=0.9,
    )


def abstract_method(output: str) -> Iterator[ErrorClue]:
    for clue in clues(output, "missing_name", r"Can't instantiate abstract class .* abstract methods? (?P<names>.+)"):
        yield from listed(clue, r"\w+")


def syntax_error(output: str) -> Iterator[ErrorClue]:
    return (clue for clue in _located(output, "syntax_error", r"\b(?:Syntax|Indentation)Error: ") if clue.context)


def _located(output: str, clue_type: str, pattern: str) -> Iterator[ErrorClue]:
    """Clues with the file of the traceback's last frame."""
    place = {}
    for line in lines_of(output):
        if frame := _PLACE.search(line):
            place = {"file": frame["file"] or frame["short"]}
        elif "Error: " in line:
            yield from (replace(clue, context={**clue.context, **place}) for clue in clues(line, clue_type, pattern))
            place = {}
