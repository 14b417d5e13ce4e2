"""The events that a run tells its listeners, and the questions that it puts to a person."""

from stepwell.engine.effects.people import AskText, AskWhere, Choose, Consent, Field, Question, Recover, Reply
from stepwell.engine.effects.shell import RunShell
from stepwell.engine.inputs import Start
from stepwell.engine.notices import (
    Cancel,
    Printed,
    Remarked,
    Request,
    Shown,
    StepBegan,
    StepEnded,
    TaskBegan,
    TaskEnded,
)
from stepwell.engine.places import Place, Source
from stepwell.runtime.questions.prompt import Item, Person, Picks, Prompt
from stepwell.store.events import Alerted, Closed, Noted, Record, Settled, Wrote

__all__ = [
    "Alerted", "AskText", "AskWhere", "Cancel", "Choose", "Closed", "Consent", "Field", "Item", "Noted", "Person",
    "Picks", "Place", "Printed", "Prompt", "Question", "Record", "Recover", "Remarked", "Reply", "Request", "RunShell",
    "Settled", "Shown", "Source", "Start", "StepBegan", "StepEnded", "TaskBegan", "TaskEnded", "Wrote",
]  # fmt: skip
