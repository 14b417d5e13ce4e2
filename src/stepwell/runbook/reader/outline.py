"""Sections as procedures: their ids, anchors and nesting, and which of them have a turn."""

import re
from collections import Counter

from stepwell.runbook.program import CallStep, Procedure, walk
from stepwell.runbook.reader.markup.blocks import Section


def take_title(sections: list[Section]) -> str:
    """Fold the title's section into `main`. Where there are several top headings, each is a section."""
    if len(sections) < 2 or sections[1].level != 1 or any(section.level == 1 for section in sections[2:]):
        return ""
    main, title = sections[0], sections.pop(1)
    main.title, main.line, main.anchors = title.title, title.line, title.anchors
    main.blocks += title.blocks
    main.settings, main.end_line = main.settings | title.settings, title.end_line
    return title.title


def anchor_of(title: str) -> str:
    """As GitHub and GitLab spell it."""
    return re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")


def outline(sections: list[Section], name: str) -> list[Procedure]:
    """One procedure for each section, still without steps."""
    ids, anchors = _Unique("_", 2), _Unique("-", 1)
    names = [ids.of("main")] + [
        ids.of(re.sub(r"[\W_]+", "_", each.title.lower()).strip("_") or "section") for each in sections[1:]
    ]
    children: list[list[str]] = [[] for _ in sections]
    parents = [0]
    for index, section in enumerate(sections[1:], 1):
        while sections[parents[-1]].level >= section.level:
            parents.pop()
        children[parents[-1]].append(names[index])
        parents.append(index)
    return [
        Procedure(
            id=names[index],
            title=section.title if index else name,
            line=section.line or 1,
            sections=tuple(children[index]),
            anchor=next(iter(section.anchors), "") or (anchors.of(anchor_of(section.title)) if section.title else ""),
        )
        for index, section in enumerate(sections)
    ]


class _Unique:
    def __init__(self, joint: str, first: int) -> None:
        self.joint = joint
        self.first = first
        self.taken: set[str] = set()
        self.repeats: Counter[str] = Counter()

    def of(self, wanted: str) -> str:
        name = wanted
        while name in self.taken:
            name = f"{wanted}{self.joint}{self.first + self.repeats[wanted]}"
            self.repeats[wanted] += 1
        self.taken.add(name)
        return name


def with_turns(procedures: list[Procedure]) -> list[Procedure]:
    """A called section gives up its turn, unless nothing that runs would call it."""
    calls = {
        each.id: [step.procedure for step in walk(each.steps) if isinstance(step, CallStep) and not step.file]
        for each in procedures
    }
    called = {callee for callees in calls.values() for callee in callees} - {"main"}
    sections = {each.id: each.sections for each in procedures}
    reached: set[str] = set()
    for procedure in procedures:
        if procedure.id in reached:
            continue
        called.discard(procedure.id)
        waiting = [procedure.id]
        while waiting:
            if (name := waiting.pop()) not in reached and name in calls:
                reached.add(name)
                waiting += [*calls[name], *(each for each in sections[name] if each not in called)]
    return [each._replace(in_turn=each.id not in called) for each in procedures]
