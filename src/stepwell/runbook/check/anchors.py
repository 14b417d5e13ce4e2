"""The anchors that a page's headings get. A page is read in more than one place, so any renderer's will do."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from unicodedata import category, normalize


def _github(title: str) -> str:
    """Also Hugo's and Docusaurus's."""
    return "".join(each for each in title.lower() if each in "_- " or category(each)[0] in "LMN").replace(" ", "-")


def _gitlab(title: str) -> str:
    return re.sub("-+", "-", _github(title))


def _mkdocs(title: str) -> str:
    title = re.sub(r":[a-z][\w+-]*:", "", title)  # an icon
    plain = re.sub(r"[^\w\s-]", "", normalize("NFKD", title).encode("ascii", "ignore").decode())
    return re.sub(r"[-\s]+", "-", plain.strip().lower())


def _middleman(title: str) -> str:
    """Also Sphinx's."""
    return re.sub(r"[\W_]+", "-", title.lower()).strip("-")


# Each with what joins a repeated one to its number.
STYLES: tuple[tuple[Callable[[str], str], str], ...] = (
    (_github, "-"),
    (_gitlab, "-"),
    (_mkdocs, "_"),
    (_middleman, "-"),
)


def of_headings(titles: Iterable[str]) -> dict[str, None]:
    """GitHub's come first."""
    anchors, titles = dict[str, None](), list(titles)
    for slug, joint in STYLES:
        seen: Counter[str] = Counter()
        for base in map(slug, titles):
            anchors[f"{base}{joint}{seen[base]}" if seen[base] else base] = None
            seen[base] += 1
    return anchors
