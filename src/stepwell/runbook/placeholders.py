"""Placeholders in brackets, such as `<pod name>`: telling them from redirections, markup, templates and patterns."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from stepwell.runbook.program import Slot
from stepwell.shellsyntax.words import BLANK, Line

INSIDE = r"\$?[\w./#](?:[^<>\n\"'`$;&\\]|(?<=\w)'(?=s )){0,120}"
CANDIDATE = (
    rf"<<(?P<double>[\w -]{{1,80}})>>(?![ \t]*[\w$/~.])"
    rf"|(?<![<\\])(?<!\(\?)(?<!\(\?P)<(?P<single>{INSIDE})(?<!\s)>"
    r"|(?<=')<(?P<quoting>(?=[^<>\n=]{0,120} )[\w\" :.-]{1,120})>(?=')"
    r"|(?<!<)< ?(?P<padded>\w[\w .-]{0,80}) >(?=[ \t]*(?:$|[|;)]|-\w))"  # as redirections, this would make no sense
)
# What programs print and people search for, and tags that need no closing.
LITERAL = frozenset({"none", "nil", "null", "unknown", "pending", "invalid", "unset", "defunct", "br", "hr", "p", "li"})


NAMING = (
    r"(?i:name|id\b|\bip\b|host|path|url|key|token|user|number|version|slug|date|port|your|descri|env(?:ironment)?\b)"
    r"|^[A-Z]+_[A-Z_]+$"
)
# By the bracket that starts it: a pattern for the whole, with the name inside, and the reason.
TEMPLATES = (
    (
        "{{",
        r"(?<!\$)\{\{-? *(?:\$|\.(?:Common|Group|External)?)(?i:\w*labels|annotations)\.(\w+) *-?\}\}",
        "an alert fills it in",
    ),
    ("{{", r"(?<!\$)\{\{-? *\$(value|externalURL)\b[^{}\n]{0,80}\}\}", "an alert fills it in"),
    (
        "{{",
        r"(?<!\$)\{\{ *(?!(?:end|else|json|println|now)\b)([A-Za-z][\w.-]{0,80}(?: [-+] \d+)?) *\}\}",
        "the site fills it in",
    ),
    ("{{", r"\{\{[<%] *(?:param|skew)? *\"?([\w.-]{1,80})\"? *[>%]\}\}", "the site fills it in"),
    ("<%=", r"<%= *([\w.]{1,80}) *%>", "the site fills it in"),
    (
        "{",
        r"(?<![$%@^{\\])\{(?!(?:end|print|next|exit|range|[a-z])\b)([A-Za-z](?:[\w -]|, ){0,80}\w)\}(?![}<>])",
        "it is in braces",
    ),
    (
        "[",
        r"(?<![\[\\$])\[(?!(?i:options?|flags|args|\w-\w)\b|\w-\w)"
        r"([A-Za-z][\w |-]{0,80}\w|\w+:\w+@|[nN])\](?![\]=+*{])",
        "it is in square brackets",
    ),
    (
        "|",
        r"(?<=[\w-] )(?<! in )(?<!do )(?<!then )(?<!if )\(([\w-]+(?: ?\| ?[\w-]+)+)\)(?= |$)",
        "it lists what may stand there",
    ),
)


def candidates(text: str) -> list[Slot]:
    """All that may be placeholders in angle brackets, in order."""
    slots = []
    for found in re.finditer(CANDIDATE, text, re.MULTILINE) if "<" in text else ():
        name = found[found.lastindex or 0].strip("$ ")
        redirects = re.search(r" [12]$", name) and re.match(r"[&/>\w]", text[found.end() : found.end() + 1])
        if name and not redirects and "||" not in name:
            slots.append(Slot(name, *found.span()))
    return slots


def bracketed(text: str) -> list[Slot]:
    """Those, and the placeholders in other brackets."""
    slots = list(_templates(text, TEMPLATES[:5]))
    slots += [each._replace(reason="it is in angle brackets") for each in candidates(masked(text, slots))]
    slots.sort(key=lambda slot: slot.start)
    return sorted([*slots, *_templates(masked(text, slots), TEMPLATES[5:])], key=lambda slot: slot.start)


def _templates(text: str, kinds: Iterable[tuple[str, str, str]]) -> Iterator[Slot]:
    slots: list[Slot] = []
    for bracket, pattern, reason in kinds:
        for found in re.finditer(pattern, text) if bracket in text else ():
            before, name = text[max(0, found.start() - 200) : found.start()].rpartition("\n")[2], found[1]
            if bracket == "[" and re.search(r"\b(?:rake|rails) .*\w$", before):  # an argument of a task
                if re.search(NAMING, name) or re.fullmatch(r"[a-z]+(?:_[a-z]+)+", name):
                    slots.append(Slot(name, *found.span(1), reason=reason))
            elif _is_blank(bracket, name, before):
                slots.append(Slot(name, *found.span(), reason=reason))
    return iter(_apart(sorted(slots, key=lambda slot: slot.start)))


def _apart(slots: list[Slot]) -> list[Slot]:
    return [slot for at, slot in enumerate(slots) if not at or slots[at - 1].end <= slot.start]


def _is_blank(bracket: str, name: str, before: str) -> bool:
    if bracket == "{{":
        return "ansible" not in before
    if bracket == "<%=":
        return True
    if re.search(r"\b(?:awk|jq|yq|sed|tr|e?grep|xargs|parallel)\b[^|]*$|--query|jsonpath|\$\{[^}]*$|\bf['\"]", before):
        return False
    if bracket == "{" and name in ("owner", "repo", "branch") and "gh api" in before:  # gh fills these in
        return False
    is_word = bool(re.fullmatch(r"[nN]|(?=.*[aeiou])[a-z]{5,}", name))  # and no set of characters, as in `disk-[abc]`
    stands_alone = before[-1:] in (" =/-" if bracket == "{" else " =-" if is_word else " =") and bool(before.strip())
    is_index = bracket == "[" and (re.search(r"[\w\]]$", before) or not before.strip())
    return not is_index and (stands_alone or bool(re.search(NAMING, name)))


def masked(text: str, slots: Iterable[Slot]) -> str:
    parts, position = [], 0
    for slot in slots:
        parts += [text[position : slot.start], BLANK * (slot.end - slot.start)]
        position = slot.end
    return "".join(parts) + text[position:]


def confirmed(text: str, slots: list[Slot], lines: list[Line]) -> list[Slot]:
    """Outside quotes, a candidate is a placeholder, since it must not reach bash. Inside, it may be plain text."""
    comments = sorted(span for line in lines for span in line.comments)
    quoted = sorted(span for line in lines for span in line.quoted)
    closed = set(re.findall(r"</([\w:.-]+)>", text))
    return [
        slot
        for slot in slots
        if not covers(comments, slot.start)
        and not (covers(quoted, slot.start) and _is_text(text[slot.start : slot.end], slot.name, closed))
    ]


def covers(spans: Sequence[tuple[int, int]], position: int) -> bool:
    index = bisect_right(spans, position, key=lambda span: span[0])
    return index > 0 and position < spans[index - 1][1]


def _is_text(written: str, name: str, closed: set[str]) -> bool:
    if not written.startswith("<") or written.startswith("<%"):
        return written[0] in "[{" and not written.startswith("{{") and not re.search(NAMING, name)
    markup = name.split()[0] in closed or name.startswith("/") or name.endswith("/")
    return markup or name.lower() in LITERAL or bool(re.search(r"[={}\[*+]|://|@[\w-]+\.|^[\d.#]", name))


def is_blank_in_text(text: str, slot: Slot) -> bool:
    """Outside a shell, most brackets are the language's own."""
    written = text[slot.start : slot.end]
    if written.startswith(("[", "{")):
        return bool(re.match(r"\{\{-? *\$", written)) or (
            written[:2] != "{{" and bool(re.search(r" |^[A-Z_]+$", slot.name)) and bool(re.search(NAMING, slot.name))
        )
    closed = f"</{slot.name.split()[0]}>" in text[slot.end : slot.end + 20_000]
    return (
        not written.startswith("<%")
        and not closed
        and not _is_text(written, slot.name, set())
        and text[slot.start - 1 : slot.start] != "#"
    )
