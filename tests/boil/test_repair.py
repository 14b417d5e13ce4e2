"""Whole repairs, through the real tools."""

import subprocess
import sys

import pytest

from stepwell.boil import Outcome
from tests.boil.rig import CHECK, PYTHON, Project, python_project, restored
from tests.support import need


def test_only_what_is_needed_comes_back(tmp_path):
    project = python_project(tmp_path)
    project.delete("lib.py", "unused.py")
    account = project.repair(*CHECK)
    assert (account.outcome, account.minimal) == (Outcome.REPAIRED, True)
    library = project.read("lib.py")
    assert "# Why we double.\ndef needed" in library and "def helper" in library
    assert "dead" not in library and "math" not in library and not project.has("unused.py")
    assert {item.label for item in account.still_deleted} == {"import math", "function dead", "file"}
    assert "variable RATE: used by function helper" in account.text()


def test_fast_follows_references_in_one_try(tmp_path):
    project = python_project(tmp_path)
    project.cut("lib.py", "RATE")
    account = project.repair(*CHECK, fast=True)
    assert (account.runs, account.minimal) == (3, False)
    assert restored(account) == {"lib.py: function needed", "lib.py: function helper", "lib.py: variable RATE"}


def test_fast_follows_names_that_are_put_together(tmp_path):
    methods = "".join(f"    def on_{name}(self):\n        pass\n" for name in ("open", "shut", "dead"))
    table = "class Door:\n    def table(self):\n        return [getattr(self, 'on_' + x) for x in ('open', 'shut')]\n"
    project = Project(tmp_path, {"lib.py": table + methods, "check.py": "import lib\nlib.Door().table()\n"})
    project.edit("lib.py", methods)
    account = project.repair(*CHECK, fast=True)
    assert (account.runs, restored(account)) == (3, {"lib.py: method Door.on_open", "lib.py: method Door.on_shut"})


def test_a_budget_stops_trimming_and_a_larger_one_takes_it_up(tmp_path):
    project = python_project(tmp_path)
    project.delete("lib.py")
    assert not project.repair(*CHECK, budget=0).minimal
    assert "dead" in project.read("lib.py")
    assert project.repair(*CHECK).outcome is Outcome.PASSING
    assert project.repair(*CHECK, budget=20).minimal
    assert "dead" not in project.read("lib.py")


def test_a_later_repair_for_another_command_keeps_the_first(tmp_path):
    project = python_project(tmp_path)
    project.delete("lib.py", "unused.py")
    project.repair(*CHECK)
    assert restored(project.repair("grep", "X", "unused.py", budget=20)) == {"unused.py: file"}
    assert "def needed" in project.read("lib.py")


@pytest.mark.parametrize("fast", [False, True])
def test_without_any_clue_the_search_finds_the_pieces(tmp_path, fast):
    files = {f"f{number}": "line\n" for number in range(24)}
    project = Project(tmp_path, {**files, "keep": ""})
    project.delete(*files)
    assert restored(project.repair("test", "-e", "f3", "-a", "-e", "f17", fast=fast)) == {"f3: file", "f17: file"}


def test_a_pass_with_fewer_tests_is_not_accepted(tmp_path):
    test = "import unittest, lib\nclass T(unittest.TestCase):\n    def test_a(self):\n        assert lib.A\n"
    extra = "    def test_b(self):\n        assert lib.B\n"
    project = Project(tmp_path, {"lib.py": "A = 1\nB = 1\nC = 1\n", "test_x.py": test + extra, "test_y.py": test})
    project.delete("lib.py", "test_y.py")
    project.edit("test_x.py", extra)
    assert project.repair(*PYTHON, "-m", "unittest").ok
    assert (project.read("lib.py"), project.read("test_x.py"), project.read("test_y.py")) == (
        "A = 1\nB = 1\n",
        test + extra,
        test,
    )


def test_a_hang_is_timed_out_and_repaired(tmp_path):
    project = Project(tmp_path, {"flag": "1\n", "wait.sh": "until [ -e flag ]; do sleep 1; done\n"})
    project.delete("flag")
    assert restored(project.repair("sh", "wait.sh", timeout=3, fast=True)) == {"flag: file"}


def test_a_slow_command_that_already_passes_is_told_so(tmp_path, monkeypatch):
    monkeypatch.setattr("stepwell.boil.trials.tester._FIRST_TIME_LIMIT", 0.01)
    project = python_project(tmp_path)
    project.delete("lib.py")
    assert project.repair("sleep", "0.2").outcome is Outcome.PASSING
    assert not project.has(".boil")


def test_a_changed_binary_file_counts_as_an_edit(tmp_path):
    project = Project(tmp_path, {"data": b"\0one\n\0two\n"})
    project.write({"data": b"\0one\n"})
    assert "changes to data count as your edits" in project.repair("grep", "two", "data").text()


def test_a_command_that_reads_its_own_source_is_not_upset_by_tracing(tmp_path):
    project = python_project(tmp_path)
    project.delete("lib.py")
    assert project.repair(*PYTHON, "-c", "assert 'sys' not in open('lib.py').read()").ok


def test_a_class_is_never_left_empty(tmp_path):
    library = "class Box:\n    def small(self):\n        pass\n    def large(self):\n        x = 1\n        return x\n"
    project = Project(tmp_path, {"lib.py": library, "check.py": "from lib import Box\n"})
    project.delete("lib.py")
    assert project.repair(*CHECK).ok
    assert project.read("lib.py") == "class Box:\n    def small(self):\n        pass\n"


def test_odd_files_from_a_subfolder(tmp_path):
    files = {"sub dir/naïve data.bin": b"\0\xff\r\n\x01", "sub dir/run.sh": "#!/bin/sh\ncat na*.bin ../link\n"}
    project = Project(tmp_path, {**files, "target": "1\n", "other.bin": b"\0"})
    (project.root / "link").symlink_to("target")
    project.commit()
    whole = project.files()
    project.delete("sub dir/naïve data.bin", "link", "target", "other.bin")
    (project.root / "sub dir/run.sh").chmod(0o644)
    assert project.repair("./run.sh", subfolder="sub dir").minimal
    assert whole.items() - project.files().items() == {("other.bin", whole["other.bin"])}


def test_line_ends_are_those_that_a_checkout_would_write(tmp_path):
    project = Project(tmp_path, {".gitattributes": "*.txt text eol=crlf\n", "a.txt": b"1\r\n2\r\n"})
    project.delete("a.txt")
    project.repair("cat", "a.txt")
    assert project.read("a.txt") == "1\r\n2\r\n"


def test_an_editable_install_is_repaired_in_place(tmp_path):
    project = Project(
        tmp_path, {"src/lib.py": "def a():\n    pass\ndef b():\n    pass\n", "check.py": "import lib\nlib.a()\n"}
    )
    project.delete("src/lib.py")
    account = project.repair(*CHECK, environment={"PYTHONPATH": str(project.root / "src")})
    assert "in the tree itself" in account.text() and "--budget" not in account.text()
    assert project.read("src/lib.py") == "def a():\n    pass\n"


def test_the_copy_has_history_untracked_files_and_installed_dependencies(tmp_path):
    project = Project(tmp_path, {".gitignore": "node_modules/\n", "a": "1\n"})
    project.write({"node_modules/dependency": "", "notes": ""})
    project.delete("a")
    account = project.repair("sh", "-c", "git log -1 && cat a notes node_modules/dependency")
    assert account.ok and "in the tree itself" not in account.text()


C_PROJECT = {
    "Makefile": b"CFLAGS = -Wall -Werror\ntest: main\n\t./main\nmain: main.o lib.o\n",
    "main.c": '#include "lib.h"\nint main(void) { return used() - 2; }\n',
    "lib.h": "int used(void);\nint dead(void);\n",
    "lib.c": """
        #include "lib.h"
        static int two(void) { return 2; }
        static int three(void) { return 3; }
        int used(void) { return two(); }
        int dead(void) { return three(); }
    """,
}


def test_c_is_repaired_although_stale_products_make_it_pass(tmp_path):
    need("gcc")
    project = Project(tmp_path, C_PROJECT)
    subprocess.run([need("make"), "test"], cwd=project.root, check=True, capture_output=True)
    project.delete("lib.c", "lib.h")
    products = project.files()
    assert project.repair("make", "test").minimal
    assert (
        project.read("lib.c")
        == '#include "lib.h"\nstatic int two(void) { return 2; }\nint used(void) { return two(); }\n'
    )
    assert products.items() <= project.files().items()


def test_javascript(tmp_path):
    used = "// é😀\nexport class Cart {\n  total() {\n    return tax();\n  }\n"
    library = used + "  dead() {\n    return gone();\n  }\n}\nfunction tax() {\n  return 1;\n}\nfunction gone() {}\n"
    check = "import { Cart } from './lib.mjs';\nconst cart = new Cart();\nif (cart.total() !== 1) cart.dead();\n"
    project = Project(tmp_path, {"lib.mjs": library, "check.mjs": check})
    project.write({"lib.mjs": "// é😀\n"})
    assert project.repair(need("node"), "check.mjs", fast=True).runs == 3
    assert project.read("lib.mjs") == used + "}\nfunction tax() {\n  return 1;\n}\n"


def test_pytest_fixtures_and_inherited_methods(tmp_path):
    files = {
        "conftest.py": "import pytest, shop\n@pytest.fixture\ndef cart():\n    return shop.Cart()\n",
        "shop.py": "class Base:\n    def __len__(self):\n        return 2\n    def dead(self):\n        pass\n"
        "class Cart(Base):\n    pass\n",
        "test_shop.py": "def test(cart):\n    assert len(cart) == 2\n",
    }
    project = Project(tmp_path, files)
    project.cut("conftest.py", "@pytest")
    project.cut("shop.py", "    def __len__", "class Cart")
    account = project.repair(
        sys.executable, "-m", "pytest", fast=True, environment={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    )
    assert restored(account) == {"conftest.py: function cart", "shop.py: method Base.__len__"}
