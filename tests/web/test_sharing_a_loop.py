"""What lets many runs share one process: giving way."""

import asyncio
import gc
import os
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from stepwell.service.server import garbage, pacing
from tests.web.rig import book, until


def test_a_run_that_only_computes_waits_for_other_runs_steps_and_not_for_its_own(monkeypatch):
    monkeypatch.setattr(pacing, "QUICK_STEP", 600)
    monkeypatch.setattr(pacing, "LONGEST_REST", 600)

    async def scene():
        pacer = pacing.Pacer()
        with pacer.awaiting("computing"):
            await pacer.give_way("computing", 100)
            with pacer.awaiting("stepping"):
                resting = asyncio.create_task(pacer.give_way("computing", 101))
                for slices in range(1, pacing.EAGER_SLICES):
                    await pacer.give_way("stepping", slices)
                assert not resting.done()
            await resting

    asyncio.run(scene())


def test_floods_share_one_rate_while_people_wait_and_other_output_is_never_held(monkeypatch):
    monkeypatch.setattr(pacing, "monotonic", lambda: 100.0)
    pacer, chunk = pacing.Pacer(), 2**16
    one, other, echo = map(pacer.output_throttle, ("one", "other", "echo"))
    with pacer.awaiting("one"):  # its own driver is no reason
        assert [one(chunk) for _ in range(10)] == [0] * 10
        assert [other(chunk) for _ in range(10)] == [0] * 10
        with pacer.awaiting("echo"):
            first, second = one(chunk), other(chunk)
            assert (echo(10), second) == (0, pytest.approx(2 * first))
            assert 0 < first < max(one(chunk) for _ in range(100)) == pacing.LONGEST_OUTPUT_REST


def test_old_garbage_waits_for_a_lull_but_not_for_ever(monkeypatch):
    monkeypatch.setattr(garbage, "YOUNG_SECONDS", 0)
    monkeypatch.setattr(garbage, "WORTHWHILE", 0.01)

    class Cycle:
        def __init__(self):
            self.itself, self.blocks = self, [str(number) for number in range(200_000)]

    async def looks():
        for _ in range(3 * garbage.YOUNG_PER_LOOK):
            await asyncio.sleep(0)

    async def outlasts(lull):
        collector = asyncio.create_task(garbage.collect_in_lulls(lambda: lull))
        await asyncio.sleep(0)
        gc.collect()
        old = weakref.ref(cycle := Cycle())
        gc.collect(1)
        del cycle
        await looks()
        collector.cancel()
        gc.unfreeze()
        return old() is not None

    assert (asyncio.run(outlasts(lull=False)), asyncio.run(outlasts(lull=True))) == (True, False)
    monkeypatch.setattr(garbage, "OVERDUE_SECONDS", 0.001)
    assert not asyncio.run(outlasts(lull=False))


def test_a_run_that_is_stuck_on_a_file_leaves_the_server_answering(server, owner, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    stuck = owner.start(f"```neuro\n\\cat {pipe}\n```\n")
    stuck.step("continue", wait=False)
    with pipe.open("w") as writer:  # which returns once the run has opened it
        assert owner.start(book("echo hi")).step("continue")["status"] == "completed"
        writer.write("at last")
    until(lambda: stuck.state["status"] == "completed")


def test_runs_that_stay_stuck_on_files_keep_nobody_from_starting_and_can_be_closed(own_server, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    server = own_server()
    stuck = [server.owner.start(f"```neuro\n\\echo begun\n\\cat {pipe}\n```\n") for _ in range(os.cpu_count() + 5)]
    for run in stuck:
        run.step("continue", wait=False)
        run.printed("begun")
    assert server.owner.start(book("echo hi")).step("continue")["status"] == "completed"
    assert stuck[0].step("close")["ended"]["status"] == "interrupted"
    assert server.stop() in (0, -15)


def test_a_pattern_that_backtracks_leaves_the_server_answering(owner):
    stuck = owner.start(f'```moo\nnotify(player, "begun");\nmatch("{"a" * 23}!", "^%(a%|a%)*$");\n```\n')
    with ThreadPoolExecutor() as threads:
        ending = threads.submit(stuck.step, "continue")
        stuck.printed("begun")
        assert stuck.state["status"] == "running"
        assert ending.result()["status"] == "completed"


def test_the_output_of_quick_steps_does_not_add_up_to_a_flood(monkeypatch):
    ticks = count(100, 0.0001)
    monkeypatch.setattr(pacing, "monotonic", lambda: next(ticks))
    pacer, rests = pacing.Pacer(), []
    throttle = pacer.output_throttle("run")
    for _ in range(100):
        with pacer.awaiting("run"):
            rests += [throttle(10), throttle(5000)]
    assert set(rests) == {0}
