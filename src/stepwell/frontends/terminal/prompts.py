"""Puts a run's questions to the person at the terminal."""

from stepwell.engine.effects.people import AskText, AskWhere, Consent, Recover, Reply
from stepwell.frontends.terminal.display import Display
from stepwell.frontends.terminal.keyboard import Keyboard
from stepwell.frontends.terminal.questions import show_consent, show_failure, show_where
from stepwell.runtime.driver import Halt
from stepwell.runtime.questions.routing import Prompt

KEYS = {"repair": "p", "explain": "x"}  # every other choice goes by its first letter
SYNONYMS = {"n": "skip", "no": "skip", "done": "yes", "d": "yes"}


class TerminalPerson:
    sees_all = False
    fills_forms = False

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
        if question.risk == "destroy":
            self._keyboard.discard_typed()  # what was typed before the command was shown cannot be consent to it
        reply = await self._choose(show_consent(self._screen, prompt, question), prompt, question.editable)
        if reply.action in ("yes", "all"):
            self._display.already_shown(prompt.task, question.command)
        return reply

    async def _recover(self, prompt: Prompt, question: Recover) -> Reply:
        show_failure(self._screen, prompt, question)
        if question.failure.interrupted:
            self._screen.say(self._screen.style("  Ctrl-C leaves the run as it stands, to be resumed.", dim=True))
        return await self._choose("What now?", prompt, prompt.suggestion or question.editable)

    async def _choose(self, lead: str, prompt: Prompt, editable: str | None) -> Reply:
        """There is no default: Enter alone never runs anything."""
        keys = {KEYS.get(action, action[0]): action for action in prompt.actions}
        if isinstance(prompt.question, Consent) and prompt.question.risk == "destroy":
            keys.pop("a", None)  # at a failure that key is abort, so here it must not run anything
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
        show_where(self._screen, question)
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
