"""cargo and rustc."""

from collections.abc import Iterator

from stepwell.boil.pipeline.detectors.matching import clues, listed
from stepwell.boil.pipeline.models import ErrorClue


def missing_source(output: str) -> Iterator[ErrorClue]:
    yield from clues(output, "missing_module", r"file not found for module `(?P<module>\w+)`")
    yield from clues(
        output,
        "missing_file",
        r"couldn't read `?(?P<path>[^`:]+)",
        r"could not find `(?P<path>Cargo\.toml)`",
        r"failed to read `(?P<path>[^`]+)`",
        r"can't find .* at (?:path )?`(?P<path>[^`]+)`",
        r"either (?P<path>src/lib\.rs), src/main\.rs",
    )


def unresolved(output: str) -> Iterator[ErrorClue]:
    yield from clues(
        output,
        "missing_name",
        r"^error.*: cannot find [\w ,]+ `(?P<name>\w+)`",
        r"^error.*: failed to resolve: .*?`(?P<name>\w+)`",
        r"^error.*: no [\w ,]+ named `(?P<name>\w+)` found for [\w ]+ `(?:&(?:mut )?)?(?:\w+::)*(?P<owner>\w+)",
        r"^error.*: (?:the trait bound )?`(?:\w+::)*(?P<name>\w+)(?:: .*` is not satisfied|` doesn't implement)",
    )
    lists = r"^error.*: (?:unresolved imports?|not all trait items implemented, missing:) (?P<names>.+)"
    for clue in clues(output, "missing_name", lists):
        yield from listed(clue, r"(\w+)`")


def unused(output: str) -> Iterator[ErrorClue]:
    patterns = (
        r"^(?:warning|error): (?P<names>.+) (?:is|are) never \w+$",
        r"^(?:warning|error): unused imports?: (?P<names>.+)",
    )
    for clue in clues(output, "unused_name", *patterns):
        yield from listed(clue, r"(\w+)`")
