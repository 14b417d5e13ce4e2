"""What lets many runs share one process: giving way."""

import asyncio

from stepwell.service.server import pacing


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
