import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell.service.finding import Index
from stepwell.service.finding.lookup import Page, page_for, runbook_url
from tests.support import stepwell
from tests.web.rig import write

PAGES = {
    "node/NodeDiskFilling.md": "---\ntitle: A node's disk fills\n---\n\nSee what is large: `du -sh /var`.\n",
    "node/reboot.md": "# Reboot a node\n\nNot while NodeDiskFilling fires, as a full disk stops the boot.\n",
    "db/README.md": "# The database\n\n## Alert: ReplicaLagHigh\n\n```sh\n# not a heading\npg_isready\n```\n",
    "db/backups.md": "---\nalerts:\n  - BackupLate  # nightly\n  - 'Backup failed'\n---\nBackups\n=======\n",
    "web/restart.md": "# Restart nginx\n\n## WorkersAllBusy\n",
    "queue/restart.md": "# Restart the broker\n\n## WorkersAllBusy\n",
    ".git/disk.md": "# Disk\n",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in PAGES.items():
        write(tmp_path / "books" / name, text)
    return tmp_path / "books"


def found(folder, words):
    with Index(folder) as index:
        return [match.file for match in index.search(words, 10)]


@pytest.mark.parametrize(
    ("words", "files"),
    [
        ("disk", ["node/NodeDiskFilling.md", "node/reboot.md"]),
        ("nodediskfilling", ["node/NodeDiskFilling.md", "node/reboot.md"]),
        ("rebooting", ["node/reboot.md"]),
        ("pg_isr", ["db/README.md"]),
        ("replica lag", ["db/README.md"]),
        ("BackupLate", ["db/backups.md"]),
        ("restart nginx", ["web/restart.md"]),
        ("nginx zebra", ["web/restart.md"]),
        ("zebra", []),
    ],
)
def test_ranking(folder, words, files):
    assert found(folder, words) == files


@pytest.mark.parametrize(
    ("name", "url", "page"),
    [
        ("NodeDiskFilling", "", Page("node/NodeDiskFilling.md")),
        ("Other", "https://books.example/v2/node/nodediskfilling/", Page("node/NodeDiskFilling.md")),
        ("NodeDiskFilling", "https://git.example/o/r/blob/main/node/reboot.md?plain=1", Page("node/reboot.md")),
        ("NodeDiskFilling", "https://wiki.example/page/17#part", Page("node/NodeDiskFilling.md")),
        ("Other", "db/README.md#a%20b", Page("db/README.md", "a b")),
        ("ReplicaLagHigh", "https://books.example/db/", Page("db/README.md", "Alert: ReplicaLagHigh")),
        ("Backup failed", "", Page("db/backups.md")),
        ("BackupLate", "", Page("db/backups.md")),
        ("WorkersAllBusy", "https://books.example/queue/busy", Page("queue/restart.md", "WorkersAllBusy")),
        ("WorkersAllBusy", "", None),
        ("Other", "restart.md", None),
        ("Other", "https://books.example/router/reboot.md", None),
        ("not a heading", "", None),
        ("NodeDisk", "", None),
        ("", "../../outside.md", None),
    ],
)
def test_an_alert_finds_its_page_or_none(folder, name, url, page):
    write(folder.parent / "outside.md", "# Outside\n")
    (folder / "outside.md").symlink_to(folder.parent / "outside.md")
    with Index(folder) as index:
        assert page_for(index, name, url) == page


def test_the_annotation_has_several_spellings():
    assert [runbook_url({name: " a.md"}) for name in ("runbook_url", "runbookURL", "runbook", "url")] == [
        *["a.md"] * 3,
        "",
    ]


def test_changes_are_noticed(folder):
    page = folder / "web/restart.md"
    assert found(folder, "nginx") == ["web/restart.md"]
    before = page.stat()
    page.write_text(page.read_text().replace("nginx", "caddy"))
    os.utime(page, ns=(before.st_atime_ns, before.st_mtime_ns))  # as `cp -p` leaves it
    (folder / "node/reboot.md").rename(folder / "reboot.md")
    assert [found(folder, words) for words in ("nginx", "caddy", "reboot")] == [[], ["web/restart.md"], ["reboot.md"]]


def test_the_cache_may_be_damaged_or_unwritable(folder, monkeypatch):
    found(folder, "nginx")
    [cache] = Path(os.environ["XDG_CACHE_HOME"]).rglob("*.db")
    cache.write_bytes(b"rubbish" * 1000)
    assert found(folder, "nginx") == found(folder, "nginx") == ["web/restart.md"]
    assert cache.read_bytes().startswith(b"SQLite")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "db/README.md"))
    assert found(folder, "nginx") == ["web/restart.md"]


def test_odd_files_hide_nothing(folder):
    (folder / "wide.md").write_bytes("# Zebra\r\n".encode("utf-16"))
    (folder / os.fsdecode(b"zebra-\xff.md")).write_bytes(b"\0\xff")
    os.mkfifo(folder / "zebra.md")
    assert sorted(found(folder, "zebra")) == ["wide.md", os.fsdecode(b"zebra-\xff.md")]


def test_no_words_are_operators(folder):
    with Index(folder) as index:

        @settings(max_examples=60)
        @given(st.lists(st.sampled_from(['"', "*", "NOT", "NEAR(", "names:", "^", "-", "\0", "\udcff", " ", "é", "²"])))
        def check(parts):
            assert "web/restart.md" in [match.file for match in index.search("nginx " + "".join(parts), 10)]

        check()


def test_the_command(folder):
    write(folder / "odd.md", "# Zebra \x1bc\n")
    assert stepwell("find", "zebra", cwd=folder).stdout == "odd.md\tZebra \\x1bc\n"
    listed = json.loads(stepwell("find", "disk", "-n", 1, "--in", "books", "--json", cwd=folder.parent).stdout)
    assert [(each["file"], each["title"]) for each in listed] == [
        ("books/node/NodeDiskFilling.md", "A node's disk fills")
    ]
    nothing = stepwell("find", "okapi", cwd=folder)
    assert (nothing.returncode, nothing.stdout) == (1, "") and "None of the 7 pages" in nothing.stderr
