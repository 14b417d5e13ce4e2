"""What stepwell knows of each console. Another package adds one through the entry points `stepwell.consoles`."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from stepwell.engine.signals import Failure
from stepwell.host.consoles import keystrokes

ENTRY_POINTS = "stepwell.consoles"
MARK = "@MARK@"


class Console(NamedTuple):
    """In `setup` and `prompt`, @MARK@ stands for a random word, which makes a prompt that no output can pass for."""

    name: str
    language: str  # of the steps that it takes
    #: Ends its output when it waits. A group that has matched tells more: `failed` or `ok`, of the last statement;
    #: `transaction`, `idle` or `lost`; `more`, if it waits for the rest of a statement.
    prompt: str
    greeting: str = ""  # tells it from the language's other consoles, by what it prints first or by its opener
    setup: Sequence[str] = ()  # lines to type first
    error: str = ""  # a line of output that means failure
    success: str = ""  # a line that overrules `error`, and is not shown
    lost: str = ""  # a line that says that the connection to its server broke
    rolled_back: str = ""  # a line that says that the server has ended the transaction
    ping: str = ""  # a line that finds a broken connection, before the console can replace it unnoticed
    quit: str = "\x04"  # the keys that end it
    dialect: str = ""  # of shellsyntax.consoles, if that is not the language
    lines: Callable[[str], Sequence[str]] = str.splitlines  # what to type for a statement


REPL_PROMPT = r"<@MARK@ (?:(?P<ok>ok)|(?P<failed>failed)|(?P<more>more))>"
CONSOLES = (
    Console(
        "psql",
        "sql",
        r"<@MARK@ (?:(?P<more>more)|(?:(?P<transaction>[*!])|(?P<lost>\?)|(?P<idle>))"
        r" (?:(?P<failed>true)|(?P<ok>false))?)>\Z",
        greeting=r"psql\b|\w=[#>] \Z",
        # After an error the transaction stays usable, so that the statement can be mended and tried again.
        setup=[
            r" \set HISTCONTROL ignorespace \set ON_ERROR_ROLLBACK on \set ECHO none \unset SINGLELINE \pset pager off"
            r" \set PROMPT1 '<@MARK@ %x %:ERROR:>' \set PROMPT2 '<@MARK@ more>' \set PROMPT3 '<@MARK@ more>'"
        ],
        error=r"(?:ERROR|FATAL):  |invalid command \\|\\\w+: (?!extra argument)|Previous connection kept"
        r"|.*: (?:No such file or directory|Permission denied|Is a directory)$",
        lost=r"The connection to the server was lost\.|You are currently not connected to a database\.",
        ping=r" \unset ERROR \\ ;",
        dialect="psql",
        lines=keystrokes.psql,
    ),
    Console(
        "mysql",
        "sql",
        r"<@MARK@> ?\Z|^(?P<more> +(?:[-'\"`]|/\*)> )\Z",
        greeting=r"\b(?:mysql|mariadb)\b(?![-./])|(?:MySQL|MariaDB) (?:monitor|\[)",
        setup=["prompt <@MARK@>", "nopager", "charset utf8mb4"],
        error=r"ERROR(?: \d+ \(\w+\)(?: at line \d+[^:]*)?)?: ",
        lost=r"ERROR (?:2006|2013|1927|4031) \(|No connection\. Trying to reconnect",
        rolled_back=r"ERROR 1213 \(",  # a deadlock
        ping="DO 0;",
        quit="quit\r",
        dialect="mysql",
        lines=keystrokes.mysql,
    ),
    Console(
        "sqlite3",
        "sql",
        r"<@MARK@(?P<more>\+)?>\Z",
        greeting=r"\bsqlite3?\b|SQLite version",
        setup=[".prompt <@MARK@> <@MARK@+>", ".changes on"],
        error=r"(?:Parse error|Runtime error|Error|Usage)(?: near line \d+)?: ",
        success=r"changes: +\d+ +total_changes: \d+$",
        dialect="sqlite",
        lines=keystrokes.sqlite,
    ),
    Console(
        "redis-cli",
        "redis",
        r"^(?:(?P<lost>not connected)|(?:redis )?\S+)> \Z",
        error=r" *(?:\d+\) )?\(error\) |Invalid argument\(s\)|AUTH failed",
        lost=r"Error: (?:Server closed|Connection reset|Broken pipe)|Could not connect to ",
        ping="PING",
        lines=keystrokes.redis,
    ),
    Console(
        "mongosh",
        "mongo",
        r"<@MARK@> ?\Z|^(?P<more>(?:\.{3,}|\|) )\Z",
        setup=['prompt = () => "<@MARK@" + ">"'],
        error=r"Uncaught(?::\n|\b)|uncaught exception|Mongo\w+Error\b",
        lines=keystrokes.mongo,
    ),
    Console("irb", "ruby", REPL_PROMPT, setup=keystrokes.start_ruby(MARK), lines=keystrokes.encoded),
    Console("python", "python", REPL_PROMPT, setup=keystrokes.start_python(MARK), lines=keystrokes.encoded),
)


def identify(language: str, opener: str, greeting: str) -> Console | None:
    """By its prompt, then by its opener, then by the rest of what it has printed: a banner may name anything."""
    consoles = [each for each in (*_plugins(), *CONSOLES) if each.language == language]
    for text in (greeting.rpartition("\n")[2], *reversed(opener.split()), greeting):
        if found := next((each for each in consoles if each.greeting and re.search(each.greeting, text)), None):
            return found
    return next((each for each in consoles if not each.greeting), None)


def is_known(language: str) -> bool:
    return any(each.language == language for each in (*CONSOLES, *_plugins()))


def _plugins() -> Iterator[Console]:
    from importlib.metadata import entry_points  # slow to import

    for point in entry_points(group=ENTRY_POINTS):
        try:
            yield point.load()
        except Exception as error:
            raise Failure(f"the console {point.name} cannot be loaded from {point.value}: {error}", "system") from None
