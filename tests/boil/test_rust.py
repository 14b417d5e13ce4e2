"""A crate, damaged in two ways and repaired through cargo."""

from pathlib import Path

import pytest

from tests.boil.rig import Project, restored
from tests.support import need

CRATE = Path(__file__).with_name("ledger_crate")


@pytest.fixture
def project(tmp_path):
    need("cargo")
    names = ["Cargo.toml", "src/lib.rs", "src/money.rs"]
    return Project(tmp_path, {name: (CRATE / name).read_bytes() for name in names})


def test_a_deleted_module_comes_back_without_its_dead_code(project):
    project.delete("src/money.rs")
    account = project.repair("cargo", "test", "--offline", budget=1)
    assert account.ok
    assert [item.label for item in account.still_deleted] == ["method Money.with_interest", "function share"]


def test_items_and_a_deleted_test_come_back_in_one_try(project):
    project.cut("src/lib.rs", "    /// Books", "    pub fn balance")
    project.cut("src/lib.rs", "\n    pub fn largest", "}\n\n#[cfg")
    project.cut("src/lib.rs", "    #[test]\n    fn adds_up", "    #[test]\n    fn refuses")
    project.cut("src/money.rs", "\nimpl fmt::Display")
    project.cut("src/money.rs", "\n    pub fn with_interest")
    project.write({"src/money.rs": project.read("src/money.rs") + "}\n"})
    account = project.repair("cargo", "test", "--offline", fast=True)
    assert account.runs == 3
    assert restored(account) == {
        "src/lib.rs: method Ledger.book",
        "src/lib.rs: function tests.adds_up",
        "src/money.rs: impl Money",
        "src/money.rs: function number",
    }
    assert "    /// Books an amount" in project.read("src/lib.rs")
