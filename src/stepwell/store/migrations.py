"""The store's format. Its version is the number of migrations applied. Append to this list, and never edit it."""

import time
from collections.abc import Callable
from typing import Any


def _rewrite_events(connection: Any) -> None:
    from stepwell.store.format_1 import rewrite_events

    rewrite_events(connection)


def _give_tokens_90_days(connection: Any) -> None:
    query = "INSERT INTO tokens SELECT token_hash, name, '', 0, added, ? FROM users"
    connection.execute(query, (time.time() + 90 * 86400,))


MIGRATIONS: tuple[tuple[str | Callable[[Any], None], ...], ...] = (
    (
        """CREATE TABLE runs (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            name TEXT NOT NULL,
            file TEXT NOT NULL,
            language TEXT NOT NULL,
            directory TEXT NOT NULL,
            owner TEXT NOT NULL,
            started REAL NOT NULL,
            updated REAL NOT NULL,
            status TEXT NOT NULL,
            step TEXT NOT NULL
        )""",
        "CREATE INDEX runs_by_owner ON runs (owner, number)",
        """CREATE TABLE events (
            run INTEGER NOT NULL,
            seq INTEGER NOT NULL,
            fuel INTEGER NOT NULL,
            at REAL NOT NULL,
            actor TEXT NOT NULL,
            kind TEXT NOT NULL,
            body TEXT NOT NULL,
            PRIMARY KEY (run, seq)
        )""",  # with a rowid: without one, each comparison of keys would read a whole program or output
        """CREATE TABLE memory (
            runbook TEXT NOT NULL,
            name TEXT NOT NULL,
            value TEXT NOT NULL,
            PRIMARY KEY (runbook, name)
        ) WITHOUT ROWID""",
        "CREATE TABLE users (name TEXT PRIMARY KEY, token_hash TEXT NOT NULL UNIQUE, added REAL NOT NULL)",
        """CREATE TABLE shares (
            run INTEGER NOT NULL,
            user TEXT NOT NULL,
            access TEXT NOT NULL,
            PRIMARY KEY (run, user)
        ) WITHOUT ROWID""",
        """CREATE TABLE debugging (
            run INTEGER PRIMARY KEY,
            breakpoints TEXT NOT NULL DEFAULT '[]',
            successor TEXT NOT NULL DEFAULT ''
        )""",
    ),
    (
        "ALTER TABLE events RENAME TO events_1",
        """CREATE TABLE events (
            run INTEGER NOT NULL,
            seq INTEGER NOT NULL,
            at REAL NOT NULL,
            actor TEXT NOT NULL,
            notable INTEGER NOT NULL,
            kind TEXT NOT NULL,
            body TEXT NOT NULL,
            PRIMARY KEY (run, seq)
        )""",
        _rewrite_events,
        "DROP TABLE events_1",
        # What a resume looks for throughout a run: all but the bulk of requests, outcomes, output and repeated steps.
        "CREATE INDEX notable_events ON events (run, kind, seq) WHERE notable",
        # `seq` is that of the last event before it.
        """CREATE TABLE checkpoints (
            run INTEGER NOT NULL,
            seq INTEGER NOT NULL,
            whole INTEGER NOT NULL,
            body TEXT NOT NULL
        )""",
        "CREATE INDEX checkpoints_by_run ON checkpoints (run, seq)",
    ),
    # From here on, each statement runs on PostgreSQL too.
    (
        """CREATE TABLE annotations (
            run BIGINT NOT NULL,
            seq BIGINT NOT NULL,
            at DOUBLE PRECISION NOT NULL,
            actor TEXT NOT NULL,
            kind TEXT NOT NULL,
            body TEXT NOT NULL
        )""",
        "CREATE INDEX annotations_by_run ON annotations (run)",
        """CREATE TABLE alerts (
            fingerprint TEXT PRIMARY KEY,
            starts TEXT NOT NULL,
            status TEXT NOT NULL,
            page TEXT NOT NULL,
            run BIGINT NOT NULL,
            began DOUBLE PRECISION NOT NULL,
            version BIGINT NOT NULL
        )""",
        "CREATE INDEX alerts_by_page ON alerts (page, began)",
        "CREATE INDEX alerts_by_run ON alerts (run)",
        "CREATE INDEX runs_by_file ON runs (file, number)",
        """CREATE TABLE approvals (
            run BIGINT NOT NULL,
            request BIGINT NOT NULL,
            since DOUBLE PRECISION NOT NULL,
            body TEXT NOT NULL,
            PRIMARY KEY (run, request)
        )""",
        """CREATE TABLE tokens (
            hash TEXT PRIMARY KEY,
            holder TEXT NOT NULL,
            label TEXT NOT NULL,
            is_session BIGINT NOT NULL,
            created DOUBLE PRECISION NOT NULL,
            expires DOUBLE PRECISION NOT NULL
        )""",
        _give_tokens_90_days,
        """CREATE TABLE users_3 (
            name TEXT PRIMARY KEY,
            added DOUBLE PRECISION NOT NULL,
            member_of TEXT NOT NULL,
            subject TEXT NOT NULL
        )""",
        "INSERT INTO users_3 SELECT name, added, '[]', '' FROM users",
        "DROP TABLE users",
        "ALTER TABLE users_3 RENAME TO users",
        "CREATE UNIQUE INDEX users_by_subject ON users (subject) WHERE subject != ''",
        "CREATE TABLE command_accounts (account TEXT PRIMARY KEY, holder TEXT NOT NULL)",
        "CREATE TABLE run_pages (run BIGINT NOT NULL, file TEXT NOT NULL, PRIMARY KEY (run, file))",
        "CREATE TABLE team_rules (id BIGINT PRIMARY KEY, body TEXT NOT NULL)",
        """CREATE TABLE schedules (
            id TEXT PRIMARY KEY,
            file TEXT NOT NULL,
            cron TEXT NOT NULL,
            timezone TEXT NOT NULL,
            owner TEXT NOT NULL,
            section TEXT NOT NULL,
            variables TEXT NOT NULL,
            options TEXT NOT NULL,
            consented TEXT NOT NULL,
            due DOUBLE PRECISION NOT NULL,
            last_run TEXT NOT NULL,
            problem TEXT NOT NULL
        )""",
    ),
    ("CREATE TABLE pieces (run BIGINT NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, id))",),
)


def latest() -> int:
    return len(MIGRATIONS)
