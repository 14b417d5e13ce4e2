"""Which page of a folder an alert means. A near miss is no answer, since the page will be run."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote

from stepwell.engine.names import loosely
from stepwell.service.finding.index import Index, address


class Page(NamedTuple):
    file: str  # relative to the folder
    section: str = ""  # an anchor or a heading, which the page may lack


def runbook_url(annotations: Mapping[str, str]) -> str:
    """Teams also spell it `runbook` or `runbookURL`, and give a path in place of a URL."""
    given = {loosely(name): value for name, value in annotations.items()}
    return next((given[name].strip() for name in ("runbookurl", "runbook", "playbook") if name in given), "")


def page_for(index: Index, name: str, url: str = "") -> Page | None:
    """By the URL's path, or else by the alert's name. None also where two pages fit equally well."""
    path, _, anchor = url.partition("#")
    wanted = _keys(unquote(path.partition("?")[0]))
    named = index.named(name)
    files = _at(index, wanted)
    if len(files) > 1:
        files = [file for file in files if any(each.file == file for each in named)]
    if len(files) == 1:
        return Page(files[0], unquote(anchor) or next((each.heading for each in named if each.file == files[0]), ""))
    # Of several pages with the name, the URL's folders may tell which is meant.
    ranks = {each: (each.claim, -len(set(wanted).intersection(_keys(each.file)))) for each in named}
    surest = min(ranks.values(), default=None)
    best = [each for each in named if ranks[each] == surest]
    return Page(best[0].file, best[0].heading) if len(best) == 1 else None


def _at(index: Index, wanted: Sequence[str]) -> list[str]:
    """The pages whose paths end most nearly as this one does. A file's name alone does not do in another folder."""
    lengths = {}
    for file in (each.file for each in index.named(wanted[-1])) if wanted else ():
        own = _keys(file)
        pairs = zip(reversed(_keys(f"{index.root}/{file}")), reversed(wanted), strict=False)
        length = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        if length >= min(len(own), len(wanted), 2):
            lengths[file] = length
    return [file for file, length in lengths.items() if length and length == max(lengths.values())]


def _keys(path: str) -> list[str]:
    return list(filter(None, map(loosely, address(path))))
