"""The steps of each section, from its blocks in order."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from stepwell.engine.effects.people import Doubt
from stepwell.engine.text import BadInput
from stepwell.runbook import program as model
from stepwell.runbook.program import Problem, Step
from stepwell.runbook.reader import lists, passages
from stepwell.runbook.reader.code import consoles, inline
from stepwell.runbook.reader.code.steps import CodeSteps
from stepwell.runbook.reader.cues import sentences as cues
from stepwell.runbook.reader.cues import titles
from stepwell.runbook.reader.cues.code import NAMES_CONSOLE
from stepwell.runbook.reader.cues.grammar import starts_with_order
from stepwell.runbook.reader.logic import directives
from stepwell.runbook.reader.logic import steps as logic
from stepwell.runbook.reader.logic.directives import GOVERNING, MODIFYING, Directive
from stepwell.runbook.reader.logic.forms_in_use import FormsInUse
from stepwell.runbook.reader.manual_steps import is_by_hand
from stepwell.runbook.reader.markup.blocks import (
    NO_SETTINGS,
    Block,
    Code,
    Item,
    Listing,
    Panel,
    Panels,
    Paragraph,
    Section,
    Settings,
    extent,
)
from stepwell.runbook.reader.markup.sentences import Sentence, literal

MAX_DEPTH = 60  # of conditions, loops and handlers within each other


class Scope(NamedTuple):
    """A sentence's surroundings."""

    nested: Sequence[Block] = ()  # what it governs, if it is of a kind that does
    following: Code | None = None  # the block that it introduces
    alone: bool = False  # it is all of its paragraph
    is_rest: bool = False  # it is what follows "If ...,"
    is_cell: bool = False  # of a table
    aside: bool = False  # it stands in a note or a quotation
    settings: Settings = NO_SETTINGS
    later: str = ""  # the code further down in its list item


class Builder:
    def __init__(self, forms: FormsInUse, code: CodeSteps, headings: Sequence[str], file: str) -> None:
        self.forms = forms
        self.code = code
        self.headings = set(map(lists.heading_key, headings))
        self.file = file
        self.problems = code.problems
        self.steps: list[Step] = []
        self.deferred: list[Directive] = []  # "and save as **x**:", waiting for its block
        self.answered: set[int] = set()  # the ids of conditions that a choice or a section's question stands for
        self.asked_for: set[int] = set()  # the lines of manual steps that the author insists on
        self.title = ""
        self.opening: Sequence[Block] = ()  # this section's blocks, if a condition at their start may cover them all
        self.depth = 0

    def section(self, section: Section, *answered: Sentence | None) -> tuple[Step, ...]:
        """`answered` are the conditions for which the section's own question stands."""
        self.steps, self.title = [], section.title
        self.answered.update(map(id, answered))
        self.opening = () if self.forms.has_logic or section.level < 2 or titles.role(section.title) else section.blocks
        self.code.enter_section(section)
        self._blocks(section.blocks)
        return tuple(self.steps)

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
        if not condition or id(condition) in self.answered:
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
                with self._guard(passages.closing_condition(found[index - 2]) if index > 1 else None):
                    self._code(block, found[index] if index < len(found) else None)
            elif isinstance(block, Panels):
                self._panels(block)
            else:
                with self._guard(
                    passages.said_optional(block.settings, extent([block])[0]) if block.settings else None
                ):
                    self._listing(block)

    def _code(self, code: Code, after: Block | None) -> None:
        for sentence in after.sentences if isinstance(after, Paragraph) else ():
            self.code.commands.values.hear(sentence.plain)
        start = len(self.steps)
        with self._guard(passages.own_condition(code, guarded=self.depth > 0)):
            self.steps += self.code.block(code)
        deferred, self.deferred = self.deferred, []
        self._clauses(deferred, Scope(), start)

    def _panels(self, panels: Panels) -> None:
        outer, commands = self.steps, self.code.commands
        targets, entered, bodies = commands.targets, None, []
        lead = self.code.passage[-1] if panels.kind == "tabs" and self.code.passage else None
        for panel in panels.panels:
            self.steps, commands.targets = [], targets.copy()
            if lead and cues.GIVES_EXAMPLE.of(lead):  # it introduces each tab
                self.code.hear([lead], aside=False)
            self.answered.update(passages.labels(panel))
            if panels.kind == "details":
                self.code.hear([literal(panel.title, panel.line)], aside=False)
            with self._deeper(panel.line):
                self._blocks(panel.blocks, in_item=panels.kind == "text")
            bodies.append(tuple(self.steps))
            entered = entered or (commands.targets if self.steps else None)
        self.steps, commands.targets = outer, entered or targets
        if choice := passages.choice(panels, bodies):
            self.steps.append(choice)
            for panel in panels.panels if panels.kind in ("tabs", "details") else ():
                self.code.page.claim_panel(panel)
        else:
            for panel, body in zip(panels.panels, bodies, strict=True):
                self.steps += self._alone(panels, panel, body)

    @staticmethod
    def _alone(panels: Panels, panel: Panel, body: tuple[Step, ...]) -> Sequence[Step]:
        is_conditional = (panels.kind == "tabs" and panels.settings.get("alternative") is not False) or (
            panels.kind == "details" and titles.CONDITIONAL.weigh(words=panel.title.lower())
        )
        return passages.guarded(body, literal(panel.title, panel.line)) if is_conditional else body

    def _listing(self, listing: Listing) -> None:
        said = listing.settings.get("list") == "steps"
        by_hand = said or (listing.numbered and not lists.describes(listing, self.code.lead, self.title, self.headings))
        first = len(self.steps)
        for item in listing.items:
            start, last = len(self.steps), self.steps[-1:]
            self._item(item)
            is_plain = all(map(is_by_hand, self.steps[start:])) and (not last or last[0] is self.steps[start - 1])
            if by_hand and is_plain and item.blocks and (said or self.steps[start:] or not lists.only_states(item)):
                line, end_line = extent(item.blocks)
                # One answer for a run of them, except where the author wrote for stepwell and may want each ticked off.
                if start > first and is_by_hand(self.steps[start - 1]) and not (self.forms.has_logic or said):
                    start, line = start - 1, self.steps[start - 1].line
                self.asked_for.update([line] if said else [])
                self.steps[start:] = [model.ManualStep(id="", line=line, end_line=end_line)] if line else []

    def _item(self, item: Item) -> None:
        self.code.forget_lead()
        own = [each for block in item.blocks if isinstance(block, Paragraph) for each in block.sentences]
        with self._guard(next(filter(cues.QUALIFIES_STEP.of, own), None) if item.blocks[1:] or own[1:] else None):
            self._blocks(item.blocks, in_item=True)
        self.code.lead = None

    def _paragraph(self, found: Sequence[Block], index: int, in_item: bool) -> int:
        """Returns the index of the first block that the paragraph does not govern."""
        paragraph = found[index]
        assert isinstance(paragraph, Paragraph)
        sentences = paragraph.sentences
        self.code.hear(sentences, paragraph.aside, paragraph.settings)
        if paragraph.settings.get("ignore"):
            return index + 1
        governors = [at for at, each in enumerate(sentences) if self.forms.governs(each)]
        end = passages.nested_end(found, index, in_item) if governors else index + 1
        following = passages.introduced(found, index)
        later = passages.next_code(found, index) if in_item else ""
        scope = Scope(
            (), following, len(sentences) == 1, False, paragraph.is_cell, paragraph.aside, paragraph.settings, later
        )
        scopes = [scope] * len(sentences)
        if passages.ends_in_command(sentences):
            scopes[-1] = scopes[-1]._replace(alone=True)
        if governors:
            scopes[governors[-1]] = scopes[0]._replace(nested=found[index + 1 : end])
        leads_on = following is not None or (index + 1 < len(found) and isinstance(found[index + 1], Listing | Panels))
        at, condition = self._condition(sentences, leads_on, in_item)
        if not governors and (said := passages.said(paragraph, following)) is not None:
            at, condition = (0, sentences[0]) if said else (len(sentences), None)
            scopes = [scope._replace(is_rest=True) for scope in scopes]
        for sentence, scope in zip(sentences[:at], scopes, strict=False):
            self._sentence(sentence, scope)
        if not condition:
            return end
        covered = max(end, passages.condition_end(found, index, in_item, condition))
        if not in_item and cues.QUALIFIES_STEP.of(condition) and cues.REACHES_FAR.of(condition):
            covered = len(found)
        if found is self.opening and not (index or at) and covered > 1 and passages.stands_alone(condition, found):
            covered = len(found)
        with self._guard(condition):
            for sentence, scope in zip(sentences[at:], scopes[at:], strict=True):
                self._sentence(sentence, scope._replace(is_rest=sentence is condition))
            self._blocks(found[end:covered])
        return covered

    def _condition(self, sentences: list[Sentence], leads_on: bool, in_item: bool) -> tuple[int, Sentence | None]:
        """The sentence whose condition covers the rest of the paragraph, and from where."""
        for at, sentence in enumerate(sentences):
            if id(sentence) in self.answered or self.forms.understood(sentence):
                continue
            if cues.QUALIFIES_STEP.of(sentence):
                if in_item and (len(sentences) > 1 or leads_on):
                    continue  # the whole item is behind it already
                return 0, sentence
            if in_item and cues.ONLY_REMARKS.of(sentence) and starts_with_order(self.code.passage[0].shape.lower()):
                continue  # the code carries out the order with which its item starts
            is_last = at == len(sentences) - 1
            if (cues.OPENS_CONDITION.of(sentence) or self.forms.governs(sentence)) or (
                leads_on and (is_last or in_item) and passages.holds_condition(sentence)
            ):
                return at, sentence
        return len(sentences), None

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
        self.code.commands.targets.hear(sentence.plain, scope.following is not None or "<code" in sentence.shape)
        rest = self.forms.after_prose_condition(whole)
        if (not (rest or clauses) or self.forms.governs(whole)) and (problem := self.forms.near_miss(whole)):
            self.problems.append(problem)
            if self.forms.is_broken_guard(whole):
                doubt = Doubt("guard", f"Line {whole.line} may be a check that stepwell could not read. Go on?")
                self.steps.append(model.ManualStep(**logic.position(whole), doubts=(doubt,)))
                return
        if not rest:
            self._inline(sentence, scope)
        self._clauses(rest or clauses, scope, start)
        self._blocks(scope.nested)

    def _inline(self, sentence: Sentence, scope: Scope) -> None:
        if "<code" not in sentence.shape:
            return
        following = scope.following.text if scope.following else ""
        verdicts = [] if scope.is_cell else list(consoles.inline(sentence, self.code.console_context, following))
        if not verdicts and (not NAMES_CONSOLE.of(sentence) or "(`" in sentence.plain):
            verdicts = list(inline.commands_in(sentence, following, scope.alone, scope.is_cell, scope.aside))
            verdicts = [each for each in verdicts if not inline.abbreviates(scope.later, each.pieces[0].text)]
        if verdicts:
            with self._guard(sentence if not scope.is_rest and passages.holds_condition(sentence) else None):
                for verdict in verdicts:
                    self.steps += self.code.inline(verdict, sentence, scope.settings)

    def _clauses(self, clauses: list[Directive], scope: Scope, start: int) -> None:
        for clause in clauses:
            sentence = clause.sentence
            looks_ahead = clause.kind in (*MODIFYING, "remember") and scope.following and len(self.steps) == start
            if looks_ahead and (self.deferred or self._is_about_next(clause)):
                self.deferred.append(clause)
            elif clause.kind in MODIFYING:
                if problem := logic.modify(self.steps, clause):
                    self.problems.append(problem)
            elif clause.kind == "start":
                body = self._run(clause, scope) if "code" in clause.parts else [logic.call(clause)]
                name = clause.parts["name"]
                self.steps.append(
                    model.TaskStep(**logic.position(sentence), action="start", name=name, body=tuple(body))
                )
            elif clause.kind in ("run", "poll"):
                spelled_out = scope.following and sentence.shape.endswith(":") and clause.kind == "run"
                if not (spelled_out and scope.following and self._repeats(scope.following, clause)):
                    self.steps += self._run(clause, scope)
            else:
                self.steps += logic.simple_steps(clause)

    @staticmethod
    def _repeats(code: Code, clause: Directive) -> bool:
        return not code.info.startswith(("text", "txt")) and inline.repeats(code.text, clause.text("code"))

    def _is_about_next(self, clause: Directive) -> bool:
        """Whether "save as" is about the block that follows, and not about the step before."""
        sentence = clause.sentence
        if sentence.shape.endswith(":") or not re.match(r"(?i)save|remember|set_memo", sentence.shape):
            return True
        has_context = any(not self.forms.understood(each) for each in self.code.passage)
        return clause.kind == "save" and (not self.steps or (has_context and self.code.lead is sentence))

    def _run(self, clause: Directive, scope: Scope) -> list[Step]:
        sentence = clause.sentence
        made = self.code.inline(inline.verdict(sentence.token(clause.parts["code"])), sentence, scope.settings)
        polled = {"every": logic.POLL_EVERY, "timeout": logic.POLL_FOR} if clause.kind == "poll" else {}
        return [logic.rebuilt(step, tuple, text=sentence.text, **polled) for step in made]

    def _governing(self, directive: Directive, scope: Scope) -> None:
        sentence, kind = directive.sentence, directive.kind
        before = self.steps[-1] if self.steps else None
        stranded = kind == "handler" and (before is None or isinstance(before, model.ManualStep))
        if stranded or (kind == "otherwise" and not logic.open_if(before)):
            with self._guard(sentence):
                self._governed(directive, scope, manual=False)
            return
        body = self._body(directive, scope)
        where = logic.position(sentence)
        where["end_line"] = max([sentence.end_line, *(step.end_line for step in body[-1:])])
        if kind == "handler" and before:
            # Advice such as "If that fails, call us" must not turn a failure into a success.
            if any(not isinstance(step, model.ManualStep) for step in body):
                self.steps[-1] = logic.with_handler(before, body)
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
            opener = self.code.commands.opener(directive.text("code"), sentence.line, scope.settings)
            self.steps.append(model.OnStep(**where, opener=opener, body=body))
        self._check_depth(self.depth + logic.depth(self.steps[-1]) - 1, sentence.line)
        if not body and (kind != "if" or self.forms.has_logic):
            self.problems.append(Problem(sentence.line, "this sentence governs nothing; indent its steps under it"))

    def _body(self, directive: Directive, scope: Scope) -> tuple[Step, ...]:
        commands = self.code.commands
        outer, targets = self.steps, commands.targets
        self.steps = []
        if directive.kind == "on":
            commands.go_on(directive.text("code"), directive.sentence.line)
        self._governed(directive, scope, manual=True)
        commands.console = None if directive.kind == "on" else commands.console
        body, self.steps, commands.targets = tuple(self.steps), outer, targets
        return body

    def _governed(self, directive: Directive, scope: Scope, manual: bool) -> None:
        rest = directive.rest
        if rest and self.forms.governs(rest) and self.forms.understood(rest):
            self._sentence(rest, scope)
            return
        start = len(self.steps)
        with self._guard(rest if rest and not self.forms.understood(rest) and cues.OPENS_CONDITION.of(rest) else None):
            if rest:
                self._sentence(
                    rest, Scope(following=scope.following if scope.nested else None, settings=scope.settings)
                )
            self._blocks(scope.nested)
        if rest and manual and len(self.steps) == start:
            self.steps.append(model.ManualStep(**logic.position(rest)))
