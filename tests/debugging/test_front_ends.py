"""Whatever one front end can do, all can: each goes through the same scenario, with no option given."""

from contextlib import closing

import pytest

from tests.debugging import drivers
from tests.debugging.rig import write

BOOK = """
    # Book

    ## Work

    1. Run `cat token` and save as **api_token**.
    2. Start `sleep 600` in the background as **job**.
    3. Follow [Helper](#helper) with **who** = `"db1"` and save as **got**.
    4. Run `touch made-$got`.
    5. Run `cat hosts`.
    6. Run `cat <name>`.
    7. Run `touch never`.
    8. Run `touch twice-<name>`.
    9. Run `touch gone-past`.

    ## Last

    1. Say "end".

    ## Helper

    1. Set **loud** to `who + "!"`.
    2. Return `who`.
"""
RELOADED = """
    # Book

    === "Staging"

        Run `touch on-staging`.

    === "Production"

        Run `touch on-production`.
"""

# A verb and its arguments; where the run then stands; and what the verb gives, if anything.
SCENARIO = [
    (("set_breakpoint", 7), "paused 5"),
    (("move", "continue"), "paused 7"),
    (("evaluate", "api_token"), "paused 7", "[secret:api_token]"),
    (("reveal", "api_token"), "paused 7", "hunter2hunter2"),
    (("tasks",), "paused 7", 2),
    (("kill", 2), "paused 7"),
    (("tasks",), "paused 7", 1),
    (("move", "step_into"), "paused 21"),
    (("move", "step_over"), "paused 22"),
    (("evaluate", "loud"), "paused 22", "db1!"),
    (("set_variable", "who", "db2"), "paused 22"),
    (("move", "step_out"), "paused 8"),
    (("move", "step_back"), "past 22"),
    (("move", "reverse_continue"), "past 7"),
    (("move", "step_over"), "past 21"),
    (("move", "continue"), "paused 8"),
    (("move", "continue"), "asking 8"),
    (("answer", "note", "checked with ann"), "asking 8"),
    (("answer", "yes"), "asking 10"),
    (("pick", 2), "failed 10"),
    (("execute", "!touch web-2"), "failed 10"),
    (("answer", "retry"), "paused 11"),
    (("jump", 12), "paused 12"),
    (("move", "continue"), "asking 12"),
    (("answer", "repeat", "work:step_6"), "asking 12"),
    (("change", "name", "web-9"), "asking 12"),
    (("answer", "yes"), "asking 13"),
    (("leave_and_resume",), "asking 13"),
    (("answer", "goto", "Last"), "paused 17"),
]


@pytest.mark.parametrize("front_end", [drivers.Terminal, drivers.Rest, drivers.Editor, drivers.Python])
def test_the_same_scenario(front_end, tmp_path):
    (folder := tmp_path / "books").mkdir()
    write(folder / "book.md", BOOK)
    write(folder / "token", "hunter2hunter2")
    write(folder / "hosts", "NAME   STATE\nweb-1  up\nweb-2  down\n")
    with closing(front_end(folder)) as driver:
        for (verb, *arguments), where, *wanted in SCENARIO:
            given = getattr(driver, verb)(*arguments)
            assert (driver.where(), [given] * len(wanted)) == (where, wanted), (verb, *arguments)
        made = {path.name for path in folder.iterdir()} - {"book.md", "token", "hosts"}
        assert made == {"made-db2", "web-2", "twice-web-9"}
        report = driver.report()
        assert ("checked with ann" in report, "revealed the secret" in report, "hunter2" in report) == (
            True,
            True,
            False,
        )

        write(folder / "book.md", RELOADED)
        driver.reload()
        driver.move("continue")
        assert driver.where() == "asking 3"
        driver.answer("choose", "2")
        driver.answer("yes")
        assert (driver.where(), [path.name for path in folder.glob("on-*")]) == ("ended", ["on-production"])
