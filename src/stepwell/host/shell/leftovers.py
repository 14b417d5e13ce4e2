"""What a shell leaves behind when it ends. As when a terminal closes, its jobs get a hang-up, and nothing else."""

from collections.abc import Collection
from typing import NamedTuple

from stepwell.host.process_table import Process, family

SETTLING_SECONDS = 0.5  # for those that are about to end, so that they are not said to run on
MAX_NAMED = 8


class Leftovers(NamedTuple):
    ended: Collection[Process] = ()  # jobs that the hang-up ended
    running: Collection[Process] = ()

    @classmethod
    def after(cls, hung_up: Collection[Process], running: Collection[Process]) -> "Leftovers":
        # A child of a job that runs on has ended by itself.
        spared = family(hung_up, (process.pid for process in running))
        return cls([process for process in hung_up if process.pid not in spared], running)

    def sentences(self, where: str) -> list[str]:
        place = f" on {where}" if where else ""
        said = [f"Still running{place}: {_listed(self.running)}."] if self.running else []
        if self.ended:
            advice = "Start a job with nohup, or disown it, to keep it."
            said.append(f"Ended with the shell{place}: {_listed(self.ended)}. {advice}")
        return said


def of_jobs(table: Collection[Process], jobs: Collection[int]) -> list[Process]:
    """The processes of these jobs. With job control each has a group; without, only its first process is known."""
    ungrouped = family(table, (each.pid for each in table if each.pid in jobs and each.group != each.pid))
    return [process for process in table if process.group in jobs or process.pid in ungrouped]


def _listed(processes: Collection[Process]) -> str:
    """Each that is not a child of another."""
    pids = {process.pid for process in processes}
    names = [f"{each.name} (pid {each.pid})" for each in sorted(processes) if each.parent not in pids]
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more
