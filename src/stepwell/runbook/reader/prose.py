"""Hands the text of a page out to its steps, options and sections, so that each line is shown once."""

import re
from dataclasses import replace
from typing import Any

from stepwell.runbook import program as model
from stepwell.runbook.program import Option, Procedure, Step, walk
from stepwell.runbook.reader.markup.page import Page, Passage, Prose


class ProseWriter:
    def __init__(self, page: Page) -> None:
        self.page = page
        self._waiting: list[Passage] = []  # for the next step that is sure to be on the path

    def procedure(self, procedure: Procedure, end_line: int) -> Procedure:
        """Call it for each, in the page's order."""
        for step in walk(procedure.steps):
            self.page.claim_sentence(step.line, step.text)
        steps = self._steps(procedure.steps)
        text, lines = self._take(end_line)
        return procedure._replace(steps=steps, prose=text, prose_lines=lines)

    def _take(self, last: int) -> Prose:
        passages, self._waiting = [*self._waiting, *self.page.take(last)], []
        return self.page.rendered(passages)

    def _steps(self, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        return tuple(map(self._step, steps))

    def _step(self, step: Step) -> Step:
        if isinstance(step, model.ManualStep) and not step.text:
            step = replace(step, text=self.page.claim_lines(step.line, step.end_line).text)
        if isinstance(step, model.AlwaysStep):  # it runs later, if at all, so what leads up to it goes to the next
            return replace(step, body=self._aside(step.body, step.line))
        if not getattr(step, "excluded", False):
            text, lines = self._take(step.line - isinstance(step, model.ChoiceStep))
            step = replace(step, prose=text, prose_lines=lines) if text else step
        if isinstance(step, model.ChoiceStep):
            step = replace(step, options=tuple(map(self._option, step.options)))
        for name in ("body", "otherwise", "on_failure"):
            if block := getattr(step, name, None):
                changes: dict[str, Any] = {name: self._steps(block) if name == "body" else self._branch(block)}
                step = replace(step, **changes)
        return step

    def _option(self, option: Option) -> Option:
        body = self._steps(option.body)
        text, lines = self._take(option.end_line)
        return option._replace(body=body, prose=text, prose_lines=lines)

    def _branch(self, block: tuple[Step, ...]) -> tuple[Step, ...]:
        """What stands above "Otherwise" or "If that fails" is to be read whichever way the run goes."""
        passages = self.page.take(block[0].line)
        opens = (
            at for at, each in enumerate(passages) if re.search(r"(?i)otherwise|if that fails", self.page.text(each))
        )
        start = max(opens, default=len(passages))
        before, self._waiting = [*self._waiting, *passages[:start]], passages[start:]
        block = self._steps(block)
        self._waiting = before + self._waiting
        return block

    def _aside(self, block: tuple[Step, ...], line: int) -> tuple[Step, ...]:
        before, self._waiting = [*self._waiting, *self.page.take(line)], []
        block = self._steps(block)
        self._waiting = before + self._waiting
        return block
