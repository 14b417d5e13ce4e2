"""markdown-it, taught the containers of MkDocs, MyST, Docusaurus, Hugo and Jekyll, and what each of them means."""

import re
from textwrap import dedent
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, fence, html_block
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.colon_fence import colon_fence_plugin

MAX_NESTING = 30  # of lists, quotations and containers

Kind = Literal["group", "tab", "code tabs", "details", "admonition", "code", "picture"]
NAMES: dict[Kind, str] = {
    "group": "tabs tabpane tab-set tabgroup grid grid-item div container only",
    "tab": "tab tabitem tab-item tabbed group-tab",
    "code tabs": "code-group codegroup",
    "details": "details expand collapse collapsible dropdown toggle accordion",
    "admonition": "note warning caution tip hint info danger important attention error alert callout admonition notice"
    " seealso aside margin sidebar topic card grid-item-card deprecated versionadded versionchanged todo",
    "code": "code code-block code-cell sourcecode highlight prompt",
    "picture": "figure image",
}
KINDS = {name: kind for kind, names in NAMES.items() for name in names.split()}
UNTITLED = ("admonition", "alert", "callout", "notice", "aside", "card", "details", "grid-item-card")
OPENING_TAG = re.compile(
    r"<(?P<html>[A-Z]\w*|details)(?P<a>(?:\s[^<>\n]*)?)(?<!/)>|\{\{[<%]\s*(?P<hugo>[\w-]+)(?P<b>[^\n]*?)(?<!/)[>%]\}\}"
    r"|\{%-?\s*(?P<liquid>\w+)(?P<c>[^\n]*?)-?%\}"
)
GITLAB_TAB_MARKS = ("::Tabs", ":::TabTitle", "::EndTabs")
INTERRUPTS = ["paragraph", "reference", "blockquote", "list"]


class Container(NamedTuple):
    kind: Kind
    title: str  # for code, its info string; for a picture, its address
    content: str
    line: int  # of the content, counted from the container's first line


def parser() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_NESTING + 4}).enable("table").disable("inline")
    markdown.use(admon_plugin).use(colon_fence_plugin)
    markdown.block.ruler.at("fence", _fence, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    markdown.block.ruler.at("html_block", raw_html, {"alt": INTERRUPTS[:3]})
    markdown.block.ruler.before("table", "tab", _mkdocs_tab, {"alt": INTERRUPTS})
    markdown.block.ruler.before("table", "gitlab_tab", _gitlab_tab, {"alt": INTERRUPTS})
    markdown.block.ruler.before("table", "tagged", _tagged, {"alt": INTERRUPTS})
    return markdown


def _fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """One that is closed at the end of its last line would turn all the later ones inside out."""
    if silent or not re.match(r"```(?![`m{])", _row(state, start)):
        return fence(state, start, end, silent)
    last = next((line for line in range(start + 1, end) if "```" in _row(state, line)), start)
    is_glued = re.fullmatch(r"[^`]*[^`\s>]```\s*", _row(state, last))
    found = fence(state, start, last + 1 if is_glued else end, silent)
    if found and is_glued and state.line > last:
        token = state.tokens[-1]
        token.content, token.map = (
            token.content.rstrip()[:-3] + "\n",
            [start, last + 2],
        )  # as if closed on the next line
    return found


def raw_html(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Other tags, such as <div>, would swallow a fence that follows with no blank line."""
    position = state.bMarks[start] + state.tShift[start]
    is_raw = state.src.startswith(("<!--", "<pre>", "<pre ", "<script>", "<script ", "<style"), position)
    return is_raw and html_block(state, start, end, silent)


def _row(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _push(state: StateBlock, container: Container, start: int, end: int) -> bool:
    token = state.push("container", "", 0)
    token.meta, token.map = {"container": container}, [start, end]
    state.line = end
    return True


def _mkdocs_tab(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not state.src.startswith("===", state.bMarks[start] + state.tShift[start]):
        return False
    found = re.fullmatch(r"""===[!+]{0,2} +["'“](.*)["'”]\s*""", _row(state, start))
    if not found or silent:
        return bool(found)
    last = start + 1
    while last < end and (state.isEmpty(last) or state.sCount[last] > state.sCount[start]):
        last += 1
    content = state.getLines(start + 1, last, state.sCount[start] + 4, True)
    return _push(state, Container("tab", found[1], content, 1), start, last)


def _gitlab_tab(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Between `::Tabs` and `::EndTabs`, each `:::TabTitle` ends the tab before it."""
    if not state.src.startswith(GITLAB_TAB_MARKS, state.bMarks[start] + state.tShift[start]):
        return False
    mark, _, title = _row(state, start).strip().partition(" ")
    if silent:
        return True
    if mark != ":::TabTitle":
        state.line = start + 1
        return True
    last = start + 1
    while last < end and not _row(state, last).startswith(GITLAB_TAB_MARKS):
        last += 1
    content = state.getLines(start + 1, last, state.sCount[start], True)
    return _push(state, Container("tab", title.strip(), content, 1), start, last)


def _tagged(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """From an opening tag at the start of a line to the tag that closes it."""
    found = OPENING_TAG.match(state.src, state.bMarks[start] + state.tShift[start], state.eMarks[start])
    name = found and (found["html"] or found["hugo"] or found["liquid"])
    if not found or not name or name.lower() not in KINDS or state.is_code_block(start):
        return False
    tags = re.compile(rf"(?:<|\{{\{{[<%]\s*|\{{%-?\s*)(/\s*|end)?{name}(?![\w-])[^<>}}\n]*(?:>\}}\}}|\}}\}}?|>)")
    last, closing = _closing(state, tags, start, end)
    if not closing or silent:
        return bool(closing)
    rows = state.getLines(start, last + 1, state.blkIndent, False)
    inside = rows[rows.index(found[0]) + len(found[0]) : rows.rindex(closing[0])]
    first, newline, rest = inside.partition("\n")
    after = rows[rows.rindex(closing[0]) + len(closing[0]) :]
    content = first.strip() + newline + dedent(rest).rstrip(" ") + after
    return _push(state, _named(name.lower(), found["a"] or found["b"] or found["c"] or "", content), start, last + 1)


def _closing(state: StateBlock, tags: re.Pattern[str], start: int, end: int) -> tuple[int, re.Match[str] | None]:
    depth = 0
    for line in range(start, end):
        for tag in tags.finditer(state.src, state.bMarks[line], state.eMarks[line]):
            depth += -1 if tag[1] else 1
            if depth <= 0 or depth > MAX_NESTING:  # giving up keeps a page of unclosed tags linear
                return line, tag if depth <= 0 else None
    return end, None


def _named(name: str, arguments: str, content: str) -> Container:
    given = dict(re.findall(r"""(\w+)=\{?["']([^"'\n]*)""", arguments))
    title = next((given[key] for key in ("label", "title", "name", "header", "summary") if key in given), "")
    title = title or next(iter(given.values()), "") or arguments.strip().strip("\"'")
    if summary := re.match(r"\s*<summary[^<>]*>(.{0,1000}?)</summary>", content, re.DOTALL):
        title, content = " ".join(summary[1].split()), "\n" * summary[0].count("\n") + content[summary.end() :]
    if KINDS[name] == "code":
        return Container("code", title.partition(" ")[0], content.removeprefix("\n"), int(content.startswith("\n")))
    if "codelang" in given:
        content = f"```{given['codelang']}{content.rstrip()}\n```"
    return Container(KINDS[name], _title(name, title), content, 0)


def _title(name: str, title: str) -> str:
    if KINDS.get(name, "admonition") != "admonition" or name in UNTITLED:
        return title[:1].upper() + title[1:] if KINDS.get(name) == "admonition" else title
    return ": ".join(filter(None, [name.replace("seealso", "see also").capitalize(), title]))


def container(token: Token) -> Container | None:
    """What the token holds, unless it is plain code."""
    if token.type == "container":
        found: Container = token.meta["container"]
        return found
    if token.type == "fence" and not token.info.lstrip().startswith("{"):
        return None
    braced, bare, title = re.findall(r"\s*(?:\{\.?([\w-]*)[^{}]*\}|([\w-]*))\s*(.*)", token.info)[0]
    name = (braced or bare).lower()
    if token.type == "fence" and (name not in KINDS or token.info.lstrip().startswith("{.")):
        return None
    options = re.findall(r"(?:[ \t]*:[\w-]+:.*\n)*", token.content)[0]
    content, kind = token.content[len(options) :], KINDS.get(name, "admonition" if name else "group")
    title = re.sub(r"^\[(.*)\]$", r"\1", title.strip())
    if kind == "code" and (caption := re.search(r":caption: *`?([^\s`\"]+)`?\n", options)):
        title += f' title="{caption[1]}"'
    return Container(kind, _title(name, title) if name else "", dedent(content), 1 + options.count("\n"))
