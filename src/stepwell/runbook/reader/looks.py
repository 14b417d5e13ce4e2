"""Whether a line looks like a shell command. It never asks what is installed."""

import re
from typing import Literal

from stepwell.runbook.shell.arguments import program_name
from stepwell.runbook.shell.behaviour import known_programs

Look = Literal["command", "maybe", "other"]

ENGLISH = frozenset(
    [
        "the",
        "an",
        "is",
        "are",
        "was",
        "were",
        "be",
        "been",
        "has",
        "have",
        "had",
        "not",
        "will",
        "should",
        "must",
        "can",
        "cannot",
        "to",
        "of",
        "for",
        "that",
        "this",
        "these",
        "your",
        "you",
        "it",
        "and",
        "or",
        "sure",
        "with",
        "from",
        "which",
        "if",
        "then",
        "when",
        "failed",
        "successfully",
    ]
)
# How statements start in SQL, in a switch's configuration language and in programming languages.
FOREIGN = (
    r"(?i:select\s.*\bfrom\b|select\s+[*\w]+\s*[(;,]|insert\s+into|update\s+\S+\s+set|delete\s+from|explain\s|vacuum\b"
    r"|(?:create|alter|drop)\s+(?:table|index|database|user|role|extension|schema)|grant\s|show\s|use\s+\w+;|begin;|commit;)"
    r"|(?:configure(?: t\w*)?|conf t|end|enable|write mem\w*)$|(?:interface|vlan|router|switchport|no|snmp-server|do) "
    r"|copy run|\\[a-z]+\+?(?: \w|$)(?<!\\rm \w)|(?:import|def|class|require|puts|const|var|func|package) "
    r"|[\w.:@$\[\]\"'-]+ +[-+|:]?= |[A-Z]\w*(?:::|\.)[A-Za-z]|[\w.:]+\((?!\s*\))|\w+\{\w+ ?[=!]"
)
SCRIPT = r"\.{1,2}/\S|\S*\b(?:s?bin|scripts?|hack)/[^\s/]+$|\S*[\w>]\.(?:sh|bash|py|rb|pl)$"


def is_known(word: str) -> bool:
    return program_name(word) in known_programs() or word.startswith("mkfs.")


def is_foreign(line: str) -> bool:
    return bool(re.match(FOREIGN, line))


def has_shell_features(line: str) -> bool:
    return bool(re.search(r"\s--?[A-Za-z]|\s\|\s*[a-z]|\$[({A-Za-z_]|&&|\s>>? ?[\w/$~]|\\$|\s<[\w<]", line))


def look(line: str) -> Look:
    line = line.strip()
    first, *rest = line.split() or [""]
    if "/" not in first and is_known(first):
        return "command" if first in ("echo", "printf") or not _reads_as_text(line, rest) else "other"
    if re.match(r"[A-Za-z_]\w*(?:\[[^\]]*\])?\+?=|(?:function +[\w:.-]+|[\w:.-]+ *\(\))\s*(?:[{(]|$)", line):
        is_log = len(rest) > 1 and first.islower() and all("=" in word for word in rest[:2]) and "$" not in line
        return "other" if is_log else "command"
    if re.match(r"(?:for|select) +\w+(?: +in\b|;|$)|for *\(\(|case +\S+ +in\b|\[\[ |\(\(", line):
        return "command"
    if grouped := re.match(r"(?:(?:[({!]|(?:if|while|until) )\s*)+", line):
        inside = line[grouped.end() :]
        return look(inside) if inside else "maybe"
    return _look_unknown(line, first, rest)


def _look_unknown(line: str, first: str, rest: list[str]) -> Look:
    if is_known(first.rstrip(";)")) and "/" not in first:
        return "command"
    if (
        is_foreign(line)
        or _reads_as_text(line, rest)
        or first in ENGLISH
        or first.endswith((":", ","))
        or "://" in first
    ):
        return "other"
    if re.match(SCRIPT, first) or re.match(r"\\[a-z]{2,}$", first):
        return "command"
    if re.fullmatch(r"\"?\$\{?\w+\}?[\w/.\"-]*|[a-z_][\w+-]*(?:\.\w+)*;?|\$\(.*|`.*", first):
        return "maybe"
    if re.fullmatch(r">>?\S*", first):
        return "maybe" if len(rest) + len(first.strip(">")[:1]) == 1 else "other"
    is_name = re.fullmatch(r"[\w~/<][\w./<>+-]*", first) and not first.isdigit()
    is_camel_case = re.fullmatch(r"[A-Z]+[a-z]+[A-Z][a-z]+|Rscript", first) and rest
    return "maybe" if is_name and (has_shell_features(line) or is_camel_case) else "other"


def _reads_as_text(line: str, rest: list[str]) -> bool:
    """A sentence, a setting or a row of a table."""
    if rest[:1] in (["="], [":"], ["=>"], ["|"]) and (rest[0] != "|" or line.endswith("|") or "  |" in line):
        return True
    if has_shell_features(line):
        return False
    bare = re.sub(r"\"[^\"]*\"|'[^']*'|<[^<>]*>|\s#.*", "_", line)
    if len(re.findall(r"\S(?: {2,}|\t)", bare)) >= 2:
        return True
    words = bare.split()[1:]
    common = [word in ENGLISH and not (word in ("then", "if", "for") and ";" in bare) for word in words]
    return sum(common) >= 2 or (len(words) > 1 and common[0] and not line.startswith("grep"))


def is_synopsis(command: str) -> bool:
    """Whether it has parts that the reader is to fill in or leave out, which are no placeholders."""
    bare = re.sub(r"\"[^\"]*\"|'[^']*'|\s#.*", "_", command.partition("<<")[0])
    return bool(
        re.search(r"\s\[(?:--?[A-Za-z]|<|[A-Za-z][A-Za-z_ |]{3,}(?:\.\.\.)?\](?!\S))|\s(?:\.\.\.|…)(?!\S)", bare)
    )
