"""Nothing of the user's is touched or lost."""

import os
import subprocess
import tempfile
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell import boil
from stepwell.boil.deletions.diff import diff_file
from stepwell.boil.repository.files import Content, Tree
from tests.boil.rig import CHECK, Project, python_project
from tests.support import STEPWELL

SHAPES = {
    "m.py": "def f{0}():\n    x = 1\n    return x\n\n",
    "m.c": "int f{0}(void)\n{{\n  return 1;\n}}\n\n",
    "m.rs": "fn f{0}() -> u8 {{\n    1\n}}\n\n",
    "m.js": "function f{0}() {{\n  return 1;\n}}\n\n",
    "m.txt": "f{0}\nsame\n\n",
}


def lines(data):
    return data.splitlines(keepends=True)


def within(small, large):
    rest = iter(large)
    return all(line in rest for line in small)


@st.composite
def damaged_files(draw):
    """A path, its text at the ref, and that text with any lines deleted and lines of the user's added."""
    path, ending = draw(st.sampled_from(list(SHAPES))), draw(st.sampled_from([b"\n", b"\r\n"]))
    old = "".join(SHAPES[path].format(number) for number in range(draw(st.integers(1, 4))))
    old = old.encode().replace(b"\n", ending)
    new = []
    for number, line in enumerate(lines(old)):
        fate = draw(st.sampled_from(["keep", "keep", "delete", "delete", "delete", "add"]))
        new += {"keep": [line], "delete": [], "add": [b"mine%d" % number + ending, line]}[fate]
    return path, old, b"".join(new)


def assert_only_the_refs_lines_were_added(old, new, repaired):
    assert within(lines(new), lines(repaired))
    mine = [line for line in lines(new) if line.startswith(b"mine")]
    others = [line for line in lines(repaired) if line not in mine]
    assert len(others) + len(mine) == len(lines(repaired))
    assert within(others, lines(old)) if not mine else set(others) <= set(lines(old))


@settings(max_examples=300)
@given(damaged_files(), st.randoms())
def test_any_choice_of_pieces_only_adds_the_refs_lines(case, chance):
    path, old, new = case
    file = diff_file(path, Content(old), Content(new))
    if b"mine" not in new:
        assert (file.full.data if file else new) == old
    if file:
        chosen = {outer for piece in file.pieces if chance.random() < 0.5 for outer in piece.with_parents()}
        assert_only_the_refs_lines_were_added(old, new, file.render(chosen).data)


@settings(max_examples=15)
@given(damaged_files(), st.booleans(), st.booleans())
def test_a_repair_keeps_the_rules_and_abort_undoes_it(case, fast, staged):
    path, old, new = case
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder, {path: old, "data/needed": "1\n", "edited": "1\n"})
        project.write({path: new, "edited": "mine\n", "untracked": "mine\n"})
        project.delete("data/needed")
        (project.root / "data").rmdir()
        if staged:
            project.git("add", "--update")
        files, git = project.files(), project.git_state()
        assert project.repair("sh", "-c", f"cat data/needed && grep -q f0 {path}", fast=fast).outcome in (
            boil.Outcome.REPAIRED,
            boil.Outcome.FAILED,  # the user's lines can stand in for the one that is needed
        )
        assert_only_the_refs_lines_were_added(old, new, (project.root / path).read_bytes())
        assert (project.read("edited"), project.read("untracked"), project.git_state()) == ("mine\n", "mine\n", git)
        boil.abort(project.root)
        assert (project.files(), project.git_state()) == (files, git)


@pytest.fixture
def project(tmp_path):
    """Damaged, with an edit of the user's in the same file."""
    made = python_project(tmp_path)
    made.cut("lib.py", "def helper")
    made.edit("lib.py", "RATE = 3\n", "RATE = 3\nMINE = 1\n")
    return made


def test_abort_keeps_what_the_user_wrote_afterwards(project):
    before = project.read("lib.py")
    project.repair(*CHECK)
    project.edit("lib.py", "MINE = 1", "MINE = 2\nLATER = 3")
    assert "Kept" not in boil.abort(project.root)
    assert project.read("lib.py") == before.replace("MINE = 1", "MINE = 2\nLATER = 3")


def test_abort_leaves_restored_code_that_the_user_has_edited(project):
    project.delete("unused.py")
    project.repair("sh", "-c", 'cat unused.py && "$@"', "sh", *CHECK)
    project.edit("lib.py", "x * RATE", "RATE * x")
    project.write({"unused.py": "MINE = 1\n"})
    message = boil.abort(project.root)
    assert "lib.py" in message and "unused.py" in message
    assert "def helper(x):\n    return RATE * x" in project.read("lib.py") and project.has("unused.py")


def test_abort_undoes_two_repairs_of_one_file(project):
    before = project.files()
    project.repair(*CHECK)
    project.repair("grep", "-q", "def dead", "lib.py")
    assert "def dead" in project.read("lib.py")
    boil.abort(project.root)
    assert project.files() == before


@pytest.mark.parametrize("whole", [False, True])
def test_abort_leaves_a_repair_that_has_been_committed(project, whole):
    if whole:
        project.delete("lib.py", "unused.py")
    project.repair(*CHECK, fast=True)
    project.commit()
    assert "committed in lib.py" in boil.abort(project.root)
    assert not project.git("status", "--short")


def test_abort_still_works_after_a_commit_of_other_files(project):
    before = project.read("lib.py")
    project.repair(*CHECK, fast=True)
    project.git("commit", "--allow-empty", "-qm", "other work")
    boil.abort(project.root)
    assert project.read("lib.py") == before


def test_an_edit_made_during_the_repair_is_not_overwritten(project):
    def edit_meanwhile(progress):
        if progress.is_iteration:
            project.write({"lib.py": "MINE = 2\n"})

    with pytest.raises(boil.BoilError, match=r"lib\.py changed while"):
        boil.repair(project.root, boil.CommandRunner(CHECK), progress=edit_meanwhile)
    assert project.read("lib.py") == "MINE = 2\n"


def test_an_edit_that_breaks_the_command_is_named_and_kept(project):
    project.edit("lib.py", "RATE = 3", "RATE = 4")
    before = project.files()
    assert "not with your edits to lib.py" in project.repair(*CHECK).message
    assert project.files() == before


def test_the_command_cannot_spoil_the_users_files(project):
    project.write({"untracked": "mine\n"})
    assert project.repair("sh", "-c", '"$@" && rm untracked && echo > check.py', "sh", *CHECK).minimal
    assert project.read("untracked") == "mine\n" and "assert" in project.read("check.py")


def test_nothing_is_written_through_a_symlink(tmp_path):
    project = Project(tmp_path, {"data/file": "1\n", "other": "1\n"})
    (project.root / "data").rename(tmp_path / "outside")
    (tmp_path / "outside/file").unlink()
    (project.root / "data").symlink_to(tmp_path / "outside")
    project.delete("other")
    account = project.repair("cat", "other", "data/file")
    assert not account.ok and "data is a symlink" in account.text()
    assert not list((tmp_path / "outside").iterdir())


@pytest.mark.parametrize("path", ["../x", "/x", ".git/config", "a/../../x"])
def test_paths_outside_the_working_tree_are_refused(tmp_path, path):
    with pytest.raises(boil.Unsafe):
        Tree(tmp_path).locate(path)


def test_a_branch_called_boiling_and_another_tools_records_are_left_alone(project):
    project.git("branch", "boiling")
    project.write({".boil/iter1.debug.json": "theirs"})
    with pytest.raises(boil.BoilError, match="another tool"):
        project.repair(*CHECK)
    (project.root / ".boil/iter1.debug.json").rename(project.root / ".boil/notes")
    git = project.git_state()
    assert "git log worktree/boiling" in project.repair(*CHECK).text()
    boil.finish(project.root)
    assert project.git_state() == git and [file.name for file in (project.root / ".boil").iterdir()] == ["notes"]


@pytest.mark.parametrize("then", ["abort", "resume"])
@pytest.mark.parametrize("in_place", [False, True])
def test_a_kill_loses_nothing(project, tmp_path, in_place, then):
    """The command stalls at its third pass, when boil has an iteration behind it."""
    files, git = project.files(), project.git_state()
    script = 'cd "$1"; shift; "$@" || exit; echo >> "$0"; while [ "$(wc -l < "$0")" = 3 ]; do sleep 0.05; done'
    passes = tmp_path / "passes"
    command = ["sh", "-c", script, str(passes), str(project.root) if in_place else ".", *CHECK]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    child = subprocess.Popen(
        [*STEPWELL, "boil", *command], cwd=project.root, env=environment, stderr=subprocess.DEVNULL
    )
    while not (passes.exists() and passes.read_text() == "\n" * 3):
        assert child.poll() is None
        time.sleep(0.02)
    with pytest.raises(boil.BoilError, match="another boil"):
        boil.abort(project.root)
    child.kill()
    child.wait()
    passes.write_text("\n" * 4)
    assert "MINE = 1" in project.read("lib.py") and project.git_state() == git
    if then == "resume":
        assert project.boil(*command, env=environment).returncode == 0
        assert "def needed" in project.read("lib.py") and "dead" not in project.read("lib.py")
    assert project.boil("--abort", env=environment).returncode == 0
    assert project.files() == files and not list(tmp_path.glob("stepwell-boil-*"))


def test_cancelling_stops_the_run_and_changes_nothing(project, tmp_path):
    before, started = project.files(), tmp_path / "started"
    runner = boil.CommandRunner(["sh", "-c", 'touch "$0"; sleep 600', str(started)])
    assert boil.repair(project.root, runner, cancelled=started.exists).outcome is boil.Outcome.INTERRUPTED
    assert project.files() == before
