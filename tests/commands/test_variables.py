import os
import re
from pathlib import Path

import pytest

from stepwell.commands import expansion
from tests.commands.rig import run, script


def test_references_nest_and_undefined_ones_are_empty():
    rig = run(r"\silent \set[b=x, a_x=found]", r"\echo ${a_${b}}|${none}|${}|$b|${b:-c}|${b")
    assert rig.lines == ["found|||$b||${b"]


def test_a_variable_can_supply_the_command():
    assert run(r"\silent \set[c=\echo[raw=true]]", r"${c} a\nb").lines == [r"a\nb"]


def test_expansion_stops_after_ten_passes():
    nested = "${" * 11 + "a" + "}" * 11
    assert run(r"\silent \set[a=a]", rf"\echo {nested}", rf"\echo {nested[2:-1]}").lines == ["${a}", "a"]


def test_a_variable_that_multiplies_itself_is_an_error():
    rig = run(r"\silent \set[a=" + r"\x24{a}" * 9 + "]", r"\echo[to=a, silent=true] ${a}", r"\echo ${a}")
    assert "more than 100,000 references" in rig.error


def test_a_line_may_grow_to_the_limit_and_no_further(monkeypatch):
    monkeypatch.setattr(expansion, "MAX_LENGTH", 8)
    rig = run(r"\set[a=1234]", r"\echo ${a}${a}", r"\echo ${a}${a}${a}")
    assert (rig.lines[-1], rig.error) == ("12341234", "this line is too long once it is expanded")


def test_bare_text_goes_to_the_default_command():
    rig = run("[to=x] hi", r"\silent \set[_default_command=bash]", "echo $((6 * 7))", r"\ echo also")
    assert rig.lines == ["[to=x] hi", "42", "also"]


def test_the_default_command_may_be_a_script():
    script("wrap.neuro", r"\echo <${_1}>")
    assert run(r"\silent \set[_default_command=wrap.neuro]", "hi").lines == ["<hi>"]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("", "cannot be empty"),
        ("a b", "cannot contain whitespace"),
        ("@x", "cannot start with system prefixes @ or #"),
        ("#x", "cannot start with system prefixes @ or #"),
        ("_output", "cannot start with _ unless whitelisted"),
    ],
)
def test_a_refused_write(name, reason):
    assert run(rf"\set[{name}=1]").error == f"failed to set variable {name}: variable name {reason}"


def test_set_goes_in_sorted_order_and_stops_at_a_refusal():
    rig = run(r"\set[b=2, _x=0, A=1] ignored")
    assert (rig.lines, bool(rig.error)) == (["Setting A = 1"], True)


def test_set_with_a_message_keeps_quotes():
    assert run(r'\set a  "b"  c', r"\set empty").lines == ['Setting a = "b"  c', "Setting empty = "]


def test_an_unwritable_target_is_skipped():
    assert run(r"\echo[to=@x] a", r"\get _output").lines == ["a", "_output = "]


def test_computed_variables(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    monkeypatch.setenv("LOGNAME", "ada")
    rig = run(r"\echo ${@pwd} ${@home} ${@user} ${#test_mode}", r"\echo ${@date} ${@time} ${@os}")
    assert rig.lines[0] == f"{Path.cwd()} /home/ada ada false"
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d linux/\w+", rig.lines[1])


def test_last_output_is_all_that_was_printed_unless_silenced():
    rig = run(r"\set[a=1, b=2]", r'\set[c="${@last_output}"]', r"\silent \echo x", r'\set[d="${@last_output}"]')
    assert (rig["c"], rig["d"]) == ("Setting a = 1\nSetting b = 2\n", "")


def test_the_environment_is_the_runs_own():
    rig = run(r"\silent \set-env COLOUR deep red", r'\bash echo "$COLOUR"', r"\get-env COLOUR", r"\get #os.COLOUR")
    assert rig.lines == ["deep red", "COLOUR = deep red", "#os.COLOUR = deep red"]
    assert "COLOUR" not in os.environ


def test_vars_layout():
    rig = run(r"\silent \set[sta=1]", rf"\echo[silent=true, to=stb] a\n{'x' * 90}", r"\vars[pattern=^[@_]?st[aby]]")
    assert rig.lines == [
        "Variables",
        "",
        "User Variables:",
        "  sta                  = 1",
        f"  stb                  = a\\n{'x' * 27}...{'x' * 20} (length: 92 chars)",
        "",
        "System Variables:",
        "  Environment (@):",
        "    @status              = 0",
        "  Command Outputs (_):",
        "    _style               = ",
        "",
        "Total: 4 variables",
    ]


def test_vars_with_no_match_or_a_bad_pattern():
    rig = run(r"\vars[type=user]", r"\vars[pattern=(]")
    assert rig.lines == ["No variables found matching the specified criteria."]
    assert rig.error.startswith("invalid regex pattern")


def test_lists_from_other_languages_read_as_json():
    assert run(r"\echo ${hosts}", hosts=["a", 1]).lines == ['["a", 1]']
