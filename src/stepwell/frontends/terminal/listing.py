"""Runs, as a table."""

import sys
import time
from collections.abc import Sequence

import click

from stepwell.frontends.terminal.screen import Screen
from stepwell.service.history import RunInfo
from stepwell.service.text import duration, visible

HEADINGS = ("RUN", "STATUS", "STARTED", "TOOK", "BY", "NAME", "STOPPED AT")
COLOURS = {"completed": "green", "failed": "red", "crashed": "red", "running": "cyan"}
WIDEST = 40


def show_runs(runs: Sequence[RunInfo]) -> None:
    rows = [HEADINGS, *map(_cells, runs)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    coloured = Screen().colour and sys.stdout.isatty()
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        if coloured and row is not HEADINGS:
            cells[1] = click.style(cells[1], fg=COLOURS.get(row[1], "yellow"))
        click.echo("  ".join(cells).rstrip())


def count_runs(number: int) -> str:
    return f"{number} run{'' if number == 1 else 's'}"


def _cells(run: RunInfo) -> tuple[str, ...]:
    started = time.strftime("%Y-%m-%d %H:%M", time.localtime(run.started))
    took = duration((time.time() if run.status == "running" else run.updated) - run.started)
    return (
        run.id,
        run.status.replace("_", " "),
        started,
        took,
        _short(run.owner),
        _short(run.name),
        _short(run.step * run.resumable),
    )


def _short(text: str) -> str:
    text = " ".join(visible(text).split())
    return text if len(text) <= WIDEST else f"{text[: WIDEST - 1]}…"
