"""Prometheus's alerting rules, and whether each leads to a page."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from stepwell.engine.text import BadInput
from stepwell.runbook.check import Finding
from stepwell.runbook.check.markup import Markup
from stepwell.runtime.launch.loading import load_text
from stepwell.service.finding.index import Index
from stepwell.service.finding.lookup import page_for, runbook_url


class Rule(NamedTuple):
    line: int
    alert: str
    url: str


class _Mapping(dict[Any, Any]):
    line: int


class _Loader(yaml.SafeLoader):
    """It keeps each mapping's line."""

    def mapping(self, node: yaml.MappingNode) -> _Mapping:
        found = _Mapping(self.construct_mapping(node, deep=True))
        found.line = node.start_mark.line + 1
        return found


_Loader.add_constructor("tag:yaml.org,2002:map", _Loader.mapping)
_Loader.add_multi_constructor("", lambda loader, tag, node: None)  # such as a bare `=`, or another tool's tag


def rules_in(text: str, file: str) -> list[Rule] | None:
    """Of a rule file, or of PrometheusRule objects, alone or in a List. None if it is neither."""
    try:
        documents = list(yaml.load_all(text, _Loader))
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None) or "it cannot be read"
        advice = "; if it is a template, render it first" * ("{{" in text)
        raise BadInput(f"not valid YAML: {cause}{advice}", file, mark.line + 1 if mark else 0) from None
    objects = [each for document in _mappings(documents) for each in (document, *_mappings(document.get("items")))]
    holders = [each for one in objects for each in _mappings([one, one.get("spec")]) if "groups" in each]
    groups = _mappings([group for holder in holders for group in _mappings(holder["groups"])])
    rules = _mappings([rule for group in groups for rule in _mappings(group.get("rules"))])
    return [Rule(each.line, str(each["alert"]), _url(each)) for each in rules if "alert" in each] if holders else None


def _mappings(items: object) -> list[_Mapping]:
    """Each once, however many aliases it has."""
    return (
        list({id(each): each for each in items if isinstance(each, _Mapping)}.values()) if type(items) is list else []
    )


def _url(rule: _Mapping) -> str:
    given = (pair for part in _mappings([rule.get("labels"), rule.get("annotations")]) for pair in part.items())
    return runbook_url({str(name): value for name, value in given if isinstance(value, str)})


def missing(rules: Sequence[Rule], indexes: Sequence[Index]) -> Iterator[Finding]:
    """They are looked up as `stepwell run --alert` would."""
    for line, alert, url in (rule for rule in rules if "{{" not in rule.url):  # else only a firing alert knows its page
        found = ((index, page_for(index, alert, url)) for index in indexes)
        pages = [(index.root / page.file, page.section) for index, page in found if page]
        if not pages:
            why = f"no page is at {url}, or has its name" if url else "it has no runbook_url, and no page has its name"
            if any(index.named(alert) for index in indexes):
                why = "several pages have its name, and no runbook_url says which is meant"
        elif "#" in url and not any(_has(*page) for page in pages):
            why = f"{pages[0][0].name} has no #{url.partition('#')[2]}"
        else:
            continue
        yield Finding(line, f"the alert {alert} has no runbook: {why}", "missing-runbook", subject=alert)


def _has(page: Path, section: str) -> bool:
    try:
        anchors = Markup(load_text(page)).anchors
    except BadInput:
        return True  # that is reported of the page
    return anchors is None or not section or section.lower() in anchors or " " in section
