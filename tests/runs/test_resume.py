"""Going on with a run that crashed, was interrupted, failed or waits, in each language."""

import os
import re
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.runs.rig import (
    HELD,
    NEVER,
    book,
    converse,
    crash,
    give_moo_a_shell,
    held,
    latest,
    log,
    open_gate,
    run,
    until,
    write,
)
from tests.support import stepwell

FIRST, LAST = "echo first >>log", "echo last >>log"


def runbook():
    return book(f"{FIRST}\n{HELD}", LAST)


def neuro():
    return write("a.neuro", f"\\bash {FIRST}\n\\try \\bash {HELD}\n\\bash {LAST}")


def forked():
    return write("a.neuro", f"\\bash {FIRST}\n\\fork[name=job] \\bash {HELD}\n\\wait job\n\\bash {LAST}")


def moo(middle=f'exec({{"sh", "{HELD}"}});'):
    give_moo_a_shell()
    return write("a.moo", f'exec({{"sh", "{FIRST}"}});\n{middle}\nexec({{"sh", "{LAST}"}});')


@pytest.mark.parametrize("program", [runbook, neuro, forked, moo])
@pytest.mark.parametrize(("choice", "again"), [("retry", ["held"]), ("skip", [])])
def test_a_command_in_flight_is_repeated_only_on_request(program, choice, again, start):
    crash(start("run", program(), *NEVER))
    assert latest().status == "crashed"
    open_gate()
    if choice == "retry":
        stopped = stepwell("resume", "--on-error", "skip")
        assert (stopped.returncode, log()) == (3, ["first", "held"])
        assert all(part in stopped.stderr for part in ("until [ -e gate ]", "may have run", "--interrupted retry"))
    done = stepwell("resume", "--interrupted", choice)
    assert (done.returncode, log()) == (0, ["first", "held", *again, "last"]), done.stderr


def sql(home, statement, *values):
    with closing(sqlite3.connect(home / "stepwell.db")) as database, database:
        return database.execute(statement, values).fetchall()


def crash_once_its_process_is_known(process, home):
    held(process)
    until(lambda: sql(home, "SELECT kind FROM events ORDER BY seq DESC LIMIT 1") == [("Running",)])
    crash(process)


def test_a_crash_before_the_process_was_known_leaves_that_open(start, own_home):
    crash_once_its_process_is_known(start("run", neuro()), own_home)
    sql(own_home, "DELETE FROM events WHERE seq = (SELECT max(seq) FROM events)")
    assert "it may still be running" in stepwell("resume").stderr


@pytest.mark.parametrize("program", [lambda: book(HELD), neuro], ids=["runbook", "neuro"])
def test_it_says_whether_the_command_is_still_running(program, start, own_home):
    crash_once_its_process_is_known(start("run", program(), *NEVER), own_home)
    session = int(re.search(r"it is still running, in session (\d+)", stepwell("resume").stderr)[1])
    assert os.getsid(session) == session
    open_gate()
    until(lambda: "it is no longer running" in stepwell("resume").stderr)


def test_a_person_gets_the_usual_choices(start, terminal):
    crash(start("run", book(f"Run `{HELD}` and save as **found**.", 'Say "found $found".'), *NEVER))
    status, shown = converse(terminal("resume"), ("[a] abort:", "m"), ("result:", "by hand"))
    assert (status, log()) == (0, ["held"])
    assert all(part in shown for part in ("may have run", "[r] retry, [e] edit, [s] skip", "found by hand"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_a_signal_stops_the_command_and_leaves_the_run(number, start):
    process = held(start("run", runbook(), *NEVER))
    process.send_signal(number)
    assert (process.wait(), latest().status) == (130, "interrupted")
    assert "may have run; it is no longer running" in stepwell("resume").stderr


def test_variables_calls_and_the_shell_come_back_and_its_traps_do_not():
    Path("inner").mkdir()
    stopped = run(
        "Set **hosts** to `['a', 'b']`.",
        "cd inner\nplain=1\nexport shared=2\nlist=(x 'y z')\ngreet() { echo \"hello $1\"; }\ntrap 'echo trapped' USR1",
        'Follow [Check](#check) with **who** = `"you"` and save as **said**.',
        'Say "returned $said".',
        "## Check",
        "test -e mended",
        'greet "$who"; echo "$plain $(printenv shared) ${list[1]} ${PWD##*/} $hosts [$(trap -p USR1)]"',
        "Return `who + hosts[1]`.",
    )
    assert stopped.returncode == 1
    Path("inner/mended").touch()
    os.chdir("/")
    done = stepwell("resume")
    assert done.stdout.splitlines() == ["hello you", '1 2 y z inner ["a", "b"] []', "returned youb"]


def test_a_waiting_run_takes_the_options_of_run_and_keeps_them():
    name = book("echo <colour> >>log", 'Ask "Size?" and save as **size**.', "echo $size >>log", "rm -f nothing")
    assert stepwell("run", name).returncode == 3
    assert (stepwell("resume", "--var", "colour=red", "--yes").returncode, log()) == (3, ["red"])
    assert (stepwell("resume", "--var", "size=9").returncode, log()) == (3, ["red", "9"])
    assert (stepwell("resume", "--answer", "main:step_4=no").returncode, latest().status) == (0, "completed")
    again = stepwell("resume")
    assert (again.returncode, "has finished" in again.stderr, log()) == (2, True, ["red", "9"])


def test_a_failed_run_has_its_command_retried_or_skipped_and_no_other():
    run(f"{FIRST}\necho tried >>log && false", LAST)
    assert (stepwell("resume").returncode, log()) == (1, ["first", "tried", "tried"])
    assert (stepwell("resume", "--on-error", "skip").returncode, log()) == (0, ["first", "tried", "tried", "last"])


def test_it_warns_that_the_clean_up_of_a_failed_run_has_been_done():
    run("Always:\n\n- Run `echo cleaned >>log`.", "false")
    done = stepwell("resume", "--on-error", "skip")
    assert (log(), "Its Always steps ran when it ended" in done.stderr) == (["cleaned"] * 2, True)


def test_moo_code_that_failed_after_a_command_is_not_started_again_unasked():
    assert stepwell("run", moo("x = 1 / 0;")).returncode == 1
    stopped = stepwell("resume")
    assert (stopped.returncode, log(), "a retry runs all of it" in stopped.stderr) == (3, ["first"], True)


def test_nor_is_moo_code_that_was_aborted_at_a_command(start, terminal):
    crash(start("run", moo()))
    open_gate()
    assert converse(terminal("resume"), ("abort:", "a"))[0] == 1
    assert (stepwell("resume").returncode, log()) == (3, ["first", "held"])


def test_a_background_command_that_died_is_named_and_can_be_restarted():
    steps = (f"Start `{HELD}` in the background as **watcher**.", "until [ -s log ]; do sleep 0.02; done")
    assert (
        stepwell("run", book(*steps, "rm -f nothing", "touch gate", "Wait for **watcher**."), "--yes").returncode == 3
    )
    stopped = stepwell("resume", *NEVER)
    assert (stopped.returncode, Path("gate").exists()) == (3, False)
    assert "the task watcher was cut off in `echo held" in stopped.stderr
    assert (stepwell("resume", "--interrupted", "retry").returncode, log()) == (0, ["held", "held"])


def test_a_live_run_is_neither_resumed_nor_pruned(start):
    process = held(start("run", runbook(), *NEVER))
    for arguments in (("resume", "--interrupted", "retry"), ("runs", "prune", latest().id)):
        refused = stepwell(*arguments)
        assert (refused.returncode, "is still running" in refused.stderr) == (2, True)
    assert latest().status == "running"
    open_gate()
    assert (process.wait(), log()) == (0, ["first", "held", "last"])


def test_of_several_resumes_at_once_one_goes_on(start):
    stepwell("run", book(HELD, LAST))
    rivals = [start("resume", "--yes") for _ in range(3)]
    until(lambda: sum(rival.poll() is not None for rival in rivals) == 2)
    open_gate()
    assert (sorted(rival.wait() for rival in rivals), log()) == ([0, 2, 2], ["held", "last"])


def rewrite(home, old, new):
    """Stands in for a store that was written on another machine, or by another release."""
    assert sql(home, "UPDATE events SET body = replace(body, ?, ?) WHERE instr(body, ?) RETURNING seq", old, new, old)


def test_another_host_user_or_cluster_is_warned_of_until_a_command_has_run_there(start, own_home, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(Path(write("kube", "current-context: staging\n")).absolute()))
    crash(start("run", book(HELD, "true", "rm -f nothing"), "--yes"))
    open_gate()
    write("kube", 'current-context: "production"\n')
    rewrite(own_home, f'["{os.uname().nodename}","', '["laptop","not-')
    for flags in ((), (), ("--interrupted", "skip")):
        said = stepwell("resume", *flags).stderr
        assert all(part in said for part in ("it was laptop", "it was not-", "now production; it was staging"))
        assert "may still be running where it was started" in said
    assert "it was" not in stepwell("resume").stderr


def test_a_switch_of_cluster_that_the_run_made_itself_is_no_news(monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(Path(write("kube", "current-context: staging\n")).absolute()))
    run("echo 'current-context: production' >kube", "false")
    assert "kube context" not in stepwell("resume").stderr


def test_a_directory_that_is_gone_is_named_and_another_can_be_given():
    Path("here").mkdir()
    stepwell("run", book("touch made"), "--cwd", "here")
    Path("here").rename("there")
    assert "the run's directory is gone" in stepwell("resume", "--yes").stderr
    assert stepwell("resume", "--yes", "--cwd", "there").returncode == 0
    assert Path("there/made").exists()
