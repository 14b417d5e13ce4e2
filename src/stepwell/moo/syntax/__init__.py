"""MOO source: into a tree (`lexer`, `parser`, `tree`) and back out (`printer`)."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

MAX_NESTING = 3000
MAX_SOURCE = 2**20  # characters


class BadSyntax(Exception):
    def __init__(self, line: int, problem: str = "syntax error") -> None:
        super().__init__(f"Line {line}:  {problem}")
        self.line = line
        self.problem = problem


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """Whatever walks a tree recurses a few times for each level of it."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 10 * MAX_NESTING)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
