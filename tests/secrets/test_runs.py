"""Secrets that no name gives away, and the moments at which one is not yet known, in real runs."""

import asyncio
import json
from contextlib import closing
from pathlib import Path

import pytest

from stepwell.engine.effects.shell import RunShell
from stepwell.engine.notices import Request
from stepwell.runtime.resume import resuming
from stepwell.runtime.run import Attendees
from stepwell.runtime.secrets.needs import SecretsNeeded
from stepwell.store import Store
from stepwell.store.events import Settled
from tests.runs.rig import HELD, NEVER, book, converse, crash, give_moo_a_shell, log, rendered, run, until, write
from tests.runs.test_secrets import SECRET, never_stored, shown, use  # noqa: F401
from tests.support import stepwell

MENDED = "test -e mended"
RETRY = ("abort:", "r")


@pytest.fixture(autouse=True)
def reply(folder):
    write("reply", json.dumps({"user": "app", "password": SECRET}))


def stopped_run(*steps):
    """Unattended, it stops before its first change, which is the step `touch made`."""
    done = stepwell("run", book(*steps))
    assert done.returncode == 3, done.stderr


def test_a_password_in_a_url_is_known_before_it_is_printed_alone(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", f"postgres://app:{SECRET}@db/app")
    done = run("rest=${DATABASE_URL#*app:}; echo ${rest%@*} | tee log", use("DATABASE_URL"))
    assert shown(done) == "[secret:DATABASE_URL_password]\npostgres://app:[secret:DATABASE_URL_password]@db/app\n"
    assert log() == [SECRET, f"postgres://app:{SECRET}@db/app"]


@pytest.mark.parametrize("password", [SECRET, 'a"b\\c\ns3kr1t'])
def test_saved_json_can_still_be_parsed_and_used(password):
    write("reply", json.dumps({"user": "app", "password": password}))
    steps = [
        "Run `cat reply` and save as **text**.",
        "Set **login** to `json(text)`.",
        "Set **word** to `login.password`.",
    ]
    done = run(*steps, 'printf %s "$text" >text; printf %s "$login" >login; printf %s "$word" >word', 'Say "$word".')
    assert shown(done).startswith('{"user": "app", "password": "[secret:password]"}')
    given = [json.loads(Path(name).read_text())["password"] for name in ("text", "login")]
    assert [*given, Path("word").read_text()] == [password] * 3


def test_a_literal_of_the_runbook_is_no_secret_whatever_its_shape():
    stopped_run("url=postgres://app:changeme1@db/app", "touch made", "echo $url")
    assert stepwell("resume", "--yes").stdout == "postgres://app:changeme1@db/app\n"


@pytest.mark.parametrize("step", ["cat reply", "Run `cat reply` and save as **text**.", "text=$(cat reply)"])
def test_one_that_is_not_read_again_is_not_asked_for(step):
    stopped_run(step, "touch made", "echo done")
    done = stepwell("resume", "--yes")
    assert (done.returncode, done.stdout) == (0, "done\n")


def test_a_script_that_printed_one_resumes_unattended(start):
    write("a.neuro", f"\\bash cat reply\n\\bash {HELD}\n\\bash echo done\n\\echo ${{_output}}")
    crash(start("run", "a.neuro", *NEVER))
    done = stepwell("resume", "--interrupted", "skip")
    assert (done.returncode, shown(done)) == (0, "done\ndone\n")


def test_the_halt_names_only_those_that_are_needed():
    makers = ["old_token=$(rev vault)", "token=$(cat vault)", "Run `cat reply | tr 2 3` and save as **text**."]
    stepwell("run", book(*makers, "false", use("token"), use("text")), *NEVER)

    async def names():
        with closing(Store()) as store, pytest.raises(SecretsNeeded) as halt:
            info = store.find()
            launch, options = resuming.stored_launch(store, info), resuming.stored_options(store, info)
            await resuming.resume(store, info, launch, options, Attendees())
        return halt.value.names

    assert asyncio.run(names()) == ("token", "password")


def test_a_run_stops_before_a_command_that_may_read_a_lost_one_unforeseen():
    write("later.sh", use("text"))
    stopped_run("text=$(cat reply)", "touch made", "source later.sh")
    done = stepwell("resume", "--yes")
    assert (done.returncode, "never stored: text_password." in done.stderr, log()) == (3, True, [])
    assert stepwell("resume", "--yes", "--var", f"text_password={SECRET}").returncode == 0
    assert log() == [Path("reply").read_text()]


def test_one_within_an_environment_variable_is_found_there_again(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", f"postgres://app:{SECRET}@db/app")
    stopped_run("url=$DATABASE_URL", "touch made", use("url"))
    monkeypatch.setenv("DATABASE_URL", "postgres://app:renewed-s3kr1t@db/app")
    shown(stepwell("resume", "--yes"))
    assert log() == ["postgres://app:renewed-s3kr1t@db/app"]


def test_getting_one_back_is_journaled_before_it_runs(terminal):
    write("get.sh", f"cat reply; if [ -e again ]; then {HELD}; fi")
    stepwell("run", book("Run `sh get.sh` and save as **text**.", MENDED, use("text")), *NEVER)
    Path("again").touch()
    child = terminal("resume")
    child.expect_exact("skip:")
    child.sendline("y")
    until(lambda: "held" in log())
    with closing(Store()) as store:
        last = [record.event for record in store.records(store.find(), kinds=[Request, Settled])][-1]
    assert (type(last), last.task, type(last.effect)) == (Request, 0, RunShell)
    Path("gate").touch()
    assert converse(child, ("abort:", "a"))[0] == 1
    Path("mended").touch()
    assert converse(terminal("resume"), ("skip:", "y"), RETRY)[0] == 0
    assert (log()[-1], rendered("md").count("sh get.sh\n")) == (Path("reply").read_text(), 3)


@pytest.mark.parametrize(
    "step",
    [
        "Run `cat vault; exit 1` and save as **token**.",
        "Run `cat vault; kill -9 $$` and save as **token**.",
        "token=$(cat vault >&2; kill -9 $$)",
    ],
)
def test_a_command_that_prints_it_and_then_fails(step):
    done = run(step)
    assert (done.returncode, "[secret:token" in shown(done)) == (1, True)


def test_a_command_that_prints_it_and_then_pauses_or_prompts(terminal):
    making = "token=$(cat vault >&2; sleep 0.7; echo got $(cat vault) >&2; read -p 'Keep it? ' </dev/tty; cat vault)"
    status, screen = converse(terminal("run", book(making, use("token")), *NEVER), ("\nKeep it? ", "y"))
    assert (status, log(), "s3kr1t" in screen, "got [secret:token]" in screen) == (0, [SECRET], False, True)


def test_a_short_password_in_a_field_tagged_secret(terminal, own_home):
    status, screen = converse(terminal("run", book("echo is <password> | tee log"), *NEVER), ("password>: ", "zq7é"))
    assert (status, log(), "zq7" in screen + rendered("json")) == (0, ["is zq7é"], False)


def test_the_one_word_of_a_command_that_speaks_of_a_secret():
    write("db-password", "Zr8pXk5n-s3kr1t\n")
    done = run("cat db-password", "ls db-password", "TOKEN=1 rev <<<Xk5n-48pZ")
    assert shown(done) == "[secret:db-password]\ndb-password\nZp84-n5kX\n"


def test_output_that_a_script_goes_on_to_name():
    give_moo_a_shell()
    script = "\\bash cat vault\n\\set[token=${_output}]\n\\bash echo ${token} >log"
    assert (shown(stepwell("run", "-c", script, *NEVER)).splitlines()[0], log()) == ("[secret:token]", [SECRET])
    write("a.moo", '{status, token, errors} = exec({"sh", "cat vault"});\nnotify(player, token);')
    assert shown(stepwell("run", "a.moo", *NEVER)) == "[secret:token]~0A\n"


def test_a_known_secret_beyond_ascii_in_the_output_of_exec(monkeypatch):
    give_moo_a_shell()
    monkeypatch.setenv("API_TOKEN", Path(write("vault", "é-s3kr1t")).read_text())
    write("a.moo", 'notify(player, exec({"sh", "cat vault"})[2]);')
    assert shown(stepwell("run", "a.moo", *NEVER)).startswith("[secret:API_TOKEN")


def test_a_person_reveals_one_on_their_own_screen_and_the_report_says_so(terminal):
    child = terminal("run", book("cat reply", "touch made"))
    for typed, answer in [(":reveal other", "holds no secret other"), (":reveal password", SECRET)]:
        child.expect_exact("quit:" if "other" in typed else "> ")
        child.sendline(typed)
        child.expect_exact(answer)
    status, screen = converse(child, ("> ", "y"))
    assert (status, screen.count(SECRET), rendered("md").count("revealed the secret password")) == (0, 1, 1)
