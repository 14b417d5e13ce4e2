"""Which sections are alternatives, and which are done only under a condition."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from stepwell.runbook import variables
from stepwell.runbook.program import ChoiceStep, CommandStep, ManualStep, Option, Procedure, Step, walk
from stepwell.runbook.reader.cues import titles as cues
from stepwell.runbook.reader.cues.sentences import QUALIFIES_SECTION
from stepwell.runbook.reader.cues.weighing import Evidence
from stepwell.runbook.reader.markup.blocks import Paragraph, Section, sentences_of
from stepwell.runbook.reader.markup.sentences import Sentence

SAID = "the author says so"


class Part:
    """A section, with its subsections."""

    def __init__(self, procedure: Procedure, section: Section) -> None:
        self.procedure = procedure
        self.section = section
        self.title = section.title.lower()
        self.children: list[Part] = []

    @cached_property
    def steps(self) -> list[Step]:
        return [*walk(self.procedure.steps), *(step for child in self.children for step in child.steps)]

    @cached_property
    def sentences(self) -> list[Sentence]:
        return list(sentences_of(self.section.blocks))

    @property
    def end_line(self) -> int:
        return self.children[-1].end_line if self.children else self.section.end_line

    def make_conditional(self, reason: str) -> None:
        self.procedure = self.procedure._replace(conditional=bool(reason), reason=reason)


def qualifier(section: Section) -> Sentence | None:
    """The sentence, before any code, that says when the whole section applies."""
    opening = takewhile(lambda block: isinstance(block, Paragraph), section.blocks[:3])
    return next(filter(QUALIFIES_SECTION.of, sentences_of(list(opening))), None) if section.level > 1 else None


def arranged(
    procedures: Sequence[Procedure], sections: Sequence[Section], has_logic: bool, has_inputs: bool
) -> list[Procedure]:
    parts = {procedure.id: Part(procedure, section) for procedure, section in zip(procedures, sections, strict=True)}
    for part in parts.values():
        part.children = [parts[name] for name in part.procedure.sections]
    commands = (step.line for each in procedures for step in walk(each.steps) if not isinstance(step, ManualStep))
    Arranger(has_logic, has_inputs, min(commands, default=0)).arrange(parts["main"], "")
    return [part.procedure for part in parts.values()]


class Arranger:
    def __init__(self, has_logic: bool, has_inputs: bool, first_command: int) -> None:
        self.has_inputs = has_inputs  # declared ones
        self.has_logic = has_logic
        self.first_command = first_command  # its line

    def arrange(self, parent: Part, said: str) -> None:
        """`said` is the author's word on the subsections of a section further out."""
        said = parent.section.settings.get("subsections", said if said == "sequence" else "")
        for child in parent.children:
            child.make_conditional(self._condition(child, said))
        children = [each for each in parent.children if each.steps and each.procedure.in_turn]
        children = [each for each in children if "section" not in each.section.settings]
        groups = list(self._groups(parent, children, said)) if said != "sequence" else []
        groups.sort(key=lambda group: group[0][0].section.line)
        choices = tuple(_choice(f"choice_{number}", *group) for number, group in enumerate(groups, 1))
        parent.procedure = parent.procedure._replace(choices=choices)
        for child in parent.children:
            self.arrange(child, said)

    def _condition(self, part: Part, said: str) -> str:
        if own := part.section.settings.get("section"):
            return SAID if own == "optional" else ""
        reason = cues.CONDITIONAL.weigh(words=part.title) or QUALIFIES_SECTION.of(qualifier(part.section))
        may_be_aside = part.steps and 0 < self.first_command < part.section.line and not (self.has_logic or said)
        return reason or (cues.SIDE_ROAD.weigh(words=part.title) if may_be_aside else "")

    def _groups(self, parent: Part, children: list[Part], said: str) -> Iterator[tuple[list[Part], str, bool]]:
        """The sections of each choice, its reason, and whether they may be a sequence after all."""
        roles = _roles(children, parent.title)
        if said == "choice":
            own = [each for each in children if roles[each] not in ("opening", "closing")]
            yield from [(own if len(own) > 1 else children, SAID, False)] if len(children) > 1 else []
            return
        unnumbered = [each for each in children if roles[each] != "numbered"]
        kind, found = cues.variants([each.title for each in unnumbered])
        variants = {unnumbered[at]: None for at in found}
        if kind != "options" and not all(each.procedure.conditional for each in variants):
            # "Roll back production" must not be a part of "all, in order".
            variants = {each: None for each in variants if not each.procedure.conditional}
            variants = variants if len(variants) > 1 else {}
        free = [each for each in children if not (roles[each] or each.procedure.conditional or each in variants)]
        if free and variants and (kind == "methods" or cues.undoing([each.title for each in [*variants, *free]])):
            free, variants = sorted([*free, *variants], key=lambda each: each.section.line), {}
        if variants:
            # "Deploy to staging" may lead to "Deploy to production", and "Log in to AWS" to "Copy it to GCP".
            verbs = {cues.verb(each.title) for each in variants}
            may_be_sequence = (
                "" not in verbs and kind not in ("options", "methods") and (kind == "environments" or len(verbs) > 1)
            )
            yield list(variants), f"their titles name different {kind}", may_be_sequence
        # Beside commands, lists by hand are only prose to one who does not need them.
        by_hand = self.first_command and all(isinstance(step, ManualStep) for each in free for step in each.steps)
        if len(free) > 1 and not by_hand:
            yield from self._weighed(parent, free)
        elif len(free) == 1 and not self.has_logic and not parent.procedure.conditional:
            main = [each for each in children if roles[each] in ("main", "numbered")]
            free[0].make_conditional(self._beside(free[0], main))

    def _beside(self, part: Part, main: list[Part]) -> str:
        """Why the one section with no place in the procedure may not be wanted."""
        if not 0 < self.first_command < part.section.line:
            return ""
        if main and main[-1].section.line < part.section.line and cues.ends_procedure(main[-1].title):
            return "it comes after the page's procedure"
        return "its title names a symptom" if re.search(cues.SYMPTOM, part.title) else ""

    def _weighed(self, parent: Part, parts: list[Part]) -> Iterator[tuple[list[Part], str, bool]]:
        titles = [each.title for each in parts]
        pairs, verbs = cues.undoing(titles), list(map(cues.verb, titles))
        introduction = " ".join(each.plain.lower() for each in parent.sentences[-10:])
        continuing = sum(
            any(re.search(cues.CONTINUES, s.plain.lower()) for s in each.sentences[:2]) for each in parts[1:]
        )
        evidence: dict[str, Evidence] = {
            "has_logic": self.has_logic,
            "has_inputs": self.has_inputs,
            "parent": parent.title,
            "titles": "\n".join(titles),
            "introduction": introduction,
            "terse": all(_is_terse(each) for each in parts),
            "bracketed": any(last > first + 1 and re.search(cues.SUSPENDS, titles[first]) for first, last in pairs),
            "undoing": any(last == first + 1 or not re.search(cues.SUSPENDS, titles[first]) for first, last in pairs),
            "diagnosis": bool(re.search(cues.DIAGNOSIS, parent.title)) and all(map(_only_reads, parts)),
            "share_variables": _share_variables(parts),
            "most_continue": continuing * 2 >= len(parts),
            "some_continue": continuing > 0,
            "parts_of_task": parent.section.level > 1
            and cues.verb(parent.title) not in cues.BROAD_VERBS
            and len(set(verbs)) == len(verbs),
            "all_orders": all(verbs),
            "repeated_verb": all(verbs) and len(set(verbs)) * 2 <= len(verbs),
            "symptoms": sum(bool(re.search(cues.SYMPTOM, title)) for title in titles) * 2 > len(titles),
            "offers_ways": bool(re.search(cues.OFFERS_WAYS, introduction)),
        }
        if not cues.SEQUENCE.weigh(**evidence):
            reason = cues.ALTERNATIVES.weigh(**evidence)
            may_be_sequence = not reason or (len(parts) > 2 and bool(pairs) and all(b > a + 1 for a, b in pairs))
            yield parts, reason or "nothing says whether these sections are a sequence", may_be_sequence


def _roles(parts: list[Part], parent: str) -> dict[Part, str]:
    """A section opens or closes a procedure only at its start or end. Further in, it is a task like any other."""
    roles = {part: cues.role(part.title) for part in parts}
    first_words = {part: part.title.split(" ")[0].strip(":") for part in parts}
    closings = Counter(first_words[part] for part in parts if roles[part] == "closing")
    orders = sum(bool(cues.verb(part.title)) for part in parts)
    lists_cases = re.search(cues.CASES, parent) and orders * 2 < len(parts)
    for part in parts:
        is_case = lists_cases and roles[part] == "numbered" and "step" not in part.title  # "2. The disk is full"
        if is_case or closings[first_words[part]] > 1:  # "Verify a worker", "Verify a master"
            roles[part] = ""
    inner = [at for at, part in enumerate(parts) if not roles[part] and not part.procedure.conditional]
    for at, part in enumerate(parts) if inner else ():
        if (roles[part] == "opening" and at > inner[0]) or (roles[part] == "closing" and at < inner[-1]):
            roles[part] = ""
    return roles


def _is_terse(part: Part) -> bool:
    """Written as a script with headings, and not as a page to find one's way through."""
    is_label = " " not in part.title and (cues.verb(part.title) or re.fullmatch(cues.COUNTING, part.title))
    return bool(is_label) and len(part.sentences) <= sum(bool(step.text) for step in part.steps)


def _only_reads(part: Part) -> bool:
    return all(step.risk == "read" for step in part.steps if isinstance(step, CommandStep))


def _share_variables(parts: list[Part]) -> bool:
    earlier: set[str] = set()
    sharing = 0
    for part in parts:
        own = {name for step in part.steps for name in variables.sets(step)}
        reads = {name for step in part.steps for command in getattr(step, "commands", ()) for name in command.reads}
        sharing += not earlier.isdisjoint(reads - own)
        earlier |= own
    return sharing * 2 >= len(parts)


def _choice(name: str, parts: list[Part], reason: str, sequence: bool) -> ChoiceStep:
    for part in parts:
        part.make_conditional("")  # to pick it is to say that it applies
    options = tuple(
        Option(each.section.title, each.section.line, each.end_line, sections=(each.procedure.id,)) for each in parts
    )
    return ChoiceStep(
        id=name, line=options[0].line, end_line=options[-1].end_line, options=options, reason=reason, sequence=sequence
    )
