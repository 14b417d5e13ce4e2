"""The examples in the README and the manual, run by stepwell. A fence tagged `text` or `sh` is only shown."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support import stepwell

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TAGS = {"console": "console", "bash": "bash", "neuro": "neuro", "moo": "moo"}
TAGS["python"] = 'python {"interpreter": "python"}'


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def fences(page, tags):
    return [token for token in tokens(page) if token.type == "fence" and token.info in tags]


def name(page):
    return page.stem


@pytest.fixture
def run(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

    def run(text):
        (tmp_path / "manual.md").write_text(text)
        done = stepwell("run", "manual.md", "--confirm", "never", "--yes", "--run-doubtful", timeout=110)
        assert done.returncode == 0, done.stdout + done.stderr
        assert re.search(r"Completed.*: [1-9]\d* done", done.stderr), done.stderr

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if fences(page, TAGS)], ids=name)
def test_the_commands_of_a_page_run_in_order(run, page):
    run("".join(f"``````{TAGS[fence.info]}\n{fence.content}``````\n\n" for fence in fences(page, TAGS)))


@pytest.mark.parametrize(
    "fence",
    [pytest.param(each, id=f"{name(page)}:{each.map[0] + 1}") for page in PAGES for each in fences(page, ["markdown"])],
)
def test_a_runbook_in_a_page_runs(run, fence):
    run(fence.content)


def anchors(page):
    found = tokens(page)
    titles = [found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    links = [child.attrs.get("href") or child.attrs["src"] for child in inline if child.type in ("link_open", "image")]
    for link in links:
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
