import pytest

from stepwell.commands import LineLanguage
from stepwell.engine.effects.people import Reply
from stepwell.engine.inputs import Interrupt, Start
from stepwell.engine.machine import Machine
from stepwell.engine.notices import StepBegan
from stepwell.engine.places import Source
from stepwell.engine.signals import Failure
from tests.commands.rig import ScriptRig, run, script


def started(*lines):
    machine = Machine({"neuro": LineLanguage()}.__getitem__)
    machine.feed(Start(Source("neuro", "\n".join(lines)), {}), 0)
    return machine


def test_try_keeps_the_output_and_records_the_error():
    rig = run(r'\try \bash echo "test" && exit 1', r"\echo[display_only=true] on")
    assert (rig["_status"], rig["_error"], rig["_output"]) == ("1", "command failed with exit code 1", "test")
    assert rig.lines == ["test", "Exit status: 1", "on"]


def test_the_outer_of_two_tries_sees_success():
    rig = run(r"\try \try \bash exit 1", r"\echo ${_status}|${_error}|${@status}")
    assert rig.lines[-1] == "0||0"


def test_try_only_pushes_its_markers_and_its_command():
    machine, stacks = started(r"\try \try \bash exit 1"), []
    while machine.advance(1):
        stacks.append([str(entry) for entry in machine.main.stack][:-1])  # less the end of the step
    assert ["ERROR_BOUNDARY_START:try_id_1", r"\try \bash exit 1", "ERROR_BOUNDARY_END:try_id_1"] in stacks
    ends = ["ERROR_BOUNDARY_END:try_id_2", "ERROR_BOUNDARY_END:try_id_1"]
    assert ["ERROR_BOUNDARY_START:try_id_2", r"\bash exit 1", *ends] in stacks


def test_block_ids_are_unique():
    ends = [line for line in run(*[r"\try \show-stack"] * 2).lines if "BOUNDARY" in line]
    assert len(set(ends)) == 2


def test_a_line_spelled_like_a_marker_is_text():
    script("x.neuro", "ERROR_BOUNDARY_END:try_id_1", r"\no", r"\echo unreached")
    assert run(r"\try \x.neuro", r"\echo ${_error}").lines == ["ERROR_BOUNDARY_END:try_id_1", "unknown command: no"]


def test_an_error_deep_in_silenced_scripts_closes_them_all():
    script("a.neuro", r"\silent \b.neuro", r"\echo unreached")
    script("b.neuro", r"\set[kept=yes]", r"\no")
    assert run(r"\try \a.neuro", r"\echo ${kept} [${_0}]").lines == ["yes []"]


def test_the_status_of_a_try_lasts_until_the_next():
    rig = run(
        r"\try \no", r"\silent \set[a=1]", r"\echo ${_status}${@status}", r"\try", r"\echo ${_status}[${_output}]"
    )
    assert rig.lines == ["10", "0[]"]


def test_a_line_is_expanded_before_it_shifts():
    rig = run(r"\try \no", r"\echo ${@status}", r"\if[condition=${@status}] \echo seen", r"\echo ${@last_status}")
    assert rig.lines == ["1", "seen", "1"]


@pytest.mark.parametrize("condition", ["", "false", " NO ", "0", "Off", "disabled", "true", "00", "-1", "null"])
def test_truthiness(condition):
    rig = run(rf'\if[condition="{condition}"] yes', rf'\if-not[condition="{condition}"] no', r"\get #if_not_result")
    truth = condition in ("true", "00", "-1", "null")
    assert rig.lines == ["yes" if truth else "no", f"#if_not_result = {str(truth).lower()}"]


@pytest.mark.parametrize("name", ["if", "if-not", "while"])
def test_a_condition_is_required(name):
    assert run(rf"\{name} \echo x").error == "condition parameter is required"


@pytest.mark.parametrize("wrapper", ["", r"\try", r"\try \if[condition=${n}]", "${wrap}", r"\if[condition=\while[]]"])
def test_while_is_expanded_afresh_each_round_under_any_wrapper(wrapper):
    rig = run(
        r"\silent \set[n=3, below_3=2, below_2=1, below_1=0, wrap=\try]",
        wrapper + r" \while[condition=${n}] \echo[to=n] ${below_${n}}",
        r"\get #while_result",
    )
    assert rig.lines == ["2", "1", "0", "#while_result = false"]


def test_text_that_mentions_while_is_expanded_as_usual():
    assert run(r"\try \echo[raw=true] \while[condition=${a}]", a="1").lines == [r"\while[condition=1]"]


def test_while_can_retry_on_the_status():
    rig = run(r"\try \no", r"\while[condition=${@status}] \silent \try \bash echo >>n; wc -l <n; [ $(wc -l <n) = 3 ]")
    assert rig["_output"] == "3"


def test_an_error_ends_the_loop():
    assert run(r"\try \while[condition=1] \no", r"\echo ${_error}").lines == ["unknown command: no"]


def test_rounds_add_no_depth_and_ctrl_c_gets_past_try():
    machine = started(r"\set[_max_stack_depth=2]", r"\try \while[condition=1] \try \set[a=1]")
    heights = [machine.advance(97) and len(machine.main.stack) for _ in range(300)]
    assert 0 < min(heights) <= max(heights) < 10
    machine.feed(Interrupt(1, Failure("interrupted", interrupted=True)), 0)
    machine.advance(10)
    assert [request.effect.failure.message for request in machine.requests.values()] == ["interrupted"]


@pytest.mark.parametrize(("blocks", "error"), [(3, None), (4, "maximum stack depth of 3 exceeded")])
def test_the_depth_limit_counts_blocks_and_calls(blocks, error):
    script("x.neuro", r"\echo in")
    rig = run(r"\set[_max_stack_depth=3]", r"\silent " * (blocks - 1) + r"\x.neuro")
    assert (rig.error and rig.error.partition(";")[0]) == error


@pytest.mark.parametrize("setting", ["", "many", "-1", "0"])
def test_endless_recursion_is_caught_at_a_thousand(setting):
    script("x.neuro", r"\echo in", r"\x.neuro")
    rig = run(rf"\set[_max_stack_depth={setting}]", r"\try \x.neuro")
    assert rig.lines.count("in") == 999
    assert "depth of 1000" in rig["_error"]


def test_the_number_of_steps_is_not_limited():
    assert run(*[r"\silent \set[a=1]"] * 11_000, "end").lines == ["end"]


def test_all_of_a_long_script_shows_on_the_stack():
    numbers = [str(number) for number in range(600)]
    rig = run(r"\show-stack", *numbers)
    assert [row.split()[-1] for row in rig.lines[1:]] == numbers * 2


def test_parameters_revert_on_return_and_options_stay():
    script("dir/outer.neuro", r"\dir/../inner.neuro[z=1, k=v, _no=2] two", r"\echo ${_0}|${_1}|${_@}|${k}|${_no}")
    script("inner.neuro", r"\echo ${_0}|${_*}|${_@}", r"\show-stack")
    assert run(r"\run dir/outer.neuro one  more").lines == [
        "dir/../inner.neuro|two|_no=2,k=v,z=1",
        "Execution Stack:",
        r"🔝 \echo ${_0}|${_1}|${_@}|${k}|${_no}",
        "dir/outer.neuro|one  more||v|",
    ]


def test_exit_is_not_caught():
    rig = run(r"\try \exit[code=7, message=bye]", "unreached")
    assert (rig.lines, rig.machine.ending.status) == (["bye"], 7)
    assert run(r"\exit[code=256]").machine.ending.status == 0


def test_the_trace_shows_lines_as_they_were_on_the_stack():
    rig = run(r"\set[_echo_command=yes]", r"\try \echo ${a}", r"\silent \echo b", a='"')
    assert rig.lines[1:] == [r'%%> "\\try \\echo ${a}"', r'%%> "\\echo \""', '"', r'%%> "\\silent \\echo b"']


def test_a_long_row_of_the_stack_is_cut_by_bytes():
    assert run(r"\show-stack", "é" * 37, "é" * 39).lines[1:3] == ["🔝 " + "é" * 37, "🔻 " + "é" * 36 + "..."]


def test_each_line_of_a_script_is_a_step():
    script("lib/x.neuro", "%% note", r"\try \echo a")
    places = [(began.place.location, began.place.procedure) for began in run("", r"\lib/x.neuro").notices(StepBegan)]
    assert places == [("test.neuro:2", "test.neuro"), ("lib/x.neuro:2", "x.neuro")]


@pytest.mark.parametrize(
    ("replies", "lines"),
    [
        ([Reply("edit", r"\echo fixed")], ["fixed", "fixed"]),
        ([Reply("edit", ""), Reply("retry"), Reply("manual", "typed")], ["typed"]),
    ],
)
def test_a_failed_line_can_be_recovered(replies, lines):
    assert run(r"\no", r"\echo ${_output}", replies=replies).lines == lines


def test_a_fence_gives_its_output_as_its_result():
    assert run(r"\echo a", options={"fence": True}).machine.main.result == "a"


def test_a_guard_is_asked_before_the_world_is_touched(tmp_path):
    asked = []

    def refuse(services, kind, text):
        asked.append((kind, text))
        raise Failure("no")

    rig = ScriptRig()
    rig.feed(Start(Source("neuro", "\\try \\bash touch ${a}\n\\try \\write[file=b] x"), {"a": "a b"}))
    rig.machine.main.guard = refuse
    rig.settle()
    assert asked == [("shell", "touch 'a b'"), ("change", "write b")]
    assert not list(tmp_path.iterdir())
