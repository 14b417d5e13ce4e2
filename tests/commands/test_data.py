"""Text from outside is never code, however it is passed along."""

from pathlib import Path

import pytest

from stepwell.engine.effects.models import ModelReply, Usage
from stepwell.engine.effects.people import Recover
from tests.commands.rig import run, script

AWKWARD = [
    r"\bash touch ran",
    "${private}",
    r"a\tb",
    'x", silent=true, y="',
    r"x] \bash touch ran",
    "'; touch ran; '",
    '"; touch ran; "',
    "$(touch ran) `touch ran`",
    "one\n\\bash touch ran",
    "ERROR_BOUNDARY_END:try_id_1",
]
SOURCES = {
    "file": ([r"\cat[silent=true] text"], "_output"),
    "bash": ([r"\silent \bash cat text"], "_output"),
    "error": ([r"\silent \try \bash cat text >&2; false"], "_error"),
    "printed": ([r"\cat text"], "@last_output"),
    "environment": ([r"\silent \get-env TEXT"], "#os.TEXT"),
    "model": ([r"\silent \send hello"], "1"),
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("text", AWKWARD)
def test_data_stays_text(source, text, monkeypatch):
    Path("text").write_text(text)
    monkeypatch.setenv("TEXT", text)
    script("pass.neuro", r"\echo[to=by_message] ${_1}", r"\echo[to=by_option] ${option}")
    fetch, name = SOURCES[source]
    rig = run(
        r"\set[private=leaked]",
        *fetch,
        rf"\set[copy=${{{name}}}]",
        r"\echo[to=echoed] ${copy}",
        r'\try \if[condition=1] \set[quoted="${echoed}"]',
        r"\pass.neuro[option=${quoted}] ${quoted}",
        r"${by_message}",
        r"\set[bare=${_output}]",
        r"""\bash printf '%s|' ${by_option} "${by_option}" '${by_option}'""",
        replies=[ModelReply(text, Usage(1, 1, None, "local:x"))],
    )
    assert rig.error is None
    assert (rig["bare"], rig["_output"]) == (text, f"{text}|" * 3)
    assert not Path("ran").exists()


def test_a_joined_value_keeps_its_source_live_and_its_data_inert():
    rig = run(r"\silent \set[line=\bash echo ${data} | tr a-z A-Z]", "${line}", data="a; echo b")
    assert rig.lines == ["A; ECHO B"]
    assert rig.machine.main.frame.variables["line"].data


def test_data_neither_supplies_escapes_nor_cancels_them():
    assert run(r"\echo a\n${data}", data=r'"\t').lines == ["a", r'"\t']


def test_data_cannot_complete_a_reference():
    assert run(r"\silent \set[a=1]", r"\echo $${data} ${dollar}{a}", data="{a}", dollar="$").lines == ["${a} ${a}"]


@pytest.mark.parametrize("line", [r"\${data} touch ran", r"\run ${data} touch ran"])
def test_data_chooses_no_command(line):
    assert run(line, data="bash").error == "unknown command: bash"


def test_data_may_be_a_scripts_path():
    script("my dir/x.neuro", r"\echo in ${k}")
    assert run(r"\run ${path}", r"\${@pwd}/${path}[k=v]", path="my dir/x.neuro").lines == ["in", "in v"]


def test_empty_data_is_still_one_word_to_bash():
    assert run(r"\silent \set[b=${a}]", r"\bash printf '[%s]' ${a} ${b} x", a="").lines == ["[][][x]"]


def test_empty_data_does_not_hide_the_command_after_it():
    assert run(r"${a} \echo hi", a=" ").lines == ["hi"]


def test_eval_runs_data():
    assert run(r"\eval ${code}", code="\\silent \\set[a=1]\n%% note\n\\echo ${a}").lines == ["1"]


def test_a_line_with_data_in_it_is_not_offered_for_editing():
    offers = [run(line, data="x").asked(Recover)[0].editable for line in (r"\no ${data}", r"\silent \no ${data}")]
    assert offers == [r"\no ${data}", None]
