"""The steps that one piece of code makes, given the text that leads up to it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from stepwell.engine.effects.people import Doubt
from stepwell.runbook.analyser import Risks
from stepwell.runbook.program import CodeStep, Command, CommandStep, Problem, Step
from stepwell.runbook.reader.code import consoles, fences, files
from stepwell.runbook.reader.code.command_steps import CommandSteps
from stepwell.runbook.reader.code.fences import Verdict
from stepwell.runbook.reader.code.values import Hints
from stepwell.runbook.reader.cues import sentences as cues
from stepwell.runbook.reader.cues.values import TELLS_TO_REPLACE
from stepwell.runbook.reader.markup import attributes
from stepwell.runbook.reader.markup.attributes import Fence
from stepwell.runbook.reader.markup.blocks import NO_SETTINGS, Code, Section, Settings, leaves
from stepwell.runbook.reader.markup.page import Page
from stepwell.runbook.reader.markup.sentences import Sentence, literal

SWITCHES = r"\(config|\b(?:the|an?|each|all|both) (?:[\w-]+ )?switch(?:es)?\b"
MAX_PASSAGE = 30  # sentences


class CodeSteps:
    def __init__(self, sections: Sequence[Section], text: str, page: Page, risks: Risks | None) -> None:
        self.commands = CommandSteps(risks, text)
        self.page = page
        self.problems: list[Problem] = []
        self.lead: Sentence | None = None  # the sentence that introduces the next block
        self._paragraph: Sequence[Sentence] = ()  # that it stands in
        self._heard: Sequence[Sentence] = ()  # the last paragraph, even if it is a note
        self.passage: list[Sentence] = []  # since the last block
        self._previous: CommandStep | None = None  # of the last block, if nothing but a lead has come since
        self._settings = NO_SETTINGS  # from a comment above the lead, which holds for its block too
        self._example_title = ""
        self._last_command: Command | None = None  # of a block in this section
        self._since_command: list[Sentence] = []
        lower = text.lower()
        self._has_switches = ("switch" in lower or "(config" in lower) and bool(re.search(SWITCHES, lower))
        self._consoles = consoles.named_in(lower)
        blocks = (block for section in sections for block in leaves(section.blocks))
        self._readers = files.Readers([block for block in blocks if isinstance(block, Code)])

    def enter_section(self, section: Section) -> None:
        self.forget_lead()
        self.commands.enter_section(section.title, section.level)
        title, self._last_command = section.title, None
        self._example_title = title if re.match(r"(?i)\W*(?:an? |usage )?examples?\b", title) else ""
        if re.search(cues.NAMES_OUTPUT, title.lower()):
            self.lead = literal(title, section.line)

    def forget_lead(self) -> None:
        self.lead, self._paragraph, self.passage, self._previous = None, (), [], None
        self.commands.targets.next_passage()

    def hear(self, sentences: Sequence[Sentence], aside: bool, settings: Settings = NO_SETTINGS) -> None:
        for sentence in sentences:
            self.commands.values.hear(sentence.plain)
        self._since_command = [*self._since_command, *sentences][-MAX_PASSAGE:]
        self.passage, self._heard = [*self.passage, *sentences][-MAX_PASSAGE:], sentences
        if not aside or not self.lead:
            self.lead, self._paragraph, self._settings = sentences[-1], sentences, settings

    @property
    def console_context(self) -> consoles.Context:
        console = self.commands.console
        return consoles.Context(
            self.lead,
            console.console if console else "",
            self._consoles,
            self.commands.consoles_opened,
            self.commands.last_console,
        )

    def inline(self, verdict: Verdict, sentence: Sentence, settings: Settings) -> list[CommandStep]:
        verdict = consoles.claimed(verdict, self.console_context)
        if not verdict.problem and fences.typographic(list(verdict.pieces)):
            problem = Problem(verdict.line, fences.TYPOGRAPHIC)
            verdict = verdict._replace(decision="ask", reason=fences.TYPOGRAPHIC, problem=problem)
        if verdict.problem:
            self.problems.append(verdict.problem)
        if settings.get("run"):
            verdict = verdict._replace(decision="run", reason="the author says so")
        example = sentence.text if cues.GIVES_EXAMPLE.of(sentence) else self._example_title
        example, self.passage = "" if settings.get("run") else example, [sentence]
        return self.commands.steps(verdict, example, Hints(bool(example), False, settings))

    def block(self, code: Code) -> list[Step]:
        if code.within and self.passage:  # a note does introduce the code that it holds itself
            self.lead, self._paragraph = self.passage[-1], self._heard
        fence = attributes.fence(code.info, code.line - 1, {**(self._settings if self.lead else {}), **code.settings})
        steps, used = self._steps(code, fence)
        if steps:
            self.problems += fence.problems
            self.page.claim_code(code, used)
        if not any(step.TYPE == "file" for step in steps):
            rows = enumerate(code.text.split("\n"), code.line)
            is_output = steps or fence.language in consoles.GENERAL_TAGS or cues.SUGGESTS_OUTPUT.of(self.lead)
            self.commands.values.see_output("\n".join(row for line, row in rows if line not in used and is_output))
        previous = next((step for step in steps[-1:] if isinstance(step, CommandStep)), None)
        if previous:
            self._last_command, self._since_command = previous.commands[-1], []
        passage = [] if steps else self.passage
        self.forget_lead()
        self._previous, self.passage = previous, passage if fence.language in consoles.GENERAL_TAGS else []
        return steps

    def _steps(self, code: Code, fence: Fence) -> tuple[list[Step], set[int]]:
        """Also the lines that they hold."""
        everything = set(range(code.line, code.end_line + 1))
        if fence.language in ("moo", "neuro") and not fence.attributes.get("ignore"):
            return _code_step(code, fence), everything
        example = self.lead.text if self.lead and cues.GIVES_EXAMPLE.of(self.lead) else self._example_title
        example = example or next((each.text for each in self._paragraph[-3:-1] if cues.ANNOUNCES_EXAMPLE.of(each)), "")
        example = "" if fence.annotated else example
        told = any(re.search(TELLS_TO_REPLACE, each.plain) for each in self._paragraph)
        hints = Hints(bool(example), told, fence.attributes)
        file = files.judge(code, fence, self._paragraph, self.passage, self._readers)
        if file and (file.path or not file.by_hand or not self._is_typed(code, fence)):
            step = self.commands.file_step(code, file, hints)
            return [replace(step, doubts=(*step.doubts, Doubt("example", example))) if example else step], everything
        steps: list[Step] = []
        used: set[int] = set()
        for part in consoles.split(code, fence, self.console_context):
            verdict = part if isinstance(part, Verdict) else self._judge(part, fence)
            if verdict and not (example and self._only_illustrates(verdict)):
                self.problems += [verdict.problem] if verdict.problem else []
                made = self.commands.steps(verdict, example or self._fills_in(verdict, fence), hints)
                for row, text, *_ in (*verdict.pieces, *(verdict.comments if len(made) == 1 else ())):
                    used.update(range(verdict.line + row, verdict.line + row + text.count("\n") + 1))
                steps += made
        return steps, used

    def _is_typed(self, code: Code, fence: Fence) -> bool:
        return any(isinstance(part, Verdict) for part in consoles.split(code, fence, self.console_context))

    def _judge(self, code: Code, fence: Fence) -> Verdict | None:
        targets = self.commands.targets
        other_programs = self._has_switches or self.commands.console is not None
        said = " ".join(each.plain for each in self._paragraph[-3:])
        context = fences.Context(self.lead, targets.on_switch, other_programs, self.commands.analyser.functions, said)
        verdict = fences.judge(code, fence, context)
        self.problems += [] if verdict else fences.unread(code, fence, context)
        return verdict

    def _fills_in(self, verdict: Verdict, fence: Fence) -> str:
        """The sentence that calls it an example, if it is the last command over again with its values filled in."""
        last = self._last_command
        if fence.annotated or not last or len(verdict.pieces) > 1:
            return ""
        slots, text = [each for each in last.slots if each.kind != "assignment"], verdict.pieces[0].text.strip()
        if not slots or text == last.text or not slots[0].start:
            return ""
        is_like = text.startswith(last.text[: slots[0].start]) and text.endswith(last.text[slots[-1].end :])
        return next((each.text for each in self._since_command if is_like and cues.GIVES_EXAMPLE.of(each)), "")

    def _only_illustrates(self, verdict: Verdict) -> bool:
        """ "For example:" after a command with placeholders fills them in, and is not to be run as well."""
        previous = self._previous
        if not previous or not previous.values or self._example_title or len(self.passage) != 1:
            return False
        same = 1 if len(self.passage[0].shape) < 20 else 2  # words, after a bare "For example:" or a longer lead
        is_like = previous.commands[0].text.split()[:same] == verdict.pieces[0].text.split()[:same]
        return is_like and len(verdict.pieces) <= len(previous.commands)


def _code_step(code: Code, fence: Fence) -> list[Step]:
    text = code.text.rstrip("\n")
    unheeded = sorted(
        fence.attributes.keys() - {"save", "name", "ignore", "optional", "alternative", "run", "transform"}
    )
    flaw = code.flaw or (f"{unheeded[0]} does not apply to a {fence.language} fence" if unheeded else "")
    step = CodeStep(
        id="",
        line=code.line,
        end_line=code.end_line,
        language=fence.language,
        code=text,
        decision="ask" if flaw else "run",
        reason=flaw or f"tagged as {fence.language}",
        doubts=(Doubt("doubtful", flaw),) if flaw else (),
        save=fence.attributes.get("save", ""),
    )
    return [step] if text.strip() else []
