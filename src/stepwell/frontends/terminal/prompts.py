"""Puts a run's questions to the person at the terminal."""

from stepwell.engine.effects.people import AskText, AskWhere, Consent, Recover, Reply
from stepwell.frontends.terminal.display import Display
from stepwell.frontends.terminal.keyboard import Keyboard
from stepwell.runs.driver import Halt
from stepwell.runs.questions import Prompt

TAIL_LINES = 10
RISK_COLOURS = {"read": "green", "change": "yellow", "destroy": "red"}
KEYS = {"repair": "p", "explain": "x"}  # every other choice goes by its first letter
SYNONYMS = {"n": "skip", "no": "skip", "done": "yes", "d": "yes"}


class TerminalPerson:
    sees_all = False

    def __init__(self, display: Display, keyboard: Keyboard) -> None:
        self.asking = False
        self._display = display
        self._screen = display.screen
        self._keyboard = keyboard

    async def ask(self, prompt: Prompt) -> Reply:
        self.asking = True
        try:
            match question := prompt.question:
                case Consent():
                    return await self._consent(prompt, question)
                case Recover():
                    return await self._recover(prompt, question)
                case AskWhere():
                    return await self._where(question)
                case _:
                    assert isinstance(question, AskText)
                    return await self._text(question)
        except EOFError:
            raise Halt("the question was left unanswered") from None
        finally:
            self.asking = False

    async def _consent(self, prompt: Prompt, question: Consent) -> Reply:
        screen, kinds = self._screen, {doubt.kind for doubt in question.doubts}
        if question.risk == "destroy":
            self._keyboard.discard_typed()  # what was typed before the command was shown cannot be consent to it
        if question.command:
            screen.say(screen.command(question.command))
        for name, value in question.values:
            screen.say(screen.style(f"    where {name} = {value!r}", dim=True))
        for doubt in question.doubts:
            screen.say(f"  {screen.style(f'? {doubt.text}', fg='yellow')}")
        self._advise(prompt)
        if question.command:
            lines = question.command.count("\n") + 1
            lead = screen.style(f"{question.risk}:", fg=RISK_COLOURS[question.risk], bold=True)
            lead += f" run {f'these {lines} lines' if lines > 1 else 'it'}"
            lead += screen.style(f" on {question.where}?" if question.where else "?")
        else:
            lead = "Done?" if "manual" in kinds else "Stay?" if "stay" in kinds else "Go ahead?"
        reply = await self._choose(lead, prompt, question.editable)
        if reply.action in ("yes", "all"):
            self._display.already_shown(prompt.task, question.command)
        return reply

    async def _recover(self, prompt: Prompt, question: Recover) -> Reply:
        screen, failure = self._screen, question.failure
        where = f"{question.place.location}: " if question.place else ""
        screen.say("\n" + screen.style(f"{where}{failure.message}", fg="red", bold=True))
        if failure.command:
            screen.say(screen.command(failure.command))
        for line in prompt.output.replace("\r\n", "\n").rstrip().split("\n")[-TAIL_LINES:] if prompt.output else ():
            screen.say(screen.style(f"  | {line.rpartition(chr(13))[2][:300]}", dim=True))
        if failure.may_have_run and "may have run" not in failure.message:
            screen.say(screen.style("  It may have run, wholly or in part.", fg="yellow"))
        if failure.interrupted:
            screen.say(screen.style("  Ctrl-C leaves the run as it stands, to be resumed.", dim=True))
        self._advise(prompt)
        return await self._choose("What now?", prompt, prompt.suggestion or question.editable)

    def _advise(self, prompt: Prompt) -> None:
        if prompt.advice:
            self._screen.say(self._screen.style(f"  The model says: {prompt.advice}", fg="cyan"))
        if prompt.suggestion:
            self._screen.say("  It suggests this, which 'edit' lets you read and accept:")
            self._screen.say(self._screen.command(prompt.suggestion))

    async def _choose(self, lead: str, prompt: Prompt, editable: str | None) -> Reply:
        """There is no default: Enter alone never runs anything."""
        keys = {KEYS.get(action, action[0]): action for action in prompt.actions}
        menu = ", ".join(f"{self._screen.style(f'[{key}]', bold=True)} {action}" for key, action in keys.items())
        while True:
            typed = (await self._keyboard.line(f"  {lead} {menu}: ")).strip().lower()
            action = keys.get(typed) or SYNONYMS.get(typed, typed)
            if action == "edit" and action in prompt.actions:
                if text := await self._keyboard.edit(editable or ""):
                    return Reply(action, text)
            elif action == "manual" and action in prompt.actions:
                return Reply(action, await self._keyboard.line("  Its result: "))
            elif action in prompt.actions:
                return Reply(action)

    async def _where(self, question: AskWhere) -> Reply:
        screen = self._screen
        screen.say(screen.command(question.command))
        screen.say(screen.style(f"  ? This belongs on {question.name}. Where is that?", fg="yellow"))
        while not (
            typed := (await self._keyboard.line("  A command such as 'ssh db1', or here, skip, quit: ")).strip()
        ):
            pass
        return Reply(typed.lower()) if typed.lower() in ("here", "skip", "quit") else Reply("answer", typed)

    async def _text(self, question: AskText) -> Reply:
        default = "" if question.default is None else f" [{question.default}]"
        label = f"  {self._screen.style(question.prompt + default, bold=True)}: "
        while not (typed := await self._keyboard.line(label, secret=question.secret)):
            if question.default is not None:
                return Reply("answer", question.default)
            choice = await self._choose("No value.", Prompt(question, 0, ("type", "empty", "skip", "quit")), None)
            if choice.action != "type":
                return Reply("answer") if choice.action == "empty" else choice
        return Reply("answer", typed)
