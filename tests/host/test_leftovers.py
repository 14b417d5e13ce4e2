"""What outlives a shell: what a terminal would keep."""

import subprocess

import pytest

from stepwell.engine.signals import Failure
from tests.host.rig import is_alive

# It proves that it is alive, and that it may still print, by what it does once the shell has gone.
SERVICE = "touch up; until [ -e go ]; do sleep 0.01; done; seq 99999 && seq 99999 >&2 && touch served"
STARTS = ["nohup sh service &", "sh service & disown", "sh -c 'sh service &'", "setsid -f sh service"]


@pytest.fixture
def service(tmp_path):
    (tmp_path / "service").write_text(SERVICE)
    yield
    (tmp_path / "go").touch()


def program_of(pid):
    return subprocess.run(["ps", "-ocomm=", "-p", pid], capture_output=True, text=True).stdout.strip()


def serves(rig, folder):
    (folder / "go").touch()
    rig.until((folder / "served").exists)
    return True


@pytest.mark.parametrize("start", STARTS)
def test_a_service_outlives_the_shell_and_a_job_does_not(bash, tmp_path, service, start):
    job = bash.say("sleep 1000 & echo $!").strip()
    bash.say(start)
    bash.until((tmp_path / "up").exists)
    bash.until(lambda: program_of(job) == "sleep")  # until it has been given its turn, it is a copy of the shell
    bash.restart()
    assert not is_alive(job)
    assert serves(bash, tmp_path)
    kinds = sorted(warning.split()[0] for warning in bash.warnings)
    assert kinds == (["Ended"] if "setsid" in start and bash.shell.opener else ["Ended", "Still"])
    assert any(f"sleep (pid {job})" in warning for warning in bash.warnings), bash.warnings


@pytest.mark.parametrize("start", STARTS[:3])
@pytest.mark.parametrize("ending", ["leaving", "a lost connection"])
def test_so_does_one_behind_ssh(rig, sshd, tmp_path, service, start, ending):
    rig.enter(sshd.opener)
    job = rig.say(f"cd {tmp_path}; sleep 1000 & echo $!")
    rig.say(start)
    rig.until((tmp_path / "up").exists)
    if ending == "leaving":
        rig.leave()
        assert rig.warnings[0].startswith(f"Still running on {sshd.opener}: sh (pid")
    else:
        running = rig.start("echo ready; sleep 1000")
        rig.until_shown("ready")
        sshd.kill_connections()
        with pytest.raises(Failure, match="was lost"):
            rig.finish(running)
    rig.until(lambda: not is_alive(job))
    assert serves(rig, tmp_path)


def test_the_connection_does_not_stay_for_its_sake(rig, sshd, tmp_path, service):
    (tmp_path / "connect").write_text(f"""sh -c 'echo $$ >client; exec "$@"' - {sshd.opener}; :""")
    rig.enter("sh connect")
    rig.say(f"cd {tmp_path}; nohup sh service &")
    rig.until((tmp_path / "up").exists)
    rig.leave()
    rig.until(lambda: not is_alive((tmp_path / "client").read_text()))
    assert serves(rig, tmp_path)


def test_one_in_a_shell_within_another_is_named_once(rig, tmp_path, service):
    rig.enter("sh")
    rig.enter("env A=1 sh")
    rig.say("nohup sh service &")
    rig.until((tmp_path / "up").exists)
    rig.restart()
    assert [warning.partition(":")[0] for warning in rig.warnings] == ["Still running on sh > env A=1 sh"]
    assert serves(rig, tmp_path)


def test_a_service_whose_start_was_saved_may_go_on_printing(rig, tmp_path, service):
    rig.run("sh -c 'sh service &'", capture=True)
    rig.restart()
    assert serves(rig, tmp_path)


def test_nothing_is_said_when_nothing_is_left(bash):
    bash.say("sleep 0 & wait; echo logged | tee log")
    bash.restart()
    assert bash.warnings == []


@pytest.mark.parametrize("restart", ["exec $SHELL", 'cd /usr && exec "${SHELL}" -l', "exec /bin/zsh; touch after"])
def test_exec_of_a_shell_goes_on_with_the_same_state(bash, tmp_path, restart):
    bash.say("export A=1; b=2; cd /usr")
    result = bash.run(restart.replace("after", str(tmp_path / "after")))
    assert (result.failed, result.exited, "fresh shell" in result.note) == (False, False, True)
    assert bash.say("echo $A $b $PWD") == "1 2 /usr\n"
    assert not (tmp_path / "after").exists()


def test_exec_of_a_shell_keeps_the_jobs_and_runs_no_exit_trap(rig):
    shell, job = rig.say("trap 'echo bye' EXIT; sleep 1000 & echo $$ $!").split()
    assert rig.say("exec bash") == ""
    assert rig.say("echo $$").strip() != shell
    assert is_alive(job)
