"""The steps of each section, from its blocks in order."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from stepwell.engine.effects.people import Doubt
from stepwell.engine.text import BadInput
from stepwell.runbook import program as model
from stepwell.runbook.program import Problem, Step
from stepwell.runbook.reader import passages
from stepwell.runbook.reader.code import fences, inline
from stepwell.runbook.reader.command_steps import Commands
from stepwell.runbook.reader.cues import prose as cues
from stepwell.runbook.reader.logic import directives
from stepwell.runbook.reader.logic import steps as logic
from stepwell.runbook.reader.logic.directives import GOVERNING, MODIFYING, Directive
from stepwell.runbook.reader.logic.forms_in_use import FormsInUse
from stepwell.runbook.reader.markup import attributes
from stepwell.runbook.reader.markup.document import Block, Code, Item, Listing, Paragraph, Section
from stepwell.runbook.reader.markup.sentences import Sentence
from stepwell.runbook.reader.target_inference import TargetTracker
from stepwell.shellsyntax.risk import Risks

MAX_DEPTH = 60  # of conditions, loops and handlers within each other
MAX_PROSE = 4000


class Scope(NamedTuple):
    """A sentence's surroundings."""

    nested: Sequence[Block] = ()  # what it governs, if it is of a kind that does
    following: Code | None = None  # the block that it introduces
    alone: bool = False  # it is all of its paragraph
    is_rest: bool = False  # it is what follows "If ...,"


class Builder:
    def __init__(self, forms: FormsInUse, risks: Risks | None, file: str) -> None:
        self.forms = forms
        self.file = file
        self.commands = Commands(risks)
        self.problems: list[Problem] = []
        self.steps: list[Step] = []
        self.prose: list[str] = []  # since the last step
        self.lead: Sentence | None = None
        self.deferred: list[Directive] = []  # "and save as **x**:", waiting for its block
        self.example_title = ""
        self.depth = 0

    def section(self, section: Section) -> tuple[Step, ...]:
        self.steps, self.prose, self.lead = [], [], None
        self.commands.to_replace.clear()
        self.commands.console_opened = False
        self.commands.targets.enter_section(section.title, section.level)
        self.example_title = section.title if re.match(r"(?i)\W*(?:an? |usage )?examples?\b", section.title) else ""
        if cues.names_output(section.title):
            self.lead = Sentence(section.title, [], section.line, section.line, section.title, section.title)
        self._blocks(section.blocks)
        return tuple(self.steps)

    def _add(self, steps: Sequence[Step]) -> None:
        for step in steps:
            self.steps.append(replace(step, prose=self._take_prose()) if self.prose else step)

    def _take_prose(self) -> str:
        text, self.prose = "\n\n".join(self.prose), []
        return text if len(text) <= MAX_PROSE else f"...{text[-MAX_PROSE:]}"

    @contextmanager
    def _deeper(self, line: int) -> Iterator[None]:
        self.depth += 1
        self._check_depth(self.depth, line)
        yield
        self.depth -= 1

    def _check_depth(self, depth: int, line: int) -> None:
        if depth > MAX_DEPTH:
            raise BadInput(f"conditions, loops and handlers may be nested at most {MAX_DEPTH} deep", self.file, line)

    @contextmanager
    def _guard(self, condition: Sentence | None) -> Iterator[None]:
        """Put the steps that are made meanwhile behind a question."""
        if not condition:
            yield
            return
        start = len(self.steps)
        with self._deeper(condition.line):
            yield
        self.steps[start:] = passages.guarded(self.steps[start:], condition)

    def _blocks(self, found: Sequence[Block], in_item: bool = False) -> None:
        index = 0
        while index < len(found):
            block = found[index]
            if isinstance(block, Paragraph):
                index = self._paragraph(found, index, in_item)
                continue
            index += 1
            if isinstance(block, Code):
                if index < len(found) and isinstance(after := found[index], Paragraph):
                    self._note_replacements(after.sentences)
                self._code(block)
            elif not passages.is_contents(block):
                for item in block.items:
                    self._item(item, block.numbered)

    def _item(self, item: Item, numbered: bool) -> None:
        self.lead = None
        self.commands.targets.next_passage()
        start, last, before = len(self.steps), self.steps[-1:], len(self.prose)
        own = [each for block in item.blocks if isinstance(block, Paragraph) for each in block.sentences]
        with self._guard(next(filter(cues.qualifies_step, own), None) if item.blocks[1:] or own[1:] else None):
            self._blocks(item.blocks, in_item=True)
        changed = len(self.steps) != start or (last and last[0] is not self.steps[-1])
        if numbered and own and not changed:
            first = item.blocks[0]
            text = " ".join(each.text for each in (first.sentences if isinstance(first, Paragraph) else own[:1]))
            text = "\n\n".join([text, *self.prose[before + 1 :]])
            del self.prose[before:]
            self._add([model.ManualStep(id="", line=own[0].line, end_line=own[-1].end_line, text=text)])
        elif changed:
            self.prose.clear()  # what closes one item is no context for the next
        self.lead = None

    def _paragraph(self, found: Sequence[Block], index: int, in_item: bool) -> int:
        """Returns the index of the first block that the paragraph does not govern."""
        paragraph = found[index]
        assert isinstance(paragraph, Paragraph)
        sentences = paragraph.sentences
        parsed = [self.forms.understood(sentence) for sentence in sentences]
        self._note_replacements(sentences)
        if context := " ".join(each.text for each, clauses in zip(sentences, parsed, strict=True) if not clauses):
            self.prose.append(context)
        if not paragraph.aside or not self.lead:
            self.lead = sentences[-1]
        governors = [at for at, each in enumerate(sentences) if self.forms.governs(each)]
        end = passages.nested_end(found, index, in_item) if governors else index + 1
        following = passages.introduced(found, index)
        scopes = [Scope(following=following, alone=len(sentences) == 1)] * len(sentences)
        if governors:
            scopes[governors[-1]] = scopes[0]._replace(nested=found[index + 1 : end])
        leads_on = following is not None or (index + 1 < len(found) and isinstance(found[index + 1], Listing))
        at, condition = self._condition(sentences, parsed, leads_on, in_item)
        for sentence, scope in zip(sentences[:at], scopes, strict=False):
            self._sentence(sentence, scope)
        if not condition:
            return end
        covered = max(end, passages.condition_end(found, index, in_item, condition))
        if not in_item and cues.qualifies_step(condition) and cues.reaches_far(condition):
            covered = len(found)
        with self._guard(condition):
            for sentence, scope in zip(sentences[at:], scopes[at:], strict=True):
                self._sentence(sentence, scope._replace(is_rest=sentence is condition))
            self._blocks(found[end:covered])
        return covered

    def _condition(
        self, sentences: list[Sentence], parsed: list[list[Directive]], leads_on: bool, in_item: bool
    ) -> tuple[int, Sentence | None]:
        """The sentence whose condition covers the rest of the paragraph, and from where."""
        for at, sentence in enumerate(sentences):
            if parsed[at]:
                continue
            if cues.qualifies_step(sentence):
                if in_item and (len(sentences) > 1 or leads_on):
                    continue  # the whole item is behind it already
                return 0, sentence
            is_last = at == len(sentences) - 1
            if (cues.opens_condition(sentence) or self.forms.governs(sentence)) or (
                leads_on and (is_last or in_item) and cues.holds_condition(sentence)
            ):
                return at, sentence
        return len(sentences), None

    def _note_replacements(self, sentences: list[Sentence]) -> None:
        for sentence in sentences:
            self.commands.to_replace.update(cues.words_to_replace(sentence.plain))

    def _sentence(self, sentence: Sentence, scope: Scope) -> None:
        clauses = self.forms.understood(sentence)
        if clauses and clauses[0].kind in GOVERNING:
            with self._deeper(sentence.line):
                self._governing(clauses[0], scope)
        elif clauses:
            self._clauses(clauses, scope, len(self.steps))
        else:
            self._ordinary(sentence, scope)

    def _ordinary(self, whole: Sentence, scope: Scope) -> None:
        sentence, clauses = directives.trailing(whole)
        start = len(self.steps)
        self.commands.targets.hear(sentence.plain, scope.following is not None or "<code" in sentence.shape)
        rest = self.forms.after_prose_condition(whole)
        if (not (rest or clauses) or self.forms.governs(whole)) and (problem := self.forms.near_miss(whole)):
            self.problems.append(problem)
        if not rest:
            self._inline(sentence, scope)
        self._clauses(rest or clauses, scope, start)
        self._blocks(scope.nested)

    def _inline(self, sentence: Sentence, scope: Scope) -> None:
        if "<code" not in sentence.shape or cues.names_console(sentence):
            return
        verdicts = list(inline.commands_in(sentence, scope.following.text if scope.following else "", scope.alone))
        if verdicts:
            with self._guard(sentence if not scope.is_rest and cues.holds_condition(sentence) else None):
                for verdict in verdicts:
                    self._add(self._command(verdict, sentence))

    def _command(self, verdict: fences.Verdict, sentence: Sentence) -> list[Step]:
        if verdict.problem:
            self.problems.append(verdict.problem)
        example = sentence.text if cues.gives_example(sentence) else self.example_title
        return [replace(step, text=sentence.text) for step in self.commands.steps(verdict, example)]

    def _clauses(self, clauses: list[Directive], scope: Scope, start: int) -> None:
        for clause in clauses:
            sentence = clause.sentence
            looks_ahead = clause.kind in (*MODIFYING, "remember") and scope.following and len(self.steps) == start
            if looks_ahead and (self.deferred or self._is_about_next(clause, scope)):
                self.deferred.append(clause)
            elif clause.kind in MODIFYING:
                if problem := logic.modify(self.steps, clause):
                    self.problems.append(problem)
            elif clause.kind == "start":
                body = self._run(clause) if "code" in clause.parts else [logic.call(clause)]
                name = clause.parts["name"]
                self._add([model.TaskStep(**logic.position(sentence), action="start", name=name, body=tuple(body))])
            elif clause.kind in ("run", "poll"):
                spelled_out = scope.following and sentence.shape.endswith(":") and clause.kind == "run"
                if not (spelled_out and scope.following and self._repeats(scope.following, clause)):
                    self._add(self._run(clause))
            else:
                self._add(logic.simple_steps(clause))

    @staticmethod
    def _repeats(code: Code, clause: Directive) -> bool:
        return not code.info.startswith(("text", "txt")) and inline.repeats(code.text, clause.text("code"))

    def _is_about_next(self, clause: Directive, scope: Scope) -> bool:
        """Whether "save as" is about the block that follows, and not about the step before."""
        sentence = clause.sentence
        if sentence.shape.endswith(":") or not re.match(r"(?i)save|remember|set_memo", sentence.shape):
            return True
        return clause.kind == "save" and (not self.steps or (bool(self.prose) and self.lead is sentence))

    def _run(self, clause: Directive) -> list[Step]:
        steps = self._command(inline.verdict(clause.sentence.token(clause.parts["code"])), clause.sentence)
        if clause.kind == "poll":
            polled = {"every": logic.POLL_EVERY, "timeout": logic.POLL_FOR}
            return [logic.rebuilt(step, tuple, **polled) for step in steps]
        return steps

    def _governing(self, directive: Directive, scope: Scope) -> None:
        sentence, kind = directive.sentence, directive.kind
        before = self.steps[-1] if self.steps else None
        stranded = kind == "handler" and (before is None or isinstance(before, model.ManualStep))
        if stranded or (kind == "otherwise" and not logic.open_if(before)):
            with self._guard(sentence):
                self._governed(directive, scope, manual=False)
            return
        prose = self._take_prose()
        body = self._body(directive, scope)
        where = {**logic.position(sentence), "prose": prose}
        where["end_line"] = max([sentence.end_line, *(step.end_line for step in body[-1:])])
        if kind == "handler" and before:
            self._handler(before, body, sentence)
        elif kind == "otherwise" and before:
            self.steps[-1] = logic.with_otherwise(before, body, where["end_line"])
        elif kind == "if":
            self.steps.append(model.IfStep(**where, expression=directive.text("code"), body=body))
        elif kind == "for_each":
            name, expression = directive.parts["name"], directive.text("code")
            self.steps.append(model.ForEachStep(**where, name=name, expression=expression, body=body))
        elif kind == "always":
            self.steps.append(model.AlwaysStep(**where, body=body))
        else:
            opener = self.commands.analyser.whole(directive.text("code"), sentence.line).command
            self.steps.append(model.OnStep(**where, opener=opener, body=body))
        self._check_depth(self.depth + logic.depth(self.steps[-1]) - 1, sentence.line)
        if not body and (kind != "if" or self.forms.has_logic):
            self.problems.append(Problem(sentence.line, "this sentence governs nothing; indent its steps under it"))

    def _handler(self, before: Step, body: tuple[Step, ...], sentence: Sentence) -> None:
        """Advice such as "If that fails, call us" must not turn a failure into a success."""
        if any(not isinstance(step, model.ManualStep) for step in body):
            self.steps[-1] = logic.with_handler(before, body)
        else:
            self.prose.append(sentence.text)

    def _body(self, directive: Directive, scope: Scope) -> tuple[Step, ...]:
        outer, targets = self.steps, self.commands.targets
        self.steps = []
        if directive.kind == "on":
            self.commands.targets = TargetTracker.inside(directive.text("code"))
        self._governed(directive, scope, manual=True)
        body, self.steps, self.commands.targets = tuple(self.steps), outer, targets
        return body

    def _governed(self, directive: Directive, scope: Scope, manual: bool) -> None:
        rest = directive.rest
        if rest and self.forms.governs(rest) and self.forms.understood(rest):
            self._sentence(rest, scope)
            return
        start = len(self.steps)
        with self._guard(rest if rest and not self.forms.understood(rest) and cues.opens_condition(rest) else None):
            if rest:
                self._sentence(rest, Scope(following=scope.following if scope.nested else None))
            self._blocks(scope.nested)
        if rest and manual and len(self.steps) == start:
            self._add([model.ManualStep(**logic.position(rest))])

    def _code(self, code: Code) -> None:
        fence = attributes.fence(code.info, code.line - 1)
        start = len(self.steps)
        other_programs = self.forms.has_switches or self.commands.console_opened
        context = fences.Context(
            self.lead, self.commands.targets.on_switch, other_programs, self.commands.analyser.functions
        )
        if fence.language in ("moo", "neuro") and not fence.attributes.get("ignore"):
            self.problems += fence.problems
            self._add(_code_step(code, fence))
        elif verdict := fences.judge(code, fence, context):
            self.problems += [*fence.problems, *([verdict.problem] if verdict.problem else [])]
            example = self.lead.text if self.lead and cues.gives_example(self.lead) else self.example_title
            self._add(self.commands.steps(verdict, "" if fence.annotated else example, fence.attributes))
        else:
            self.problems += fences.unread(code, fence, context)
            if self.lead and not cues.suggests_output(self.lead):
                self.prose.append(f"```{fence.language}\n{code.text.rstrip()}\n```")
            elif self.prose:
                self.prose.pop()
        deferred, self.deferred, self.lead = self.deferred, [], None
        self._clauses(deferred, Scope(), start)
        self.commands.targets.next_passage()


def _code_step(code: Code, fence: attributes.Fence) -> list[Step]:
    text = code.text.rstrip("\n")
    unheeded = sorted(fence.attributes.keys() - {"save", "name", "ignore"})
    flaw = code.flaw or (f"{unheeded[0]} does not apply to a {fence.language} fence" if unheeded else "")
    step = model.CodeStep(
        id="",
        line=code.line,
        end_line=code.line + text.count("\n"),
        language=fence.language,
        code=text,
        decision="ask" if flaw else "run",
        reason=flaw or f"tagged as {fence.language}",
        doubts=(Doubt("doubtful", flaw),) if flaw else (),
        save=fence.attributes.get("save", ""),
    )
    return [step] if text.strip() else []
