"""What lets many runs share one process: syncs in common, and giving way."""

import asyncio
import errno
import os
import threading

from stepwell.runbook.reader import read
from stepwell.runtime.launch import launching
from stepwell.service.server import pacing
from stepwell.service.server.registry import Registry
from stepwell.store.options import Options
from stepwell.store.syncing import BusyStore
from tests.web.rig import book


def going(registry, folder, name):
    launch = launching.from_program(read(book(f"touch {name}"), ""), folder)
    debugger = registry.start(launch, Options(confirm="never"), "ann")
    debugger.step("continue")
    return debugger


async def intended(debugger):
    while not debugger.run.recent.outputs:
        await asyncio.sleep(0)


def test_commands_wait_for_the_disk_together_and_nothing_else_does(tmp_path, monkeypatch):
    disk, syncs = threading.Event(), []
    monkeypatch.setattr(os, "fsync", lambda descriptor: syncs.append(disk.wait(60)))

    async def scene():
        registry = Registry(BusyStore(), 10)
        runs = []
        for number in range(5):
            runs.append(going(registry, tmp_path, f"made{number}"))
            await intended(runs[-1])
        await asyncio.sleep(0.3)  # the chance for a command to start too early
        assert list(tmp_path.iterdir()) == []
        disk.set()
        await runs[0].run.store.database.synced()
        assert len(syncs) == 2
        await asyncio.gather(*(run.stopped() for run in runs))
        assert len(list(tmp_path.iterdir())) == 5

    asyncio.run(scene())


def test_no_command_starts_once_a_sync_has_failed(tmp_path, monkeypatch):
    def fail(descriptor):
        monkeypatch.setattr(os, "fsync", lambda descriptor: None)
        raise OSError(errno.EIO, "Input/output error")

    async def scene():
        registry = Registry(BusyStore(), 10)
        for name in "first", "later":
            await (debugger := going(registry, tmp_path, name)).stopped()
            assert "Input/output error" in debugger.run.closed.message

    monkeypatch.setattr(os, "fsync", fail)
    asyncio.run(scene())
    assert list(tmp_path.iterdir()) == []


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
