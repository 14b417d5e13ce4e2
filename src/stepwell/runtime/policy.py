"""Which questions the flags answer, and what to say when one is left and nobody is there."""

import shlex
from collections.abc import Mapping

from stepwell.engine.effects.people import AskGiven, AskText, AskWhere, Choose, Consent, Doubt, Question, Recover, Reply
from stepwell.engine.frames import as_text
from stepwell.engine.names import loosely
from stepwell.runtime.driver import Halt
from stepwell.store.options import Options

GOES_ON = Reply("yes")


class Policy:
    def __init__(self, options: Options, given: Mapping[str, object]) -> None:
        self.options = options
        self.by_hand: tuple[str, str] | None = None  # the address of the step that a person stepped onto, and who
        self._given = {loosely(name): value for name, value in given.items()}
        self._doubtful: dict[tuple[str, str], Reply] = {}  # one answer covers a section's doubtful `read` steps

    def decide(self, question: Question, foreground: bool, forms: bool = False) -> Reply | None:
        """The answer, if it needs no person. With `forms`, one is there who fills a step's values in at once."""
        match question:
            case Consent():
                reply = self._consent(question)
                if not question.screening or (reply is not None and reply.action == "skip"):
                    return reply
                is_given = any(loosely(field.name) in self._given for field in question.fields)
                return None if forms and question.fields and not is_given else reply or GOES_ON
            case Choose():
                return self._choice(question)
            case AskGiven(names=names):
                known = (name for name in names if loosely(name) in self._given)
                return Reply("answer", values={name: as_text(self._given[loosely(name)]) for name in known})
            case AskText() if question.name and loosely(question.name) in self._given:
                return Reply("answer", str(self._given[loosely(question.name)]), "--var")
            case AskWhere():
                return self._where(question)
            case Recover():
                return self._recovery(question, foreground)
        return None

    def learn(self, question: Question, reply: Reply) -> None:
        """From a person's answer."""
        if reply.action == "all" and self.options.confirm == "change":
            self.options = self.options._replace(confirm="destroy")
        if isinstance(question, Consent) and _merely_doubtful(question) and reply.action in ("yes", "all", "skip"):
            self._doubtful[question.place.file, question.place.procedure] = reply

    def unattended(self, question: Question) -> Reply:
        """With nobody to ask, a failure aborts and anything else waits."""
        if isinstance(question, Recover) and not question.failure.may_have_run:
            return Reply("retry", by="resume") if question.again else Reply("abort")
        if isinstance(question, Recover) and not question.failure.interrupted and not question.again:
            return Reply("abort")
        where = f"{question.place.location}: " if question.place else ""
        raise Halt(where + self._wanted(question))

    def _consent(self, question: Consent) -> Reply | None:
        options, place = self.options, question.place
        kinds = {doubt.kind for doubt in question.doubts}
        manual = "manual" in kinds
        if "stay" in kinds and self._target(place.procedure) == "here":
            return Reply("here", by="--target")
        if options.read_only and (question.risk != "read" or manual or "console" in kinds):
            if question.changes_context:
                raise Halt(
                    f"{place.location}: --read-only stops here: this step changes the directory, context or host, "
                    "and without it the later steps would look at the wrong thing"
                )
            return Reply("skip", by="--read-only")
        if (answer := options.answers.get(place.address)) is not None and not (answer and "transaction" in kinds):
            reply = Reply("yes" if answer else "skip", by="--answer")
            self.learn(question, reply)
            return reply
        doubts = self._open_doubts(question)
        if doubts and _merely_doubtful(question) and (earlier := self._doubtful.get((place.file, place.procedure))):
            return Reply(earlier.action, by=earlier.by)
        if doubts:
            return Reply("skip", by="--assume no") if options.assume_no else None
        if question.risk == "change" and self.by_hand and self.by_hand[0] == place.address and "changed" not in kinds:
            return Reply("yes", by=self.by_hand[1])
        if options.confirm != "never" and question.risk in ("destroy", options.confirm):
            return None
        return Reply("yes", by="--yes") if manual else GOES_ON

    def _open_doubts(self, question: Consent) -> list[Doubt]:
        settled = {"doubtful": self.options.run_doubtful, "manual": self.options.print_manual, "changed": True}
        settled["repair"] = self.options.on_error == "repair"
        return [doubt for doubt in question.doubts if not settled.get(doubt.kind)]

    def _where(self, question: AskWhere) -> Reply | None:
        if (opener := self._target(question.name)) is not None:
            return Reply("here", by="--target") if opener == "here" else Reply("answer", opener, "--target")
        if question.flags_only:
            return Reply("skip")
        return Reply("skip", by="--assume no") if self.options.assume_no else None

    def _target(self, machine: str) -> str | None:
        wanted, targets = loosely(machine).removeprefix("the"), self.options.targets.items()
        return next((opener for name, opener in targets if loosely(name).removeprefix("the") == wanted), None)

    def _choice(self, question: Choose) -> Reply | None:
        named = set(map(loosely, self.options.choices))
        if picked := {each.key: each.title for each in question.options if loosely(each.title) in named}:
            return Reply("choose", by="--choose", values=picked)
        if "all" in named and question.sequence:
            return Reply("all", by="--choose")
        if "none" in named or self.options.assume_no:
            return Reply("skip", by="--choose" if "none" in named else "--assume no")
        return None

    def _recovery(self, question: Recover, foreground: bool) -> Reply | None:
        failure, options = question.failure, self.options
        if failure.interrupted and failure.status is not None and not question.again:
            return None  # Ctrl-C just now, which no flag may undo
        if failure.interrupted or (question.again and failure.may_have_run):
            return Reply(options.interrupted, by="--interrupted") if options.interrupted else None
        if question.again:
            return Reply("skip", by="--on-error") if options.on_error == "skip" else None
        if options.on_error in ("abort", "skip"):
            return Reply(options.on_error, by="--on-error")
        return None if foreground else Reply("abort")  # whoever waits for the task will hear of it

    def _wanted(self, question: Question) -> str:
        match question:
            case Recover(failure=failure):
                return f"{failure.message}. Look, then resume with --interrupted retry or --interrupted skip"
            case AskWhere(name=name, console=console) if console:
                return f"this step is for {console}. Say which command opens it with --target '{name}=COMMAND'"
            case Consent() if lost := [each.text for each in question.doubts if each.kind == "transaction"]:
                return f"a person must decide. {' '.join(lost)} Resume in a terminal, or leave it out with --assume no"
            case AskWhere(name=name):
                return f"this step belongs on {name}. Say where that is with --target '{name}=ssh HOST'"
            case Choose(options=options, sequence=sequence):
                flags = " or ".join(f"--choose {shlex.quote(option.title)}" for option in options)
                return f"a person must choose: {flags}" + ", or --choose all to take them in order" * sequence
            case Consent(place=place, doubts=[Doubt("stay", text), *_]):
                flags = f"--answer {place.address.removesuffix(':start')}=yes, or --target {place.procedure}=here"
                return f"a person must decide. {text} Answer with {flags}"
            case AskText(name=name, prompt=prompt) if name:
                asked = prompt if prompt.endswith(("?", ".")) else f"{prompt}."
                return f"a person must answer: {asked} Give it with --var '{name}=VALUE'"
            case Consent() if doubts := self._open_doubts(question):
                kinds = {doubt.kind for doubt in doubts}
                flag = "--yes, " if kinds == {"manual"} else "--run-doubtful, " if kinds == {"doubtful"} else ""
                address = question.place.address.removesuffix(":start")
                texts = " ".join(doubt.text + "." * doubt.text[-1:].isalnum() for doubt in doubts)
                return f"a person must decide. {texts} Answer with {flag}--answer {address}=yes|no or --assume no"
            case Consent(risk=risk, place=place):
                flag = "--confirm never" if risk == "destroy" else "--yes"
                why = "".join(f". {doubt.text[:-1]}" for doubt in question.doubts if doubt.kind == "changed")
                return f"this step is rated {risk}, and needs consent: {flag}, or --answer {place.address}=yes{why}"
        return "a person must answer here: resume the run in a terminal"


def _merely_doubtful(question: Consent) -> bool:
    return question.risk == "read" and {doubt.kind for doubt in question.doubts} == {"doubtful"}
