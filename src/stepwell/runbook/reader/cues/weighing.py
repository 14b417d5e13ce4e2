"""The one place that weighs cues. A table answers one question, and gives the reason that `plan` shows."""

import re
from functools import cache
from typing import NamedTuple

from stepwell.runbook.reader.markup.sentences import MARK, Sentence

ENOUGH = 3  # a cue of this weight decides by itself; lighter ones need company
NEVER = -99
Evidence = str | bool


class Cue(NamedTuple):
    weight: int
    reason: str  # {} stands for the words that matched
    pattern: str = ""  # without one, the evidence is a fact that holds or does not
    on: str = "words"  # the piece of evidence that it looks at
    gate: str = ""  # a short pattern that must match first, which spares most pages the compiling of a long one


class Finding(NamedTuple):
    cue: Cue
    match: re.Match[str] | None

    @property
    def reason(self) -> str:
        return (
            self.cue.reason.replace("{}", f'"{re.sub(MARK, "", self.match[0]).strip(" ,:;()")[:60]}"')
            if self.match
            else self.cue.reason
        )


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """There are more patterns than `re` keeps."""
    return re.compile(pattern)


class Table:
    def __init__(self, *rows: Cue | str, reason: str = "{}", on: str = "words") -> None:
        """A bare pattern is a cue that decides by itself, with that `reason`, `on` that piece of evidence."""
        cues = [Cue(ENOUGH, reason, row, on) if isinstance(row, str) else row for row in rows]
        self.for_it = sorted((cue for cue in cues if cue.weight > 0), key=lambda cue: -cue.weight)
        self.against = [cue for cue in cues if cue.weight < 0]

    def find(self, given: Cue | None = None, **evidence: Evidence) -> Finding | None:
        """The heaviest cue that is present, if all that are add up to enough. `given` is known to be present."""
        found = [Finding(given, None)] if given else []
        for cue in self.for_it:
            if evidence.get(cue.on) and (finding := _present(cue, evidence)):
                found.append(finding)
        if not found:
            return None
        total = sum(each.cue.weight for each in found)
        if total >= ENOUGH:
            total += sum(cue.weight for cue in self.against if evidence.get(cue.on) and _present(cue, evidence))
        return max(found, key=lambda each: each.cue.weight) if total >= ENOUGH else None

    def weigh(self, **evidence: Evidence) -> str:
        """The reason to say yes, or nothing."""
        found = self.find(None, **evidence)
        return (found.reason or "the text suggests it") if found else ""

    def of(self, sentence: Sentence | None, **evidence: Evidence) -> str:
        """A sentence gives `words`, with marks such as <code0> in place of its code and links, and `plain`."""
        if sentence:
            evidence |= {"words": sentence.shape.replace("**", "").lower(), "plain": sentence.plain.lower()}
        return self.weigh(**evidence)


def _present(cue: Cue, evidence: dict[str, Evidence]) -> Finding | None:
    if not cue.pattern:
        return Finding(cue, None)
    text = str(evidence[cue.on])
    if cue.gate and not compiled(cue.gate).search(text):
        return None
    match = compiled(cue.pattern).search(text)
    return Finding(cue, match) if match else None
