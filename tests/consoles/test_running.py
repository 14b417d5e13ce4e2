"""Steps in real consoles, with nobody there."""

import json
import os
import re
from pathlib import Path

import pytest

from stepwell.shellsyntax.consoles import rate
from tests.consoles.conftest import Console, fence
from tests.host.stand_ins import install_container_tools
from tests.running.rig import Reply, follow
from tests.support import stepwell

AWKWARD = [
    'it\'s "so"; drop table notes; -- \\',
    "\\' or 1=1 /* `date` $(date) $$ :name \\! date #{1} {0} ${a} %s",
    "two\n\n\\q\n.quit\n~.\tlines\r\x03\x04\x1b[A\x7f",
    " zürich 日本 🙂 ",
    "",
    "long " * 1200,
]


def variables(values):
    Path("values.json").write_text(json.dumps({f"text{number}": each for number, each in enumerate(values)}))
    return "--var-file", "values.json", "--answer", "main:step_2=yes"  # one of them is empty


def test_a_value_reaches_sql_whole_in_and_out_of_quotes(sql, run, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")  # in which a line editor spoils what is not ASCII
    rows = (f"insert into notes values ({n}, '<text{n}>'), ({n}, <text{n}>);" for n in range(len(AWKWARD)))
    done = run(sql.page("\n".join(rows)), *variables(AWKWARD))
    assert done.returncode == 0, done.stderr
    in_hex = "encode(convert_to(body, 'utf8'), 'hex')" if "psql" in sql.opener else "hex(body)"
    stored = sql.ask(f"select {in_hex} from notes order by n").split("\n")
    assert [bytes.fromhex(each).decode() for each in stored] == [each for each in AWKWARD for _ in range(2)]


@pytest.mark.parametrize(
    ("name", "statement"),
    [
        ("python", "for each in ('@', \"@\", @): print(each.encode().hex(), file=open('out', 'a'))"),
        ("irb", "['@', \"@\", @].each { |it| File.write('out', it.unpack1('H*') + \"\\n\", mode: 'a') };"),
    ],
)
def test_a_value_reaches_a_script_whole(name, statement, run, request):
    lines = (statement.replace("@", f"<text{n}>") for n in range(len(AWKWARD)))
    done = run(request.getfixturevalue(name).page("\n".join(lines)), *variables(AWKWARD))
    assert done.returncode == 0, done.stderr
    stored = Path("out").read_text().splitlines()
    assert [bytes.fromhex(each).decode() for each in stored] == [each for each in AWKWARD for _ in range(3)]


def test_a_value_reaches_redis_whole(redis, run):
    lines = (f"RPUSH notes <text{n}> '<text{n}>' \"<text{n}>\"" for n in range(len(AWKWARD)))
    done = run(redis.page("\n".join(lines)), *variables(AWKWARD))
    assert (done.returncode, "lines of at most 4,090" in done.stderr) == (1, True)
    stored = json.loads(f"[{redis.ask('--json lrange notes 0 -1')}]")[0]
    assert stored == [each for each in AWKWARD[:-1] for _ in range(3)]


def test_a_value_that_names_a_table(sql, run):
    page = sql.page("create table <table> (a int);\ninsert into <table> values (7);\nselect a from <table>;")
    done = run(page, "--var", "table=a\"b`c'd; select")
    assert (done.returncode, bool(re.search(r"\b7\b", done.stdout))) == (0, True), done.stderr


def test_saved_rows_are_plain_and_go_into_later_steps(sql, run):
    sql.ask("insert into notes values (1, 'a | b'), (20, 'c')")
    saves = fence("sql {save=most}", "select max(n) from notes") + fence("sql {save=all}", "select body from notes;")
    page = sql.page(saves, "1. Expect `most == 20`.\n", "update notes set n = ${most} + 1 where n = <most>;")
    done = run(page + fence("sh", 'echo "$all" > rows'))
    assert (done.returncode, sql.ask("select max(n) from notes")) == (0, "21"), done.stderr
    assert Path("rows").read_text() == "a | b\nc\n"


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("redis", 'SET a "x y"', "GET a"),
        ("python", "import os\ndef f():\n\n    return 'x y'", "f()"),
        ("irb", "a = %w[y x]\n  .sort", "a.join(' ')"),
    ],
)
def test_a_session_lasts_and_its_result_is_saved(name, first, second, run, request):
    console = request.getfixturevalue(name)
    done = run(console.page(first, fence(f"{console.language} {{save=a}}", second), '1. Expect `a == "x y"`.\n'))
    assert done.returncode == 0, done.stderr
    assert [each for each in Path().glob(".*history") if each.read_text().strip()] == []


@pytest.mark.parametrize(
    ("name", "harmless", "wrong", "said"),
    [
        ("psql", "\\t\n\\a\nselect 'ERROR:  no';", "select nothing;", 'column "nothing" does not exist'),
        ("psql", "select 1;", "\\nothing", "invalid command"),
        ("mysql", "select 'ERROR 1 (a): no';", "select nothing;", "Unknown column"),
        ("sqlite", "select 'Error: no';", "select missing;", "no such column"),
        ("redis", "ECHO '(error) no'", "NOTHING", "unknown command"),
        ("python", "print('Traceback (most recent call last):')", "1 / 0", "ZeroDivisionError"),
        ("python", "None", "print('never'); ('open", "SyntaxError"),
        ("irb", "puts 'RuntimeError: no'", "1\nraise 'broken'", "book.md:12: RuntimeError: broken"),
        ("irb", "sleep 0", "puts 'never'\n[1].each do", "SyntaxError"),
    ],
)
def test_only_the_consoles_own_errors_fail_a_step(name, harmless, wrong, said, run, request):
    page = request.getfixturevalue(name).page(harmless, "1. Run `touch before`.\n", wrong, "1. Run `touch after`.\n")
    done = run(page)
    assert (done.returncode, Path("before").exists(), Path("after").exists()) == (1, True, False), done.stderr
    assert (said in done.stderr, "never" in done.lines) == (True, False), done.stderr


def test_an_unfinished_statement_is_never_joined_to_the_next(sql, run):
    blocks = "insert into notes values (1, 'a')", "insert into notes values (2, 'b", "');", "select 3 -- no end"
    done = run(sql.page(*blocks, "insert into notes values (4, 'c');"), "--on-error", "skip")
    assert sql.ask("select n from notes").split() == ["1", "4"]
    assert "a ' is never closed" in done.stderr


def test_statements_with_statements_in_them(psql, mysql, sqlite, run):
    bodies = {
        psql: "create function f() returns int as $$\nbegin\n\n\treturn 7;\nend $$ language plpgsql;\nselect f();",
        mysql: "delimiter //\nbegin not atomic\n\tselect 6; select 7;\nend//\ndelimiter ;\ndo 1;",
        sqlite: "create table a (n);\ncreate trigger t after insert on a begin\n\tupdate a set n = 7;\nend;\n"
        "insert into a values (1);\nselect n from a;",
    }
    for console, body in bodies.items():
        done = run(console.page(body))
        assert (done.returncode, bool(re.search(r"\b7\b", done.stdout))) == (0, True), done.stderr


def test_a_resume_goes_on_at_the_statement_that_failed_in_the_same_database(psql, postgres, run):
    other = Console("sql", f"psql {postgres.new_database()}", "-Atc")
    switch = f"\\c {other.opener.rpartition('/')[2]}"
    assert run(psql.page(switch, "create table a (n int);\ninsert into b values (1);")).returncode == 1
    other.ask("create table b (n int)")
    done = stepwell("resume")
    assert (done.returncode, other.ask("select n from b"), "opened again" in done.stderr) == (0, "1", True)


def test_a_statement_is_edited_and_the_console_takes_ones_own(sqlite, write):
    page = write(sqlite.page("create table a (n);\ninsert into b values (1);\nselect n from a;"))
    edit = Reply("edit", "insert into a values (2); insert into a values (3)")
    assert follow(page, "yes", "shell insert into a values (1)", edit).lines[1:] == ["1", "2", "3"]


def test_with_no_opener_it_is_a_question_about_where(psql, run):
    page = fence("sql", "select 41 + 1;") + fence("sh", "true") + fence("sql", "select 43;")
    waiting = run(page)
    assert (waiting.returncode, "--target 'sql=COMMAND'" in waiting.stderr) == (3, True)
    assert "cannot open" in stepwell("resume", "--target", f"sql={psql.opener}_missing").stderr
    Path("connect").write_text(f"#!/bin/sh\nexec {psql.opener}\n")
    Path("connect").chmod(0o755)
    done = stepwell("resume", "--target", "sql=./connect")
    assert (done.returncode, re.findall(r"4\d", done.stdout)) == (0, ["42", "43"]), done.stderr


def test_each_machine_has_a_console_of_its_own(run):
    page = "".join(f"On {name}, run:\n" + fence("sql", "create table a (n);") for name in ("db1", "db2", "db3"))
    targets = (
        "sql on db1=sqlite3 one",
        "db2=sqlite3 two",
        "db3=env -C far sh",
        "sql on db3=sqlite3 three",
        "sql=sqlite3 no",
    )
    Path("far").mkdir()
    done = run(page, *(word for each in targets for word in ("--target", each)))
    assert done.returncode == 0, done.stderr
    assert [Path(name).exists() for name in ("one", "two", "far/three", "no")] == [True, True, True, False]


def test_here_leaves_the_typing_to_the_person(write):
    done = follow(write(fence("sql", "drop table a;")), "here", "yes", confirm="never")
    assert [doubt.kind for doubt in done.questions[1].doubts] == ["console"]


def test_a_console_named_by_on(run):
    page = "1. On `sqlite3 one`:\n   - Run `create table a (n);`.\n" + fence(
        'sql {on="sqlite3 two"}', "create table a (n);"
    )
    done = run(page)
    assert (done.returncode, Path("one").exists(), Path("two").exists()) == (0, True, True), done.stderr


def test_steps_of_a_console_that_did_not_open_run_nowhere(sqlite, run):
    page = sqlite.page("select 1;") + fence("sh", "psql -h /nowhere") + fence("sql", "create table a (n);")
    done = run(page, "--on-error", "skip", "--target", f"sql={sqlite.opener}")
    assert ("which was not opened" in done.stderr, sqlite.ask(".tables")) == (True, "")


def test_read_only_goes_into_ssh_and_a_console_and_runs_what_reads(psql, sshd, run):
    psql.ask("create table a as select 42 n")
    inside = psql.page("delete from a;", "select n from a;", "\\q") + fence("sh", "echo far $FAR")
    logins = sshd.logins()
    done = run(fence("sh", sshd.opener) + inside, "--read-only")
    assert (done.returncode, " 42" in done.lines, "far yes" in done.lines) == (0, True, True), done.stderr
    assert sshd.logins() == logins + 1


@pytest.mark.parametrize("openers", [["kubectl exec -it db-0 -- sh", "@"], ["kubectl exec -i db-0 -- @"]])
def test_read_only_goes_into_a_pod(openers, sqlite, run, folder, monkeypatch):
    monkeypatch.setenv("PATH", install_container_tools(folder)["PATH"])
    opening = "".join(fence("sh", each.replace("@", sqlite.opener)) for each in openers)
    done = run(opening + fence("sql", "create table a (n);") + fence("sql", "select 42;"), "--read-only")
    assert (done.returncode, "42" in done.lines, sqlite.ask(".tables")) == (0, True, ""), done.stderr


def test_a_reload_does_not_repeat_the_statements_that_ran(sqlite, run, write):
    statements = "create table a (n);\ninsert into a values (1);\ninsert into {} values (2);"
    assert run(sqlite.page(statements.format("b"))).returncode == 1
    write(sqlite.page(statements.format("a")))
    done = stepwell("resume", "--reload")
    assert (done.returncode, sqlite.ask("select n from a")) == (0, "1\n2"), done.stderr


def test_with_nobody_there_a_password_fails_the_step(mysql, run):
    done = run(fence("sh", f"{mysql.opener} -p") + fence("sql", "select 1;"))
    assert (done.returncode, "no terminal to answer on. It said: Enter password:" in done.stderr) == (1, True)


def test_an_opener_that_would_have_no_terminal_gets_one(mysql, sshd, run):
    done = run(fence("sql", "select nothing;"), "--target", f"sql={sshd.opener} {mysql.opener}")
    assert (done.returncode, "Unknown column" in done.stderr) == (1, True), done.stderr


def test_a_time_limit_cancels_the_query_and_keeps_the_console(psql, run):
    page = psql.page("create temp table a (n int);", fence("sql {timeout=0.2}", "select pg_sleep(60);"), "table a;")
    done = run(page, "--on-error", "skip")
    assert ("timed out" in done.stderr, "(0 rows)" in done.lines) == (True, True), done.stderr


def test_a_secret_is_stored_nowhere(sql, run, own_home, folder):
    secret = "hunter2-Xy7-it's"
    done = run(
        sql.page("insert into notes values (1, <password>);\nselect body from notes;\nselect 1 '' <password>;"),
        "--var",
        f"password={secret}",
    )
    assert (done.returncode, sql.ask("select body from notes")) == (1, secret), done.stderr
    files = [
        each for place in (own_home, folder) for each in place.rglob("*") if each.is_file() and each.name != "app.db"
    ]
    assert not [each for each in files if b"hunter2" in each.read_bytes()]
    assert "hunter2" not in done.stdout + done.stderr


def test_a_plugin_adds_a_console(run, folder):
    (folder / "adder.py").write_text(
        "from stepwell.host.consoles import Console\n"
        "CONSOLE = Console('adder', 'sums', prompt=r'sum> \\Z', error='bad ')\n"
    )
    (info := folder / "adder-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: adder\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[stepwell.consoles]\nadder = adder:CONSOLE\n")
    program = """bash -c 'while read -p "sum> " a b; do [ "$b" ] && echo $((a + b)) || echo bad input; done'"""
    page = fence("text {console=sums}", "40 2\n1\n2 2")
    done = run(page, "--target", f"sums={program}", env={**os.environ, "PYTHONPATH": str(folder)})
    assert (done.returncode, done.lines) == (1, ["42", "bad input"]), done.stderr


def test_no_command_that_a_real_redis_says_writes_is_rated_read(redis):
    def each_of(commands):
        for command in commands:
            yield command[0].replace("|", " "), command[2]
            yield from each_of(command[9])

    flags = dict(each_of(json.loads(redis.ask("-2 --json command"))))
    reads = {name for name in flags if rate(name, "redis") == "read"}
    assert [name for name in reads if "write" in flags[name]] == []
    assert {name for name in flags if "readonly" in flags[name]} - reads <= {
        "touch",
        "eval_ro",
        "evalsha_ro",
        "fcall_ro",
    }


def test_no_function_that_a_real_postgres_calls_volatile_is_rated_read_unless_it_only_looks(psql):
    names = psql.ask("select distinct proname from pg_proc where provolatile = 'v'").split()
    reads = [
        name for name in names if any(rate(f"select {name}({given})", "psql") == "read" for given in ("", "1", "1, 2"))
    ]
    looks = r"pg_(\w*_size|stat_get_\w+|(current|last)_\w+|is_\w+|control_\w+|ls_\w+dir|partition_\w+|get_\w+|sleep\w*)"
    others = "clock_timestamp|current_query|gen_random_uuid|random|pg_\\w*blocking_pids|pg_xact_commit_timestamp"
    assert [name for name in reads if not re.fullmatch(f"{looks}|{others}", name)] == []
