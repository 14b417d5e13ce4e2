"""A transaction lasts across steps, and what is left of a lost one never runs unasked."""

import pytest

from tests.consoles.conftest import fence
from tests.running.rig import follow, resume
from tests.support import stepwell

FIRST, SECOND = (f"insert into notes values ({n}, 'a');" for n in (1, 2))
GATE = "1. Run `test -e open`.\n"


def rows(console):
    return console.ask("select n from notes order by n").split()


def test_it_lasts_across_steps_and_shell_commands(sql, run):
    done = run(sql.page("begin;", FIRST, "1. Run `true`.\n", "rollback;", "begin;", SECOND, "commit;"))
    assert (done.returncode, rows(sql), "rolled back" in done.stderr) == (0, ["2"], False), done.stderr


def test_the_report_tells_which_changes_were_not_committed(sql, run):
    third, fourth = (FIRST.replace("1", digit) for digit in "34")
    run(sql.page("begin;", FIRST, "rollback;", f"begin;\n{SECOND}\ncommit;", third, f"begin;\n{fourth}", GATE))
    changes = [line for line in stepwell("report").stdout.splitlines() if line[0:2] == "- " and "`insert" in line]
    assert [line.endswith("**not committed**") for line in changes] == [True, False, False, True], changes


def test_after_a_resume_no_flag_runs_the_rest(sql, run, folder):
    stopped = run(sql.page(f"begin;\n{FIRST}", GATE, SECOND, "commit;", "insert into notes values (3, 'a');"))
    assert (stopped.returncode, "was rolled back" in stopped.stderr) == (1, True), stopped.stderr
    (folder / "open").touch()
    waiting = stepwell("resume", "--confirm", "never", "--run-doubtful", "--answer", "main:step_4=yes")
    assert (waiting.returncode, "was rolled back" in waiting.stderr, rows(sql)) == (3, True, []), waiting.stderr
    assert (stepwell("resume", "--assume", "no").returncode, rows(sql)) == (0, ["3"])


def test_the_person_can_run_it_again_from_its_beginning(psql, run, folder):
    psql.ask("create table notes (n int, body text)")
    run(psql.page("begin;", FIRST, GATE, SECOND, "commit;"))
    (folder / "open").touch()
    done = resume("retry", "goto main:step_2")
    assert (done.status, done.questions[1].doubts[0].kind, rows(psql)) == (0, "transaction", ["1", "2"])


@pytest.mark.parametrize(
    ("name", "others", "kill"),
    [
        (
            "psql",
            "select pid from pg_stat_activity where state = 'idle in transaction' and datname = current_database()",
            "select pg_terminate_backend($n, 5000)",
        ),
        (
            "mysql",
            "select id from information_schema.processlist where id != connection_id() and db = database()",
            "kill $n",
        ),
    ],
)
def test_a_client_that_connects_again_by_itself_runs_nothing_alone(name, others, kill, run, request):
    console = request.getfixturevalue(name)
    console.ask("create table notes (n int, body text)")
    client = f"{console.opener} {console.option}"
    done = run(
        console.page(
            f"begin;\n{FIRST}", fence("sh", f'n=$({client} "{others}")\n{client} "{kill}"'), f"{SECOND}\ncommit;"
        )
    )
    assert (done.returncode, "was rolled back" in done.stderr, rows(console)) == (3, True, []), done.stderr


def test_redis_runs_nothing_of_a_transaction_whose_connection_broke(redis, run):
    page = redis.page(
        "MULTI\nSET a 1", fence("sh", f"{redis.opener} client kill type normal"), "SET b 1", "SET c 1\nEXEC"
    )
    done = run(page, "--on-error", "skip")
    assert (done.returncode, "rolled back" in done.stderr, redis.ask("dbsize")) == (3, True, "0"), done.stderr


def test_a_link_that_drops(psql, sshd, write):
    def drop(prompt):
        sshd.kill_connections()
        return "yes"

    psql.ask("create table notes (n int, body text)")
    page = write(fence("sh", sshd.opener) + psql.page("begin;", FIRST, SECOND, "rollback;", "select 42;"))
    done = follow(page, "yes", drop, "skip")
    assert (done.status, rows(psql), "42" in "".join(done.lines)) == (0, [], True)
    assert "was rolled back" in done.questions[2].doubts[0].text


def test_a_beginning_that_was_passed_over(sqlite, run):
    sqlite.ask("create table notes (n, body)")
    done = run(
        fence("sql", "begin;") + fence("sql", FIRST), "--from", "main:step_2", "--target", f"sql={sqlite.opener}"
    )
    assert (done.returncode, "is not open" in done.stderr, rows(sqlite)) == (3, True, []), done.stderr


def test_a_failed_statement_can_be_mended_but_is_not_left_out_unasked(sql, run, write):
    page = sql.page("begin;", FIRST, "insert into other values (2);", "commit;")
    done = run(page, "--on-error", "skip")
    assert (done.returncode, "commits the rest without it" in done.stderr, rows(sql)) == (3, True, [])
    assert (follow(write(page), f"edit {SECOND}", confirm="never").status, rows(sql)) == (0, ["1", "2"])


def test_without_autocommit_every_change_is_in_one(mysql, run, folder):
    mysql.ask("create table notes (n int, body text)")
    run(mysql.page("set autocommit = 0;", FIRST, GATE, f"{SECOND}\ncommit;"))
    (folder / "open").touch()
    assert (stepwell("resume").returncode, rows(mysql)) == (3, [])


def test_a_variable_that_is_gone_is_a_question(mysql, run, folder):
    mysql.ask("create table notes (n int, body text)")
    run(mysql.page("set @n = 1;", GATE, "insert into notes values (@n, 'a');"))
    (folder / "open").touch()
    done = stepwell("resume")
    assert (done.returncode, "no longer has" in done.stderr, rows(mysql)) == (3, True, [])
