"""Prose as plain CommonMark, which renders the same with no definitions, plugins or HTML."""

import re
from collections.abc import Mapping

from stepwell.runbook.reader.markup.sentences import CODE

MARKS = {"b": "**", "strong": "**", "summary": "**", "i": "*", "em": "*", "del": "~~", "s": "~~", "br": " ", "td": " "}
MARKS |= dict.fromkeys(("th", "tr", "li", "p"), " ") | dict.fromkeys(("kbd", "tt"), "`")
HTML = (
    "a abbr blockquote center code col colgroup dd details div dl dt figcaption figure font h1 h2 h3 h4 h5 h6 hr ins"
    " iframe img mark nobr ol picture pre section small source span sub sup table tbody thead u ul video"
    " Tabs TabItem Tab Admonition"
)
INLINE = (
    rf"{CODE}|\\[!-~]|<(?:[a-z][\w+.-]{{1,30}}:[^\s<>]*|[\w.+-]+@[\w.-]+)>|\]\(<[^<>\n]*>"
    r"|(?P<tagged><code>[^<>`]+</code>)|<a\s[^<>]*?href=[\"'](?P<href>[^\"'<>]*)[^<>]*>(?P<linked>[^<>]{0,500})</a>"
    r"|(?P<tag></?(?P<name>[A-Za-z][A-Za-z\d]*)(?:\s+[\w:-]+=[^<>]{0,1000}|\s*/| open| markdown)?>)|"
    r"(?P<angle><(?=[\w/!?]))"
    r"|(?P<label>\[(?:[^\[\]]){1,500}\])(?:\[(?P<reference>[^\[\]]{0,200})\]|(?![(:]))"
)


def plain(source: str, references: Mapping[str, str]) -> str:
    def replaced(found: re.Match[str]) -> str:
        if found["label"]:
            name = " ".join((found["reference"] or found["label"][1:-1]).upper().split())
            if name in references:
                return found["label"] + _address(references[name])
            return f"[{plain(found[0][1:-1], {})}]" if "<" in found[0] else found[0]
        if found["tagged"]:
            from html import unescape

            return f"`{unescape(found[0][6:-7])}`"
        if found["href"] is not None:
            return f"[{found['linked'].strip()}]{_address(found['href'])}"
        return _html(found["name"], found[0]) if found["tag"] else "\\<" if found["angle"] else found[0]

    source = re.sub(r"\A\[!(\w+)\][+-]?", lambda alert: f"**{alert[1].capitalize()}**", source)
    if "<" in source or (references and "[" in source):
        source = re.sub(INLINE, replaced, source, flags=re.DOTALL)
    return "\n".join(filter(None, (row.lstrip() for row in source.strip().split("\n"))))


def _address(target: str) -> str:
    return f"(<{target}>)" if re.search(r"[\s()]", target) else f"({target})"


def _html(name: str, tag: str) -> str:
    """Anything but a known tag is a placeholder such as <pod>, which a renderer would swallow."""
    if name in MARKS:
        return MARKS[name]
    if source := re.search(r"\bsrc=[\"']([^\"']+)", tag):
        label = re.search(r"\balt=[\"']([^\"'\[\]]*)", tag)
        return f"![{label[1] if label else ''}]{_address(source[1])}"
    is_bare_word = tag == f"<{name}>" and name in ("source", "section", "code", "figure", "picture")
    return "" if name in HTML.split() and not is_bare_word else f"\\{tag}"


def fenced(text: str, language: str = "") -> str:
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{ticks}{language}\n{text.rstrip()}\n{ticks}"


def cells(row: str) -> list[str]:
    """A pipe in code does not end its cell, escaped or not: half a pipeline must not be taken for the command."""
    found = [""]
    code = r"``.{1,2000}?``|`[^`]{1,2000}`|<code>[^<]{1,2000}</code>"
    for piece in re.findall(rf"(?:{code}|\\.|[^|])+|\|", row.strip().removeprefix("|")):
        if piece == "|":
            found.append("")
        else:
            found[-1] = piece.replace("\\|", "|").strip()
    return found[:-1] if row.rstrip().endswith("|") and not found[-1] else found


def table(rows: list[list[str]]) -> str:
    width = max(map(len, rows))
    lines = [[cell.replace("|", "\\|") for cell in row] + [""] * (width - len(row)) for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [lines[0], ["---"] * width, *lines[1:]])
