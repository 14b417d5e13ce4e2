import subprocess

import pexpect
import pytest

BOOK = 'Run `module=lib`.\n\n```bash\npython3 -B -c "import $module; print($module.needed())"\n```\n'


@pytest.fixture(autouse=True)
def damaged(folder):
    (folder / "lib.py").write_text("def needed():\n    return 42\n\n\ndef dead():\n    return 0\n")
    for command in ("init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm all"):
        subprocess.run(["git", *command.split()], check=True)
    (folder / "lib.py").write_text("")


def test_on_error_repair_restores_what_the_step_needs(run, folder):
    done = run(BOOK, "--on-error", "repair")
    assert (done.returncode, done.lines[-1]) == (0, "42")
    assert "dead" not in (folder / "lib.py").read_text()


def test_a_repair_that_cannot_help_is_tried_once(run, folder):
    done = run("Run `false`.\n", "--on-error", "repair")
    assert (done.returncode, (folder / "lib.py").read_text()) == (1, "")


def test_a_person_sees_the_plan_and_must_agree(terminal, folder):
    child = terminal(BOOK, "--yes")
    for reply in ("n", "y"):
        child.expect_exact("[p] repair: ")
        assert (folder / "lib.py").read_text() == ""
        child.sendline("p")
        child.expect_exact("function needed")
        child.expect_exact("many times")
        child.sendline(reply)
    child.expect_exact("42\r\n")
    child.expect(pexpect.EOF)
