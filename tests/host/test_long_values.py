"""Values of megabytes go to a shell and come back a part at a time, so that other runs are served meanwhile."""

import asyncio
import subprocess

import pytest

from stepwell import gradual
from stepwell.host.shell import printed
from stepwell.shellsyntax import literals
from tests.runs.test_large_values import in_slices

UNITS = ["plain ", "é😀\n", "\\'\"$`", "\x01\udcff7", "] )[0]="]


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("unit", UNITS)
def test_what_bash_prints_is_read_in_slices(unit, locale):
    value = unit * 60_000
    script = 'IFS= read -rd "" text; list=("$text" a "" "${text:0:0}b c"); declare -p text list'
    ran = subprocess.run(
        ["/bin/bash", "-c", script],
        input=literals.to_bytes(value),
        capture_output=True,
        env={"LANG": locale},
        check=True,
    )

    def read():
        text, array = (line.partition("=")[2] for line in printed.lines(literals.to_text(ran.stdout)))
        return printed.unquote(text), printed.elements(array)

    found, breaths = in_slices(read)
    assert (found == (value, {"0": value, "1": "a", "2": "", "3": "b c"}), breaths > 10) == (True, True)


@pytest.mark.parametrize("length", [1, 100_000])
@pytest.mark.parametrize("mark", ["'", '"', "$'"])
def test_a_quote_that_stays_open_ends_no_line(mark, length):
    opened = f"a={mark}{'x' * length}"
    assert not printed.is_whole_line(opened)
    assert printed.lines(f"{opened}\ny{mark[-1]}\nb=1\n") == [f"{opened}\ny{mark[-1]}", "b=1"]


def test_a_long_value_is_lent_and_what_a_command_makes_of_it_is_reported(bash):
    value = "".join(UNITS) * (gradual.LARGE // 20)
    for ending in "12":  # the second replaces a variable that is there
        result = bash.run('copy="$given."; cd /', {"given": value + ending})
        assert result.changes.variables["copy"].value == f"{value}{ending}."
    assert bash.shell.state.directory == "/"


@pytest.fixture
def stop_at_first_breath(monkeypatch):
    """Gives what arms it. Work is then cancelled the first time that it gives way, and this says how often it was."""
    stops = []

    async def stop(seconds):
        monkeypatch.undo()
        stops.append(asyncio.current_task().cancel())
        await asyncio.sleep(0)

    def arm():
        monkeypatch.setattr(gradual.Job.advance, "__defaults__", (0,))
        monkeypatch.setattr(gradual, "_sleep", stop)
        return stops

    return arm


def test_a_stop_while_a_long_report_is_read_loses_nothing(rig, stop_at_first_breath):
    rig.run(":")
    stops = stop_at_first_breath()
    result = rig.run("numbers=$(seq 200000)")
    assert (len(stops), result.failed) == (1, False)
    assert result.changes.variables["numbers"].value.split() == [str(n) for n in range(1, 200_001)]


def test_after_a_stop_while_values_are_quoted_the_next_command_still_gets_them(rig, stop_at_first_breath):
    rig.run('f() { echo "/srv/$folder ${#long} [$earlier]"; }', {"earlier": "lent"})
    values = {"long": "é" * 300_000, "folder": "new"}
    stop_at_first_breath()
    with pytest.raises(asyncio.CancelledError):
        rig.run("f", values)
    assert rig.say("f", values) == "/srv/new 300000 []\n"
