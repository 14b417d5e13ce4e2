"""Consoles such as psql: each runs on a terminal of its own, in any shell, and is typed into as a person would."""

from stepwell.host.consoles.table import Console

__all__ = ["Console"]
