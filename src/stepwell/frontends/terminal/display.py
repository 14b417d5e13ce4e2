"""Shows a run from its records, whether they come live or from the store."""

from collections import Counter

from stepwell.frontends.terminal.labelling import LabelledOutput
from stepwell.frontends.terminal.questions import show_sources, subject
from stepwell.frontends.terminal.screen import Screen
from stepwell.service.events import (
    Alerted,
    Cancel,
    Choose,
    Consent,
    Noted,
    Place,
    Printed,
    Record,
    Recover,
    Remarked,
    Reply,
    Request,
    RunShell,
    Settled,
    Shown,
    Source,
    Start,
    StepBegan,
    StepEnded,
    TaskBegan,
    TaskEnded,
    Wrote,
)
from stepwell.service.text import describe_alert, describe_effect, duration

MAIN = 1
COMPOUND = ("if", "for_each", "on", "procedure_call", "choice")
COLOURS = {"note": None, "warning": "yellow", "error": "red"}


class Display:
    def __init__(self, screen: Screen, ticks: bool = True) -> None:
        self.screen = screen
        self._ticks = ticks  # whether a step that succeeded gets a mark
        self._read: set[tuple[str, int, str]] = set()  # prose that is on the screen, which a detour need not repeat
        self.results: Counter[str] = Counter()
        self.hosts: dict[str, tuple[str, str]] = {}  # the result and error of each
        self.busy_since: float | None = None  # when the main task's command began
        self.last_words = ""  # a failure, if nothing has begun since it was shown
        self.announced: tuple[str, int] | None = None  # the file and line of a step that a debugger has just shown
        self._sourced: Consent | None = None  # whose values' origins go under the next command
        self._prompted: set[int] = set()  # tasks whose step is one command, which a prompt has just shown
        self._names: dict[int, str] = {}
        self._section: tuple[str, str] | None = None
        self._began: dict[tuple[int, str], float] = {}
        self._asked: dict[int, Choose | Consent | Recover] = {}
        self._shown: dict[int, str] = {}  # the command that each task showed last in this step
        self._labelled = LabelledOutput(screen)
        self._failures: dict[int, str] = {}  # the one that each task is unwinding from
        self._failed_at: dict[int, Place | None] = {}
        self._troubled: set[int] = set()

    def __call__(self, record: Record) -> None:
        match event := record.event:
            case Wrote() | Printed():
                self._output(event.task, event.text)
            case StepBegan() if event.place.total and not event.place.inner:  # a script's lines show only their output
                self._began[event.task, event.place.address] = record.at
                self._heading(event.task, event.place)
            case StepBegan():
                self._prompted.discard(event.task)
            case StepEnded() if event.place.total and not event.place.inner:
                self._verdict(event, record.at - self._began.pop((event.task, event.place.address), record.at))
            case Shown(task, place):
                self.show_prose(task, place)
            case Noted():
                self._say(MAIN, self.screen.style("Noted.", dim=True))
            case Alerted():
                self._alert(event)
            case Request():
                self._request(event, record.at)
            case Settled() | Cancel():
                self._settled(event)
                self._restart_clock(event, record.at)
            case Remarked():
                self._say(
                    event.task, self.screen.style(event.text, fg=COLOURS.get(event.level), dim=event.level == "note")
                )
            case Start():
                self.expect_hosts(event.source)
            case TaskBegan():
                self._task_began(event)
            case TaskEnded():
                self._task_ended(event)

    def expect_hosts(self, source: Source) -> None:
        if len(hosts := source.options.get("hosts", ())) > 1:
            self.hosts = dict.fromkeys(hosts, ("not started", ""))

    def recall(self, event: TaskBegan | TaskEnded) -> None:
        """What a resumed run's earlier part said about its tasks."""
        if isinstance(event, TaskBegan):
            self._task_began(event)
        elif (name := self._names.get(event.task, "")) in self.hosts:
            self.hosts[name] = (event.result, event.error)

    def already_shown(self, task: int, command: str) -> None:
        """A prompt has just shown it."""
        self._shown[task] = command
        self._prompted.add(task)

    def _alert(self, alert: Alerted) -> None:
        heading, *details = describe_alert(alert)
        self.screen.say(self.screen.style(heading, fg="red" if alert.status == "firing" else "green", bold=True))
        for line in details:
            self._say(MAIN, self.screen.style(line))

    def _task_began(self, event: TaskBegan) -> None:
        self._names[event.task] = event.name
        if event.name in self.hosts:
            self.hosts[event.name] = ("unfinished", "")

    def _task_ended(self, event: TaskEnded) -> None:
        self.recall(event)
        place = self._failed_at.pop(event.task, None)
        if event.task == MAIN or self._names.get(event.task) in (*self.hosts, "aside"):
            return
        if event.result == "failed":
            where = f" at {place.location}" if place else ""
            self._say(event.task, self.screen.style(f"The task failed{where}: {event.error}", fg="red"))
        elif event.result == "killed" and event.task in self._shown:
            self._say(event.task, self.screen.style("The task was stopped before its end.", fg="yellow"))

    def _output(self, task: int, text: str) -> None:
        if (name := self._names.get(task, "")) in self.hosts:
            self._labelled.write(name, text)
        else:
            self.screen.output(text)

    def _heading(self, task: int, place: Place) -> None:
        screen = self.screen
        self._shown.pop(task, None)
        self._prompted.discard(task)
        self._failures.pop(task, None)
        self.last_words, self._sourced = "", None
        count = screen.style(f"step {place.number} of {place.total}", bold=True) if place.number else ""
        sentence = "" if place.kind in ("command", "code") else place.text
        if task != MAIN:
            self.show_prose(task, place)
            if count:
                self._say(task, f"{count}  {screen.style(sentence or place.location, dim=not sentence)}")
            return
        announced, self.announced = self.announced, None
        if announced == (place.file, place.line):
            self._section = (place.file, place.procedure)
            self.show_prose(task, place)
            return
        self._rule(place)
        self.show_prose(task, place)
        if place.kind != "choice":
            screen.say(f"\n{count}  {screen.style(place.location, dim=True)}")
        if sentence and sentence not in place.prose and place.kind != "choice":
            screen.prose(sentence)
        if place.kind == "code":
            screen.say(screen.quoted(place.text))

    def _rule(self, place: Place) -> None:
        if self._section != (place.file, place.procedure):
            self._section = (place.file, place.procedure)
            rule = "━━" if self.screen.live else "=="
            if place.procedure != "main":
                title = f"{rule} {place.section or place.procedure} {rule}"
                self.screen.say("\n" + self.screen.style(title, fg="cyan", bold=True))

    def show_prose(self, task: int, place: Place) -> None:
        """Several hosts go through the same page, which is shown for the first of them."""
        if task == MAIN:
            self._rule(place)
        if place.prose.strip() and (key := (place.file, place.prose_line, place.prose)) not in self._read:
            self._read.add(key)
            self.screen.say()
            self.screen.prose(place.prose)

    def _verdict(self, event: StepEnded, seconds: float) -> None:
        self._prompted.discard(event.task)
        if event.task == MAIN:
            self._read.clear()
        if event.result == "failed" and self._failures.get(event.task) == event.error:
            return  # the same failure, on its way out through the steps around it
        style, failed = self.screen.style, event.result == "failed" or event.task in self._troubled
        self._troubled.discard(event.task)
        if event.place.kind in COMPOUND and not failed:
            return  # the steps within it have spoken
        self.results["failed" if failed else event.result] += 1
        if event.result == "failed":
            self._failures[event.task] = event.error
            self._say(event.task, style(f"✗ {event.place.location}: {event.error}", fg="red"))
            self.last_words = f"{event.place.location}: {event.error}"
        elif event.result != "success":
            self._say(event.task, style("- stopped" if event.result == "killed" else f"- {event.result}", fg="yellow"))
        elif self._ticks and (
            event.place.kind == "expect"
            or (event.place.kind in ("command", "file") and (self.screen.live or seconds >= 1))
        ):
            self._say(event.task, style("✓", fg="green") + style(f" {duration(seconds)}" * (seconds >= 0.1), dim=True))

    def _request(self, request: Request, at: float) -> None:
        task, effect = request.task, request.effect
        if isinstance(effect, Choose | Consent | Recover):
            self._prompted.discard(task)
            self._asked[request.id] = effect
            if not isinstance(effect, Recover) and effect.place.kind in ("section", "choice"):
                self.show_prose(task, effect.place)
        elif isinstance(effect, RunShell) and effect.label:
            if not effect.quiet:
                self._say(task, self.screen.style(effect.label + f" on {effect.where}" * bool(effect.where), dim=True))
        elif isinstance(effect, RunShell):
            if task == MAIN and not effect.interactive:
                self.busy_since = at
            command = f"(opening {effect.where})" if effect.quiet else describe_effect(effect)
            if task in self._prompted and not effect.quiet:
                self._prompted.remove(task)
                self._shown[task] = command
            elif command != self._shown.get(task):  # a poll, or a prompt, has just shown it
                self._command(task, command, "" if effect.quiet else effect.where, is_shell=not effect.command.language)

    def _command(self, task: int, command: str, where: str, is_shell: bool = True) -> None:
        self._shown[task] = command
        label = self.screen.style(f"on {where} ", fg="magenta") if where and where != self._names.get(task) else ""
        if is_shell:
            self._say(task, label + self.screen.command(command).lstrip())
        else:
            self._say(task, f"{label}\n{self.screen.quoted(command)}")
        if task == MAIN and self._sourced is not None:
            show_sources(self.screen, self._sourced)
            self._sourced = None

    def _settled(self, event: Settled | Cancel) -> None:
        if event.task == MAIN:
            self.busy_since = None
        self._labelled.finish(self._names.get(event.task, ""))
        question = self._asked.pop(event.request if isinstance(event, Settled) else event.id, None)
        if not isinstance(event, Settled) or not isinstance(reply := event.value, Reply):
            return
        if isinstance(question, Recover):
            self._shown.pop(event.task, None)
            if reply.action == "abort":
                self._failed_at.setdefault(event.task, question.place)
            if reply.action == "skip" and question.place and question.place.kind == "command":
                self._troubled.add(event.task)
            if reply.by.startswith("-") and reply.action != "abort":
                failure = (f"{question.place.location}: " if question.place else "") + question.failure.message
                said = "" if failure == self.last_words else f"✗ {failure} "
                self._say(event.task, self.screen.style(f"{said}({reply.by} {reply.action})", fg="red"))
        elif isinstance(question, Choose):
            if reply.by in ("--choose", "--assume no"):
                taken = reply.text or ("All, in order" if reply.action == "all" else "None")
                self._say(event.task, self.screen.style(f"{taken} ({reply.by}).", dim=True))
        elif question is not None and reply.by.startswith("-") and reply.action == "skip":
            if question.language:
                self.screen.say(self.screen.quoted(question.command))
            elif question.command:
                self._command(event.task, question.command, question.where)
            self._say(event.task, self.screen.style(f"Not run: {reply.by}.", fg="yellow"))
        elif question is not None and reply.by[:1] in ("", "-") and not question.screening and self._ticks:
            self._unasked(event.task, question)

    def _restart_clock(self, event: Settled | Cancel, at: float) -> None:
        """The time that a person took to answer is not the step's."""
        if isinstance(event, Settled) and isinstance(event.value, Reply) and event.value.by[:1] not in ("", "-"):
            self._began |= {key: at for key in self._began if key[0] == event.task}

    def _unasked(self, task: int, question: Consent) -> None:
        """No prompt has shown it, and the command alone would not tell."""
        if question.language == "diff":
            self.screen.say(subject(self.screen, question, question.command))
        if self.screen.live and task == MAIN:
            self._sourced = question

    def _say(self, task: int, text: str) -> None:
        name = self._names.get(task, "") if task > MAIN else ""
        label = self.screen.style(f"[{name}] ", fg="magenta") if name not in ("", "aside") else "  "
        self.screen.say(label + text)
