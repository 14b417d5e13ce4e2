"""Consoles, with a person at a real pseudo-terminal."""

import time

from tests.consoles.conftest import fence
from tests.consoles.incident import LOGGED, PAGE, incident  # noqa: F401
from tests.host.sshd import PASSWORD, team_host  # noqa: F401
from tests.running.test_terminal import answer, status


def test_a_blocking_query_is_ended_with_a_password_a_pick_and_one_consent(incident, team_host, terminal):  # noqa: F811
    logins = team_host.logins()
    child = terminal(PAGE.read_text())
    answer(child, "password for ada:", PASSWORD)
    child.expect_exact(incident.blocker)
    answer(child, "<pid>", "#1")
    child.expect_exact(f"pg_terminate_backend({incident.blocker})")
    answer(child, "quit: ", "yes")
    child.expect_exact(LOGGED)
    assert (status(child), incident.blocked.wait(), team_host.logins()) == (0, 0, logins + 1)
    assert PASSWORD not in child.logfile_read.getvalue()


def test_ctrl_c_cancels_the_query_and_keeps_the_session(psql, terminal):
    child = terminal(psql.page("create temp table a (n int);", "select pg_sleep(60);", "table a;"), "--yes")
    while (
        psql.ask("select count(*) from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()")
        == "0"
    ):
        time.sleep(0.01)
    child.sendintr()
    answer(child, "abort: ", "s")
    child.expect_exact("(0 rows)")
    assert "opened again" not in child.logfile_read.getvalue()


def test_the_person_says_which_console_and_picks_from_its_table(mysql, terminal):
    mysql.ask("create table jobs (state text, id int); insert into jobs values ('a | b', 41), ('c', 42)")
    child = terminal(fence("sql", "select * from jobs;") + fence("sql", "update jobs set state = 'd' where id = <id>;"))
    answer(child, "skip, quit", mysql.opener)
    answer(child, "<id>", "#2")
    assert (status(child), mysql.ask("select id from jobs where state = 'd'")) == (0, "42")


def test_a_console_that_the_page_has_no_steps_for_is_the_persons(sqlite, terminal):
    child = terminal(sqlite.page())
    answer(child, "quit: ", "y")
    answer(child, "sqlite> ", "select 6 * 7;")
    child.expect_exact("42")
    answer(child, "sqlite> ", ".quit")
    assert status(child) == 0


def test_any_other_program_is_typed_into_while_the_person_watches(terminal, run, folder):
    (folder / "switch").write_text(
        '#!/bin/bash\nwhile read -p "sw1# " line; do\n'
        '[ "$line" = save ] && read -p "Sure? " line; echo "did $line"; done\n'
    )
    (folder / "switch").chmod(0o755)
    page = fence("sh", "./switch") + fence("text {console=switch}", "show <port>\nsave")
    child = terminal(page, "--yes", "--var", "port=eth0")
    child.expect_exact("did show eth0")
    answer(child, "Sure? ", "so")
    child.expect_exact("did so")
    assert status(child) == 0
    assert "only while you watch" in run(page, "--var", "port=eth0").stderr


def test_ctrl_c_ends_a_watch_and_that_is_no_failure(psql, sshd, terminal):
    child = terminal(fence("sh", sshd.opener) + psql.page("select 6 * 7 \\watch 0.1", "select 'next' || 1;"))
    child.expect_exact(" 42")
    child.expect_exact(" 42")
    child.sendintr()
    child.expect_exact("next1")
    assert status(child) == 0
