"""Which forms the whole runbook uses, which must be known before any one sentence can be understood."""

import re
from collections.abc import Iterator

from stepwell.runbook.analyser import Analyser
from stepwell.runbook.program import Problem
from stepwell.runbook.reader.code import inline
from stepwell.runbook.reader.cues import sentences as cues
from stepwell.runbook.reader.logic import directives, near_misses
from stepwell.runbook.reader.logic.directives import GOVERNING, MAX_CHAIN, Directive
from stepwell.runbook.reader.markup.blocks import Section, sentences_of
from stepwell.runbook.reader.markup.sentences import Sentence

# People write these without ever having heard of stepwell.
EVERYDAY = frozenset({"run", "call", "if", "otherwise", "handler", "on", "stop", "return", "stop_task", "wait_task"})


class FormsInUse:
    def __init__(self, sections: list[Section]) -> None:
        sentences = [each for section in sections for each in sentences_of(section.blocks)]
        clauses = [clause for sentence in sentences for clause in _all_clauses(sentence)]
        self._near_misses: dict[tuple[int, str], Problem | None] = {}  # each is asked about several times
        self._understood: dict[int, tuple[Sentence, list[Directive]]] = {}  # holding it keeps its id its own
        self.tasks = {clause.parts["name"] for clause in clauses if clause.kind == "start"}
        self.has_logic = any(clause.kind not in EVERYDAY or "arguments" in clause.parts for clause in clauses)
        self.has_run = any(clause.kind == "run" for clause in clauses)
        self.has_forms = any(clause.kind not in ("stop", "return") for clause in clauses)

    def understood(self, sentence: Sentence) -> list[Directive]:
        if id(sentence) not in self._understood:
            clauses = directives.parse(sentence)
            self._understood[id(sentence)] = sentence, clauses if all(map(self._holds, clauses)) else []
        return self._understood[id(sentence)][1]

    def is_logic(self, sentence: Sentence) -> bool:
        return any(clause.kind != "run" for clause in self.understood(sentence)) and (
            self.has_logic or "<code" in sentence.shape
        )

    def _holds(self, clause: Directive) -> bool:
        match clause.kind:
            case "wait_task" | "stop_task":
                return clause.parts["name"] in self.tasks
            case "run" | "poll" | "start":
                return "code" not in clause.parts or inline.is_shell(clause.text("code"))
            case "stop" | "return":  # as in a list of a tool's commands
                return self.has_forms or not clause.sentence.text.isalpha() or not clause.sentence.text.islower()
            case "on":
                opener = Analyser().whole(clause.text("code")).command
                return opener.opens_shell or bool(opener.console)
        return True

    def near_miss(self, sentence: Sentence) -> Problem | None:
        if (key := (sentence.line, sentence.plain)) not in self._near_misses:
            self._near_misses[key] = near_misses.near_miss(sentence, self.has_logic)
        return self._near_misses[key]

    def is_broken_guard(self, sentence: Sentence) -> bool:
        """Whether it nearly says to expect, stop, fail or wait, so that going on past it must be a question."""
        problem = self.near_miss(sentence)
        return bool(problem and re.search(near_misses.GUARD, problem.message)) and not self.governs(sentence)

    def governs(self, sentence: Sentence) -> bool:
        """Also if it only nearly does: a typo must not leave what is nested under it unguarded."""
        if clauses := self.understood(sentence):
            return clauses[0].kind in GOVERNING
        problem = self.near_miss(sentence)
        return bool(problem and re.search(r'(?i)mean:? "?(?:if|for|each|otherwise|always|fails|on)\b', problem.message))

    def after_prose_condition(self, sentence: Sentence) -> list[Directive]:
        """The clauses that end "If it looks wrong, say "..." and stop"."""
        for rest in _after_condition(sentence):
            clauses = self.understood(rest)
            if clauses and clauses[0].kind not in GOVERNING and (self.has_logic or clauses[0].kind == "run"):
                return clauses
        return []


def _after_condition(sentence: Sentence) -> Iterator[Sentence]:
    if "," in sentence.shape and cues.OPENS_CONDITION.of(sentence):
        for comma in list(re.finditer(r", (?:then )?", sentence.shape))[:5]:
            yield sentence.part(sentence.shape[comma.end() :])


def _all_clauses(sentence: Sentence) -> Iterator[Directive]:
    rest: Sentence | None = sentence
    for _ in range(MAX_CHAIN):
        if not rest:
            return
        clauses = directives.parse(rest) or directives.trailing(rest)[1]
        if not clauses and "**" in rest.shape:
            clauses = next(filter(None, map(directives.parse, _after_condition(rest))), [])
        yield from clauses
        rest = clauses[0].rest if clauses else None
