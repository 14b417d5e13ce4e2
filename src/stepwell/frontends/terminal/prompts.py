"""Puts a run's questions to the person at the terminal."""

from collections.abc import Sequence
from dataclasses import replace

from stepwell.frontends.terminal import questions
from stepwell.frontends.terminal.display import Display
from stepwell.frontends.terminal.forms import Form
from stepwell.frontends.terminal.keyboard import Keyboard
from stepwell.frontends.terminal.lines import Answered, Lines, Reveal
from stepwell.service.errors import Failure, Halt
from stepwell.service.events import AskText, AskWhere, Choose, Consent, Field, Place, Prompt, Recover, Reply

KEYS = {"repair": "p", "explain": "x", "empty": "m"}  # every other choice goes by its first letter
SYNONYMS = {"n": "skip", "no": "skip", "s": "skip", "none": "skip", "q": "quit", "done": "yes", "d": "yes"}
HABITS = frozenset({*SYNONYMS, "y", "yes", "a", "all", "skip", "quit", "e", "edit"})
INTERRUPTED = 130
LONGEST_PREVIEW = 8  # lines


class TerminalPerson:
    sees_all = False
    fills_forms = True

    def __init__(self, display: Display, keyboard: Keyboard) -> None:
        self.asking = False
        self.reveal: Reveal | None = None  # the run's, once it is going
        self._display = display
        self._keyboard = keyboard
        self._drafts: dict[tuple[int, Place | None], dict[str, str]] = {}  # what was typed before a detour

    async def ask(self, prompt: Prompt) -> Reply:
        self.asking = True
        key = (prompt.task, prompt.question.place)
        draft = self._drafts.pop(key, {})
        fields = tuple(
            each._replace(default=draft[each.name], origin="as you typed it") if each.name in draft else each
            for each in prompt.fields
        )
        dialogue = _Dialogue(self._display, self._keyboard, prompt._replace(fields=fields), self.reveal)
        try:
            return await dialogue.hold()
        except Answered as answered:
            if answered.reply.action in prompt.detours and answered.reply.action != "goto":
                self._drafts[key] = draft | dialogue.typed()
            return answered.reply
        except EOFError:
            raise Halt("the question was left unanswered") from None
        except KeyboardInterrupt:
            raise Halt("interrupted", INTERRUPTED) from None
        finally:
            self.asking = False


class _Dialogue:
    def __init__(self, display: Display, keyboard: Keyboard, prompt: Prompt, reveal: Reveal | None) -> None:
        self._display = display
        self._screen = display.screen
        self._keyboard = keyboard
        self._prompt = prompt
        self._lines = Lines(self._screen, keyboard, prompt, reveal)
        self._form = Form(self._screen, keyboard, self._lines, prompt)

    async def hold(self) -> Reply:
        if self._prompt.error:
            self._screen.say(self._screen.style(f"  {self._prompt.error}", fg="red"))
        match question := self._prompt.question:
            case Consent():
                return await self._consent(question)
            case Recover():
                return await self._recover(question)
            case AskWhere():
                return await self._where(question)
            case Choose():
                return await self._choice(question)
            case _:
                assert isinstance(question, AskText)
                own = Field(question.name, question.prompt, question.default, secret=question.secret)
                await self._fill(fields := self._prompt.fields or (own,))
                return Reply("answer", self._form.values[fields[0].name])

    def typed(self) -> dict[str, str]:
        """The form's values so far, but for secrets, which a default would show, and a "y" from habit."""
        secrets = {field.name for field in self._prompt.fields if field.secret}
        values = self._form.values.items()
        return {name: value for name, value in values if name not in secrets and value.lower() not in HABITS}

    async def _consent(self, question: Consent) -> Reply:
        screen, prompt, form = self._screen, self._prompt, self._form
        previews = bool(prompt.fields) and self._lines.redraws and not any(field.secret for field in prompt.fields)
        previews &= question.language not in ("file", "diff") and len(question.command) < 600
        previews &= "here" not in prompt.actions and question.command.count("\n") < LONGEST_PREVIEW
        lead = questions.show_consent(screen, prompt, question, "" if previews else None)
        await self._fill(prompt.fields, question if previews else None)
        # A value that was typed under the filled command is consent to it. Enter alone, or a "y" from habit, is not.
        deliberate = previews and question.risk != "destroy" and form.typed and form.typed.lower() not in HABITS
        shown = self._text(question, form.values)
        if prompt.fields and not previews:
            screen.say(questions.subject(screen, question, shown))
        if prompt.fields and (deliberate or not prompt.needs_consent):
            reply = Reply("yes")
        else:
            reply = await self._menu(lead, prompt.actions, question.editable, question.risk == "destroy")
        if reply.action in ("yes", "all") and question.command:
            self._display.already_shown(prompt.task, shown)
        return reply._replace(values=form.values or None)

    async def _fill(self, fields: Sequence[Field], question: Consent | None = None) -> None:
        screen = self._screen

        def preview(values: dict[str, str], last: bool) -> str:
            assert question is not None
            shown = questions.subject(screen, question, self._text(question, values))
            text = "\n".join([shown, *questions.sources(screen, question)])
            if question.where:
                text += screen.style(f"\n  on {question.where}", fg="magenta")
            if last and self._prompt.needs_consent and question.risk != "destroy":
                text += f"\n  {questions.risk(screen, question)} a value and Enter runs it"
                text += screen.style(" (:skip, or ? for more)", dim=True)
            return text

        for field in fields:
            while not await self._form.fill(field, preview if question else None, field is fields[-1]):
                more = [each for each in ("edit", "skip", "quit") if each in self._prompt.actions]
                editable = getattr(self._prompt.question, "editable", None)
                choice = await self._menu("No value.", ("type", "empty", *more), editable)
                if choice.action in more:
                    raise Answered(choice)
                if choice.action != "type":
                    self._form.values[field.name] = ""
                    break

    def _text(self, question: Consent, values: dict[str, str]) -> str:
        hidden = {field.name: "…" for field in self._prompt.fields if field.secret and field.name in values}
        try:
            return question.filled(values | hidden)
        except Failure as refusal:
            return f"{question.command}  # {refusal.message}"

    async def _recover(self, question: Recover) -> Reply:
        prompt = self._prompt
        questions.show_failure(self._screen, prompt, question)
        if question.failure.interrupted:
            self._screen.say(self._screen.style("  Ctrl-C leaves the run as it stands, to be resumed.", dim=True))
        editable = prompt.suggestion or question.editable
        return await self._menu("What now?", prompt.actions, editable, question.risk == "destroy")

    async def _menu(self, lead: str, actions: Sequence[str], editable: str | None, destroys: bool = False) -> Reply:
        """There is no default: Enter alone never runs anything."""
        keys = {KEYS.get(action, action[0]): action for action in actions}
        if destroys:
            self._keyboard.discard_typed()  # what was typed before the command was shown cannot be consent to it
            keys = {key: each for key, each in keys.items() if each != "all"}  # at a failure, that key is abort
        items = [f"{self._screen.style(f'[{key}]', bold=True)} {action}" for key, action in keys.items()]
        items[-1:-1] = [f"{self._screen.style('[?]', bold=True)} more"] * bool(self._prompt.detours)
        while True:
            typed = (await self._ask(f"{lead} {', '.join(items)}", actions, menu=True)).lower()
            action = keys.get(typed) or SYNONYMS.get(typed, typed)
            if action == "edit" and action in actions:
                if text := await self._keyboard.edit(editable or ""):
                    return Reply(action, text)
            elif action == "manual" and action in actions:
                secret = getattr(self._prompt.question, "secret", False)
                return Reply(action, await self._keyboard.line("  Its result: ", secret=secret))
            elif action in actions:
                return Reply(action)

    async def _ask(self, text: str, words: Sequence[str], menu: bool = False) -> str:
        """A long question stands above the line, which has room for a command of one's own."""
        if self._lines.redraws:
            self._keyboard.prepare()
            self._screen.say(f"  {text}: ")
        return (await self._lines.read("  > " if self._lines.redraws else f"  {text}: ", words, menu=menu)).strip()

    async def _choice(self, question: Choose) -> Reply:
        questions.show_options(self._screen, question)
        titles = [option.title for option in question.options]
        text = f"Which? One or several, {'all in order, ' * question.sequence}none, or quit"
        while not (typed := await self._ask(text, titles)):
            pass
        action = SYNONYMS.get(typed.lower(), typed.lower().removesuffix(" in order"))
        if typed not in titles and action in ("all", "skip", "quit"):
            everything = ",".join(option.key for option in question.options)
            return Reply(action) if action in question.actions else Reply("choose", everything)
        return Reply("choose", typed)

    async def _where(self, question: AskWhere) -> Reply:
        questions.show_where(self._screen, question)
        prompt, step, form = self._prompt, question.step, self._form
        known = [item.detail for item in prompt.earlier if item.state == "target"]
        # With nothing else to fill in, saying where is consent to the command above, as a value is.
        at_once = step is not None and step.risk != "destroy" and not prompt.fields
        if step is not None and at_once and prompt.needs_consent:
            self._screen.say(f"  {questions.risk(self._screen, step)} your answer runs it there")
        ways = (
            "A command, or here to type it yourself," if question.console else "A command such as 'ssh db1', or here,"
        )
        while not (typed := await self._ask(f"{ways} skip, quit", ["here", *known])):
            pass
        if (action := SYNONYMS.get(typed.lower(), typed.lower())) in ("skip", "quit"):
            return Reply(action)
        await self._fill(prompt.fields)
        reply = Reply("here") if action == "here" else Reply("answer", typed)
        if step is not None and prompt.needs_consent and not at_once:
            step = replace(step, where=reply.text or step.where)
            self._screen.say(questions.subject(self._screen, step, self._text(step, form.values)))
            last = await self._menu(
                questions.lead(self._screen, step), ("yes", "skip", "quit"), None, step.risk == "destroy"
            )
            if last.action != "yes":
                return last
        return reply._replace(values=form.values or None, agrees=True)
