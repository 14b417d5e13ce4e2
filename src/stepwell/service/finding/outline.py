"""A page's title, alert names, headings, commands and text, as the index wants them.

The reader takes fifty times as long, and settles questions that a search does not have.
"""

import re
from typing import NamedTuple

FRONT_MATTER = r"\A\s*+(---|\+\+\+)[ \t]*\n(.*?)^\1[ \t]*$"
FENCE = r"^[ \t>]*+(`{3,}+|~{3,}+)[^\n`]*+\n(.*?)(?:^[ \t>]*+\1[`~]*+[ \t]*+$|\Z)"
HEADING = r"^ {0,3}(#{1,6})[ \t]++(\S.*)$|^(\w.*+)\n(=|-)\4{2,}+[ \t]*+$"


class Outline(NamedTuple):
    title: str = ""
    alerts: tuple[str, ...] = ()  # that its front matter claims
    headings: tuple[str, ...] = ()
    commands: str = ""
    text: str = ""


def outline(markdown: str) -> Outline:
    front = re.match(FRONT_MATTER, markdown, re.MULTILINE | re.DOTALL)
    settings, body = (front[2], markdown[front.end() :]) if front else ("", markdown)
    pieces = re.split(FENCE, body, flags=re.MULTILINE | re.DOTALL)
    text, fences = "\n".join(pieces[::3]), pieces[2::3]
    text = re.sub(r"\]\([^()\s]*+\)", "]", text)  # where a link leads says little about this page
    found = re.findall(HEADING, text, re.MULTILINE)
    headings = tuple(_plain(marked or underlined) for _, marked, underlined, _ in found)
    first = next((title for title, each in zip(headings, found, strict=True) if each[0] == "#" or each[3] == "="), "")
    title = _setting(settings, "title").strip("'\" \n") or first
    names = re.split(r"[,\n]", _setting(settings, "alerts?"))
    alerts = tuple(filter(None, (name.strip("'\"[]- \t") for name in names)))
    return Outline(title, alerts, headings, "\n".join([*fences, *re.findall(r"`([^`\n]++)`", text)]), text)


def _setting(front_matter: str, key: str) -> str:
    """As it is written, with the lines that go on from it."""
    found = re.search(rf"^{key}[ \t]*[:=](.*(?:\n[ \t-].*)*)", front_matter, re.MULTILINE)
    return re.sub(r"[ \t]#.*", "", found[1]) if found else ""


def _plain(heading: str) -> str:
    return re.sub(r"\{#[\w-]*+\}|<[^<>]*+>|[`*\[\]]", "", heading).rstrip("# \t").strip()
