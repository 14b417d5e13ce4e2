"""What boil stores: nothing that git would have encrypted, and in a form that later releases can read."""

import shutil
import subprocess
from pathlib import Path

import pytest

from stepwell import boil
from tests.boil.rig import CHECK, python_project

ROT13 = "tr A-Za-z N-ZA-Mn-za-m"


@pytest.fixture
def encrypted(tmp_path):
    """A project in whose history `lib.py` has never been readable."""
    project = python_project(tmp_path)
    shutil.rmtree(project.root / ".git")
    project.git("init", "-q", "--template=")
    for direction in ("clean", "smudge"):
        project.git("config", f"filter.crypt.{direction}", ROT13)
    project.write({".gitattributes": "lib.py filter=crypt\n"})
    project.commit()
    project.cut("lib.py", "def helper")
    project.edit("lib.py", "RATE = 3\n", "RATE = 3\nPASSWORD = 1\n")
    return project


def assert_nothing_readable_is_stored(project):
    objects = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=project.root)
    assert b"boil 1: " in objects
    assert not any(secret in objects for secret in (b"PASSWORD", b"helper", b"def needed"))


def test_the_log_goes_through_the_clean_filter(encrypted):
    assert encrypted.repair(*CHECK).ok
    assert_nothing_readable_is_stored(encrypted)
    assert encrypted.git("cat-file", "--filters", "boiling:lib.py") == encrypted.read("lib.py")


@pytest.mark.parametrize("trouble", ["the filter fails", "the attributes are deleted"])
def test_a_file_that_cannot_be_filtered_is_left_out_of_the_log(encrypted, trouble):
    if trouble == "the filter fails":
        encrypted.git("config", "filter.crypt.clean", "false")
    else:
        encrypted.delete(".gitattributes")
    assert encrypted.repair(*CHECK).ok
    assert_nothing_readable_is_stored(encrypted)


@pytest.fixture
def released(tmp_path):
    """A repair of `lib.py` as the first release left it, and the file as it was before."""
    project = python_project(tmp_path)
    project.delete("unused.py")
    stored = Path(__file__).with_name("format_1")
    shutil.copytree(stored / "records", project.root / ".boil")
    project.write({".boil/.gitignore": "# Made by stepwell boil.\n*\n", "lib.py": (stored / "lib.txt").read_bytes()})
    (project.root / "lib.py").chmod(0o644)
    head = project.git("rev-parse", "HEAD").strip()
    project.write({".boil/session.json": project.read(".boil/session.json").replace("0" * 40, head)})
    project.git("update-ref", "refs/boiling", head)
    return project


@pytest.mark.parametrize("trims_on", [False, True])
def test_records_of_the_first_release_open_resume_and_undo(released, trims_on):
    assert "state:   repaired, after 1 iteration\nchanged: lib.py" in boil.status(released.root, verbose=True)
    if trims_on:
        options = boil.Options(budget=10, command="python3 -S check.py")
        assert boil.repair(released.root, boil.CommandRunner(CHECK), options).minimal
    assert boil.abort(released.root) == "Undid boil's changes to 1 file."
    assert released.read("lib.py") == '"""Sums."""\nimport math\n\nRATE = 3\n\n\n'
    assert not released.has(".boil") and "boiling" not in released.git("for-each-ref")
