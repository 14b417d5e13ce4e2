"""Real ssh, sudo and su ask real accounts for their passwords."""

from contextlib import nullcontext

import pytest

from stepwell.engine.signals import Failure
from tests.host.rig import Rig, is_alive
from tests.host.sshd import PASSWORD
from tests.support import need


@pytest.fixture
def rig(tmp_path, person):
    with Rig(tmp_path, {"TERM": "xterm"}, terminal=person) as rig:
        yield rig
        assert PASSWORD.encode() not in rig.shown + rig.kept


def answer(rig, command, question, *answers):
    running = rig.start(command)
    for count, line in enumerate(answers, 1):
        rig.until(lambda count=count: rig.text.count(question) == count or running.done())
        rig.settings.terminal.type(line + "\r")
    assert not rig.finish(running).failed, rig.text
    assert PASSWORD not in rig.text
    return rig.text


@pytest.mark.parametrize("user", ["ada", "bob"])
def test_one_login_and_one_sudo_password_serve_all_steps(rig, team_host, user):
    logins = team_host.logins()
    rig.aim(team_host.login(user, key=False))
    assert answer(rig, "id -un", "password:", PASSWORD).endswith(f"password: \n{user}\n")
    shown = answer(rig, "sudo id -un", f"[sudo] password for {user}:", "wrong", PASSWORD)
    assert "Sorry, try again" in shown
    assert shown.endswith("root\n")
    assert rig.run("sudo -u postgres id -un", capture=True).output == "postgres\n"
    rig.interrupt("sudo sh -c 'echo $$ ready; exec sleep 1000'")
    assert not is_alive(rig.text.split()[0])
    assert rig.enter("sudo -i") == ""
    assert rig.say("id -un; stty size") == "root\n24 80\n"
    assert rig.run("sleep 1000", timeout=0.1).note == "timed out after 0.1 s"
    rig.leave()
    assert rig.say("id -un") == f"{user}\n"
    assert team_host.logins() == logins + 1


@pytest.mark.parametrize(
    ("opener", "question"), [("sudo -iu postgres", "password for"), ("su - postgres", "Password:")]
)
def test_a_nested_opener_asks_and_may_be_given_up(rig, team_host, opener, question):
    logins = team_host.logins()
    rig.enter(team_host.login("ada"))
    rig.aim(opener)
    rig.interrupt("id -un", once=question)
    assert answer(rig, "id -un", question, PASSWORD).endswith("\npostgres\n")
    assert team_host.logins() == logins + 1


def test_no_pager_waits_under_sudo(rig, team_host):
    need("less"), need("git")
    rig.enter(team_host.login("bob"))
    rig.say("git init -q; seq 100 >file; git add file")
    shown = answer(rig, "sudo git -c safe.directory='*' -c core.pager=less diff --cached", "password for", PASSWORD)
    assert shown.endswith("+99\n+100\n")


def test_a_new_host_key_is_shown_and_accepted(rig, team_host, tmp_path):
    rig.aim(team_host.login("ada").replace("ssh ", f"ssh -o UserKnownHostsFile={tmp_path}/known ", 1))
    shown = answer(rig, "echo $FAR", "(yes/no", "yes")
    assert "key fingerprint is SHA256:" in shown
    assert shown.endswith("? yes\nyes\n")


def test_where_a_terminal_is_refused_steps_still_run_and_get_their_passwords(rig, team_host):
    rig.enter(team_host.login("robot"))
    assert answer(rig, "sudo id -un", "Password for sudo on ssh", "wrong", PASSWORD).endswith("\nroot\n")
    with pytest.raises(Failure, match="gives no terminal"):
        rig.run("top", interactive=True)
    rig.aim("su - postgres")
    assert answer(rig, "id -un", "Password for ssh", PASSWORD).endswith("\npostgres\n")


def test_a_command_whose_run_was_lost_while_its_password_was_awaited_does_not_start(rig, team_host):
    def starting():
        if "Password for sudo" in rig.text:
            raise LookupError("the lease has lapsed")
        return nullcontext()

    rig.enter(team_host.login("robot"))
    rig.starting = starting
    with pytest.raises(LookupError):
        answer(rig, "sudo true; started=yes", "Password for sudo on ssh", PASSWORD)
    assert rig.say("echo ${started-no}") == "no\n"


@pytest.mark.parametrize("user", ["ada", "kiosk"])
def test_with_nobody_there_they_fail_and_say_why(tmp_path, team_host, user):
    with Rig(tmp_path) as rig:
        rig.enter(team_host.login(user))
        assert rig.say("[ -t 0 ] || [ -t 1 ] || cat; id -un") == f"{user}\n"
        assert "sudo wants a password" in rig.run("sudo true").note
        with pytest.raises(Failure, match="no terminal to ask on"):
            rig.enter("su -")
