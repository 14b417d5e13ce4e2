"""A model's advice on a question. It is recorded with its cost, and it never gives consent."""

from stepwell.engine.effects import advice
from stepwell.engine.effects.models import CallModel, ModelReply
from stepwell.engine.effects.people import Consent, Recover
from stepwell.engine.signals import Failure
from stepwell.host.context import EffectContext, Performer
from stepwell.host.models.choice import choose
from stepwell.runtime.driver import Halt
from stepwell.runtime.state import RunState
from stepwell.store.events import Advised

RECENT_OUTPUTS = 3


def has_model(run: RunState) -> bool:
    try:
        choose(run.settings)
    except Failure:
        return False
    return True


async def judge(run: RunState, performer: Performer, question: Consent, task: int) -> advice.Judgement:
    outputs = [each for each in run.recent.outputs.values() if each.task == task][-RECENT_OUTPUTS:]
    evidence = "\n".join(f"$ {each.command}\n{each.tail}" for each in outputs)
    request = advice.judgement_request(question, evidence, run.machine.tasks[task].frame.visible())
    try:
        return advice.read_judgement(await _call(run, performer, request, task))
    except Failure as failure:
        return advice.Judgement(None, failure.message)


async def explain(run: RunState, performer: Performer, question: Recover, task: int) -> advice.Explanation:
    try:
        return advice.read_explanation(
            await _call(run, performer, advice.explanation_request(question, run.recent.last_output(task)), task)
        )
    except (Failure, Halt) as error:
        return advice.Explanation(f"(no explanation: {error})", "")


async def _call(run: RunState, performer: Performer, request: CallModel, task: int) -> ModelReply:
    reply: ModelReply = await performer.perform(request, EffectContext(task, lambda output: None, lambda process: None))
    run.journal.record(Advised(task, reply))
    return reply
