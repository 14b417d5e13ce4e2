"""Which sections are alternatives, and which are done only under a condition."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from stepwell.runbook import variables
from stepwell.runbook.program import ChoiceStep, CommandStep, ManualStep, Option, Procedure, Step, walk
from stepwell.runbook.reader.cues import titles as cues
from stepwell.runbook.reader.cues.sentences import OPENS_CONDITION, QUALIFIES_SECTION
from stepwell.runbook.reader.cues.weighing import Evidence
from stepwell.runbook.reader.markup.blocks import Paragraph, Section, sentences_of
from stepwell.runbook.reader.markup.sentences import Sentence

SAID = "the author says so"


class Part:
    """A section, with its subsections."""

    def __init__(self, procedure: Procedure, section: Section) -> None:
        self.procedure = procedure
        self.section = section
        # The page's title may be in its front matter. One word is more likely the file's name.
        self.title = (section.title or procedure.title * (" " in procedure.title)).lower()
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


Group = tuple[list[Part], str, bool]  # a choice's sections, its reason, and whether they may be a sequence after all


def qualifier(section: Section) -> Sentence | None:
    """The sentence, before any code, that says when the whole section applies."""
    opening = takewhile(lambda block: isinstance(block, Paragraph), section.blocks[:3])
    return next(filter(QUALIFIES_SECTION.of, sentences_of(list(opening))), None) if section.level > 1 else None


def restatement(section: Section) -> Sentence | None:
    """The first sentence, if its condition adds nothing to the title's, which is asked about anyway."""
    first = _first_sentence(section)
    if not first or "section" in section.settings or not cues.CONDITIONAL.weigh(words=section.title.lower()):
        return None
    return first if OPENS_CONDITION.of(first) and cues.restates(first.plain, section.title) else None


def _first_sentence(section: Section) -> Sentence | None:
    return next((each.sentences[0] for each in section.blocks[:1] if isinstance(each, Paragraph)), None)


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
        offered = {part for group in groups for part in group[0]}
        for child in children if not (self.has_logic or said) else ():
            if child not in offered and not child.procedure.conditional:
                child.make_conditional(_opening_condition(child))
        if _only_offers(parent, groups):
            parent.make_conditional("")
        for child in parent.children:
            self.arrange(child, said)

    def _condition(self, part: Part, said: str) -> str:
        if own := part.section.settings.get("section"):
            return SAID if own == "optional" else ""
        reason = cues.CONDITIONAL.weigh(words=part.title) or QUALIFIES_SECTION.of(qualifier(part.section))
        may_be_aside = part.steps and 0 < self.first_command < part.section.line and not (self.has_logic or said)
        return reason or (cues.SIDE_ROAD.weigh(words=part.title) if may_be_aside else "")

    def _groups(self, parent: Part, children: list[Part], said: str) -> Iterator[Group]:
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
        if cues.first_prepares([each.title for each in free]):
            # One that is left would run unasked, which suits only a page that names one job.
            free = free[1:] if free[2:] else [] if cues.action(parent.title) else free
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

    def _weighed(self, parent: Part, parts: list[Part]) -> Iterator[Group]:
        titles = [each.title for each in parts]
        pairs, verbs = cues.undoing(titles), list(map(cues.verb, titles))
        task, actions = cues.task(parent.title), list(map(cues.action, titles))
        # A task's last section may take it all down again, which is then a question of its own.
        ends_undone = (
            len(parts) > 2 and actions[0] in cues.BUILDS and bool(task and re.search(cues.TEARS_DOWN, titles[-1]))
        )
        pairs = [pair for pair in pairs if not (ends_undone and pair[1] == len(parts) - 1)]
        replaces = task == "replace" and all(re.search(r"remov|delet", titles[first]) for first, _ in pairs)
        pairs = [] if replaces else pairs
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
            "parts_of_task": bool(task) and all(actions) and actions.count(task) < max(2, len(parts) / 2),
            "builds_up": all(actions) and actions[0] in cues.BUILDS and len(set(actions)) > 1,
            "checked_in_turn": _checked_in_turn(actions),
            "all_orders": all(verbs),
            "repeated_verb": all(verbs) and len(set(verbs)) * 2 <= len(verbs),
            "lists_cases": bool(re.search(cues.CASES, parent.title)),
            "symptoms": sum(bool(re.search(cues.SYMPTOM, title)) for title in titles) * 2 > len(titles),
            "offers_ways": bool(re.search(cues.OFFERS_WAYS, introduction)),
        }
        if cues.SEQUENCE.weigh(**evidence):
            is_scripted = self.has_logic or self.has_inputs or evidence["terse"]
            if actions[0] in cues.BUILDS and re.search(cues.TEARS_DOWN, titles[-1]) and not is_scripted:
                parts[-1].make_conditional("it takes down what the sections before it set up")
            return
        reason = cues.ALTERNATIVES.weigh(**evidence)
        if not reason and cues.is_same_task(titles[0], parent.title) and actions[0] not in filter(None, actions[1:]):
            parts = parts[1:]
            if len(parts) == 1:
                parts[0].make_conditional("it comes after the page's procedure")
                return
        may_be_sequence = not reason or (len(parts) > 2 and bool(pairs) and all(b > a + 1 for a, b in pairs))
        yield parts, reason or "nothing says whether these sections are a sequence", may_be_sequence


def _only_offers(part: Part, groups: list[Group]) -> bool:
    """Whether a side road such as Troubleshooting is nothing but a choice, to which "none" is an answer already."""
    if part.procedure.steps or part.procedure.reason != cues.SIDE_ROAD.weigh(words=part.title):
        return False
    offered = {each for options, _, may_be_sequence in groups if not may_be_sequence for each in options}
    return all(each in offered for each in part.children if each.steps)


def _opening_condition(part: Part) -> str:
    """A condition that starts a section and covers no step by itself is about all of the section."""
    first = _first_sentence(part.section)
    is_asked = any(doubt.kind == "condition" for step in part.procedure.steps[:1] for doubt in step.doubts)
    said = not (is_asked or cues.role(part.title)) and OPENS_CONDITION.of(first)
    return f"its text starts with {said}" if said else ""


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


def _checked_in_turn(actions: list[str]) -> bool:
    checks = [at for at, action in enumerate(actions) if action in ("verify", "validate")]
    return len(checks) > 1 and checks[0] > 0 and checks[1] > checks[0] + 1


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
