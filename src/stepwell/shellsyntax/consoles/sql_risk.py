"""How much harm one SQL statement can do, by its syntax tree. `read` is given only when certain."""

import logging
import re
from collections.abc import Sequence

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from stepwell.shellsyntax.consoles import sql_tokens
from stepwell.shellsyntax.consoles.base import LEAVES, Unfinished
from stepwell.shellsyntax.consoles.sql_tokens import Token
from stepwell.shellsyntax.guessing import Risk, code_risk, gravest
from stepwell.shellsyntax.tables import statements as tables

# It warns of each statement that it cannot parse, which here is only a doubt.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())

PARSERS = {"psql": "postgres", "mysql": "mysql", "sqlite": "sqlite"}
LONGEST_PARSED = 20_000  # tokens
EXPLAINS = ("explain", "describe", "desc", "analyze")
EXPLAINED = ("select", "with", "values", "table", "insert", "update", "delete", "merge", "replace", "create", "execute")


def statement_risk(tokens: list[Token], dialects: Sequence[str]) -> Risk:
    """`dialects` are those that it may be in."""
    tokens = [token for token in tokens if token.kind not in ("comment", "end")]
    if tokens and tokens[0].kind == "client" and sql_tokens.SENDS.match(tokens[0].text):
        return "change"  # alone, it runs the statement before it again
    if tokens and tokens[-1].kind == "client":
        return gravest([_client_risk(tokens[-1].text, dialects), statement_risk(tokens[:-1], dialects)])
    if not tokens:
        return "read"
    words = sql_tokens.words(tokens)
    if any(token.kind == "hint" and token.text[2] != "+" for token in tokens):
        return code_risk(" ".join(token.text for token in tokens))
    if words.partition(" ")[0] in EXPLAINS:
        return _explain_risk(tokens, dialects)
    if re.search(tables.DESTROYING_SQL, words):
        return "destroy"
    if re.fullmatch(tables.READING_SQL, words):
        return "read"
    if words.startswith("do "):
        return gravest(["change", *(_body_risk(token) for token in tokens if token.kind == "body")])
    tree = next(filter(None, (_parse(tokens, dialect) for dialect in dialects)), None)
    if tree is None:
        return "destroy" if re.search(r"\bupdate \S+(?: \S+){0,4} set (?!.*\bwhere\b)", words) else "change"
    if any(_updates_all(each) for each in tree.find_all(exp.Update)):
        return "destroy"
    return "read" if _only_reads(tree) and not re.search(tables.ACTING_SQL, words) else "change"


def _parse(tokens: list[Token], dialect: str) -> exp.Expression | None:
    if len(tokens) > LONGEST_PARSED:
        return None
    text = "".join(
        " " * (before.end < token.start) + token.text
        for before, token in zip(tokens[:1] + tokens, tokens, strict=False)
    )
    try:
        trees = sqlglot.parse(re.sub(r"(?i)^table\b", "select * from", text), PARSERS[dialect])
    except (SqlglotError, RecursionError):
        return None
    return (
        trees[0]
        if len(trees) == 1 and isinstance(trees[0], exp.Expression) and not isinstance(trees[0], exp.Command)
        else None
    )


def _updates_all(update: exp.Update) -> bool:
    """`WHERE true` narrows nothing. The UPDATE of a MERGE has no table, and is narrowed by its ON."""
    where = update.args.get("where")
    return update.this is not None and (where is None or where.find(exp.Column) is None)


def _only_reads(tree: exp.Expression) -> bool:
    # A placeholder is one of psql's variables, which may hold any text.
    acts = (exp.DML, exp.DDL, exp.Into, exp.Lock, exp.Command, exp.Placeholder, exp.NextValueFor, exp.PropertyEQ)
    if not isinstance(tree, exp.Query | exp.Values) or tree.find(*acts):
        return False
    return all(re.fullmatch(tables.HARMLESS_FUNCTIONS, call.name.lower()) for call in tree.find_all(exp.Anonymous))


def _explain_risk(tokens: list[Token], dialects: Sequence[str]) -> Risk:
    """With ANALYZE the statement runs. Without, the planner may still call its functions."""
    start = next((at for at, token in enumerate(tokens) if token.text.lower() in EXPLAINED), len(tokens))
    lead, explained = sql_tokens.words(tokens[:start]), tokens[start:]
    if lead.count("(") > lead.count(")"):
        explained = tokens[start - 1 :]
    if re.search(r"analy[sz]e", lead):
        return statement_risk(explained, dialects) if explained and explained[0].text.lower() != "table" else "change"
    if not explained:
        return "read" if "(" not in lead else "change"
    tree = next(filter(None, (_parse(explained, dialect) for dialect in dialects)), None)
    calls = tree.find_all(exp.Anonymous) if tree else ()
    is_harmless = all(re.fullmatch(tables.HARMLESS_FUNCTIONS, call.name.lower()) for call in calls)
    return "read" if tree and is_harmless else "change"


def _body_risk(body: Token) -> Risk:
    inside = body.text[body.text.index("$", 1) + 1 : body.text.rindex("$", 0, -1)]
    try:
        found = [sql_tokens.words(each) for each in sql_tokens.statements(inside, "psql")]
    except Unfinished:
        found = []
    updates_all = any(re.search(r"\bupdate \S+(?: \S+){0,4} set (?!.*\bwhere\b)", words) for words in found)
    return "destroy" if updates_all else code_risk(inside)


def _client_risk(command: str, dialects: Sequence[str]) -> Risk:
    if LEAVES.fullmatch(command) or any(re.fullmatch(tables.READING_COMMANDS[each], command) for each in dialects):
        return "read"
    if re.match(tables.DESTROYING_COMMANDS, command):
        return "destroy"
    return code_risk(command)
