"""The three risks, and a guess between the graver two for commands and code that no table knows."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from stepwell.shellsyntax.arguments import operands, program_name
from stepwell.shellsyntax.tables.ratings import DESTROYING_WORDS

Risk = Literal["read", "change", "destroy"]
RISKS: tuple[Risk, ...] = ("read", "change", "destroy")
DESTROYING_CODE = (
    r"(?i)\b(?:drop\s+\w+|delete\s+from|truncate\s|pg_(?:terminate|cancel)_backend|pg_drop_\w+|kill\s+\d|flush_?(?:all|db)"
    r"|rmtree|rm\s+-\w|os\.(?:remove|unlink|kill))|\.(?:destroy|delete|drop|remove|unlink|rm)(?:_all|[A-Z]\w+)?\b(?!\.)"
    r"|(?:^|[\n;])[ \t]*+(?:del|unlink|shutdown)(?:\s|;|$)"
)


def gravest(risks: Iterable[Risk]) -> Risk:
    return max(risks, key=RISKS.index, default="read")


def guess(word: str, arguments: Sequence[str]) -> Risk:
    """For a program that the table does not know: `destroy` if its words say so."""
    names = [
        each.rpartition("/")[2] for each in (word, *operands(program_name(word), arguments)[:6]) if " " not in each
    ]
    destroying = r"--(delete|remove|purge|destroy|wipe|restart|drop|erase|kill|prune|truncate|flush)[\w-]*"
    names += [each for each in arguments if re.fullmatch(destroying, each)]
    if names_destruction(" ".join(name.partition("=")[0] for name in names)):
        return "destroy"
    return code_risk("\n".join(each for each in arguments if " " in each or "(" in each))


def code_risk(code: str) -> Risk:
    """For SQL or a script in another language."""
    return "destroy" if code and re.search(DESTROYING_CODE, code) else "change"


def words_of(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))


def names_destruction(text: str) -> bool:
    words = words_of(text)
    return {"power", "off"} <= words or not words.isdisjoint(DESTROYING_WORDS)
