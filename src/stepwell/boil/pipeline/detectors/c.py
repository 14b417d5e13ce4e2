"""gcc, clang and the linkers."""

from collections.abc import Iterator

from stepwell.boil.pipeline.detectors.matching import CLOSE, OPEN, clues
from stepwell.boil.pipeline.models import ErrorClue

_PLACE = r"^(?P<file>[^:]+):\d+:(?:\d+:)? (?:error|warning): "
_NAME = rf"{OPEN}(?:struct |union |enum )?(?P<name>\w+){CLOSE}"


def missing_header(output: str) -> Iterator[ErrorClue]:
    return clues(
        output, "missing_file", r"fatal error: (?P<path>[^:]+): No such file", "'(?P<path>[^']+)' file not found"
    )


def undeclared(output: str) -> Iterator[ErrorClue]:
    before = (
        "implicit declaration of function|call to undeclared function|use of undeclared identifier|unknown type name"
        "|undefined type|incomplete type|incomplete definition of type|no previous prototype for(?: function)?"
    )
    after = "undeclared|used but never defined|declared .static. but never defined|has internal linkage but is not"
    return clues(output, "missing_name", rf"{_PLACE}.*(?:{before}) {_NAME}", rf"{_PLACE}.*{_NAME} (?:{after})")


def unused(output: str) -> Iterator[ErrorClue]:
    """A static function or variable that has lost its last user."""
    return clues(output, "unused_name", rf"{_PLACE}{_NAME} defined but not used", rf"{_PLACE}unused \w+ {_NAME}")


def undefined_symbol(output: str) -> Iterator[ErrorClue]:
    return clues(
        output,
        "missing_name",
        rf"undefined reference to {_NAME}",
        r"undefined symbol: (?P<name>\w+)",
        r'"_(?P<name>\w+)", referenced from',
    )
