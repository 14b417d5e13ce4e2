"""The files around a page, as its links and commands name them."""

import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from stepwell.engine.text import BadInput
from stepwell.runbook.check import Finding
from stepwell.runbook.check.markup import Link, Markup
from stepwell.runtime.launch.loading import load_text
from stepwell.service.finding.files import MARKDOWN, walk

NOT_OURS = r"[A-Za-z][\w+.-]*:|//|/#|~/|.*(?:\{\{|\{%|<%|\$\{|%7B%7B|%3C%)"  # it has a scheme, or the site fills it in
# What a site makes a page of, for an address with no suffix or with .html.
SOURCES = (".md", ".markdown", ".mdx", ".html", ".html.md", ".html.md.erb", ".html.erb", ".erb", ".rst", ".adoc")
INDEXES = ("index", "_index", "README")
STATIC = ("", "static", "public", "assets")  # folders whose files a site serves at its top
MOST_COMPARED = 200
MOST_FILES = 500_000  # without git, a page's folder may be someone's home


class Project:
    """A repository; or without one, a folder. Paths are absolute and normal."""

    def __init__(self, root: Path, is_repository: bool) -> None:
        self._root, self._is_repository = root, is_repository
        self._markups: dict[Path, Markup | None] = {}

    def has_script(self, page: Path, path: str) -> bool:
        """A page seldom says from which directory it is run, so that may be any."""
        tail = re.sub(r"^(?:\.\.?/)+", "", path)
        if any(os.path.lexists(folder / path) for folder in (page.parent, Path.cwd())):
            return True
        return any(f"/{each}".endswith(f"/{tail}") for each in self._by_name.get(Path(path).name.lower(), ()))

    def dead(self, page: Path, markup: Markup, link: Link) -> Finding | None:
        if re.match(NOT_OURS, link.target):
            return None
        address, _, anchor = link.target.partition("#")
        path = unquote(address.partition("?")[0])
        if "/" not in path and "." not in path and self._has_labels(page):
            return None
        if not path:
            return _dead_anchor(link, unquote(anchor), markup, "this page")
        if (target := next(filter(os.path.exists, self._candidates(page, path, link.by_name)), None)) is None:
            return self._dead_link(page, path, link) if self._is_judged(page, path, link.by_name) else None
        if anchor and target.suffix.lower() in MARKDOWN and (theirs := self._markup(target)):
            return _dead_anchor(link, unquote(anchor), theirs, target.name)
        return None

    def _has_labels(self, page: Path) -> bool:
        """In MyST, `#name` or `name` may be a label on any page, and the site's own build checks that."""
        return any((top / name).is_file() for top in self._above(page) for name in ("myst.yml", "conf.py"))

    def _above(self, page: Path) -> list[Path]:
        return [folder for folder in page.parents if folder.is_relative_to(self._root)]

    def _candidates(self, page: Path, path: str, by_name: bool) -> Iterator[Path]:
        """The files that it may mean: on GitHub, or on a site that gives each page a folder of its own.

        Middleman, whose pages end in .html.md, looks for a picture from the top of the site.
        """
        tops = self._above(page)
        is_source = path.lower().endswith(MARKDOWN)
        if path.startswith("/"):
            bases = [top / each for each in STATIC for top in reversed(tops)]
        else:
            from_top = by_name or (".html." in page.name and Path(path).suffix not in ("", ".html", *MARKDOWN))
            bases = [page.parent, *(tops if from_top else [] if is_source else [page.with_suffix("")])]
        for target in (Path(os.path.normpath(base / path.lstrip("/"))) for base in bases):
            stem = str(target).removesuffix(".html")
            yield from [target] * (not os.path.isdir(target))  # noqa: PTH112 - Path.is_dir raises for a name that is too long
            if not is_source:
                yield from (Path(stem + suffix) for suffix in SOURCES)
                yield from (Path(stem, name + suffix) for name in INDEXES for suffix in SOURCES)
                yield from self._lowered(Path(f"{stem}.md"))
            yield target
        if by_name and "/" not in path:
            yield from (
                self._root / each for name in (path, f"{path}.md") for each in self._by_name.get(name.lower(), ())
            )

    def _lowered(self, source: Path) -> Iterator[Path]:
        """Hugo's addresses are in lower case."""
        same = (self._root / each for each in self._by_name.get(source.name.lower(), ()))
        return (each for each in same if str(each).lower() == str(source).lower())

    def _is_judged(self, page: Path, path: str, by_name: bool) -> bool:
        """A site may make pages that have no file, and `../../issues` is the forge's."""
        if path.startswith("/"):
            return by_name or path.lower().endswith(MARKDOWN)
        first = re.match(r"(?:\.\.?/)*[^/.][^/]*(?=/.)", path)
        folders = [os.path.normpath(each / first[0]) for each in (page.parent, page.with_suffix(""))] if first else []
        if folders and not Path(path).suffix and not any(map(os.path.isdir, folders)):
            return False  # another part of the site
        return not self._is_repository or Path(os.path.normpath(page.parent / path)).is_relative_to(self._root)

    def _dead_link(self, page: Path, path: str, link: Link) -> Finding:
        namesakes = self._by_name.get(Path(path).name.lower(), ())
        moved = (
            f"; did you mean {os.path.relpath(self._root / namesakes[0], page.parent)}?" if len(namesakes) == 1 else ""
        )
        return Finding(link.line, f"dead link: there is no {path}{moved}", "dead-link", subject=link.target)

    def _markup(self, page: Path) -> Markup | None:
        if page not in self._markups:
            try:
                self._markups[page] = Markup(load_text(page))
            except BadInput:
                self._markups[page] = None
        return self._markups[page]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """Every file's path from the root, by its name in lower case."""
        found: dict[str, list[str]] = {}
        for path, entry in islice(walk(self._root, ("",)), MOST_FILES):
            found.setdefault(entry.name.lower(), []).append(path)
        return found


def _dead_anchor(link: Link, anchor: str, markup: Markup, page: str) -> Finding | None:
    wanted, anchors = anchor.lower().removeprefix("user-content-"), markup.anchors
    if not wanted or anchors is None or wanted in anchors or re.match(r"l\d+(?:-l?\d+)?$|:~:|fn[:-]|__", wanted):
        return None
    close = get_close_matches(wanted, list(anchors)[:MOST_COMPARED], 1, 0.75)
    message = f"dead anchor: {page} has no #{anchor}" + "".join(f"; did you mean #{each}?" for each in close)
    return Finding(link.line, message, "dead-anchor", subject=link.target)
