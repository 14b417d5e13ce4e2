"""Folders, what is passed over, alerts, and the formats for CI."""

import json
import shlex
from pathlib import Path

import pytest
import yaml

from stepwell.engine.text import BadInput
from stepwell.runbook.check import RULES
from tests.support import stepwell

ROOT = Path(__file__).parents[2]
DEAD = "See [it](gone.md) and [that](#gone).\n"


def places(findings):
    return [f"{each.partition(': ')[0]} {each.rpartition('[')[2][:-1]}" for each in findings]


def test_a_folder_gives_the_same_with_any_number_of_processes(files, found):
    files({f"books/{n % 3}/{n}.md": DEAD for n in range(20)})
    files({"books/.drafts/a.md": DEAD, "books/vendor/a.md": DEAD, "books/_index.md": "", "books/a.txt": DEAD})
    Path("books/binary.md").write_bytes(b"\0")
    alone = found("books")
    assert (len(alone), alone[0]) == (41, "books/binary.md:1: this is a binary file, not text")
    done = stepwell("check", "--jobs", "3")
    assert (done.returncode, done.stderr, done.stdout.splitlines()) == (2, f"stepwell: {alone[0]}\n", alone[1:])


def test_comments(files, found):
    page = f"""
        <!-- stepwell-check: ignore-file unreachable-step -->
        {DEAD.strip()} <!-- stepwell-check: ignore dead-link (the site makes it) -->

        <!-- stepwell-check: ignore -->
        Two lines.
        {DEAD}
        {DEAD}
        <!-- stepwell-check: ignore missing-script, dead-link -->

        ```sh
        ./a.sh
        ```

        ```sh
        # stepwell-check: ignore
        ./b.sh
        ./c.sh  # stepwell-check: ignore missing-script
        ./d.sh  # stepwell-check: ignore missing-scrpit
        ```
    """
    files({"page.md": page})
    assert sorted(places(found("page.md"))) == [
        *("page.md:2 dead-anchor", "page.md:20 missing-script", "page.md:20 syntax"),
        *("page.md:8 dead-anchor", "page.md:8 dead-link"),
    ]


def test_the_settings_file_and_the_flags(files, found):
    settings = """
        exclude = ["old/", "!old/kept.md"]
        ignore = ["dead-anchor"]
        enable = ["not-a-command"]
        allow = ["made/*"]
        per-file-ignores = { "drafts/*.md" = ["dead-link"] }
    """
    files({".stepwell-check.toml": settings, "a.md": f"{DEAD}\n[b](made/b.md)\n\n```sh\nkind: Pod\n```\n"})
    files(
        {"old/a.md": DEAD, "drafts/a.md": DEAD, "own/.stepwell-check.toml": 'ignore = ["dead-link"]', "own/a.md": DEAD}
    )
    assert places(found(".")) == ["a.md:1 dead-link", "a.md:6 not-a-command", "own/a.md:1 dead-anchor"]
    assert found("old/a.md") == []
    assert places(found("a.md", enable=["dead-anchor"], ignore=["dead-link", "not-a-command"])) == [
        "a.md:1 dead-anchor"
    ]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [('ignore = ["dead"]', "there is no rule dead;"), ("exlude = []", "exlude"), ('exclude = "a"', "array"), ("[", "")],
)
def test_bad_settings_are_refused(settings, cause, files, found):
    files({".stepwell-check.toml": settings, "a.md": DEAD})
    with pytest.raises(BadInput, match=f"stepwell-check.toml: .*{cause}"):
        found(".")


PLAIN = """
    groups:
      - name: disks
        rules:
          - record: used
            expr: 1
          - alert: DiskFull
            expr: used > 90
          - alert: Lag
            annotations: &lag {runbook_url: "https://example.com/runbooks/db/replicas.md#lag"}
          - alert: Lagging
            annotations: *lag
          - alert: Stalled
            annotations: {runbook: "db/replicas.md#stalled"}
          - alert: Nothing
          - alert: Watchdog  # stepwell-check: ignore
          - alert: PerService
            annotations: {runbook_url: "{{ $labels.service }}.md"}
"""
OBJECTS = """
    kind: Service
    spec: {operator: =}
    ---
    kind: List
    items:
      - kind: PrometheusRule
        spec:
          groups:
            - rules:
                - alert: Moved
                  annotations: {runbook_url: "https://example.com/gone"}
"""


def test_alerts_whose_runbook_is_missing(files, found):
    files({"runbooks/disk-full.md": "# Disk", "runbooks/db/replicas.md": "# Replicas\n\n## Lag"})
    files({"rules/plain.yml": PLAIN, "rules/objects.yaml": OBJECTS, "rules/other.yml": "{{ not: yaml"})
    assert [
        each.replace(" has no runbook:", ":").removesuffix(" [missing-runbook]")
        for each in found("runbooks", rules=["rules"])
    ] == [
        "rules/objects.yaml:10: the alert Moved: no page is at https://example.com/gone, or has its name",
        "rules/plain.yml:12: the alert Stalled: replicas.md has no #stalled",
        "rules/plain.yml:14: the alert Nothing: it has no runbook_url, and no page has its name",
    ]
    files({"a.yml": "a: 1"})
    done = stepwell("check", "runbooks", "--rules", "rules/other.yml", "--rules", "a.yml")
    assert (done.returncode, "render it first" in done.stderr, "a.yml: this is neither" in done.stderr) == (
        2,
        True,
        True,
    )


def test_annotations_and_sarif_name_files_from_the_top_and_keep_text_as_text(files):
    files({"sub/a,b: c.md": "See [it](<x%0A::error::[1]{2} 5%.md>).", "sub/empty.md": ""})
    arguments = ("check", "a,b: c.md", "empty.md", "--format")
    assert stepwell(*arguments, "github", cwd="sub").stdout.splitlines() == [
        "::warning file=sub/a%2Cb%3A c.md,line=1,title=dead-link::dead link: there is no x%0A::error::[1]{2} 5%25.md",
        "::error file=sub/empty.md,line=1,title=unreadable::the file is empty",
    ]
    [run] = json.loads(stepwell(*arguments, "sarif", cwd="sub").stdout)["runs"]
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == list(RULES)
    assert run["results"][0] == {
        "ruleId": "dead-link",
        "level": "warning",
        "message": {"text": "dead link: there is no x\n::error::[1]{{2}} 5%.md"},
        "locations": [
            {"physicalLocation": {"artifactLocation": {"uri": "sub/a%2Cb%3A%20c.md"}, "region": {"startLine": 1}}}
        ],
    }


def test_the_hooks_command_and_the_manuals_list_of_rules(files):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    files({"a.md": DEAD})
    assert stepwell(*shlex.split(hook["entry"])[1:], "a.md").returncode == 1
    assert all(f"| `{rule}` |" in (ROOT / "docs/upkeep.md").read_text() for rule in RULES)
