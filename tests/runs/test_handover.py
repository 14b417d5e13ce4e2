"""A run that is exported from one store ends in another."""

import gzip
import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from stepwell.engine.text import BadInput
from stepwell.service import handover, history
from stepwell.store import Store, StoreError, transfer
from tests.runs.rig import HELD, NEVER, book, crash, held, latest, open_gate, rendered, run, timeline, write
from tests.support import stepwell

RELEASED = Path(__file__).with_name("stores") / "export-1.run"
PAGE = """
    # Failover

    1. Run `mkdir -p work; cd work; PRIMARY=db1; yes ok | head -n 20000; echo 20000`.
    2. Run `echo "$API_TOKEN"` and save as **seen**.
    3. Run `rm -f first`.
    4. Run `echo "$PRIMARY $API_TOKEN" >done`.
    5. Follow [the rest](rest.md).
"""


@contextmanager
def machine(name, url=None):
    """A store and a directory of its own."""
    with pytest.MonkeyPatch.context() as patch:
        (folder := Path(name).resolve()).mkdir(exist_ok=True)
        patch.setenv("STEPWELL_HOME", f"{folder}-store")
        patch.setenv("STEPWELL_DATABASE_URL", url or "")
        patch.chdir(folder)
        yield folder


def hand_over_page():
    """As the released file was made."""
    write("rest.md", "Run `touch rest`.")
    assert stepwell("run", write("page.md", PAGE), "--yes").returncode == 3
    assert stepwell("note", "Over to you").returncode == 0
    assert stepwell("export", "-o", "../failover.run").returncode == 0


def finish_page():
    """In a directory with a copy of the linked page."""
    write("rest.md", "Run `touch rest`.")
    Path("work").mkdir()
    assert stepwell("resume", *NEVER, "--var", "API_TOKEN=another-token").returncode == 0
    assert (Path("work/done").read_text(), Path("work/rest").exists()) == ("db1 another-token\n", True)
    report = timeline()
    assert (report["run"]["status"], report["not_done"]) == ("completed", [])
    assert next(each for each in report["timeline"] if each["type"] == "step")["parts"][0]["output"][-6:] == "20000\n"
    told = [each["action"] for each in report["timeline"] if each["type"] == "event"]
    assert told[1:6] == ["waiting", "noted", "exported", "imported", "resumed"]


@pytest.mark.parametrize("stores", ["sqlite to sqlite", "sqlite to postgres", "postgres to sqlite"])
def test_it_ends_rightly_where_its_directory_and_file_are_not(stores, request, monkeypatch):
    urls = [each == "postgres" and request.getfixturevalue("postgres").new_database() for each in stores.split(" to ")]
    monkeypatch.setenv("API_TOKEN", "correct-horse")
    with machine("ada", urls[0]):
        hand_over_page()
        refused = stepwell("resume", *NEVER)
        assert (latest().status, refused.returncode, "was handed over" in refused.stderr) == ("handed_over", 2, True)
    shutil.rmtree("ada")
    monkeypatch.delenv("API_TOKEN")
    assert b"correct-horse" not in gzip.decompress(Path("failover.run").read_bytes())
    assert Path("failover.run").stat().st_mode & 0o777 == 0o600
    with machine("ben", urls[1]) as folder:
        assert f"will run in {folder}." in stepwell("import", "../failover.run").stderr
        assert "has run" in stepwell("import", "../failover.run").stderr
        finish_page()


def test_the_released_format_is_read():
    assert stepwell("import", RELEASED, "--cwd", ".").returncode == 0
    finish_page()


def test_consent_is_not_handed_over_and_a_cut_off_command_is_still_a_question(start):
    with machine("ada"):
        crash(start("run", book(HELD, "touch made"), *NEVER))
        open_gate()
        assert stepwell("export", "-o", "../a.run").returncode == 0
    with machine("ben"):
        assert stepwell("import", "../a.run", "--cwd", ".").returncode == 0
        assert (latest().status, "may have run" in stepwell("resume").stderr) == ("crashed", True)
        assert "needs consent" in stepwell("resume", "--interrupted", "skip").stderr
        assert (stepwell("resume", "--yes").returncode, stepwell("resume").returncode) == (0, 2)
    assert [path.parent.name for path in Path().glob("*/made")] == ["ben"]


def test_there_and_back_keeps_the_notes_of_both_and_refuses_an_older_file():
    with machine("ada"):
        stepwell("run", book("mkdir -p sub; cd sub", "rm -f a", "touch b; rm -f a"), "--yes")
        stepwell("export", "-o", "../lost.run")
        assert stepwell("export", "-o", "../there.run").returncode == 0
        stepwell("note", "from ada")
    with machine("ben"):
        Path("sub").mkdir()
        stepwell("import", "../there.run", "--cwd", ".")
        assert stepwell("resume", "--answer", "main:step_2=yes").returncode == 3
        stepwell("note", "from ben")
        stepwell("export", "-o", "../back.run")
        assert "went on here after this file" in stepwell("import", "../there.run").stderr
    with machine("ada"):
        assert stepwell("import", "../back.run").returncode == 0
        assert (stepwell("resume", *NEVER).returncode, Path("sub/b").exists()) == (0, True)
        summary = rendered("md", full=False)
        assert [summary.count(each) for each in ("from ada", "from ben", "handed the run over")] == [1, 1, 2]


def test_what_cannot_be_exported_is_left_as_it_was(start):
    stepwell("run", book("touch a"))
    for target in ("nowhere/a.run", os.devnull):
        assert (stepwell("export", "-o", target).returncode, latest().status) == (2, "waiting")
    run("true")
    assert (stepwell("export").returncode, latest().status) == (0, "completed")
    assert Path(f"stepwell-{latest().id}.run").exists()
    process = held(start("run", book(HELD), *NEVER))
    assert ("still running" in stepwell("export").stderr, process.poll()) == (True, None)


def rewritten(change):
    lines = [json.loads(line) for line in gzip.decompress(RELEASED.read_bytes()).splitlines()]
    return gzip.compress("".join(f"{json.dumps(line)}\n" for line in change(lines)).encode())


def with_header(**fields):
    return rewritten(lambda lines: [lines[0] | fields, *lines[1:]])


def with_field(kind, index, value):
    def change(lines):
        next(line for line in reversed(lines[1:]) if line[0] == kind)[index] = value
        return lines

    return rewritten(change)


BAD = {
    "empty": (lambda raw: b"", "not a file that"),
    "a page": (lambda raw: b"# Page\n", "not a file that"),
    "cut short": (lambda raw: raw[:-9], "damaged"),
    "one bit": (lambda raw: raw[:-500] + bytes([raw[-500] ^ 1]) + raw[-499:], "damaged"),
    "no end": (lambda raw: rewritten(lambda lines: lines[:-1]), "cut short"),
    "a gap": (lambda raw: rewritten(lambda lines: lines[:5] + lines[6:]), "is missing or wrong"),
    "newer": (lambda raw: with_header(stepwell_run=2, written_by="9.0"), r"newer stepwell \(9.0"),
    "an unknown event": (lambda raw: with_field("event", 5, "Novel"), "Novel"),
    "an unknown note": (lambda raw: with_field("annotation", 4, "Novel"), "Novel"),
    "a checkpoint": (lambda raw: with_field("checkpoint", 3, "[[99999],[]]"), "damaged"),
    "a time": (lambda raw: with_field("event", 2, 1e300), "damaged"),
    "a path as its id": (lambda raw: with_header(id="../../made"), "damaged"),
    "a path as a request": (lambda raw: with_field("output", 1, "../../made"), "damaged"),
    "a live run": (lambda raw: with_header(status="running"), "damaged"),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_file_is_refused_whole(fault, own_home):
    spoil, message = BAD[fault]
    Path("bad.run").write_bytes(spoil(RELEASED.read_bytes()))
    with pytest.raises(BadInput, match=f"^bad.run: .*{message}"):
        handover.import_run(Path("bad.run"), None, None)
    assert (own_home.exists(), [*Path().iterdir()]) == (False, [Path("bad.run")])


def test_an_import_that_was_cut_off_is_never_resumed_and_can_be_repeated(monkeypatch):
    def failing(self, *arguments, **options):
        if self.end(arguments[0]) > 8:
            raise StoreError("the disk is full")
        append(self, *arguments, **options)

    append = Store.append
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(transfer, "BATCH", 0)
        patch.setattr(Store, "append", failing)
        handover.import_run(RELEASED, Path(), None)
    assert [stepwell(command).returncode for command in ("resume", "export")] == [2, 2]
    handover.import_run(RELEASED, Path(), None)
    finish_page()


@pytest.mark.parametrize("released", ["format-1.db", "format-2.db"])
def test_every_kind_of_run_arrives_as_it_was(released):
    with machine("ada") as folder:
        Path(f"{folder}-store").mkdir()
        shutil.copy(RELEASED.with_name(released), f"{folder}-store/stepwell.db")
        before = {each.id: timeline(each.id) for each in history.latest(100)}
        for run_id in before:
            handover.export_run(run_id, None)
    with machine("ben"):
        for run_id, report in before.items():
            imported = handover.import_run(folder / f"stepwell-{run_id}.run", Path(), None)
            own = [each for each in timeline(run_id)["timeline"] if each.get("action") not in ("exported", "imported")]
            assert (imported.status, own) == (report["run"]["status"], report["timeline"])
    assert len(before) > 10
