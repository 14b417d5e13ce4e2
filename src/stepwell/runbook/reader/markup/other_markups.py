"""Files in another markup, which would be read as Markdown with no steps."""

from pathlib import PurePosixPath
from shlex import quote

from stepwell.engine.text import BadInput

# By suffix: its name, and pandoc's. Most releases of pandoc cannot read AsciiDoc, but all read DocBook.
MARKUPS = {
    **dict.fromkeys((".rst", ".rest"), ("reStructuredText", "rst")),
    **dict.fromkeys((".adoc", ".asciidoc", ".asc"), ("AsciiDoc", "docbook")),
    **dict.fromkeys((".html", ".htm"), ("HTML", "html")),
    **dict.fromkeys((".wiki", ".mediawiki"), ("MediaWiki markup", "mediawiki")),
    ".org": ("Org markup", "org"),
    ".textile": ("Textile", "textile"),
    ".tex": ("LaTeX", "latex"),
    ".ipynb": ("a Jupyter notebook", "ipynb"),
}


def refuse(file: str) -> None:
    path = PurePosixPath(file)
    if found := MARKUPS.get(path.suffix.lower()):
        name, reader = found
        command = f"pandoc -f {reader} -t gfm -o {quote(str(path.with_suffix('.md')))}"
        command = (
            f"asciidoctor -b docbook -o - {quote(file)} | {command}"
            if reader == "docbook"
            else f"{command} {quote(file)}"
        )
        raise BadInput(f"this is {name}, and a runbook is Markdown. Convert it with: {command}", file)
