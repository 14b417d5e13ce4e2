"""Which shell each step goes to. `$ON` is set only on the far side."""

import pytest

from tests.support import stepwell

pytestmark = pytest.mark.usefixtures("ssh")

WHERE = "```bash\necho ${ON:-here}\n```\n"


def block(command):
    return f"```bash\n{command}\n```\n"


def test_an_opener_holds_until_exit_and_targets_nest(run):
    book = block("x=local; echo $x") + block("ssh db1") + block("x=far\nssh db2") + WHERE + block("exit")
    done = run(book + block("echo ${ON:-here} $x\nexit") + block("echo ${ON:-here} $x"))
    assert done.lines == ["local", "db2", "db1 far", "here local"]
    assert "on ssh db1 > ssh db2" in done.stderr


@pytest.mark.parametrize("flags", [("--on-error", "skip"), ("--answer", "2=no")])
def test_steps_after_an_opener_that_did_not_open_run_nowhere(run, folder, flags):
    (folder / "down-db1").touch()
    done = run(block("ssh db1") + WHERE + block("exit") + WHERE, *flags)
    assert (done.returncode, [line for line in done.lines if "ssh" not in line]) == (0, ["here"])
    assert "was not opened" in done.stderr


def test_a_handled_failure_of_an_opener_does_not_bring_its_steps_here(run, folder):
    (folder / "down-db1").touch()
    done = run(block("ssh db1") + '\nIf that fails, say "no way in".\n\n' + WHERE)
    assert (done.lines[-1], "here" in done.lines) == ("no way in", False)


def test_starting_after_an_opener_asks_where(run):
    done = run(block("ssh db1") + WHERE, "--from", "5")
    assert (done.returncode, done.lines) == (3, [])


def test_staying_for_a_new_section_is_a_question(run):
    book = f"# T\n## A\n{block('ssh db1')}## B\n{WHERE}"
    assert run(book).returncode == 3
    assert run(book, "--answer", "b=yes").lines == ["db1"]
    assert run(book, "--answer", "b=no").lines == run(book, "--assume", "no").lines == []
    assert run(book, "--target", "b=here").lines == ["here"]


def test_a_machine_that_prose_names_is_asked_for(run):
    book = (
        f"On the master node, run:\n\n{block('x=1; echo ${ON:-here}')}\nOn the master node, run:\n\n{block('echo $x')}"
    )
    waiting = run(book)
    assert (waiting.returncode, waiting.lines, "--target" in waiting.stderr) == (3, [], True)
    assert run(book, "--target", "master node=ssh m1").lines == ["m1", "1"]


def test_on_follows_a_loop_variable_and_sends_values_along(run):
    done = run("""
        1. For each **host** in `["a", "b"]`:
           - On `ssh $host`:
             - Run `echo ${ON:-here} $host`.
        2. Run `echo ${ON:-here}`.

        ```bash { on="ssh c" }
        echo ${ON:-here}
        ```
    """)
    assert done.lines == ["a a", "b b", "here", "c"]


def test_a_fence_does_not_act_here_in_a_run_that_is_elsewhere(run, folder):
    done = run("```neuro\n\\bash touch made\n```\n", "--on", "ssh a")
    assert (done.returncode, (folder / "made").exists()) == (1, False)
    assert "meant for `ssh a`" in done.stderr


def test_several_hosts_are_labelled_and_resume_takes_only_the_unfinished(run, write, folder):
    book = block('echo "first ${ON:-}" | tee -a log') + block('test ! -e "broken-${ON:-}"') + block("echo done")
    (folder / "broken-b").touch()
    hosts = write("# ours\r\na\r\nb\r\nssh c\r\n", "hosts")
    done = run(book, "--hosts", hosts, "--parallel", "1", "--max-failures", "1")
    assert (done.returncode, done.lines) == (1, ["[ssh a] first a", "[ssh a] done", "[ssh b] first b"])
    assert all(row in done.stderr for row in ("ssh a  done", "ssh b  failed", "ssh c  not started"))
    (folder / "broken-b").unlink()
    resumed = stepwell("resume")
    assert (resumed.returncode, resumed.stdout) == (0, "[ssh b] done\n[ssh c] first c\n[ssh c] done\n")
    assert (folder / "log").read_text() == "first a\nfirst b\nfirst c\n"


def test_hosts_run_side_by_side(run):
    meet = (
        'Run `touch "up-${ON:-}"`.\n\nWait until `ls up-a up-b` succeeds, every 0.05 seconds, for at most 30 seconds.\n'
    )
    assert run(meet, "--on", "ssh a", "--on", "ssh b").returncode == 0


def test_a_far_shells_own_variable_is_not_asked_for_nor_replaced_by_the_callers(run, monkeypatch):
    monkeypatch.setenv("DATA", "mine")
    show = block("echo $DATA; printenv DATA")
    book = show + block("env DATA=theirs ONLY=far sh") + show + block("echo $ONLY") + block("exit") + show
    assert run(book).lines == ["mine", "mine", "theirs", "theirs", "far", "mine", "mine"]
    assert run(book, "--var", "DATA=given").lines[2:4] == ["given", "given"]
