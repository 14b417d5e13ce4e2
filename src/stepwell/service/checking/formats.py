"""Findings for a terminal, for GitHub Actions, and as SARIF 2.1.0."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from stepwell.engine.text import visible
from stepwell.runbook.check import RULES, Finding

SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
IN_MESSAGE = {"%": "%25", "\n": "%0A"}
IN_PROPERTY = IN_MESSAGE | {":": "%3A", ",": "%2C"}
IN_SARIF = {"{": "{{", "}": "}}"}  # a message has placeholders in braces, and links as in Markdown


def as_text(file: str, finding: Finding) -> str:
    place = f"{file}:{finding.line}" if finding.line else file
    rule = "" if finding.rule == "unreadable" else f" [{finding.rule}]"
    return visible(f"{place}: {finding.message}{rule}").replace("\n", "\\n")


def as_annotation(file: str, finding: Finding) -> str:
    path = visible(_in_repository(file)).translate(str.maketrans(IN_PROPERTY))
    message = visible(finding.message).translate(str.maketrans(IN_MESSAGE))
    return f"::{finding.severity} file={path},line={finding.line or 1},title={finding.rule}::{message}"


def as_sarif(findings: Iterable[tuple[str, Finding]]) -> str:
    from importlib.metadata import version

    rules = [{"id": name, "shortDescription": {"text": text}} for name, text in RULES.items()]
    tool = {"driver": {"name": "stepwell", "version": version("stepwell"), "rules": rules}}
    run = {"tool": tool, "results": [_result(*each) for each in findings]}
    return json.dumps({"$schema": SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _result(file: str, finding: Finding) -> dict[str, Any]:
    artifact = {"uri": quote(os.fsencode(_in_repository(file)))}
    location = {"artifactLocation": artifact, "region": {"startLine": finding.line or 1}}
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": visible(finding.message).translate(str.maketrans(IN_SARIF)).replace("](", "] (")},
        "locations": [{"physicalLocation": location}],
    }


def _in_repository(file: str) -> str:
    """A forge knows a file by its path from the top, wherever the job stood."""
    path = Path(file).resolve()
    return os.path.relpath(path, next((folder for folder in path.parents if (folder / ".git").exists()), Path.cwd()))
