"""MOO in files, fences and prompts, under the real debugger and journal."""

import asyncio

import pytest

from stepwell.debugger.debugger import Debugger
from stepwell.runtime.launch import launching
from stepwell.runtime.run import Attendees
from stepwell.store import Store
from stepwell.store.options import Options
from tests.moo.rig import define
from tests.support import stepwell

SCRIPT = f"""/* a script */
who = #1; things = {{#1, E_PERM}};
for i in [1..2]
  n = i * 10;
endfor
{define("twice", "x = args[1]; return x * 2;")}
fork later (0)
  notify(player, "child");
endfork
n = $root:twice(n);
notify(player, toliteral({{n, who, things}}));
"""
RUNBOOK = """# Sums

## Add up

```bash
COUNT=3
```

```moo
total = toint(count) * 2;
names = {"a", "$(echo b)"};
%s
```

```bash
echo "$total $names"
```
"""


@pytest.fixture
def run(tmp_path):
    def run(name, text, *options):
        (tmp_path / name).write_text(text)
        return stepwell("run", name, *options, cwd=tmp_path)

    return run


@pytest.fixture
def debug(tmp_path):
    def debug(session, text=SCRIPT, name="x.moo"):
        async def main():
            (tmp_path / name).write_text(text)
            launch, store = launching.from_file(tmp_path / name, tmp_path), Store()
            debugger = Debugger.start(store, launch, Options(confirm="never"), Attendees())
            try:
                await session(debugger)
            finally:
                await debugger.close()
                store.close()

        asyncio.run(main())

    return debug


async def go(debugger, motion="continue"):
    debugger.step(motion)
    await debugger.stopped()
    return debugger.state()["current_step"]["line"]


def variables(debugger):
    return {name: (each["type"], each["value"]) for name, each in debugger.state()["stack"][-1]["variables"].items()}


def test_a_file_runs_and_its_forks_are_waited_for(run):
    result = run("x.moo", SCRIPT)
    assert (result.returncode, result.stdout) == (0, "{40, #1, {#1, E_PERM}}\nchild\n")


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("\n\nx = 1; y = 2;\nx[1];", "x.moo:4: Type mismatch (E_TYPE)"),
        (define("f", "1 / 0;") + "\n$root:f();", "x.moo:2: Division by zero (E_DIV), in #1:f at line 1"),
        ("x = 1;\nwhile (1) x = x * 1 * 1 * 1 * 1 * 1 * 1 * 1 * 1 * 1; endwhile", "x.moo:2: Task ran out of ticks"),
    ],
)
def test_a_failure_names_the_file_and_the_line_as_written(run, code, complaint):
    result = run("x.moo", code)
    assert result.returncode == 1
    assert complaint in result.stderr
    assert not result.stdout


def test_a_syntax_error_is_found_before_anything_runs(run):
    result = run("x.moo", 'notify(player, "early");\n\nx = ;')
    assert (result.returncode, result.stdout, result.stderr) == (2, "", "stepwell: x.moo:3: syntax error\n")


def test_a_forks_error_is_shown_with_its_line_and_leaves_its_parent_alone(run):
    result = run("x.moo", 'fork (0)\n  1 / 0;\nendfork\nsuspend(0);\nnotify(player, "on");')
    assert (result.returncode, result.stdout) == (0, "on\n")
    assert "Division by zero (E_DIV), at x.moo:2" in result.stderr


def test_a_fence_shares_variables_with_its_runbook(run):
    assert run("x.md", RUNBOOK % "", "--yes").stdout == '6 ["a", "$(echo b)"]\n'


def test_exec_in_a_fence_needs_consent(run, tmp_path):
    (tmp_path / "executables").mkdir()
    (tmp_path / "executables" / "mark").write_text("#!/bin/sh\ntouch marked\n")
    (tmp_path / "executables" / "mark").chmod(0o755)
    assert run("x.md", RUNBOOK % 'exec({"mark"});').returncode == 3
    assert not (tmp_path / "marked").exists()
    assert stepwell("resume", "--yes", cwd=tmp_path).stdout == '6 ["a", "$(echo b)"]\n'
    assert (tmp_path / "marked").exists()


def test_the_shell_evaluates_and_remembers():
    result = stepwell("shell", input=";x = {1, #2}\n;x[2].name\n\\echo ${x}\n")
    assert result.stdout == '{1, #2}\n"Wizard"\n[1, "#2"]\n'


def test_stepping_goes_by_source_lines_and_into_verbs(debug):
    async def session(debugger):
        assert [await go(debugger, "step_over") for _ in range(7)] == [2, 3, 4, 4, 6, 7, 10]
        assert [task["name"] for task in debugger.state()["tasks"]] == ["main", "later"]
        assert [await go(debugger, "step_into") for _ in range(2)] == [1, 2]
        assert debugger.state()["stack"][-1]["procedure"] == "#1:twice"
        assert variables(debugger)["x"] == ("number", 20)
        assert await go(debugger, "step_out") == 11
        assert variables(debugger)["n"] == ("number", 40)

    debug(session)


def test_variables_can_be_edited_at_a_breakpoint(debug):
    async def session(debugger):
        debugger.set_breakpoint("10")
        debugger.set_breakpoint("8")
        assert await go(debugger) == 10
        assert variables(debugger)["who"] == ("obj", "#1")
        debugger.set_variable("n", 1)
        debugger.set_variable("who", "#2")
        assert (await debugger.evaluate(";things = {@things, things[1].name, n}")).error == ""
        assert await go(debugger) == 8
        assert (await debugger.evaluate(";later == 2")).value == 1
        await go(debugger)

    debug(session)
    assert '{2, #2, {#1, E_PERM, "The Root Class", 1}}\n' in stepwell("replay").stdout


def test_a_breakpoint_stops_within_a_fence(debug):
    async def session(debugger):
        debugger.set_breakpoint("11")
        assert await go(debugger) == 11
        debugger.set_variable("total", 99)
        await go(debugger)

    debug(session, RUNBOOK % "", "x.md")
    assert '99 ["a"' in stepwell("replay").stdout


def test_a_resumed_run_has_the_same_chance_and_time(debug):
    seen = {}

    async def session(debugger):
        debugger.set_breakpoint("3")
        await go(debugger)
        seen.update(variables(debugger))

    debug(session, 'x = tostr(random(), " ", ftime());\nsuspend(0.01);\nnotify(player, x);\n')
    assert stepwell("resume").stdout == seen["x"][1] + "\n"
