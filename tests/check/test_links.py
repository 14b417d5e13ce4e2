"""Dead links, dead anchors and missing scripts."""

from pathlib import Path

import pytest

SITE = {
    "docs/db/Lag.md": """
        ---
        title: Replication lag
        ---
        ## Causes & cures
        ## Check
        ## Check
        ## Café `pg_ctl` [now](x)
        ## :material-alert: Beware
        ## Named {#own-name}

        Underlined
        ----------

        <a name="Target"></a>

        !!! note
            ### Within

        ```sh
        # Comment
        ```
    """,
    "docs/db/_index.md": "",
    "docs/db/with space.md": "# A",
    "docs/included.md": '--8<-- "more.md"',
    "docs/img/a.png": "",
    "static/logo.png": "",
    "scripts/fix.sh": "",
}


@pytest.mark.parametrize(
    "target",
    [
        *("db/Lag.md", "./db/../db/Lag.md?plain=1", "db", "db/with%20space.md", "<db/with space.md>", 'img/a.png "A"'),
        *(
            "/docs/db/Lag.md",
            "/db/Lag.md",
            "db/Lag.html",
            "db/Lag",
            "../db/lag/",
            "../db/lag/#check",
            "../scripts/fix.sh#L3",
        ),
        *('{{< ref "Lag.md#check" >}}', '{{< relref "/db/Lag" >}}#check', "#", "#top", "#page", "included.md#anything"),
        *(
            "https://example.com/gone.md",
            "mailto:a@example.com",
            "/api/made-by-the-site",
            "../../issues",
            "{{ site.url }}/x",
        ),
        "../another-site/page/",
        *(f"db/Lag.md#{each}" for each in ("causes--cures", "causes-cures", "check-1", "check_1", "Check", "own-name")),
        *(
            f"db/Lag.md#{each}"
            for each in ("caf%C3%A9-pg_ctl-now", "cafe-pg_ctl-now", "beware", "underlined", "target")
        ),
        *(f"db/Lag.md#{each}" for each in ("within", "replication-lag", "user-content-check")),
    ],
)
def test_a_link_that_works_somewhere(target, files, found):
    files(SITE | {"docs/page.md": f"# Page\n\nSee [it]({target})."})
    assert found("docs/page.md") == []


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("See [it](gone.md).", "1: dead link: there is no gone.md [dead-link]"),
        ("See\n[it](Lag.md).", "2: dead link: there is no Lag.md; did you mean db/Lag.md?"),
        ("![A graph](img/b.png)", "1: dead link: there is no img/b.png"),
        ('<img width="3" src="b.png">', "1: dead link: there is no b.png"),
        ("See [it](/db/gone.md).", "1: dead link"),
        ("See [it](../db/gone/).", "1: dead link"),
        ("See [it](www.example.com/a.html).", "1: dead link"),
        ('See [it]({{< ref "gone" >}}).', "1: dead link: there is no gone"),
        ("See [it][a].\n\n[a]: gone.md\n[unused]: gone.md", "3: dead link"),
        ('=== "Tab"\n\n    !!! note\n\n        See [it](gone.md).', "5: dead link"),
        ("| a | b |\n|---|---|\n| 1 | [it](gone.md) |", "3: dead link"),
        ("Follow [it](gone.md).", "1: broken link: docs/gone.md: no such file [dead-link]"),
        ("See [it](db/Lag.md#cause-cures).", "1: dead anchor: Lag.md has no #cause-cures; did you mean #causes-cures?"),
        ("See [it](db/Lag.md#check-2).", "1: dead anchor"),
        ("See [it](db/Lag.md#comment).", "1: dead anchor"),
        ("See [it](../db/lag/#gone).", "1: dead anchor"),
        ("See [it](#gone).", "1: dead anchor: this page has no #gone [dead-anchor]"),
        ("Run `./scripts/gone.sh --now`.", "1: there is no script ./scripts/gone.sh [missing-script]"),
        ("```sh\nls\nsudo python3 gone.py | head\n```", "3: there is no script gone.py"),
        ("Run `bash tools/fix.sh`.", "1: there is no script tools/fix.sh"),
    ],
)
def test_one_finding(text, finding, files, found):
    files(SITE | {"docs/page.md": text})
    assert [each[: len(finding) + 13] for each in found("docs/page.md")] == [f"docs/page.md:{finding}"]


@pytest.mark.parametrize(
    "text",
    [
        "`[a](gone.md)` and \\[a\\](gone.md) <!-- [a](gone.md) -->\n\n```\n[a](gone.md)\n```\n\n    [a](gone.md)",
        "<!--\n\n[a](gone.md)\n\n-->\n\nA note.[^1]\n\n[^1]: Word",
        "Run `./scripts/fix.sh`. Run `../scripts/fix.sh`. Run `sh fix.sh`. Run `/opt/gone.sh`. Run `./<name>.sh`.",
        "Run `curl -O https://example.com/gone.sh`. Run `./gone.sh`.",
        "Run `echo ls >gone.sh`. Run `sh gone.sh`.",
        "Run `cd /opt/app`. Run `./gone.sh`.",
        "Run `ssh db1`. Run `./gone.sh`.",
        "Clone the tools. Then:\n\n```sh\n./gone.sh\n```",
        "Run `make`. Run `./bin/built`.",
        "Run `not-installed-here $INPUT <placeholder>`.",
    ],
)
def test_no_finding(text, files, found):
    files(SITE | {"docs/page.md": text})
    assert found("docs/page.md") == []


def test_myst_labels_are_the_sites_business(files, found):
    files({"docs/myst.yml": "", "docs/page.md": "See [a](#elsewhere:label), [b](label) and [c](gone.md)."})
    assert [each.split(": ")[2] for each in found("docs")] == ["there is no gone.md [dead-link]"]


def test_a_page_saved_on_windows_reads_the_same(files, found):
    files(SITE)
    Path("docs/page.md").write_bytes("# A\r\n\r\n[a](#a)\r\n[b](#b)\r\n".encode("utf-16"))
    assert found("docs/page.md") == ["docs/page.md:4: dead anchor: this page has no #b [dead-anchor]"]
