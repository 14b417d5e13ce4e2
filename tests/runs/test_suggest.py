"""The patch of what people changed during a run. Each is given to the real `git apply`."""

import subprocess
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner

import stepwell as api
from stepwell.engine.effects.people import Reply
from stepwell.frontends.cli import main
from stepwell.history.suggest.placeholders import Placeholders
from stepwell.runbook.reader import read
from stepwell.store.events import SecretUsed
from tests.running.rig import follow
from tests.runs.rig import book, run, write
from tests.support import need, stepwell


def applied(*arguments, name="book.md"):
    """The file once it has the patch. Until then it must be untouched."""
    before = Path(name).read_bytes()
    result = CliRunner().invoke(main, ["suggest", *arguments], catch_exceptions=False)
    assert (result.exit_code, Path(name).read_bytes()) == (0, before)
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=result.stdout_bytes, check=True)
    return Path(name).read_bytes().decode()


def sides(page):
    """Its lines that start with - are those of before, and those with + of after."""
    lines = textwrap.dedent(page).strip("\n").split("\n")
    return ["".join(f"{line[1:]}\n" for line in lines if line[:1] != other) for other in "+-"]


PAGES = {
    "list and prompts": (
        """
         1. Make it:

            ```console
        +   $ mkdir -p spool
            # the marker
        -   $ touch marker
        +   $ touch spool/marker \\
        +     spool/other
            $ ls
            marker
            ```
        """,
        ["shell mkdir -p spool", "edit touch spool/marker \\\n  spool/other\nls"],
    ),
    "admonition, at a failure": (
        """
         !!! warning "Careful"

             ```bash
             touch a
        +    mkdir kept
        -    cp b kept/  # a copy
        +    cp a kept/  # a copy
             ```
        """,
        ["yes", "shell mkdir kept", "edit cp c kept/  # a copy", "edit cp a kept/  # a copy"],
    ),
    "quotation, with a here-document": (
        """
         > ```bash
         > cat >conf <<END
        -> size=1
        +> size=2
        +>
        +> kind=big
         > END
        -> rm -f conf
         > ```
        """,
        ["edit cat >conf <<END\nsize=2\n\nkind=big\nEND"],
    ),
    "sentences": (
        """
        -1. Run `touch a`.
        -2. Run `touch a`. Then run `echo a | tee b`.
        +1. Run `true`. Run `touch a`.
        +2. Run `touch a && touch c`. Then run `` echo `date` | tee b ``.
        """,
        ["shell true", "yes", "edit touch a\ntouch c", "edit echo `date` | tee b"],
    ),
    "before a block whose output is saved": (
        """
         # Book

        +```bash
        +mkdir -p new
        +```
        +
         Make it, and
         keep its name:

         ```bash save=made
         mktemp -p new
         ```
        """,
        ["shell false", "shell mkdir -p new", "shell mkdir -p new", "yes"],
    ),
    "values typed over placeholders": (
        """
         ```bash
         touch <pod name>.log
         ```

         ```bash
        +ls <pod name>.log
        -cp <pod name>.log <target>
        +cp -v <pod name>.log <target>
         ```
        """,
        [Reply("yes", values={"pod name": "web-1"}), "shell ls web-1.log", "edit cp -v web-1.log kept.txt"],
    ),
}
SAVED = {
    "plainly": str,
    "on Windows, with no last newline": lambda text: "\ufeff" + text.removesuffix("\n").replace("\n", "\r\n"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("page", PAGES)
def test_the_page_keeps_its_formatting(page, saved):
    before, after = map(SAVED[saved], sides(PAGES[page][0]))
    Path("book.md").write_bytes(before.encode())
    follow("book.md", *PAGES[page][1])
    assert applied() == after
    again = stepwell("suggest")
    assert (again.stdout, again.stderr) == ("", "There is nothing to suggest.\n")


@pytest.mark.parametrize(
    ("page", "typed", "values", "restored"),
    [
        ("kubectl logs <pod>", "kubectl logs -f web-1", {"web-1": "<pod>"}, "kubectl logs -f <pod>"),
        ("kubectl logs <pod>", "kubectl logs web-2 -c app | head", {}, "kubectl logs <pod> -c app | head"),
        ("kubectl logs <pod>", "kubectl logs -l app=web", {}, None),
        ("kubectl logs <pod>", "kubectl logs $(cat pod)", {}, None),
        ("kubectl logs -n <ns>", "kubectl logs -n logs --all", {"logs": "<ns>"}, "kubectl logs -n <ns> --all"),
        ("kill -s <n> 12", "kill -s 9 12; sleep 9", {"9": "<n>"}, "kill -s <n> 12; sleep 9"),
        ("ping <ip>", "ping -c1 10.0.0.1 10.0.0.15", {"10.0.0.1": "<ip>"}, "ping -c1 <ip> 10.0.0.15"),
        ("dig {{ $labels.host }}", "dig +short db1", {"db1": "<host>"}, "dig +short {{ $labels.host }}"),
        ("du $dir", "du -h /srv/a_old '/srv/a/*'", {"/srv/a": "dir"}, "du -h ${dir}_old \"$dir\"'/*'"),
        ('du "${dir}"', "du -h \"${dir}\" | awk '{print $x}'", {"/srv/a": "dir"}, None),
        ("curl --url=<base>/a", "curl -f --url=http://h/a", {}, "curl -f --url=<base>/a"),
        ("curl a", "curl -H 'X: [secret:TOKEN]' a", {}, "curl -H 'X: '\"$TOKEN\" a"),
        ("psql", "PGPASSWORD=[secret:PGPASSWORD.2] psql", {}, "PGPASSWORD=<pgpassword> psql"),
        ("login <key>", "login -v [secret:key]", {"[secret:key]": "<key>"}, "login -v <key>"),
    ],
)
def test_values_become_placeholders_again(page, typed, values, restored):
    program = read(f"```bash\n{page}\n```\n")
    placeholders = Placeholders(program, {"TOKEN": SecretUsed("TOKEN", "TOKEN", "environment")})
    assert placeholders.restore(typed, program.procedures[0].steps[0].commands, values) == (restored or typed)


def test_no_secret_gets_into_the_patch_and_a_debuggers_commands_do(monkeypatch):
    monkeypatch.setenv("API_TOKEN", "correct-horse")
    with api.Debugger(book("true", "touch a")) as debugger:
        debugger.set_breakpoint("main:step_2")
        debugger.continue_()
        debugger.execute("!export DB_PASSWORD=battery-staple")
        debugger.continue_()
        debugger.answer("edit", "echo correct-horse >a")
    assert applied().endswith("```bash\nexport DB_PASSWORD=<db-password>\necho $API_TOKEN >a\n```\n")


def test_what_did_not_work_or_has_no_place_is_named_and_left_out():
    page = book("touch a", "touch b", "touch c", "touch d\nfalse")
    follow(page, "edit touch no/a", "skip", "edit touch bb", "edit touch cc", "edit touch dd\nfalse", "skip")
    Path(page).write_text(Path(page).read_text().replace("touch b", "touch other").replace("# Book", "# Book\n\nNew."))
    assert stepwell("suggest").stderr.splitlines() == [
        "book.md:8: left out, since its step has changed since, or is gone: touch bb",
        "book.md:6: left out, since it was not seen to work: touch no/a",
    ]
    assert [line for line in applied().split("\n") if "touch" in line] == [
        *("touch a", "touch other", "touch cc", "touch dd")
    ]


def test_a_linked_page_in_a_repository_that_has_moved(monkeypatch):
    Path("old/ops/db").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", "old"], check=True)
    write("old/ops/book.md", "1. Run `touch a`.\n2. Follow [the other](db/caf%C3%A9%20x.md).\n")
    write("old/ops/db/café x.md", "Run `touch b`.\n")
    follow("old/ops/book.md", "edit touch aa", "edit touch bb")
    assert f"git -C {Path('old').resolve()} apply" in stepwell("suggest").stderr
    monkeypatch.chdir(Path("old").rename("new"))
    assert "name it with --file" in stepwell("suggest").stderr
    assert applied("--file", "ops/book.md", name="ops/db/café x.md") == "Run `touch bb`.\n"
    assert "touch aa" in Path("ops/book.md").read_text()


def test_a_run_with_nothing_to_suggest_and_a_script():
    run("true")
    assert (stepwell("suggest").returncode, stepwell("suggest").stdout) == (0, "")
    stepwell("run", write("a.neuro", "\\echo a"))
    assert stepwell("suggest").returncode == 2


def test_statements_for_a_console_stay_in_its_block_and_are_reported_by_their_own_risk():
    need("sqlite3")
    before, after = sides(
        """
         ```sh
         sqlite3 shop.db
         ```

         ```sql
        +SELECT 1;
         CREATE TABLE orders (state);
        +CREATE TABLE old (state);
        -INSERT INTO odl VALUES ('<state>');
        +INSERT INTO old VALUES ('<state>');
         SELECT * FROM orders;
         ```
        """
    )
    mended = ("shell CREATE TABLE old (state);", "edit INSERT INTO old VALUES ('stuck');")
    follow(write("book.md", before), "yes", "shell SELECT 1;", Reply("yes", values={"state": "stuck"}), *mended)
    assert applied() == after
    changes = stepwell("report").stdout.partition("## Changes")[2].partition("## Deviations")[0]
    assert ("INSERT INTO old VALUES ('stuck')" in changes, "SELECT" in changes) == (True, False)
