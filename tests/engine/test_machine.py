import pytest

from stepwell.engine import inputs
from stepwell.engine.effects.people import Recover, Reply
from stepwell.engine.effects.system import Sleep, WriteFile
from stepwell.engine.notices import Cancel, StepEnded, TaskEnded
from stepwell.engine.signals import Abort, Failure
from tests.engine.programs import Statement, Toy, source
from tests.engine.rig import Rig


def run(*statements, choices=()):
    """Sleeps never end by themselves, and a write to "bad" fails."""
    replies = iter(choices)

    def answer(effect):
        if isinstance(effect, Recover):
            return Reply(next(replies, "abort"), "typed")
        if isinstance(effect, WriteFile) and effect.path == "bad":
            raise Failure("no room")
        return ... if isinstance(effect, Sleep) else None

    return Rig({"toy": Toy()}, answer).run(source(*statements))


def say(text):
    return ["say", text]


FAIL = ["fail"]


@pytest.mark.parametrize(
    ("program", "printed"),
    [
        ([["loop", 3, [say("x")]], say("end")], "x x x end"),
        ([["set", "a", 1], ["call", [["show", "a"], ["set", "a", 2], ["show", "a"]]], ["show", "a"]], "1 2 1"),
        ([["call", [["loop", 3, [["return", 5]]], say("no")]], ["show", "returned"]], "5"),
        ([["try", [["call", [FAIL]], say("no")], [say("caught")]], say("end")], "caught end"),
        ([["try", [["try", [FAIL], [say("inner")]]], [say("outer")]]], "inner"),
        ([["try", [["try", [FAIL], [FAIL]]], [say("outer")]]], "outer"),
        ([["try", [["silent", [say("no"), FAIL]]], []], say("heard")], "heard"),
        ([["try", [["finally", [FAIL], [say("clean")]]], [say("caught")]]], "clean caught"),
        ([["call", [["finally", [["return", 1]], [say("clean")]], say("no")]], say("end")], "clean end"),
        ([["fork", [say("child")]], say("parent")], "parent child"),
        ([["fork", [say("a")]], ["fork", [say("b")]], ["give_way"], say("parent")], "a b parent"),
        ([["fork", [say("child")]], ["draw", "a"], ["compute", 3], say("parent")], "parent child"),
        ([["set", "a", 1], ["fork", [["show", "a"], ["set", "a", 2]]], ["join"], ["show", "a"]], "1 1"),
        ([["fork", [["suspend"], ["show", "woken"]]], ["give_way"], ["wake", 9]], "9"),
        ([["fork", [["finally", [["sleep"], say("no")], [say("clean")]]]], ["give_way"], ["kill"]], "clean"),
        ([["fork", [["sleep"], say("no")], True], ["give_way"], say("end")], "end"),
    ],
)
def test_flow(program, printed):
    rig = run(*program)
    assert rig.printed.strip() == printed
    assert rig.machine.finished
    assert rig.machine.ending is None


def test_retry_pushes_the_failed_entry_again_and_skip_does_not():
    rig = run(say("once"), ["work", "bad"], say("end"), choices=["retry", "retry", "skip"])
    assert rig.printed == "once end "
    assert [each.result for each in rig.notices(StepEnded) if each.place.text == "work"] == ["failed"] * 3


def test_a_typed_result_stands_in_for_the_entry():
    assert run(FAIL, ["show", "supplied"], choices=["manual"]).printed == "typed "


def test_an_abort_runs_only_clean_ups_and_ends_the_other_tasks():
    rig = run(["fork", [["sleep"], say("no")]], ["give_way"], ["finally", [FAIL, say("no")], [say("clean")]], say("no"))
    assert rig.printed == "clean "
    assert isinstance(rig.machine.ending, Abort)
    assert len(rig.notices(Cancel)) == 1


@pytest.mark.parametrize("cleanup", [["return", 1], ["stop"], ["work", "bad"]])
def test_a_clean_up_cannot_hide_an_abort(cleanup):
    rig = run(["call", [["finally", [FAIL], [cleanup]]]], say("no"))
    assert (rig.printed, rig.machine.ending.failure.message) == ("", "it failed")


def test_an_aborted_run_is_revived_at_its_failure_with_its_frames():
    rig = run(["call", [["set", "a", 3], FAIL, ["show", "a"]]], say("end"), choices=["abort", "skip"])
    assert (rig.machine.finished, rig.printed) == (True, "")
    rig.feed(inputs.Revive())
    assert rig.settle().printed == "3 end "
    assert rig.machine.ending is None


def test_stop_in_any_task_ends_the_run():
    rig = run(["fork", [["stop"]]], ["finally", [["sleep"], say("no")], [say("clean")]])
    assert (rig.printed, rig.machine.ending.status) == ("clean ", 7)


def test_no_handler_swallows_an_interruption():
    rig = run(["try", [["sleep"]], [say("no")]])
    rig.feed(inputs.Interrupt(1, Failure("Ctrl-C", interrupted=True)))
    assert (rig.settle().printed, rig.machine.ending.failure.message) == ("", "Ctrl-C")


def test_a_wait_that_nothing_can_end_fails():
    assert "no task is left" in run(["suspend"]).machine.ending.failure.message


def test_an_aside_shares_the_frame_and_keeps_the_others_still():
    rig = Rig({"toy": Toy()}, lambda effect: 42)
    rig.feed(inputs.Start(source(["set", "a", 1], ["show", "a"]), {}))
    rig.machine.advance(100, lambda task, place: place.text == "show")
    rig.feed(inputs.Aside(1, rig.machine.main.frame.id, source(["draw", "a"], ["give_way"], say("aside"))))
    assert rig.settle().printed == "aside 42 "


@pytest.mark.parametrize("finished", [True, False])
def test_a_redirect_never_repeats_what_touched_the_world(finished):
    asked = []
    rig = Rig({"toy": Toy()}, lambda effect: asked.append(type(effect)) or ...).run(source(["work", "a"], say("end")))
    if finished:
        rig.feed(inputs.Outcome(1))
    rig.feed(inputs.Redirect(1, source(say("first"))))
    assert rig.settle().printed == ("first end " if finished else "first ")
    assert asked == ([WriteFile] if finished else [WriteFile, Recover])


def test_a_fault_in_an_entry_fails_that_step_only():
    rig = Rig({"toy": Toy()})
    rig.feed(inputs.Start(source(["no such statement"]), {}))
    rig.machine.advance(100)
    (request,) = rig.machine.requests.values()
    assert request.effect.failure.message.startswith("internal error in tests.engine.programs, line")


def test_queues_take_turns_and_urgent_tasks_go_first():
    rig = Rig({})
    for text, queue, urgent in [("a1", 1, False), ("a2", 1, False), ("b1", 2, False), ("a0", 1, True)]:
        rig.machine.spawn([Statement(say(text))], text, queue=queue, urgent=urgent)
    assert rig.settle().printed == "a0 b1 a1 a2 "
    assert len(rig.notices(TaskEnded)) == 4


def test_a_slice_ends_in_an_endless_computation():
    rig = Rig({"toy": Toy()})
    rig.feed(inputs.Start(source(["compute", 10**9]), {}))
    assert rig.machine.advance(50)
    assert rig.machine.fuel == 50
