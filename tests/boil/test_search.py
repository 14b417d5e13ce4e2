"""How the search spends its runs, what it says of them, and where it looks when nothing is deleted."""

import pexpect
import pytest

from stepwell.boil import Outcome
from tests.boil.rig import CHECK, Project, python_project, restored
from tests.support import STEPWELL


@pytest.fixture
def without_tests(tmp_path):
    files = {"test/a.sh": "echo ok 1\n", "test/b.sh": "echo ok 2\n", "unused": "1\n"}
    project = Project(tmp_path, {**files, "run.sh": 'for t in test/*.sh; do [ ! -e "$t" ] || sh "$t"; done\n'})
    project.delete(*files)
    return project


def test_a_pass_with_no_tests_left_is_no_pass(without_tests):
    assert "passes only 0 of 2 tests" in without_tests.repair("sh", "run.sh", dry_run=True).message
    assert restored(without_tests.repair("sh", "run.sh")) == {"test/a.sh: file", "test/b.sh: file"}


def test_a_deletion_that_mends_the_command_is_left_alone(without_tests):
    assert without_tests.repair("test", "!", "-e", "unused").outcome is Outcome.PASSING


def test_a_statement_next_to_an_edit_comes_back(tmp_path):
    library = "def f(items):\n    items = list(items)\n    items.sort()\n    return items[0]\n"
    project = Project(tmp_path, {"lib.py": library, "check.py": "import lib\nassert lib.f([2, 1]) == 1\n"})
    project.edit("lib.py", "    items.sort()\n    return items[0]", "    return int(items[0])")
    assert project.repair(*CHECK).minimal
    assert project.read("lib.py") == library.replace("items[0]", "int(items[0])")


def test_statements_that_an_edit_replaced_stay_away_when_they_break_it(tmp_path):
    library = "def f(x):\n    x += 1\n    return x\n"
    project = Project(
        tmp_path, {"lib.py": library, "data": "", "check.py": "import lib\nassert lib.f(1) == 2\nopen('data')\n"}
    )
    project.write({"lib.py": "def f(x):\n    return 1 + x\n"})
    project.delete("data")
    assert restored(project.repair(*CHECK)) == {"data: file"}


@pytest.fixture
def many_handlers(tmp_path):
    """Thirty methods that the command runs and nothing names. It needs all but the first."""
    methods = "".join(f"    def m{number}(self):\n        return {number}\n" for number in range(30))
    check = "import lib\nassert sum(m(0) for m in vars(lib.A).values() if callable(m)) == 435\n"
    project = Project(tmp_path, {"lib.py": f"class A:\n    x = 1\n{methods}", "check.py": check})
    project.edit("lib.py", methods)
    return project


def test_code_that_runs_is_tried_only_on_request(many_handlers):
    account = many_handlers.repair(*CHECK)
    assert (account.runs, account.minimal, len(account.restored)) == (6, False, 30)
    assert "--budget 60" in account.message
    account = many_handlers.repair(*CHECK, budget=60, jobs=3)
    assert account.minimal and [item.label for item in account.still_deleted] == ["method A.m0"]


def test_the_account_fits_a_screen_and_has_the_rest_on_request(tmp_path):
    files = {f"folder/file_{number}.txt": "1\n" for number in range(60)}
    project = Project(tmp_path, {**files, "keep": ""})
    project.delete(*files)
    lines = project.repair("cat", *list(files)[:30]).text().splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 110
    assert set(files) <= set(project.boil("--check", "--verbose").stdout.split())


def test_jobs_run_side_by_side_in_separate_copies(tmp_path):
    """A trial that lacks one of the two files waits until the other such trial has started."""
    script = """
        [ -e a ] && [ -e b ] && cat a b && exit
        [ -e a ] || [ -e b ] || exit 1
        pwd >> "$0"
        until [ "$(wc -l < "$0")" -ge 2 ]; do sleep 0.02; done
        exit 1
    """
    project = Project(tmp_path, {"a": "1\n", "b": "1\n", "keep": ""})
    project.delete("a", "b")
    done = project.boil("--jobs", "2", "sh", "-c", script, str(tmp_path / "folders"))
    assert "is minimal" in done.stderr
    assert len(set((tmp_path / "folders").read_text().splitlines())) == 2


def commit_deletion(project, delete):
    """Returns the commit before the deletion, which later commits bury."""
    before = project.git("rev-parse", "--short", "HEAD").strip()
    delete()
    project.commit()
    project.delete("unused.py")
    project.commit()
    project.write({"notes": "lib needed\n"})
    project.commit()
    return before


@pytest.mark.parametrize("also_uncommitted", [False, True])
@pytest.mark.parametrize("whole", [False, True])
def test_the_commit_that_deleted_it_is_found(tmp_path, whole, also_uncommitted):
    project = python_project(tmp_path)
    before = commit_deletion(project, lambda: project.delete("lib.py") if whole else project.cut("lib.py", "# Why"))
    if also_uncommitted:
        project.delete("notes")
    account = project.repair(*CHECK)
    assert (account.outcome, account.suggested_ref) == (Outcome.FAILED, before)
    assert f"deleted {'lib.py' if whole else 'function needed in lib.py'}" in account.text()
    assert project.repair(*CHECK, ref=before).ok


def test_without_a_clue_the_latest_deletion_is_named(tmp_path):
    project = python_project(tmp_path)
    commit_deletion(project, lambda: project.delete("lib.py"))
    account = project.repair("false")
    assert account.suggested_ref == project.git("rev-parse", "--short", "HEAD~2").strip()
    assert "which deleted unused.py" in account.text()


@pytest.mark.parametrize(("answer", "status"), [("y", 0), ("", 1)])
def test_a_terminal_is_offered_the_commit(tmp_path, answer, status):
    project = python_project(tmp_path)
    before = commit_deletion(project, lambda: project.delete("lib.py"))
    child = pexpect.spawn(STEPWELL[0], [*STEPWELL[1:], "boil", "--fast", *CHECK], cwd=project.root, timeout=120)
    child.expect(f"run with --ref {before} now")
    child.sendline(answer)
    child.expect(pexpect.EOF)
    child.close()
    assert (child.exitstatus, project.has("lib.py")) == (status, status == 0)
