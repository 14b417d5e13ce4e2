"""What comes back brings all that it refers to, also where the command never goes."""

import subprocess
import sys

import pytest

from stepwell.boil.analysis.coverage import Trace
from stepwell.boil.analysis.dependencies import Dependencies
from stepwell.boil.analysis.sources import Codebase
from stepwell.boil.repository.files import Tree
from tests.boil.rig import CHECK, Project, restored
from tests.support import need


def closure_of_f(tmp_path, files):
    """With all files deleted, the labels that the definition called `f` brings along."""
    project = Project(tmp_path, files)
    project.delete(*files)
    damage = project.damage()
    start = [piece for piece in damage.everything if piece.names == ("f",) and piece.kind != "prototype"]
    closed = Dependencies(Codebase(damage, Tree(project.root), ()), Trace()).close(start)
    return {piece.label if piece.definition else piece.path for piece in closed - set(start)} - {start[0].path}


def method(name, body="pass"):
    return f"    def {name}(self):\n        {body}\n"


CASES = {
    "an import": ({"m.py": "import io\nimport os\ndef f():\n    return io.StringIO()\n"}, {"import io"}),
    "a local that hides a global": ({"m.py": "x = y = 1\nz = 2\ndef f(x):\n    return [y for y in x]\n"}, set()),
    "a declared global": ({"m.py": "n = 0\ndef f():\n    global n\n    n += 1\n"}, {"variable n"}),
    "a global that a function sets": ({"m.py": "def g():\n    global n\n    n = 1\ndef f():\n    n\n"}, {"function g"}),
    "a long chain": ({"m.py": f"import io\ndef f():\n    io{'.a()' * 600}\n"}, {"import io"}),
    "a quoted annotation": ({"m.py": "class A: ...\nclass B: ...\ndef f(a: 'list[A]'): 'B'\n"}, {"class A"}),
    "both sides of a fallback": (
        {"m.py": "try:\n    import json\nexcept ImportError:\n    json = None\ndef f():\n    return json\n"},
        {"import json", "variable json"},
    ),
    "a re-export": (
        {"m.py": "import p\ndef f():\n    p.g()\n", "p/__init__.py": "from .a import *\n", "p/a.py": "g = 1\nh = 2\n"},
        {"import p", "p/__init__.py", "import *", "p/a.py", "variable g"},
    ),
    "a submodule": (
        {"p/m.py": "from . import a\ndef f():\n    a.g\n", "p/__init__.py": "", "p/a.py": "g = 1\n"},
        {"import a", "p/__init__.py", "p/a.py", "variable g"},
    ),
    "an inherited method and the constructor": (
        {"m.py": f"class A:\n{method('__init__')}{method('g')}{method('h')}class B(A):\n{method('f', 'self.g()')}"},
        {"class A", "class B", "method A.__init__", "method A.g"},
    ),
    "a method of an unknown class, only with that class": (
        {"m.py": f"class A:\n{method('f', 'self.other.g()')}{method('g')}class B:\n{method('g')}"},
        {"class A", "method A.g"},
    ),
    "names that are put together": (
        {"m.py": "class A:\n" + method("f", "getattr(self, f'on_{self.x}')") + method("on_a") + method("g")},
        {"class A", "method A.on_a"},
    ),
    "another version of Python": ({"m.py": "import io\nimport os\ndef f():\n    print io.x\n"}, {"import io"}),
    "C, across files": (
        {
            "a.c": '#include "b.h"\nstatic int n;\nint f(int n)\n{\n  return g(n);\n}\n',
            "b.h": "int g(int);\nint h(void);\n",
            "b.c": '#include "b.h"\n#define TWO 2\nint g(int x) { return TWO; }\nint h(void) { return 0; }\n',
        },
        {"b.h", "prototype g", "b.c", "function g", "macro TWO"},
    ),
    "C, a macro that opens a header": (
        {
            "a.c": '#define ALL\n#define NO 1\n#include "b.h"\nint f(void) { return 0; }\n',
            "b.h": "#ifdef ALL\n#endif\n",
        },
        {"b.h", "macro ALL"},
    ),
    "JavaScript": (
        {
            "a.js": "const b = require('./b');\nconst x = 1;\nfunction f(x) {\n  return b.g(x);\n}\n",
            "b.js": "const y = 1;\nexports.g = () => y;\nexports.h = () => 2;\n",
        },
        {"import b", "b.js", "function g", "variable y"},
    ),
    "a JavaScript table": (
        {"a.js": "const t = {\n  a: () => 1,\n};\nfunction f(k) {\n  return t[k]();\n}\n"},
        {"variable t", "method t.a"},
    ),
    "Rust": ({"a.rs": "const N: u8 = 1;\nfn g() {}\n#[cfg(windows)]\nfn f() -> u8 {\n    N\n}\n"}, {"variable N"}),
}


@pytest.mark.parametrize(("files", "expected"), CASES.values(), ids=CASES)
def test_what_a_definition_brings_along(tmp_path, files, expected):
    assert closure_of_f(tmp_path, files) == expected


@pytest.mark.parametrize("order", [1, -1])
def test_a_class_can_go_without_those_who_call_a_method_of_the_same_name(tmp_path, order):
    project = Project(tmp_path, {"m.py": f"class A:\n{method('g')}def f(x):\n    x.g()\n"})
    project.delete("m.py")
    damage = project.damage()
    dependencies = Dependencies(Codebase(damage, Tree(project.root), ()), Trace())
    owner, member, caller = (damage.by_id[f"m.py:{line}"] for line in (1, 2, 4))
    assert dependencies.dependents([owner, member][::order], damage.everything) == {owner, member}
    assert dependencies.dependents([member], damage.everything) == {member, caller}


PARSER = """
    import io
    import os


    def parse_file(name):
        with io.open(name) as file:
            return clean(file.read())


    def clean(text):
        return text.strip()


    def dead():
        return os.sep
"""


def test_a_function_that_is_imported_and_never_called_still_works(tmp_path):
    project = Project(tmp_path, {"lib.py": PARSER, "check.py": "from lib import parse_file\n"})
    project.delete("lib.py")
    account = project.repair(*CHECK)
    assert account.minimal and account.runs <= 8
    assert {item.label for item in account.still_deleted} == {"import os", "function dead"}
    subprocess.run([sys.executable, "-Bc", "import lib; lib.parse_file('check.py')"], cwd=project.root, check=True)


def test_surviving_code_gets_back_the_class_that_it_names_with_the_methods_that_it_calls(tmp_path):
    box = f"class Box:\n{method('fill')}{method('dead')}"
    files = {"other.py": f"{box}def make():\n    Box().fill()\n", "data": "1\n"}
    project = Project(tmp_path, files)
    project.edit("other.py", box)
    project.delete("data")
    account = project.repair("cat", "data")
    assert restored(account) == {"data: file", "other.py: class Box (in part)", "other.py: method Box.fill"}
    assert "class Box (in part): other.py refers to it" in account.text()


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_byte_order_mark_and_other_line_ends(tmp_path, ending):
    files = {"lib.py": "\ufeffimport io\n\ndef f():\n    return io\n", "check.py": "import lib\n\n\nlib.f\n"}
    project = Project(tmp_path, {name: text.replace("\n", ending).encode() for name, text in files.items()})
    whole = project.read("lib.py")
    project.delete("lib.py")
    assert project.repair(*CHECK).ok and project.read("lib.py") == whole


def test_an_optional_import_does_not_force_its_module_back(tmp_path):
    check = "import lib\ntry:\n    import extra\nexcept ImportError:\n    pass\n"
    project = Project(tmp_path, {"lib.py": "", "extra.py": "X = 1\n", "check.py": check})
    project.delete("lib.py", "extra.py")
    assert restored(project.repair(*CHECK)) == {"lib.py: file"}


def test_a_header_serves_the_files_that_the_command_does_not_compile(tmp_path):
    main = '#include "lib.h"\nint main(void) { return %s(); }\n'
    header = "int used(void);\nint other(void);\nint dead(void);\n"
    project = Project(tmp_path, {"lib.h": header, "a.c": main % "used", "b.c": main % "other"})
    project.delete("lib.h")
    account = project.repair(need("gcc"), "-fsyntax-only", "a.c")
    assert project.read("lib.h") == "int used(void);\nint other(void);\n"
    assert "prototype other: b.c refers to it" in account.text()


def test_a_repair_adds_no_compiler_warning_and_ignores_those_of_the_ref(tmp_path):
    kept = "static int old;\nstatic int n;\n"
    used = "int count(void) { return n; }\n"
    dead = "int dead(void) { int old = 0; return old; }\n"
    main = "int main(void) { return one() - 1; }\n"
    one = "int one(void) { return 1; }\n"
    project = Project(tmp_path, {"a.c": kept + used + dead + one + main})
    project.write({"a.c": kept + main})
    assert project.repair(need("gcc"), "-Wall", "a.c").minimal
    assert project.read("a.c") == kept + used + one + main


def test_both_forms_of_a_macro_come_back_and_no_reason_is_circular(tmp_path):
    header = "#ifdef FAST\n#define MIN 1\n#else\n#define MIN 0\n#endif\n#define DEAD 1\n"
    project = Project(tmp_path, {"a.h": header, "a.c": '#include "a.h"\nint main(void) { return MIN; }\n'})
    project.delete("a.h")
    account = project.repair(need("gcc"), "a.c")
    assert [(item.label, item.reason) for item in account.restored[1:]] == [
        ("macro MIN at line 2", "a.c refers to it"),
        ("macro MIN at line 4", "a.c refers to it"),
    ]
