from stepwell.commands.builtins.tasks import MAX_TASKS
from tests.commands.rig import run


def test_a_fork_has_a_copy_of_the_variables_and_gives_back_its_output():
    rig = run(r"\silent \set[a=1]", r"\fork[to=t] \echo[to=a] 2", r"\fork \echo ${a}0", r"\wait ${t}", r"\wait[to=b]")
    assert (rig.lines, rig["a"], rig["b"]) == (["2", "10"], "1", "10")


def test_tasks_lists_what_was_not_waited_for():
    rig = run(r"\fork \no", r"\fork[name=b] \echo", r"\fork \echo", r"\wait 4", r"\fork \echo", r"\tasks")
    assert rig.lines == [r"   2  failed   \no", "   3  done     b", r"   5  running  \echo"]


def test_waiting_passes_a_failure_on():
    rig = run(r"\fork[name=job] \no", r"\try \wait job", r"\tasks")
    assert (rig["_error"], rig.lines) == ("task 2 failed: unknown command: no", ["No tasks."])


def test_kill_stops_a_loop():
    rig = run(r"\fork \while[condition=1] \bash true", r"\bash true", r"\kill 2", r"\tasks", r"\kill 2")
    assert (rig.lines, rig.error) == (["No tasks."], r"no task is called '2'; \tasks lists them")


def test_a_name_that_two_tasks_have_names_neither():
    assert "more than one" in run(*[r"\fork[name=a] \echo"] * 2, r"\kill a").error


def test_the_number_of_tasks_is_limited():
    rig = run(r"\while[condition=1] \fork \echo")
    assert (rig["_output"], rig.error) == (str(MAX_TASKS), "there are already 1000 tasks, which is the limit")
