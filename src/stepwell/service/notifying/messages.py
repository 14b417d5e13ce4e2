"""What a notification says. It holds no output and no command, and its other text is masked already."""

from typing import Literal, NamedTuple

from stepwell.engine.effects.people import Consent, Question, Recover
from stepwell.engine.text import visible
from stepwell.history.alerts import describe_alert
from stepwell.runtime.questions.prompt import Approval
from stepwell.runtime.run import Run
from stepwell.store.events import Alerted, Closed

LONGEST_LINE = 300
# Chat services find mentions and markup even in plain text, and no one escape works in all of them.
LOOK_ALIKES = str.maketrans("<>@&[]`*~", "＜＞＠＆［］｀＊～")

Tone = Literal["info", "success", "warning", "failure"]
ENDINGS: dict[str, tuple[str, Tone]] = {
    "completed": ("Completed", "success"),
    "failed": ("Failed", "failure"),
    "stopped": ("Stopped", "info"),
    "waiting": ("Waiting for a person", "warning"),
}


class Message(NamedTuple):
    title: str
    body: str
    tone: Tone


class Wording(NamedTuple):
    """For one run."""

    run: Run
    address: str  # of the server's page, if there is one

    def started(self) -> Message:
        return self._message("Started by an alert", "info", "")

    def asking(self, question: Question) -> Message:
        where = f"At {question.place.location}" if question.place else "In the run"
        match question:
            case Recover(failure=failure):
                return self._message("A step has failed", "failure", f"{where}: {failure.message}")
            case Approval(asked=asked):
                return self._message(
                    "Waiting for approval", "warning", f"{where}, a {asked.risk} step needs a second person."
                )
            case Consent(command=command, risk=risk) if command:
                return self._message(*ENDINGS["waiting"], f"{where}, a {risk} step needs consent.")
        return self._message(*ENDINGS["waiting"], f"{where}, there is a question.")

    def closed(self, closed: Closed) -> Message:
        return self._message(*ENDINGS[closed.status], closed.message)

    def _message(self, news: str, tone: Tone, detail: str) -> Message:
        run, info = self.run, self.run.info
        alerted = run.store.latest(info, Alerted)
        lines = [detail, *(describe_alert(alerted.event) if alerted else ())]
        command = "resume" if tone in ("warning", "failure") else "report"
        link = (
            f"{self.address}/#run={info.id}" if self.address else f"On {run.context.host}: stepwell {command} {info.id}"
        )
        body = [self._inert(line) for line in lines if line]
        return Message(f"{news}: {self._inert(info.name)}", "\n".join([*body, link]), tone)

    def _inert(self, text: str) -> str:
        return inert(self.run.vault.hide(text))


def inert(text: str) -> str:
    return visible(" ".join(text.split()))[:LONGEST_LINE].translate(LOOK_ALIKES).replace("://", ":／／")
