"""The three registries. Other packages add to them through entry points."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any

from stepwell.boil.errors import BoilError
from stepwell.boil.pipeline.detectors import DETECTORS
from stepwell.boil.pipeline.draft import Draft, GitState
from stepwell.boil.pipeline.executors import EXECUTORS
from stepwell.boil.pipeline.models import ErrorClue, RepairPlan, RepairResult
from stepwell.boil.pipeline.planners import PLANNERS

Detector = Callable[[str], Iterable[ErrorClue]]
Planner = Callable[[ErrorClue, GitState], Iterable[RepairPlan]]
Executor = Callable[[RepairPlan, Draft], RepairResult]


@dataclass(frozen=True)
class Pipeline:
    """The detectors, planners and executors in use."""

    detectors: Iterable[Detector]
    planners: Iterable[tuple[str, Planner]]  # each with the type of clue that it takes
    executors: Mapping[str, Executor]  # by action

    @classmethod
    def installed(cls) -> "Pipeline":
        """An entry point's name is its planner's clue type, or its executor's action."""
        return cls(
            [*DETECTORS, *(detector for _, detector in _plugins("detectors"))],
            [*PLANNERS.items(), *_plugins("planners")],
            {**dict(_plugins("executors")), **EXECUTORS},
        )

    def detect(self, output: str) -> list[ErrorClue]:
        found = (clue for detector in self.detectors for clue in detector(output))
        return list({(clue.clue_type, *sorted(clue.context.items())): clue for clue in found}.values())

    def plan(self, clues: Iterable[ErrorClue], state: GitState) -> list[RepairPlan]:
        """Most urgent first, and each repair only once."""
        plans = [
            plan
            for clue in sorted(clues, key=lambda clue: -clue.confidence)
            for clue_type, planner in self.planners
            if clue_type == clue.clue_type
            for plan in planner(clue, state)
        ]
        distinct: dict[tuple[str, str, str], RepairPlan] = {}
        for plan in sorted(plans, key=lambda plan: plan.priority):
            distinct.setdefault((plan.action, plan.target_file, repr(plan.params)), plan)
        return list(distinct.values())

    def execute(self, plan: RepairPlan, draft: Draft) -> RepairResult:
        if executor := self.executors.get(plan.action):
            return executor(plan, draft)
        return RepairResult(False, [plan], [], f"no executor knows the action '{plan.action}'")


def _plugins(stage: str) -> list[tuple[str, Any]]:
    found = []
    for entry in entry_points(group=f"stepwell.boil.{stage}"):
        try:
            found.append((entry.name, entry.load()))
        except Exception as error:
            raise BoilError(f"cannot load the plugin {entry.value}: {error}") from error
    return found
