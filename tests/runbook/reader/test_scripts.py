"""A script for another interpreter has values too, and each stays a literal of its language."""

import pytest

from tests.runbook.reader.rig import block, commands
from tests.support import stepwell


@pytest.mark.parametrize(
    ("tag", "code", "expected"),
    [
        ("python", "drop('<shop name>', limit=<count>)", [("<shop name>", "string"), ("<count>", "code")]),
        ("python", 'key = "YOUR_KEY"\nping("my-till")', [("YOUR_KEY", "string"), ("my-till", "string")]),
        ("js", "cancel(7310482, `<reason>`)", [("7310482", "code"), ("<reason>", "string")]),
        ("python", 'MAX_ROWS = 3\nmy_list = [MAX_ROWS]  # or <more>\nprint(f"{my_list}", os.environ["SHOP_URL"])', []),
        ("js", "if (a<b && c>d) foo(`${SHOP_URL}/x`, new Set<string>())", []),
    ],
)
def test_what_is_a_value(tag, code, expected):
    ((script,),) = (step.commands for step in commands(block(tag, code)))
    assert [(script.text[slot.start : slot.end], slot.within) for slot in script.slots] == expected


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.md").write_text(block("python { run=true }", "print('<shop>', <count> + 1)"))
    return lambda *given: stepwell("run", "page.md", "--yes", *(f"--var={each}" for each in given))


def test_literals_are_filled_in(run):
    assert run("shop=North End", "count=4").stdout == "North End 5\n"


@pytest.mark.parametrize("given", [(), ("shop=a\\", "count=4"), ("shop=' + 'a", "count=4"), ("shop=a", "count=True")])
def test_anything_else_does_not_run_unasked(run, given):
    done = run(*given)
    assert (done.returncode, done.stdout) == (3, "")
