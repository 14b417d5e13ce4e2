"""A run's report, for a ticket or a post-mortem. Each format is written piece by piece, as it is read."""

import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from stepwell.engine.text import BadInput
from stepwell.store import RunInfo, Store

WRITERS = {"md": "as_markdown", "html": "as_html", "json": "as_json", "junit": "as_junit"}


def render(store: Store, info: RunInfo, form: str, full: bool = False) -> Iterator[str]:
    """Markdown is a summary unless it is `full`. The other formats always are."""
    from stepwell.history.report.timeline import Report

    writer = "as_summary" if form == "md" and not full else WRITERS[form]
    pieces: Iterator[str] = import_module(f"{__name__}.{writer}").render(Report(store, info))
    return pieces


def save(store: Store, info: RunInfo, form: str, path: Path | None, full: bool = False) -> None:
    """To a file, or else to stdout, in UTF-8 whatever the locale."""
    pieces = render(store, info, form, full)  # a store that cannot be read must not cost the file its old contents
    try:
        with open(path or sys.stdout.fileno(), "w", encoding="utf-8", closefd=path is not None) as file:
            file.writelines(pieces)
    except BrokenPipeError:
        pass  # the reader has seen enough
    except OSError as error:
        raise BadInput(f"cannot write the report: {error.strerror}", str(path or "")) from None
