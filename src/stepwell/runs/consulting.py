"""A model's advice on a question. It is recorded with its cost, and it never gives consent."""

from typing import TYPE_CHECKING

from stepwell.engine.effects.models import CallModel, ModelReply
from stepwell.engine.effects.people import Consent, Recover
from stepwell.engine.signals import Failure
from stepwell.host.context import EffectContext
from stepwell.host.models.choice import choose
from stepwell.runs import advice
from stepwell.runs.driver import Halt
from stepwell.runs.events import Advised

if TYPE_CHECKING:
    from stepwell.runs.run import Run

RECENT_OUTPUTS = 3


def has_model(run: "Run") -> bool:
    try:
        choose(run.desk.settings)
    except Failure:
        return False
    return True


async def judge(run: "Run", question: Consent, task: int) -> advice.Judgement:
    outputs = [each for each in run.recent.outputs.values() if each.task == task][-RECENT_OUTPUTS:]
    evidence = "\n".join(f"$ {each.command}\n{each.tail}" for each in outputs)
    request = advice.judgement_request(question, evidence, run.machine.tasks[task].frame.visible())
    try:
        return advice.read_judgement(await _call(run, request, task))
    except Failure as failure:
        return advice.Judgement(None, failure.message)


async def explain(run: "Run", question: Recover, task: int) -> advice.Explanation:
    try:
        return advice.read_explanation(
            await _call(run, advice.explanation_request(question, run.recent.last_output(task)), task)
        )
    except (Failure, Halt) as error:
        return advice.Explanation(f"(no explanation: {error})", "")


async def _call(run: "Run", request: CallModel, task: int) -> ModelReply:
    reply: ModelReply = await run.desk.perform(request, EffectContext(task, lambda output: None, lambda process: None))
    run.journal.record(Advised(task, reply))
    return reply
