"""The failures in samples/, and the clue that each must give. To capture them anew: python -m tests.boil.capture"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.boil.rig import write_files

SAMPLES = Path(__file__).with_name("samples")
CRATE = {"Cargo.toml": '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n'}
PYTEST = "python -m pytest -q -p no:cacheprovider"
UNITTEST = "import unittest\nclass T(unittest.TestCase):\n    def test(self):\n        %s\n"
ABSTRACT = "import abc\nclass A(abc.ABC):\n    @abc.abstractmethod\n    def area(self): ...\nA()\n"
C_CALL = {"a.c": "int main(void) { return parse(); }\n"}
C_LINK = {"a.c": "int parse(void);\nint main(void) { return parse(); }\n"}
C_UNUSED = {"a.c": "static void parse(void) {}\nint main(void) { return 0; }\n"}


def crate(source):
    return {**CRATE, "src/main.rs": source}


# name -> files, command, clue type, and part of the clue's context
CASES = {
    "cat": ({}, "cat 'my data/é.txt'", "missing_file", {"path": "my data/é.txt"}),
    "grep": ({}, "grep x data.txt", "missing_file", {"path": "data.txt"}),
    "ls": ({}, "ls data", "missing_file", {"path": "data"}),
    "dash-program": ({}, "dash -c ./run.sh", "missing_file", {"path": "./run.sh"}),
    "dash-input": ({}, "dash -c 'wc < in.txt'", "missing_file", {"path": "in.txt"}),
    "bash-function": ({}, "bash -c greet", "missing_file", {"path": "greet"}),
    "dash-cd": ({}, "dash -c 'cd work'", "missing_directory", {"path": "work"}),
    "bash-cd": ({}, "bash -c 'cd work'", "missing_directory", {"path": "work"}),
    "bash-run-bit": ({"run.sh": "true\n"}, "bash -c ./run.sh", "permission_denied", {"path": "./run.sh"}),
    "make-run-bit": (
        {"run.sh": "", "Makefile": b"a:\n\t./run.sh\n"},
        "make",
        "permission_denied",
        {"path": "./run.sh"},
    ),
    "make-target": ({"Makefile": "a: b.c\n"}, "make", "missing_target", {"path": "b.c"}),
    "make-makefile": ({}, "make", "missing_file", {"path": "Makefile"}),
    "make-folder": ({}, "make -C sub", "missing_directory", {"path": "sub"}),
    "python-script": ({}, "python a.py", "missing_file", {"path": "/project/a.py"}),
    "python-open": ({"a.py": "open('in.txt')"}, "python a.py", "missing_file", {"path": "in.txt"}),
    "python-module": ({"a.py": "import shop"}, "python a.py", "missing_module", {"module": "shop"}),
    "python-import": (
        {"a.py": "from b import f", "b.py": ""},
        "python a.py",
        "missing_name",
        {"name": "f", "owner": "b"},
    ),
    "python-name": ({"a.py": "f()"}, "python a.py", "missing_name", {"name": "f", "file": "/project/a.py"}),
    "python-abstract": ({"a.py": ABSTRACT}, "python a.py", "missing_name", {"name": "area"}),
    "python-empty-class": ({"a.py": "class A:\nx = 1\n"}, "python a.py", "syntax_error", {"file": "/project/a.py"}),
    "pytest-file": ({}, f"{PYTEST} test_a.py", "missing_file", {"path": "test_a.py"}),
    "pytest-module": ({"test_a.py": "import shop"}, PYTEST, "missing_module", {"module": "shop"}),
    "pytest-name": ({"test_a.py": "def test(): f()"}, PYTEST, "missing_name", {"name": "f"}),
    "pytest-fixture": (
        {"test_a.py": "def test(cart): pass"},
        f"{PYTEST} -p no:xdist",
        "missing_name",
        {"name": "cart"},
    ),
    "unittest-attribute": (
        {"test_a.py": UNITTEST % "self.f()"},
        "python -m unittest",
        "missing_name",
        {"name": "f", "owner": "T"},
    ),
    "unittest-module": ({"test_a.py": "import shop"}, "python -m unittest", "missing_module", {"module": "shop"}),
    "gcc-header": ({"a.c": '#include "b.h"\n'}, "gcc a.c", "missing_file", {"path": "b.h"}),
    "gcc-source": ({}, "gcc a.c", "missing_file", {"path": "a.c"}),
    "gcc-function": (C_CALL, "gcc -Werror -Wall a.c", "missing_name", {"name": "parse", "file": "a.c"}),
    "gcc-type": ({"a.c": "cart x;\n"}, "gcc a.c", "missing_name", {"name": "cart"}),
    "gcc-variable": ({"a.c": "int x = LIMIT;\n"}, "LC_ALL=C gcc a.c", "missing_name", {"name": "LIMIT"}),
    "gcc-unused": (C_UNUSED, "gcc -Werror -Wall a.c", "unused_name", {"name": "parse"}),
    "ld": (C_LINK, "gcc a.c", "missing_name", {"name": "parse"}),
    "clang-header": ({"a.c": '#include "b.h"\n'}, "clang a.c", "missing_file", {"path": "b.h"}),
    "clang-source": ({}, "clang a.c", "missing_file", {"path": "a.c"}),
    "clang-function": (C_CALL, "clang -Werror a.c", "missing_name", {"name": "parse"}),
    "clang-variable": ({"a.c": "int x = LIMIT;\n"}, "clang a.c", "missing_name", {"name": "LIMIT"}),
    "clang-unused": (C_UNUSED, "clang -Werror -Wall a.c", "unused_name", {"name": "parse"}),
    "cargo-manifest": ({}, "cargo check", "missing_file", {"path": "Cargo.toml"}),
    "cargo-target": (CRATE, "cargo check", "missing_file", {"path": "src/lib.rs"}),
    "cargo-module": (crate("mod shop;\nfn main() {}\n"), "cargo check", "missing_module", {"module": "shop"}),
    "cargo-function": (crate("fn main() { parse(); }\n"), "cargo check", "missing_name", {"name": "parse"}),
    "cargo-import": (crate("mod a {}\nuse a::{f, g};\nfn main() {}\n"), "cargo check", "missing_name", {"name": "g"}),
    "cargo-type": (crate("fn main() { Cart::new(); }\n"), "cargo check", "missing_name", {"name": "Cart"}),
    "cargo-method": (
        crate("struct A;\nfn main() { A.f(); }\n"),
        "cargo check",
        "missing_name",
        {"name": "f", "owner": "A"},
    ),
    "rustc-unused": (
        {"a.rs": "fn parse() {}\nfn main() {}\n"},
        "rustc -D warnings a.rs",
        "unused_name",
        {"name": "parse"},
    ),
    "rustc-source": ({}, "rustc a.rs", "missing_file", {"path": "a.rs"}),
    "node-require": ({"a.js": "require('./lib/b')"}, "node a.js", "missing_file", {"path": "./lib/b"}),
    "node-import": ({"a.mjs": "import './b.mjs'"}, "node a.mjs", "missing_file", {"path": "/project/b.mjs"}),
    "node-export": ({"a.mjs": "import {f} from './b.mjs'", "b.mjs": ""}, "node a.mjs", "missing_name", {"name": "f"}),
    "node-name": ({"a.js": "f()"}, "node a.js", "missing_name", {"name": "f"}),
    "node-method": ({"a.js": "exports.f()"}, "node a.js", "missing_name", {"name": "f"}),
    "node-open": ({"a.js": "require('fs').readFileSync('in.txt')"}, "node a.js", "missing_file", {"path": "in.txt"}),
}


def capture(files, command):
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        environment = {**os.environ, "LC_ALL": "C.UTF-8"}
        done = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode, command
    output = (done.stdout + done.stderr).replace(folder, "/project")
    for installed in (sys.prefix, sys.base_prefix):
        output = output.replace(installed, "/python")
    return output


if __name__ == "__main__":
    for name, (files, command, *_) in CASES.items():
        (SAMPLES / f"{name}.txt").write_text(capture(files, command))
