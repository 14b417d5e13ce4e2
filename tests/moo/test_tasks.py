import pytest

from stepwell.moo.syntax import room_to_recurse
from stepwell.moo.world.options import MAX_DEPTH
from tests.moo.rig import define

TELL = "notify(player, tostr(%s));"


def test_both_sides_of_a_fork_see_its_id_and_keep_their_own_variables(wizard):
    code = 'x = 1; fork id (0) notify(player, tostr(id == task_id(), " ", x)); endfork x = 2; return id != task_id();'
    assert wizard.eval(code) == "1\n1 1"


def test_ready_tasks_run_in_the_order_of_their_making(wizard):
    code = f"for n in [1..2] fork (0) {TELL % 'n'} endfork endfor suspend(0); return 3;"
    assert wizard.eval(code) == "1\n2\n3"


def test_timed_tasks_run_in_the_order_of_their_times(moo, wizard):
    wizard.eval(f"for n in ({{3, 1, 2}}) fork (n) {TELL % 'n'} endfork endfor")
    assert wizard.eval("return slice(queued_tasks(), 2);") == "{1000001, 1000002, 1000003}"
    moo.wait(2.5)
    assert wizard.heard() == ["1", "2"]


def test_resume_gives_a_value_and_only_queues_the_task(wizard):
    code = f'fork t (0) {TELL % "suspend()"} endfork suspend(0); resume(t, "woken"); return 1;'
    assert wizard.eval(code) == "1\nwoken"


def test_an_error_that_a_task_is_resumed_with_is_raised_in_it(wizard):
    code = f"fork t (0) try suspend(); except e (ANY) {TELL % 'e[2]'} endtry endfork suspend(0); resume(t, E_PERM);"
    assert wizard.eval(code) == "0\nPermission denied"


def test_a_task_with_no_time_is_listed_last_and_with_the_latest(wizard):
    code = "fork (0) suspend(); endfork fork (5) endfork suspend(0); return slice(queued_tasks(), 2);"
    assert wizard.eval(code) == "{1000005, 9223372036854775807}"


def test_a_reading_task_belongs_to_the_player_that_it_reads_from(wizard, programmer):
    wizard.eval("read(#4);")
    assert programmer.connection.queue_info()["reading"] is True
    assert (
        wizard.eval("set_task_perms(#4); {t} = queued_tasks(); return {t[2], t[5], kill_task(t[1])};") == "{-1, #4, 0}"
    )


def test_too_few_ticks_count_as_the_least(wizard):
    wizard.eval("$server_options.bg_ticks = 1;")
    assert 90 < int(wizard.eval("suspend(0); return ticks_left();")) <= 100


@pytest.mark.parametrize(("allowed", "depth"), [(10, 50), (300, 300), (MAX_DEPTH + 1, MAX_DEPTH)])
def test_the_stack_may_be_made_deeper_up_to_a_point(wizard, allowed, depth):
    wizard.eval(f"$server_options.max_stack_depth = {allowed};")
    wizard.eval(define("dive", "return `this:dive() + 1 ! E_MAXREC => 3';"))
    with room_to_recurse():
        assert wizard.eval("return $root:dive();") == str(depth)


def test_the_number_of_tasks_is_limited(wizard, monkeypatch):
    monkeypatch.setattr("stepwell.moo.runtime.tasks.MAX_TASKS", 10)
    code = "n = 1; try while (1) fork (9) endfork n = n + 1; endwhile except (E_QUOTA) return n; endtry"
    assert wizard.eval(code) == "10"


def test_a_fork_that_has_not_started_can_be_killed_but_not_resumed(moo, wizard):
    code = f"fork t (0) {TELL % 9} endfork return {{`resume(t) ! ANY', `task_stack(t) ! ANY', kill_task(t)}};"
    assert wizard.eval(code) == "{E_INVARG, E_INVARG, 0}"
    assert not moo.realm.tasks


def test_a_killed_task_runs_no_handler_and_no_clean_up(moo, wizard):
    body = f"try try %s; except (ANY) {TELL % 1} endtry finally {TELL % 2} endtry"
    assert wizard.eval(f"fork t (0) {body % 'suspend(5)'} endfork suspend(0); return kill_task(t);") == "0"
    assert wizard.eval(body % "kill_task(task_id())") == ""
    moo.wait(10)
    assert wizard.heard() == []
    assert not moo.machine.tasks


def test_running_out_of_ticks_cannot_be_caught(wizard):
    lines = wizard.type(f";try try while (1) endwhile except (ANY) {TELL % 1} endtry finally {TELL % 2} endtry")
    assert lines == [
        "#-1:Input to EVAL (this == #-1), line 3:  Task ran out of ticks",
        "... called from built-in function eval()",
        "... called from #1:eval, line 3",
        "(End of traceback)",
    ]


def test_each_stint_has_its_own_ticks(wizard):
    assert wizard.eval("a = ticks_left(); suspend(0); return {a / 1000, ticks_left() / 1000};") == "{59, 29}"
    assert wizard.eval("for i in [1..59000] endfor return 1;") == "1"
    assert "out of ticks" in wizard.eval("for i in [1..60001] endfor return 1;")


def test_the_stack_is_fifty_deep(wizard):
    wizard.eval(define("down", "return args[1] ? this:down(args[1] - 1) | 0;"))
    assert [wizard.eval(f"return $root:down({n});") for n in (47, 48)] == ["0", "raised E_MAXREC"]


def test_a_waiting_task_shows_its_stack_and_variables(wizard):
    wizard.eval(define("nap", 'x = "inner"; suspend();'))
    wizard.eval('add_property($root, "t", 0, {player, "r"}); y = 5; fork t (0) $root:nap(); endfork $root.t = t;')
    assert wizard.eval("return task_stack($root.t, 1);") == '{{#1, "nap", #2, #1, #2, 2}, {#-1, "", #2, #-1, #2, 4}}'
    code = 's = task_stack($root.t, 0, 1); return {s[1][6]["x"], s[2][6]["y"], queued_tasks(1)[1][11]["verb"]};'
    assert wizard.eval(code) == '{"inner", 5, "nap"}'


def test_task_local_survives_a_wait_and_is_not_inherited(wizard):
    code = f"set_task_local(7); fork (0) {TELL % 'toliteral(task_local())'} endfork suspend(0); return task_local();"
    assert wizard.eval(code) == "[]\n7"


def test_only_its_owner_or_a_wizard_may_touch_a_task(wizard, programmer):
    number = wizard.eval("fork t (0) suspend(); endfork return t;")
    for call in ("kill_task", "resume", "task_stack"):
        assert programmer.eval(f"{call}({number});") == "raised E_PERM"
    assert programmer.eval("return queued_tasks();") == "{}"


def test_a_programmers_waiting_tasks_can_be_limited(wizard):
    wizard.eval('add_property(player, "queued_task_limit", 2, {player, "r"});')
    assert wizard.eval("try for i in [1..5] fork (9) endfork endfor except (E_QUOTA) return i; endtry") == "3"


def test_the_database_may_handle_an_uncaught_error(wizard):
    wizard.eval(define("handle_uncaught_error", f"{TELL % 'args[2], callers() == {}'} return 1;", holder="#0"))
    assert wizard.eval("fork (0) 1 / 0; endfork") == "0\nDivision by zero1"


def test_read_takes_the_next_lines_even_if_they_came_at_once(wizard):
    assert wizard.type(";return {read(), read()};", ";one", "two", ";return 3;") == ['{";one", "two"}', "3"]


def test_read_fails_when_the_client_goes(moo, wizard, programmer):
    wizard.eval("return `read(#4) ! ANY';")
    programmer.connection.ended()
    assert wizard.heard() == ["E_INVARG"]


def test_read_fails_when_the_client_went_before_it_began(moo, wizard, programmer):
    programmer.connection.received(b";read(player);\n", moo.now)
    programmer.connection.ended()
    moo.settle()
    assert not moo.realm.tasks
