"""The page's Markdown, rendered for a terminal. Nothing in it is left out, and nothing in it drives the terminal."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import ClassVar, Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement, TableElement
from rich.padding import Padding
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from stepwell.service.text import visible

THEME = {"markdown.code": "cyan", "markdown.block_quote": "yellow", "markdown.link_url": "blue"}
ALERT = re.compile(r"^((?: *>)+ *)\[!(\w+)\]", re.MULTILINE)  # GitHub's admonitions


@lru_cache(maxsize=256)  # a loop shows its sentences again in each round
def render(markdown: str, width: int, colour: bool) -> Sequence[str]:
    page = _Page("", hyperlinks=False)
    # HTML stays as text, since `<pod name>` in a sentence looks like a tag.
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).use(admon_plugin)
    page.parsed = list(
        _simplified(parser.parse(ALERT.sub(lambda found: f"{found[1]}**{found[2].title()}:**", markdown)))
    )
    written = io.StringIO()
    system: Literal["standard"] | None = "standard" if colour else None
    console = Console(file=written, width=width, color_system=system, force_terminal=colour, theme=Theme(THEME))
    console.print(page)
    text = re.sub(r"(?m)^(?:\x1b\[[0-9;]*m| )+$| +$", "", written.getvalue())  # rich pads lines, and tables with lines
    return re.sub(r"\n{3,}", "\n\n", text).strip("\n").split("\n")


def _simplified(tokens: Sequence[Token]) -> Iterator[Token]:
    """In the kinds that rich knows: an admonition is a quotation, and a picture is its address."""
    for token in tokens:
        token.content = visible(token.content)
        if token.type.startswith("admonition_title"):
            yield token.copy(type=token.type.replace("admonition_title", "paragraph"))
        elif token.type.startswith("admonition"):
            yield token.copy(type=token.type.replace("admonition", "blockquote"))
        elif token.type == "image":
            yield Token("text", "", 0, content=f"[picture: {token.content or 'untitled'}] ({token.attrs['src']})")
        elif token.tag == "s":
            yield Token("text", "", 0, content="~~")  # without colour, what is struck out would read as current
        else:
            token.children = token.children and list(_simplified(token.children))
            yield token


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Padding(Text(str(self.text).rstrip(), style="dim", overflow="fold"), (0, 0, 0, 4), expand=False)


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text(self.text.plain, style="bold")


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"  # rich would cut a long word short
            yield table


class _Page(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "fence": _Code,
        "code_block": _Code,
        "heading_open": _Heading,
        "table_open": _Table,
    }
