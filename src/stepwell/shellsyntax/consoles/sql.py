"""SQL for psql, mysql or sqlite3, with their own commands."""

import re
from collections.abc import Iterator
from contextlib import suppress

from stepwell.shellsyntax.consoles import sql_tokens, sql_values
from stepwell.shellsyntax.consoles.base import LEAVES, Role, Statement, Syntax, Unfinished
from stepwell.shellsyntax.consoles.results import table_in
from stepwell.shellsyntax.guessing import Risk, code_risk, gravest

DIALECTS = ("psql", "mysql", "sqlite")
ROLES: dict[Role, str] = {
    "begin": r"(?:begin(?! not atomic)|start transaction|xa start)\b|(?:commit|rollback)\b.* and chain",
    "commit": r"(?:commit|end|prepare transaction|xa commit)\b",
    "rollback": r"(?:rollback|abort|xa rollback)\b(?!.* to )",
    "state": r"set @ (?!@)|.*(?:\\gset|: =| into (?:@|temp)| (?:pg_(?:try_)?advisory_lock\w*|get_lock|set_config) \()"
    r"|create temp|lock tables?\b|flush .* lock",
    "context": r"(?:use|\\u|\\c(?:onnect)?|\.open|set (?:session )?(?:search_path|schema))\b",
    "setting": r"(?:set(?! (?:local|global|persist\w*|transaction|constraints|password|default|statement|@ @ global)\b)"
    r"|reset(?! (?:master|slave|replica|binary|query|persist)\b)|attach|detach|\\[xatf]|\\(?:p?set|unset"
    r"|timing|encoding|cd)|\.(?:mode|headers?|timeout|timer|separator|nullvalue|width|param\w*|cd))\b"
    r"|pragma (?:foreign_keys|busy_timeout|query_only|recursive_triggers) =",
    "follow-up": r"\\(?:g|watch|crosstab|errverbose|echo|if)|show (?:warnings|errors|count)|get diagnostics"
    r"|select .*\b(?:row_count|found_rows) \(",
    "endless": r".*\\watch\b(?!.*\bc(?:ount)?=)",
}
IMPLICIT_COMMIT = r"(?:create|alter|drop|truncate|rename|grant|revoke)\b(?! temporary)"  # in MySQL


class Sql(Syntax):
    """The dialect "sql" is for text whose console is not known yet."""

    def __init__(self, dialect: str) -> None:
        self.dialect = dialect

    def _dialects(self, text: str) -> tuple[str, ...]:
        """Those that it may be in, the likeliest first."""
        if self.dialect != "sql":
            return (self.dialect,)
        if re.search(r"(?m)^\.[a-z]|(?i:\bpragma\b)", text):
            return ("sqlite",)
        if re.search(r"(?im)`\w|\\(?-i:G)|^\s*(?:#|(?:delimiter|use|status)\b)", text):
            return ("mysql", "psql")
        return DIALECTS

    def split(self, text: str) -> list[Statement]:
        found = []
        for tokens in sql_tokens.statements(text, dialect := self._dialects(text)[0]):
            if code := [token for token in tokens if token.kind != "comment"]:
                found.append(Statement(code[0].start, code[-1].end, _role(sql_tokens.words(code), dialect)))
        return found

    def rate(self, text: str) -> Risk:
        """If the dialect is not known, by the first in which it is whole. It is rated again in its console."""
        from stepwell.shellsyntax.consoles.sql_risk import statement_risk  # sqlglot is slow to import

        for dialect in (dialects := self._dialects(text)):
            with suppress(Unfinished):
                readers = dialects if self.dialect == "sql" else (dialect,)
                return gravest(statement_risk(each, readers) for each in sql_tokens.statements(text, dialect))
        return code_risk(text)

    def _fill(self, text: str, values: Iterator[str]) -> str:
        return sql_values.fill(text, values, self._dialects(text)[0])

    def result(self, output: str) -> str:
        """A table's rows, with a tab between cells. So a table of one cell is that value."""
        if table := table_in(output):
            return "".join("\t".join(row) + "\n" for row in table.rows)
        return "" if self.dialect == "mysql" and output.startswith("Empty set") else output


def _role(words: str, dialect: str) -> Role:
    if LEAVES.fullmatch(words):
        return "leave"
    if dialect == "mysql" and re.match(IMPLICIT_COMMIT, words) and not words.startswith("create temp"):
        return "commit"
    return next((role for role, pattern in ROLES.items() if re.match(pattern, words)), "")
