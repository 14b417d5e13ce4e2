"""Whether a line looks like a shell command. It never asks what is installed."""

import re
from typing import Literal

from stepwell.runbook import placeholders
from stepwell.shellsyntax.arguments import program_name
from stepwell.shellsyntax.behaviour import known_programs

LineKind = Literal["command", "maybe", "wordy", "other"]  # wordy: it starts like a command and goes on like a sentence

ENGLISH = """
the an is are was were be been has have had not will should must can cannot to of for that this these your you it and or
sure with from which if then when failed successfully
"""
# How statements start in SQL, in a switch's configuration language and in programming languages.
FOREIGN = (
    r"(?i:select\s.*\bfrom\b|select\s+[*\w]+\s*[(;,]|insert\s+into|update\s+\S+\s+set|delete\s+from|explain\s|vacuum\b"
    r"|(?:create|alter|drop)\s+(?:table|index|database|user|role|extension|schema)|grant\s|show\s|use\s+\w+;"
    r"|begin;|commit;)"
    r"|(?:configure(?: t\w*)?|conf t|end|enable|write mem\w*)$|(?:interface|vlan|router|switchport|no|snmp-server|do) "
    r"|copy run|\\[a-z]+\+?(?: \w|$)(?<!\\rm \w)|(?:import|def|class|require|puts|const|var|func|package) "
    r"|[\w.:@$\[\]\"'-]+ +[-+|:]?= |[A-Z]\w*(?:::|\.)[A-Za-z]|[\w.:]+\((?!\s*\))|\w+\{\w+ ?[=!]"
    # A comparison of metrics, some lines of configuration, and what ls and kubectl print.
    r"|(?=\w*_)\w++ *[<>!=]=? *[\d.]+$"
    r"|nameserver |(?:server|pool) \S+ iburst|total \d+\w?$|[a-z.]+ \"[^\"]+\" [a-z]+ed$"
)
# A switch has an `ip` command too.
SWITCH_IP = r"ip (?:ssh|dns|domain\S*|name-server|access-\S+|helper\S*|ospf|igmp|pim|dhcp|routing|(?:route|address) \d)"
GENERATED = r"[\w-]{0,60}?(?=[a-f]{0,7}\d)[\da-f]{8}[\w-]*"  # an id alone on its line is what a command printed
SCRIPT = r"\.{1,2}/\S|\S*\b(?:s?bin|scripts?|hack)/[^\s/]+$|\S*[\w>]\.(?:sh|bash|py|rb|pl)$"


def is_known(word: str) -> bool:
    name = program_name(word)
    is_tool = name.endswith(("ctl", "-cli", "-rake", "-rails", "-psql")) and name.replace("-", "").isalpha()
    return name in known_programs() or name.startswith("mkfs.") or (is_tool and name.islower())


def is_foreign(line: str) -> bool:
    return bool(re.match(FOREIGN, line))


def has_shell_features(text: str) -> bool:
    pattern = r"\s--?[A-Za-z]|\s\|\s*[a-z]+ |\$[({A-Za-z_]|&& [a-z.]+ |\s>>? ?[\w/$~]|\\$|\s<<|\s<[\w -]+>"
    return bool(re.search(pattern, text.partition("\n")[0]))


def classify(line: str) -> LineKind:
    line = line.strip()
    first, *rest = line.split() or [""]
    if first in ("[", ".", ":") and not re.match(r"\[ .*[-$=].* \]|\. \S|:($| [>\"$#])", line):
        return "other"
    if first == "ip" and re.match(SWITCH_IP, line):
        return "other"
    if ("/" not in first or (rest and first.startswith(("/opt/", "/usr/")))) and is_known(first):
        if first in ("echo", "printf", "logger") or (len(rest) < 3 and rest[:1] != ["="] and not _is_wordy(line)):
            return "command"
        return "other" if _is_tabular(line, rest) else "wordy" if _is_wordy(line) else "command"
    if re.match(r"[A-Za-z_]\w*(?:\[[^\]]*\])?\+?=|(?:function +[\w:.-]+|[\w:.-]+ *\(\))\s*(?:[{(]|$)", line):
        is_log = len(rest) > 1 and first.islower() and all("=" in word for word in rest[:2]) and "$" not in line
        return "other" if is_log and re.match(r"(?:time|ts|level|t|type)=", first) else "command"
    if re.match(r"(?:for|select) +\w+(?: +in\b|;|$)|for *\(\(|case +\S+ +in\b|\[\[ |\(\(", line):
        return "command"
    if grouped := re.match(r"(?:(?:[({!]|(?:if|while|until) )\s*)+", line):
        return classify(line[grouped.end() :])
    return _classify_unknown(line, first, rest)


def _classify_unknown(line: str, first: str, rest: list[str]) -> LineKind:
    if "/" not in first and (glued := re.match(r"(\w[\w.-]*)[;)|&<>]", first)) and is_known(glued[1]):
        return "command"
    if (
        is_foreign(line)
        or _is_tabular(line, rest)
        or first in ENGLISH.split()
        or first.endswith((":", ","))
        or "://" in first
        or re.fullmatch(GENERATED, line)
        or re.match(r"/[a-z-]+ [A-Za-z]", line)  # for a chat's bot
    ):
        return "other"
    if not rest and re.fullmatch(r"/(?:opt|usr)/[\w/.-]*/[a-z]+(?:[-_]\w+)+", first):
        return "maybe"
    if re.match(SCRIPT, first) or re.match(r"\\[a-z]{2,}$", first):
        return "wordy" if _is_wordy(line) else "command"
    if re.fullmatch(r"\"?\$\{?\w+\}?[\w/.\"-]*|[a-z_][\w+-]*(?:\.\w+)*;?|\"?\$[({].*|`.*", first):
        return "wordy" if _is_wordy(line) else "maybe"
    if re.fullmatch(r">>?\S*", first):
        return "maybe" if len(rest) + len(first.strip(">")[:1]) == 1 else "other"
    is_name = re.fullmatch(r"[A-Za-z~/<][\w./<>+-]*", first) and rest
    is_camel_case = re.fullmatch(r"[A-Z]+[a-z]+[A-Z][a-z]+|Rscript", first) and len(rest) > 1
    has_options = re.search(r"^\S+(?: [a-z]+)* --?[a-z]", line) or ("/" in first[:-1] and has_shell_features(line))
    return "maybe" if is_name and (has_options or is_camel_case) else "other"


def _bare(line: str) -> str:
    return re.sub(r"\"[^\"]*\"|'[^']*'|<[^<>]*>|\[\w[\w ]*\]|\s#.*", "_", line[:1000])


def _is_tabular(line: str, rest: list[str]) -> bool:
    """A setting, or a row of a table."""
    if rest[:1] in (["="], [":"], ["=>"]) or (rest[:1] == ["|"] and line.endswith("|")):
        return True
    return not has_shell_features(line) and len(re.findall(r"\S(?: {2,}|\t)", _bare(line))) >= 2


def _is_wordy(line: str) -> bool:
    if has_shell_features(line) or re.search(r"[;|]", bare := _bare(line)):
        return False
    common = [word in ENGLISH.split() for word in bare.split()[1:]]
    return sum(common) >= 2 or (len(common) > 1 and common[0] and not line.startswith("grep"))


def is_synopsis(command: str) -> bool:
    """Whether it has parts that the reader is to fill in or leave out, which are no placeholders."""
    bare = re.sub(
        r"\"[^\"]*\"|'[^']*'|\s#.*",
        "_",
        placeholders.masked(command, placeholders.bracketed(command)).partition("<<")[0],
    )
    optional = r"\[(?:--?[A-Za-z]|<|[A-Za-z][A-Za-z_ |]{3,}(?:\.\.\.)?\](?!\S))"
    return bool(re.search(rf"\s(?:{optional}|\{{[\w-]+ ?\| ?[\w |-]+\}}|(?:\.\.\.|…)(?!\S))", bare))
