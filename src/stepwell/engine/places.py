"""Where code comes from, and where in it a task stands."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(frozen=True, slots=True)
class Source:
    """Code in a named language. It is plain data, so the journal can hold it."""

    language: str
    text: str
    file: str = ""
    line: int = 1
    options: Mapping[str, Any] = field(default_factory=dict)  # JSON, with a meaning that the language gives it


class Place(NamedTuple):
    """A step: what the debugger stops at and the history lists. A tuple, since a script makes one for each line."""

    file: str
    line: int
    procedure: str = "main"
    step: str = ""
    text: str = ""
    kind: str = ""
    end_line: int = 0
    inner: bool = False  # a part of the step around it, which stepping over passes by
    section: str = ""
    number: int = 0
    total: int = 0
    prose: str = ""  # Markdown: the page's text that leads up to it
    prose_line: int = 0
    prose_end: int = 0

    @property
    def address(self) -> str:
        return f"{self.procedure}:{self.step or self.line}"

    @property
    def location(self) -> str:
        return f"{self.file}:{self.line}" if self.file else f"line {self.line}"


def is_url(file: str) -> bool:
    return file[:8].lower().startswith(("http://", "https://"))
