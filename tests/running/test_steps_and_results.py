"""Steps that write a file, and results that must not pass for success."""

import json
import re
from threading import current_thread

import pytest

from stepwell.runbook import expressions
from stepwell.runbook.analyser import analyse
from stepwell.runbook.program import FileStep, Slot
from tests.running.rig import fill, follow, resume
from tests.support import stepwell

CONTENT = """a: '$(touch made)' "`touch made`" \\n %s\nEOF\n"""


def test_a_file_s_content_and_path_stay_data(page, folder):
    step = page.step(FileStep, path="new dir/<n>.yaml", path_slots=(Slot("n", 8, 11),), content=CONTENT)
    done = follow(page.save(step), fill(n="$(touch made)"))
    assert (done.status, (folder / "new dir/$(touch made).yaml").read_text()) == (0, CONTENT)
    assert not (folder / "made").exists()


def test_writing_over_other_content_shows_a_diff_and_destroys(page, folder):
    (folder / "a.conf").write_text("keep\nold\n")
    file = page.save(page.step(FileStep, path="a.conf", content="keep\nnew\n"))
    question = follow(file, confirm="destroy").questions[0]
    assert (question.risk, question.command.splitlines()[-3:]) == ("destroy", [" keep", "-old", "+new"])
    assert (folder / "a.conf").read_text() == "keep\nold\n"
    resume("yes")
    assert (folder / "a.conf").read_text() == "keep\nnew\n"
    assert follow(file, confirm="destroy").questions == []


def test_a_file_that_changes_while_its_diff_is_shown_is_shown_again(page, folder):
    def meanwhile(prompt):
        (folder / "a.conf").write_text("theirs\n")
        return "yes"

    done = follow(page.save(page.step(FileStep, path="a.conf", content="ours\n")), meanwhile)
    assert ("-theirs" in done.questions[-1].command, (folder / "a.conf").read_text()) == (True, "theirs\n")


def test_an_addition_starts_on_a_line_of_its_own_and_a_file_with_no_name_is_asked_for(page, folder):
    (folder / "hosts").write_text("first")
    file = page.save(page.step(FileStep, path="", content="second\n", append=True))
    follow(file, lambda prompt: fill(**{prompt.fields[0].name: "hosts"}), "yes")
    assert (folder / "hosts").read_text() == "first\nsecond\n"


@pytest.mark.usefixtures("ssh")
def test_a_file_is_written_by_its_target(page, folder):
    done = follow(page.save(page.step(FileStep, path="$ON.conf", content="x", on="ssh db1")), "yes")
    assert (done.questions[0].where, (folder / "db1.conf").read_text()) == ("ssh db1", "x\n")


def test_a_change_within_a_file_is_shown_and_never_written(folder):
    (folder / "app.yaml").write_text("limits:\n  cpu: 1\n")
    (file := folder / "edit.md").write_text("Edit `app.yaml` and set:\n\n```yaml\ncpu: 2\n```\n")
    assert stepwell("run", str(file), "--yes", "--confirm", "never", "--run-doubtful").returncode == 3
    done = follow(str(file), "yes")
    assert (done.status, done.questions[0].command) == (0, "cpu: 2\n")
    assert (folder / "app.yaml").read_text() == "limits:\n  cpu: 1\n"


def test_a_status_that_the_next_command_reads_is_no_failure(page):
    first, second = analyse(text := "(exit 4)\necho status $?")
    step = page.sh(text, commands=(first._replace(status_read=True), second))
    assert follow(page.save(step)).lines == ["status 4"]


@pytest.mark.parametrize("ending", ["", "3. Stop.\n", "3. Stop **copy**.\n"])
def test_a_background_task_that_fails_fails_the_run(write, ending):
    start = "1. Start `sh -c 'echo $$ > pid; exit 4'` in the background as **copy**.\n"
    outlast = "2. Run `until test -s pid && ! kill -0 $(cat pid) 2>&-; do sleep 0.1; done; sleep 1`.\n"
    done = follow(write(start + outlast + ending), "abort", confirm="never")
    assert (done.status, "copy failed" in done.run.closed.message) == (1, True)


def test_resuming_a_failed_wait_restarts_its_task(run, folder):
    book = '1. Start `cat needed` in the background as **copy**.\n2. Wait for **copy**.\n3. Say "after".\n'
    assert run(book).returncode == 1
    (folder / "needed").write_text("there\n")
    done = stepwell("resume")
    assert (done.returncode, done.stdout) == (0, "there\nafter\n")


def test_a_lone_command_that_fails_and_is_skipped_is_a_failure_in_the_history(write):
    done = follow(write("Run `false`.\n"), "skip")
    assert "failed" in [getattr(record.event, "result", "") for record in done.run.recent.moments]


def test_a_failed_expectation_on_long_text_shows_a_diff(write):
    book = "1. Run `seq 500` and save as **a**.\n2. Run `seq 500 | sed s/^321/x/` and save as **b**.\n"
    book += "3. Expect `a == b`.\n"
    assert "\n 320\n-321\n+x\n 322\n" in follow(write(book), confirm="never").questions[0].failure.message


def test_junit_names_each_round(write):
    done = follow(write("1. For each **n** in `[1, 2, 3]`:\n   - Run `true`.\n"))
    assert len(set(re.findall(r'<testcase [^>]*? name="([^"]*)"', done.report("junit")))) == 3


def test_a_dry_run_goes_every_way_performs_nothing_and_stores_nothing(page, write, folder, own_home):
    write(
        """
        1. Run `touch made` and save as **n**.
        2. If `n > 1`, stop.
        3. Otherwise, run `touch other`.
        4. For each **x** in `lines(n)`:
           - Run `rm <file>`.
           - If that fails, run `touch handler`.
        """,
        "logic.md",
    )
    tabs = page.tabs(A=[page.sh("touch a", prose="First.", prose_lines=(1, 1))], B=[page.sh("touch b")])
    file = page.save(tabs, page.step(FileStep, path="c", content="c"))
    events = [
        json.loads(line)
        for name in (file, "logic.md")
        for line in stepwell("run", name, "--dry-run", "--json").stdout.splitlines()
    ]
    assert [each["text"] for each in events if each["event"] in ("command", "file", "show")] == [
        *("**A**", "First.", "touch a", "**B**", "touch b", "(write c)"),
        *("touch made", "touch other", "rm FILE", "touch handler"),
    ]
    assert sum(each["event"] == "ask" for each in events) == 8
    assert [each["exit_status"] for each in events if each["event"] == "end"] == [0, 0]
    assert ({path.name for path in folder.iterdir()}, own_home.exists()) == ({"book.json", "logic.md"}, False)


def test_json_is_all_that_a_real_run_prints(run):
    done = run("```sh\nprintf 'a\\377\\n'\nfalse\n```\n", "--json")
    events = [json.loads(line) for line in done.lines]
    assert [each["text"] for each in events if each["event"] == "output"] == ["a?\n"]
    assert [each["status"] for each in events if each["event"] in ("exit", "end")] == [0, 1, "failed"]
    assert (done.returncode, done.stderr) == (1, "")


def test_costly_expressions_are_computed_off_the_loop_that_other_runs_share(write, monkeypatch):
    threads, evaluate = [], expressions.evaluate
    monkeypatch.setattr(
        expressions,
        "evaluate",
        lambda *given, **options: threads.append(current_thread()) or evaluate(*given, **options),
    )
    book = "1. Set **a** to `1 + 1`.\n2. Set **b** to `range(50000)`.\n"
    book += '3. Expect `len(b)`.\n4. Expect `matches(a, "2")`.\n'
    assert follow(write(book)).status == 0
    assert [thread is current_thread() for thread in threads] == [True, False, False, False]


def test_among_many_variables_a_command_sees_those_that_it_can_reach(write, monkeypatch):
    monkeypatch.setenv("INHERITED", "old")
    book = "```sh\nshow() { echo $second; }; name=third\n```\n"
    for command in ("echo $first", "show", "echo ${!name}", "env | sed -n s/^INHERI...=//p"):
        book += f"\n```sh\n{command}\n```\n"
    given = {"first": "1", "second": "2", "third": "3", "INHERITED": "4"} | {f"v{n}": "x" for n in range(100)}
    assert follow(write(book), variables=given, confirm="never").lines == ["1", "2", "3", "4"]
