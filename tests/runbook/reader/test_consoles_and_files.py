"""Blocks that are typed into a console, or saved as a file."""

import pytest

from tests.runbook.reader.rig import block, commands, shown, steps


def typed(text):
    return [(step.language, step.command) for step in commands(text)]


@pytest.mark.parametrize(
    ("tag", "code", "expected"),
    [
        ("sql", "select 1;\n\n a | b\n---+---\n 1 | 2\n(1 row)", [("sql", "select 1;")]),
        ("sh", "SELECT * FROM users;", [("sql", "SELECT * FROM users;")]),
        ("", "mysql> select 1\n    -> from t;\n+---+", [("sql", "select 1\nfrom t;")]),
        ("python", ">>> 1 + 1\n2", [("python", "1 + 1")]),
        ("", "127.0.0.1:6379> dbsize\n(integer) 3", [("redis", "dbsize")]),
        ("js", "db.jobs.count()", [("mongo", "db.jobs.count()")]),
        ("console", "$ psql\napp=# select 1;\n 1\n$ ls", [("", "psql"), ("sql", "select 1;"), ("", "ls")]),
        ("", "bin/rails console\njob = Job.last\n=> 3", [("", "bin/rails console"), ("ruby", "job = Job.last")]),
        ("ruby", "class Job\nend", []),
    ],
)
def test_console_input(tag, code, expected):
    assert typed(block(tag, code)) == expected


@pytest.mark.parametrize(
    ("lead", "tag", "code", "expected"),
    [
        ("Run:", "sql", "select 1;", ("read", "send")),
        ("", "sql", "drop table t;", ("destroy", "send")),
        ("Never run this:", "sql", "drop table t;", ("destroy", "ask")),
        ("The table looks like this:", "sql", "create table t (a int);", ("change", "ask")),
        ("", "sql", "delete from t where a in (1, ...);", ("destroy", "ask")),
        ("", "", "select a from t;", ("read", "ask")),
        ("", "ruby", "User.find(7).block!", ("change", "ask")),
    ],
)
def test_console_input_is_rated_and_runs_only_if_it_is_meant_to(lead, tag, code, expected):
    (step,) = commands(block(tag, code, lead))
    assert (step.risk, step.decision) == expected


@pytest.mark.parametrize(
    ("tag", "code", "expected"),
    [
        ("sql", "delete from t\n-------\nwhere a\n\nand b;", None),
        ("sql", "insert into t values ('a\n\n(1 row)\n');", None),
        ("", "app=# update t set a = ';'\n\nwhere b;\nUPDATE 1", "update t set a = ';'\nwhere b;"),
        ("sql", "select 1;\n a\n---\n 1\n(1 row)\ndelete from t\nwhere a;", "select 1;\ndelete from t\nwhere a;"),
    ],
)
def test_no_line_is_taken_out_of_a_statement(tag, code, expected):
    assert typed(block(tag, code)) == [("sql", expected or code)]


@pytest.mark.parametrize("leaving", [block("sh", "exit"), "Leave with `\\q`.\n", "## Leave\n\nRun `exit`.\n"])
def test_the_first_exit_leaves_the_console_and_the_second_its_shell(leaving):
    found = commands(block("sh", "ssh db1") + block("sh", "psql") + leaving + block("sh", "exit"))
    assert [(step.language, step.decision, step.commands[0].leaves_shell) for step in found[2:]] == [
        ("sql", "send", False),
        ("", "run", True),
    ]


def test_sentences_speak_to_the_console_that_is_open():
    text = block("sh", "redis-cli") + "1. Run `GET $key` and save as **a**.\n2. Run `dbsize`.\n3. Run `ls -l`.\n"
    found = [(step.language, step.decision, step.save, step.values) for step in commands(text)[1:]]
    assert found == [("redis", "send", "a", ("$key",)), ("redis", "send", "", ()), ("", "run", "", ())]


def test_a_console_that_is_open_or_named_takes_what_is_no_shell_command():
    opener, statement, shell = commands(block("sh", "redis-cli") + block("", "> flushall") + block("sh", "ls -l"))
    assert (opener.commands[0].console, statement.language, shell.language) == ("redis", "redis", "")
    assert statement.place_reason == "line 4 opens its console"
    assert typed(block("sh", "sentinel masters", "Type this in the Redis console:")) == [("redis", "sentinel masters")]
    assert typed(block("text { console=vtysh }", "show bgp")) == [("vtysh", "show bgp")]


def test_what_picks_out_a_record_is_an_example():
    text = block("ruby", "User.find_by(name: 'ada').update(role: 'admin')", "In the Rails console:")
    assert commands(text)[0].values == ("ada",)
    assert commands(block("sql", "delete from t where id = 42 and state = 'idle';"))[0].values == ("42",)


@pytest.mark.parametrize(
    ("lead", "tag", "code", "expected"),
    [
        ("Create a file named `limits.yaml`:", "yaml", "a: 1", ("limits.yaml", False, [])),
        ("Save this as fix.sh:", "sh", "#!/bin/sh\nls", ("fix.sh", False, [])),
        ("Create the manifest:", 'yaml title="a.yaml"', "a: 1", ("a.yaml", False, [])),
        ("Add the following to `~/.bashrc`:", "sh", "export A=1", ("~/.bashrc", True, [])),
        ("Save the following to a file:", "json", "{}", ("", False, [])),
        ("Append this to `app.yaml`:", "yaml", "a: 1", ("app.yaml", True, [])),
        ("<!-- stepwell: file=x append -->", "text", "a", ("x", True, [])),
    ],
)
def test_files(lead, tag, code, expected):
    (step,) = steps(block(tag, code, lead))
    assert (step.path, step.append, [doubt.kind for doubt in step.doubts]) == expected
    assert (step.TYPE, step.content, step.line) == ("file", code + "\n", 4)


@pytest.mark.parametrize(
    ("lead", "tag", "code"),
    [
        ("The file `a.yaml` looks like this:", "yaml", "a: 1"),
        ("The tool will create `a.yaml`:", "yaml", "a: 1"),
        ("Create the file `a.txt`:", "sh", "date > a.txt"),
        ("Create the app from `a.yaml`:", "sh", "kubectl apply -f a.yaml"),
    ],
)
def test_what_is_no_file_to_save(lead, tag, code):
    assert steps(block(tag, code, lead), "file") == []
    assert code in "".join(
        [*shown(block(tag, code, lead)), *(step.command for step in commands(block(tag, code, lead)))]
    )


def test_a_file_that_only_the_next_command_names_is_a_question():
    file, _ = steps(block("yaml", "kind: Job\nname: <job>", "Create a job:") + block("sh", "kubectl apply -f job.yaml"))
    assert (file.path, file.doubts[0].kind, [slot.name for slot in file.slots]) == ("job.yaml", "doubtful", ["job"])


def test_a_file_goes_where_the_page_is():
    assert steps("On db1, create the file `/etc/a.conf`:" + block("ini", "a=1"))[0].machine == "db1"


def test_a_statement_in_a_sentence():
    assert typed("On the primary, run `select pg_reload_conf();`.") == [("sql", "select pg_reload_conf();")]
    assert typed("Never run `delete from jobs;`. It calls `Job.find(1)`.") == []


def test_an_opener_that_names_its_host_is_the_way_there():
    text = block("sh", "psql -h db1 app", "Connect to the database server:") + block("sql", "select 1;")
    assert [step.machine for step in commands(text)] == ["", ""]


def test_sql_that_a_sentence_says_to_run_is_no_shell_command():
    (step,) = commands("1. Run `select 2 + 2;` and save as **four**.")
    assert (step.language, step.decision, step.save) == ("sql", "send", "four")
