"""Planners and executors, each alone, and what plugins can add."""

import pytest

from stepwell import boil
from stepwell.boil import Draft, ErrorClue, GitState, RepairPlan, Unsafe
from stepwell.boil.deletions.safety import check_repair
from stepwell.boil.pipeline.executors import EXECUTORS
from stepwell.boil.pipeline.planners import PLANNERS
from stepwell.boil.pipeline.registry import Pipeline
from stepwell.boil.repository.files import Content, Tree
from tests.boil.rig import Project, python_project, restored, write_files


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    gone = {"pkg/__init__.py": "", "pkg/shop.py": "X = 1\n", "data/big.txt": "1\n2\n", "data/small.txt": "1\n"}
    gone |= {"lib/b.js": "1\n", "b.c": "int b;\n", "linked/file": "1\n"}
    classes = "class A:\n    def f(self):\n        pass\nclass B:\n    x = 1\n    def f(self):\n        pass\n"
    thinned = {"m.py": classes, "Makefile": "a:\ntest: a\n", "a.c": "static int f;\nint g(void) { return f; }\n"}
    made = Project(tmp_path_factory.mktemp("pipeline"), {**gone, **thinned, "run.sh": "#!/bin/sh\n"})
    made.delete(*gone)
    made.write({"m.py": "class A:\nclass B:\n    x = 1\n", "Makefile": "a:\n", "a.c": "static int f;\n"})
    (made.root / "run.sh").chmod(0o644)
    (made.root / "linked").rmdir()
    (made.root / "linked").symlink_to(made.root.parent)
    return made


@pytest.fixture(scope="module")
def damage(project):
    return project.damage()


@pytest.mark.parametrize(
    ("clue_type", "context", "expected"),
    [
        ("missing_file", {"path": "/elsewhere/copy/data/big.txt"}, ["restore_full data/big.txt"]),
        ("missing_file", {"path": "../lib/b"}, ["restore_full lib/b.js"]),
        ("missing_file", {"path": "/etc/passwd"}, []),
        ("missing_directory", {"path": "data/"}, ["restore_full data/small.txt"]),
        ("permission_denied", {"path": "./run.sh"}, ["restore_permissions run.sh"]),
        ("missing_target", {"path": "b.o"}, ["restore_full b.c"]),
        ("missing_target", {"path": "test"}, ["restore_hunk Makefile:2"]),
        ("missing_module", {"module": "pkg"}, ["restore_full pkg/__init__.py"]),
        ("missing_name", {"name": "shop", "owner": "pkg"}, ["restore_full pkg/shop.py"]),
        ("missing_name", {"name": "f", "owner": "B"}, ["restore_symbol m.py:6"]),
        ("missing_name", {"name": "f"}, ["restore_symbol m.py:2", "restore_symbol m.py:6"]),
        ("unused_name", {"name": "f", "file": "a.c"}, ["restore_symbol a.c:2"]),
        ("syntax_error", {"file": "m.py"}, ["restore_symbol m.py:2"]),
    ],
)
def test_planner(damage, clue_type, context, expected):
    plans = PLANNERS[clue_type](ErrorClue(clue_type, 1.0, context, "the line"), GitState(damage))
    assert [f"{plan.action} {plan.params.get('pieces', [plan.target_file])[0]}" for plan in plans] == expected


def test_plans_come_by_priority_and_only_once(damage):
    pipeline = Pipeline.installed()
    output = "NameError: name 'g' is not defined\nsh: ./run.sh: Permission denied\n"
    output += "cat: b.c: No such file or directory\nNo rule to make target 'b.o'\n"
    plans = pipeline.plan(pipeline.detect(output), GitState(damage))
    assert [plan.action for plan in plans] == ["restore_full", "restore_permissions", "restore_symbol"]


@pytest.mark.parametrize(
    ("action", "target", "params", "ids"),
    [
        ("restore_full", "pkg/shop.py", {}, {"pkg/shop.py:file", "pkg/shop.py:1"}),
        ("restore_permissions", "run.sh", {}, {"run.sh:mode"}),
        ("restore_hunk", "Makefile", {"pieces": ["Makefile:2"]}, {"Makefile:2"}),
        ("restore_symbol", "m.py", {"pieces": ["m.py:6"]}, {"m.py:6", "m.py:2"}),  # else it would not parse
    ],
)
def test_executor(project, damage, action, target, params, ids):
    draft = Draft(damage, Tree(project.root))
    result = EXECUTORS[action](RepairPlan("any", 0, target, action, params), draft)
    assert (result.success, result.files_modified) == (True, [target])
    assert {piece.id for piece in draft.selection} == ids


@pytest.mark.parametrize(
    ("action", "target", "error"),
    [
        ("restore_full", "../outside", "the ref has nothing"),
        ("restore_full", "linked/file", "linked is a symlink"),
        ("restore_permissions", "m.py", "the ref has nothing"),
        ("invent", "m.py", "no executor"),
    ],
)
def test_a_bad_plan_is_refused(project, damage, action, target, error):
    draft = Draft(damage, Tree(project.root))
    result = Pipeline.installed().execute(RepairPlan("any", 0, target, action), draft)
    assert not result.success and error in result.error_message
    assert not draft.selection


@pytest.mark.parametrize(
    "repaired",
    [None, Content(b"test: a\n"), Content(b"a:\nnew:\n"), Content(b"a:\ntest: a\r\n"), Content(b"a:\n", 0o755)],
)
def test_the_safety_check_catches_losses_and_inventions(damage, repaired):
    check_repair(damage.files["Makefile"], Content(b"a:\ntest: a\n"))
    with pytest.raises(Unsafe):
        check_repair(damage.files["Makefile"], repaired)


def test_a_preview_follows_references_and_changes_nothing(tmp_path):
    project = python_project(tmp_path)
    assert not boil.has_deletions(project.root) and not boil.has_deletions(tmp_path)
    project.cut("lib.py", "RATE")
    before = project.files(), project.git_state()
    assert boil.has_deletions(project.root)
    plan = boil.preview(project.root, "AttributeError: module 'lib' has no attribute 'needed'")
    assert restored(plan) == {"lib.py: function needed", "lib.py: function helper", "lib.py: variable RATE"}
    assert "function helper: used by function needed" in plan.text()
    assert (project.files(), project.git_state()) == before


PLUGIN = {
    "quirk.py": """
        from stepwell.boil import ErrorClue, RepairPlan, RepairResult

        def detect(output):
            return [ErrorClue("quirk", 1.0, {}, output)] if "E42" in output else []

        def plan(clue, state):
            return [RepairPlan("quirk", 0, "unused.py", "mend", reason="error 42")]

        def mend(plan, draft):
            draft.add(plan.target_file, draft.damage.files[plan.target_file].pieces)
            return RepairResult(True, [plan], [plan.target_file])
    """,
    "quirk-1.dist-info/METADATA": "Name: quirk\nVersion: 1\n",
    "quirk-1.dist-info/entry_points.txt": """
        [stepwell.boil.detectors]
        quirk = quirk:detect
        [stepwell.boil.planners]
        quirk = quirk:plan
        [stepwell.boil.executors]
        mend = quirk:mend
    """,
}


def test_a_plugin_adds_to_all_three_registries(tmp_path, monkeypatch):
    write_files(tmp_path / "site", PLUGIN)
    monkeypatch.syspath_prepend(tmp_path / "site")
    project = python_project(tmp_path)
    project.delete("unused.py")
    assert boil.preview(project.root, "E42").restored == (boil.Item("unused.py", "file", 1, "error 42"),)
