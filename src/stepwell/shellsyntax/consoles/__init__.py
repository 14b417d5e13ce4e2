"""The languages that consoles read: where a statement ends, what it may do, and how a value is written into it."""

from stepwell.shellsyntax.consoles.base import LEAVES, Statement, Syntax, Unfinished
from stepwell.shellsyntax.guessing import Risk

__all__ = ["LEAVES", "Statement", "Syntax", "Unfinished", "rate", "syntax"]


def syntax(name: str) -> Syntax:
    """By a step's language, or by the dialect of a console. Each is imported when it is first needed."""
    if name in ("sql", "psql", "mysql", "sqlite"):
        from stepwell.shellsyntax.consoles.sql import Sql

        return Sql(name)
    if name == "redis":
        from stepwell.shellsyntax.consoles.redis import Redis

        return Redis()
    if name in ("python", "ruby", "mongo"):
        from stepwell.shellsyntax.consoles.scripts import SCRIPTS

        return SCRIPTS[name]()
    return Syntax()


def rate(text: str, language: str) -> Risk:
    return syntax(language).rate(text)
