"""What counts as a piece in each language, and where it goes back."""

from textwrap import dedent

import pytest

from stepwell.boil.deletions.diff import diff_file
from stepwell.boil.repository.files import Content


def damaged(path, old, new):
    return diff_file(path, Content(old.encode()), None if new is None else Content(new.encode()))


def labels(file):
    return [piece.label for piece in file.pieces] if file else []


def with_only(file, label):
    (piece,) = (piece for piece in file.pieces if piece.label == label)
    return file.render(set(piece.with_parents())).data.decode()


# path -> the file, in parts; a tuple is a definition's label and its text
SOURCES = {
    "a.py": [
        '"""Doc."""\n',
        ("import os", "import os\n"),
        ("variable LIMIT", "# In bytes.\nLIMIT = (\n    3\n)\n"),
        ("function f", "# Why.\n@cache\n@other(1)\nasync def f():\n    return 1\n"),
        "class A:\n    size = 1\n",
        ("method A.x", "    @property\n    def x(self):\n        return 1\n"),
        "    def y(self):\n        return 1\n",
    ],
    "a.c": [
        ("import stdio.h", "#include <stdio.h>\n"),
        ("macro TWICE", "#define TWICE(x) \\\n  ((x) * 2)\n"),
        ("type point", "typedef struct {\n  int x;\n} point;\n"),
        ("type color, RED, BLUE", "enum color { RED, BLUE };\n"),
        ("variable table", "static int table[] = {\n  1, 2\n};\n"),
        ("prototype later", "int later(void);\n"),
        ("function wrapped", "/* Why. */\nAPI(char *) wrapped(int a)\n{\n  return 0;\n}\n"),
        ("function old", "char *old(a, b)\nint a;\nint b;\n{\n  return 0;\n}\n"),
        ("function both", "#ifdef STDC\nint both(int a)\n#else\nint both(a)\nint a;\n#endif\n{\n  return 0;\n}\n"),
        "int main(void)\n{\n  return 0;\n}\n",
    ],
    "a.rs": [
        "//! Doc.\n",
        ("import fmt", "use std::fmt;\n"),
        ("variable LIMIT", "const LIMIT: u8 = 3;\n"),
        ("type Cart", "/// Why.\n#[derive(Debug)]\npub struct Cart {\n    n: u8,\n}\n"),
        "impl Cart {\n",
        ("method Cart.one", "    #[inline]\n    fn one(&self) -> u8 {\n        1\n    }\n"),
        "    fn two(&self) -> u8 {\n        1\n    }\n}\n",
    ],
    "a.js": [
        "'use strict';\n",
        ("import fs", "const fs = require('fs');\n"),
        ("import join", "import { join } from 'path';\n"),
        ("function f", "/** Why. */\nexport function f() {\n  return 1;\n}\n"),
        ("function g", "var g = () => {\n  return 1;\n};\n"),
        ("function h", "exports.h = function () {\n  return 1;\n};\n"),
        "class A {\n",
        ("method A.x", "  get x() {\n    return 1;\n  }\n"),
        "}\n",
    ],
}
DEFINITIONS = [(path, part[0]) for path, parts in SOURCES.items() for part in parts if isinstance(part, tuple)]


def source(path, keep):
    return "".join(part if isinstance(part, str) else part[1] if keep(part[0]) else "" for part in SOURCES[path])


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(("path", "label"), DEFINITIONS)
def test_one_definition_returns_to_its_place_with_its_comments_and_decorators(path, label, ending):
    old, new, expected = (source(path, keep).replace("\n", ending) for keep in (bool, "".__eq__, label.__eq__))
    assert with_only(damaged(path, old, new), label) == expected


@pytest.mark.parametrize("path", SOURCES)
@pytest.mark.parametrize("left", [None, ""])
def test_a_deleted_or_emptied_file_comes_back_byte_for_byte(path, left):
    old = "\ufeff" + source(path, bool).removesuffix("\n")
    assert damaged(path, old, left).full.data == old.encode()


TWO = "def a():\n    return 1\n\n\ndef b():\n    return 1\n"


def test_like_lines_are_not_confused():
    file = damaged("m.py", TWO, "def b():\n    return 1\n")
    assert labels(file) == ["function a"]
    assert file.full.data.decode() == TWO


@pytest.mark.parametrize(
    "edited",
    [
        TWO.replace("return 1", "return 2", 1),
        TWO.replace("def a():\n    return 1", "def a(x):\n    y = x\n    print(y)"),
        "def b():\n    return 1\n\n\ndef a():\n    return 1\n",
        TWO.replace("\n", "\r\n"),
    ],
    ids=["line", "function", "moved", "line ends"],
)
def test_an_edit_is_not_a_deletion(edited):
    file = damaged("m.py", TWO, edited)
    assert file is None or file.full.data.split() == edited.encode().split()


BODY = "def f(x):\n    check(x)\n    log(\n        x,\n    )\n    total = x + 1\n    return total\n"


@pytest.mark.parametrize(
    ("deleted", "old", "new"),
    [
        ("    log(\n        x,\n    )\n", "x + 1", "x + 2"),
        ("    log(\n        x,\n    )\n", "check(x)", "check(x, strict=True)"),
        ("    check(x)\n", "def f(x):", "def f(x, y=0):"),
        ("    total = x + 1\n", "return total", "return total, 0"),
    ],
)
def test_a_deletion_next_to_an_edit_returns_to_its_place(deleted, old, new):
    edited = BODY.replace(old, new)
    assert damaged("m.py", BODY, edited.replace(deleted, "")).full.data.decode() == edited


@pytest.mark.parametrize("joined", ["log(x)", "log(x, level=2)", "warn(y)"])
def test_a_statement_that_was_joined_into_one_line_is_an_edit(joined):
    assert damaged("m.py", BODY, BODY.replace("log(\n        x,\n    )", joined)) is None


def test_a_definition_goes_after_the_users_addition_to_the_one_above():
    file = damaged("m.py", TWO, "def a():\n    return 1\n    mine()\n@mine\ndef c():\n    pass\n")
    assert with_only(file, "function b") == TWO.replace("1\n", "1\n    mine()\n", 1) + "@mine\ndef c():\n    pass\n"


def test_a_last_line_that_lost_its_end_is_not_glued_to_what_follows():
    assert damaged("m.py", TWO, "def a():\n    return 1").full.data.decode() == TWO


def test_a_byte_order_mark_stays_in_front():
    assert damaged("m.py", "\ufeff" + TWO, "\ufeffdef b():\n    return 1\n").full.data.decode() == "\ufeff" + TWO


def test_a_shortened_import_can_be_made_up_for():
    assert labels(damaged("m.py", "from a import b, c\n", "from a import b\n")) == ["import b, c"]


def test_other_files_go_by_hunk_and_keep_their_changed_lines():
    old = dedent("""\
        host = one
        port = 80
        user = me
        retries = 3
        debug = no
        colour = red
    """)
    file = damaged("app.ini", old, "host = one\nuser = me\nretries = 5\ndebug = no\n")
    assert labels(file) == ["hunk at line 2", "hunk at line 6"]
    assert with_only(file, "hunk at line 6") == "host = one\nuser = me\nretries = 5\ndebug = no\ncolour = red\n"


def test_a_binary_file_is_all_or_nothing():
    assert labels(damaged("a.bin", "\0\n1\n2\n", None)) == ["file"]
    assert labels(damaged("a.bin", "\0\n1\n2\n", "\0\n2\n")) == []
