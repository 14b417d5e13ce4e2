"""The events that a run tells its listeners, and the questions that it puts to a person."""

from stepwell.engine.effects.people import AskText, AskWhere, Consent, Question, Recover, Reply
from stepwell.engine.notices import Cancel, Printed, Remarked, Request, StepBegan, StepEnded, TaskBegan, TaskEnded
from stepwell.engine.places import Place, Source
from stepwell.runtime.questions.routing import Prompt
from stepwell.store.events import Closed, Record, Settled, Wrote

__all__ = [
    "AskText", "AskWhere", "Cancel", "Closed", "Consent", "Place", "Printed", "Prompt", "Question", "Record", "Recover",
    "Remarked", "Reply", "Request", "Settled", "Source", "StepBegan", "StepEnded", "TaskBegan", "TaskEnded", "Wrote",
]  # fmt: skip
