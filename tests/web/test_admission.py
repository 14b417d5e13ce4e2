"""Which requests of a crowd come in when. The clocks are the test's own."""

import asyncio
from contextlib import ExitStack

import pytest

from stepwell.service.server import admission


class Crowd:
    def __init__(self, monkeypatch):
        self.now, self.busy, self.is_idle = 100.0, 0.0, False
        self.door, self.moves, self.reads = admission.Admission(), [], []
        monkeypatch.setattr(admission, "monotonic", lambda: self.now)
        monkeypatch.setattr(admission, "thread_time", self._processor_time)
        monkeypatch.setattr(admission, "LOOK", 0)

    def _processor_time(self):
        self.busy += not self.is_idle
        return self.busy

    def move(self, count):
        for _ in range(count):
            self.moves.append(move := ExitStack())
            move.enter_context(self.door.moving())

    def finish(self, count):
        for _ in range(count):
            self.moves.pop(0).close()

    def read(self, count, **options):
        self.reads += [asyncio.create_task(self.door.turn_to_read(**options)) for _ in range(count)]

    async def answered(self):
        """How many reads have come in. They must be the oldest."""
        for _ in range(50):
            await asyncio.sleep(0)
        done = [each.done() for each in self.reads]
        assert done == sorted(done, reverse=True)
        return sum(done)


@pytest.fixture
def play(monkeypatch):
    async def run(scene):
        await scene(crowd := Crowd(monkeypatch))
        crowd.finish(len(crowd.moves))

    return lambda scene: asyncio.run(run(scene))


@pytest.mark.parametrize("moves", range(admission.FEW + 1))
def test_beside_a_few_moves_no_read_waits(play, moves):
    async def scene(crowd):
        crowd.move(moves + 1)
        crowd.finish(1)
        crowd.now += 2 * admission.READS_WITHIN * (moves == admission.FEW)  # or that client would count as one more
        crowd.read(30)
        assert await crowd.answered() == 30

    play(scene)


def test_reads_wait_for_a_lot_of_moves_and_then_half_of_the_crowd_goes_on(play):
    async def scene(crowd):
        crowd.move(20)
        for _ in range(14):
            crowd.finish(1)
            crowd.read(1)
        assert await crowd.answered() == 0
        crowd.finish(6)
        crowd.read(6)
        assert await crowd.answered() == 11
        crowd.move(11)
        crowd.finish(7)
        assert await crowd.answered() == 11
        crowd.finish(4)
        crowd.read(11)
        assert await crowd.answered() == 22

    play(scene)


@pytest.mark.parametrize(("moves", "wait"), [(3, 4 * admission.HOLD), (50, admission.LONGEST_HOLD)])
def test_however_busy_the_loop_a_read_waits_only_so_long(play, moves, wait):
    async def scene(crowd):
        crowd.move(moves)
        crowd.read(1)
        assert await crowd.answered() == 0
        crowd.now += wait * 0.99
        assert await crowd.answered() == 0
        crowd.now += wait * 0.02
        assert await crowd.answered() == 1

    play(scene)


def test_moves_that_wait_for_their_commands_keep_nobody_out(play):
    async def scene(crowd):
        crowd.move(20)
        crowd.read(3)
        assert await crowd.answered() == 0
        crowd.is_idle = True
        assert await crowd.answered() == 3
        crowd.is_idle, crowd.now = False, crowd.now + 2 * admission.LONGEST_MOVE
        crowd.read(3)
        assert await crowd.answered() == 6

    play(scene)


def test_those_who_only_watch_come_in_a_few_to_a_round(play):
    async def scene(crowd):
        crowd.read(30)
        for rounds in range(1, 5):
            await asyncio.sleep(0)
            assert sum(each.done() for each in crowd.reads) <= rounds * admission.WATCHERS
        assert await crowd.answered() == 30

    play(scene)


def test_a_client_that_has_gone_leaves_the_queue_and_a_front_holds_nobody(play):
    async def scene(crowd):
        crowd.move(20)
        crowd.read(1, may_hold=False)
        crowd.read(2)
        assert await crowd.answered() == 1
        crowd.reads.pop(1).cancel()
        crowd.finish(20)
        assert (await crowd.answered(), crowd.door.has_queue) == (2, False)

    play(scene)
