"""The report for a ticket, quitting, and notes."""

import asyncio
import json
import re
from contextlib import closing
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import stepwell as api
from stepwell.engine.effects.people import Reply
from stepwell.runtime.authority import Authority
from stepwell.runtime.context import account
from stepwell.service import runs
from stepwell.store import annotations
from stepwell.store.events import Alerted
from tests.running.rig import Visitor, follow
from tests.runs.rig import HELD, NEVER, book, converse, held, latest, open_gate, rendered, run, timeline, write
from tests.runs.test_report import HOSTILE, steps
from tests.support import stepwell


def summary():
    return rendered("md", full=False)


def section(title):
    """Its items, without their times."""
    found = re.search(rf"^## {title}\n\n((?:- .*\n)+)", summary(), re.M)
    return re.findall(r"^- (?:\d\d:\d\d:\d\d )?(.*)", found[1], re.M) if found else []


def test_eight_steps_fit_a_screen_and_say_what_changed_and_where_people_left_the_page():
    follow(
        book(
            *("seq 500", "ls -la /", "ls\ntouch paused-<queue>", "mv old flushed", "rm -f lock", "seq 9; seq 9"),
            *("rm paused-<queue>", "echo the end", "## Rollback", "If that did not help, run:", "rm flushed"),
        ),
        Reply("yes", values={"queue": "mail"}),
        *("note The lag began with `deploy *`.", "yes", "shell touch older", "edit mv older flushed", "skip"),
        *("edit rm -v paused-<queue>", "skip"),
    )
    assert len(summary().splitlines()) < 60
    assert summary() == stepwell("report").stdout != stepwell("report", "--full").stdout == rendered("md")
    assert all(fact in summary() for fact in ("# Book: completed", "**Who:** ada;", "**Inputs:** `queue=mail`"))
    assert [re.sub(r" in \d\S* s", "", item) for item in section("Changes")] == [
        "Step 3: `touch paused-mail`: done, confirmed by ada",
        "Step 4: `mv old flushed`: **failed** (exit status 1), confirmed by ada",
        "By hand: `touch older`: done",
        "Step 4: `mv older flushed`: done, confirmed by ada",
        "Step 7: `rm -v paused-mail`: done, confirmed by ada",
    ]
    assert section("Deviations and notes") == [
        "ada noted: The lag began with `deploy *`.",
        "ada ran by hand: `touch older`",
        "Step 4 failed: `mv old flushed`: exit status 1; ada changed it to `mv older flushed`",
        "Step 5: ada skipped `rm -f lock`",
        "Step 7: ada changed `rm paused-<queue>` to `rm -v paused-<queue>`",
        'Not done: the section "Rollback" (did not apply, line 36)',
    ]
    folded = summary().partition("<details>")[2]
    assert re.search(r"\$ seq 500  # first \d of 500 lines\n1\n2\n", folded)
    assert all(part in folded for part in ("mv: cannot stat", "$ echo the end\nthe end\n"))


def test_a_long_loop_is_counted_and_a_failure_shows_its_last_lines():
    write("loop.md", "1. For each **n** in `range(40)`:\n   - Run `touch file-$n`.\n2. Run `seq 99; false`.\n")
    assert stepwell("run", "loop.md", *NEVER).returncode == 1
    assert section("Changes")[10:] == ["Step 2: 30 more, which the full report lists"]
    assert "# last 12 of 99 lines\n88\n" in summary()


def test_a_change_is_what_the_run_took_for_one(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    Path("stepwell").mkdir()
    write("stepwell/risks.toml", 'change = ["uname"]\nread = ["touch"]')
    run("touch a", "uname")
    assert [item.split(": ")[1] for item in section("Changes")] == ["`uname`"]
    run("true")
    assert "No command changed anything." in summary()


def test_a_waiting_run_says_for_what_and_each_host_has_its_output():
    stepwell("run", book("echo $0", "touch a", "true"), "--on", "bash", "--on", "sh", "--parallel", "1")
    assert "**Outcome:** waiting (Step 2 (bash): Run this change step?); steps: 1 done, 1 unfinished" in summary()
    assert section("Deviations and notes") == ["Not done: `touch a` and 1 more (not reached, line 8)"]
    stepwell("resume", "--yes")
    assert section("Changes") == [f"Step 2: `touch a` on `{host}`: done" for host in ("bash", "sh")]
    assert all(f"$ echo $0 # on {host}\n" in summary() for host in ("bash", "sh"))


def test_outside_text_stays_text():
    write("hostile", f"{HOSTILE}\n</details>\x1b[2J\u202e")
    follow(
        book("cat hostile", "touch <name>"),
        f"note {HOSTILE} \\`<i>` `a` `<i>`` <i>",
        Reply("yes", values={"name": "`x` <b>\n\n# y"}),
    )
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(summary())
    kinds = [each.type for token in tokens for each in (token, *(token.children or ()))]
    assert not {"html_inline", "link_open", "image", "table_open", "s_open", "em_open"} & {*kinds}
    assert [kinds.count(kind) for kind in ("html_block", "fence", "heading_open")] == [2, 1, 3]
    assert not set("\x1b\u202e") & set(summary())


class Slow(Visitor):
    async def ask(self, prompt):
        await asyncio.sleep(0.2)
        return await super().ask(prompt)


def test_waiting_for_a_person_is_no_part_of_a_steps_duration():
    async def begin(attendees):
        return runs.start(runs.from_file(Path(book("touch a; false"))), runs.Options(), attendees)

    Slow(["yes", "skip"]).attend(begin)
    [step] = steps(timeline())
    first, last = (
        each
        for each in runs.Store().records(latest())
        if type(each.event).__name__.startswith("Step") and not each.event.place.inner
    )
    assert step["waited"] >= 0.4
    assert step["seconds"] + step["waited"] == pytest.approx(last.at - first.at, abs=0.002)


def test_quitting_is_stopped_and_the_run_goes_on_from_its_question(terminal):
    status, shown = converse(terminal("run", book("echo one", "touch made")), ("quit:", "q"))
    assert (status, latest().status, "Stopped after" in shown) == (1, "stopped", True)
    assert "fail" not in (shown + summary() + rendered("md") + rendered("html").partition("</style>")[2]).lower()
    assert section("Deviations and notes")[0] == f"{account()} stopped the run at step 2"
    status, shown = converse(terminal("resume"), ("quit:", "y"))
    assert (status, Path("made").exists(), "fail" in shown) == (0, True, False)
    assert timeline()["steps"] == {"success": 2}


def test_quitting_on_one_host_starts_no_other():
    follow(book("touch made"), "quit", part=runs.Part(hosts=["bash", "sh"], parallel=1))
    assert latest().status == "stopped"


def test_notes_on_a_run_that_is_live_elsewhere_and_then_over(start, monkeypatch):
    process = held(start("run", book(HELD), *NEVER))
    monkeypatch.setenv("DB_PASSWORD", "correct-horse")
    assert stepwell("note", "It hangs; I tried correct-horse").returncode == 0
    open_gate()
    assert process.wait() == 0
    seconds = timeline()["run"]["seconds"]
    assert stepwell("note", latest().id[:4], "Filed as OPS-12").returncode == 0
    api.note("Closed")
    notes = ("It hangs; I tried [secret:DB_PASSWORD]", "Filed as OPS-12", "Closed")
    told = [each["text"] for each in json.loads(rendered("json"))["timeline"] if each.get("action") == "noted"]
    assert (told, timeline()["run"]["seconds"]) == ([f"noted: {note}" for note in notes], seconds)
    assert len(section("Deviations and notes")) == 3
    for words in ((" ",), ("x" * 10_001,), ("nosuchrun", "text"), ("3fa9",), ("three", "bare", "words")):
        assert stepwell("note", *words).returncode == 2


def test_a_debugger_takes_a_note_when_nothing_is_asked_and_after_the_end():
    with api.Debugger(book("true")) as debugger:
        debugger.note("before")
        debugger.continue_()
        debugger.note("after")
    assert section("Deviations and notes") == [f"{account()} noted: {text}" for text in ("before", "after")]


def test_the_alert_heads_the_report_as_text():
    run("true")
    seconds, labels = timeline()["run"]["seconds"], {"alertname": "DiskFull", "instance": "db1", "note": HOSTILE}
    alert = Alerted("DiskFull", "firing", labels, {"summary": "*Full*"}, "2026-03-02T03:10:00Z", fingerprint="a")
    with closing(runs.Store()) as store:
        for each in (alert, alert._replace(fingerprint="b"), alert._replace(status="resolved")):
            annotations.add(store, latest(), each, "")
    line = summary().splitlines()[2]
    assert line.startswith("- **Alert:** `DiskFull` (`instance=db1`, ````` note=</pre>")
    assert re.search(r"`\*Full\*`; firing since 2026-03-02 03:10:00; resolved at \S+; 1 more joined this run$", line)
    assert "<script>" not in rendered("html") + MarkdownIt().render(summary() + rendered("md"))
    assert (timeline()["run"]["alert"]["labels"], timeline()["run"]["seconds"]) == (labels, seconds)


class Approving(Authority):
    has_approvers, approval = True, "destroy"


def test_the_second_person_is_named_and_waiting_for_them_is_not_the_commands_time():
    async def begin(attendees):
        launch = runs.from_file(Path(book("rm -f a", "rm -f b")))
        return runs.start(launch, runs.Options(confirm="never"), attendees._replace(authority=Approving()))

    Slow([Reply("approve", by="ben"), Reply("refuse", "not b", by="cy"), "skip"]).attend(begin)
    assert [re.sub(r" in \d\S* s", "", item) for item in section("Changes")] == [
        "Step 1: `rm -f a`: done, asked by ada, approved by ben"
    ]
    assert section("Deviations and notes") == [
        "Step 2 failed: `rm -f b`: cy refused this command: not b; ada went on without it"
    ]
    assert "**Who:** ada, ben, cy;" in summary()
    step = steps(timeline())[0]
    assert step["waited"] >= 0.2 and step["parts"][0]["seconds"] <= step["seconds"] + 0.001
    assert all("approved by ben" in rendered(form) for form in ("md", "html", "json"))
