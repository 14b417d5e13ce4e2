"""A page as it is now, with a run's amendments made to it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher

from stepwell.engine.text import BadInput
from stepwell.history.suggest import editing
from stepwell.history.suggest.amendments import Addition, Visit
from stepwell.history.suggest.editing import Lines, Unplaceable
from stepwell.history.suggest.placeholders import Placeholders
from stepwell.runbook.analyser import Analyser
from stepwell.runbook.analysis import steps_of
from stepwell.runbook.placeholders import bracketed
from stepwell.runbook.program import Command, CommandStep, Program, Step
from stepwell.runbook.reader import read
from stepwell.shellsyntax.words import ShellError
from stepwell.store.events import SecretUsed

LeaveOut = Callable[[int, str, str], None]  # is told of a line, a command and the reason


class Page:
    def __init__(self, text: str, file: str, secrets: Mapping[str, SecretUsed], leave_out: LeaveOut) -> None:
        self._file, self._leave_out = file, leave_out
        self._program = read(text, file)
        self._placeholders = Placeholders(self._program, secrets)
        self._expected = _contents(self._program)
        self._unended = not text.endswith("\n")
        self._lines = editing.split(text + ("\r\n" if "\r\n" in text else "\n") * self._unended)

    @property
    def text(self) -> str:
        text = "".join(self._lines)
        return text.removesuffix("\n").removesuffix("\r") if self._unended else text

    def amend(self, visits: Sequence[Visit]) -> None:
        """From the bottom up, so that the lines of the steps that are still to come stay where they are."""
        steps = [step for _, step in steps_of(self._program)]
        found: dict[int, list[Visit]] = {}
        for visit in visits:
            then = list(steps_of(visit.program))
            keys = [(procedure.id, step.id) for procedure, step in then]
            index = keys.index((visit.place.procedure, visit.place.step))
            at = _counterpart([step for _, step in then], index, steps)
            if at is None or (visit.edits and _unjoined(visit.edits[0].old) not in "\n".join(_own(steps[at]))):
                self._give_up(then[index][1], visit)
            else:
                found.setdefault(at, []).append(visit)
        for at in sorted(found, reverse=True):
            self._amend(steps[at], sum(len(_own(step)) for step in steps[:at]), found[at])

    def _give_up(self, step: Step, visit: Visit) -> None:
        """Says nothing of what the page has taken up since."""
        texts = [text for each in visit.additions for text in _commands(self._restored(each.text, (), visit))]
        for text in texts + (self._edited(step, visit) if isinstance(step, CommandStep) else []):
            if text not in _own(step) and not any(text in present for present in self._expected):
                self._leave_out(step.line, text, "its step has changed since, or is gone")

    def _amend(self, step: Step, offset: int, visits: list[Visit]) -> None:
        """`offset` is the step's place among the page's contents."""
        old = step.commands if isinstance(step, CommandStep) else ()
        inline = bool(old) and editing.is_inline(self._lines, old[0])
        language = step.language if isinstance(step, CommandStep) else ""
        new, before = [each.text for each in old], list[str]()
        for visit in visits:  # in a loop, the last edit counts
            new = (isinstance(step, CommandStep) and self._edited(step, visit)) or new
        for visit in visits:
            above = self._expected[max(offset - len(visit.additions), 0) : offset]
            for addition in visit.additions:
                text = self._restored(addition.text, (), visit, not addition.for_console)
                added = [text] if addition.for_console else _commands(text)
                if set(added) <= {*new, *before, *above} or (addition.for_console and text in "".join(new)):
                    continue
                if addition.for_console and language:
                    new = [_with_statement(old[0].text, new[0], text, addition)]
                elif not inline and _takes_more(step) and not addition.for_console:
                    at = len(new) if addition.last else _position(old, new, addition.before)
                    new[at:at] = added
                elif addition.last or addition.for_console:
                    self._leave_out(step.line, text, "no step of its kind came after it")
                else:
                    before += added
        if new != [each.text for each in old]:
            new = [_on_one_line(new, language)] if inline else new
            self._try(self._rewritten(old, new, inline), step, offset, len(old), new)
        if before:
            self._try(editing.with_step_before(self._lines, step, before), step, offset, 0, before)

    def _edited(self, step: CommandStep, visit: Visit) -> list[str]:
        """The step's commands after those of its edits that worked; or none, if none did."""
        old, shell = [each.text for each in step.commands], not (step.interpreter or step.language)
        new = old.copy()
        for was, typed in visit.edits:
            if not shell:  # it is one text, and a failure is edited a statement at a time
                new = [new[0].replace(was, typed.strip("\n"), 1)]
                continue
            if _span(new, was) is None:
                was, typed = _unjoined(was), _unjoined(typed)
            if (span := _span(new, was)) is not None:
                new[span] = _commands(typed)
        proven = new.index(visit.failing) if visit.failing in new else len(new) * visit.succeeded
        result: list[str] = []
        for tag, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            text = self._restored("\n".join(new[k:m]), step.commands[i:j], visit, shell) if tag != "equal" else ""
            if tag != "equal" and m <= proven and (proven or visit.succeeded):
                result += _commands(text) if shell else [text]
                continue
            result += old[i:j]
            if text:
                self._leave_out(step.line, text, "it was not seen to work")
        return result if result != old else []

    def _restored(self, text: str, originals: Sequence[Command], visit: Visit, shell: bool = True) -> str:
        return self._placeholders.restore(text, originals, visit.values, shell)

    def _rewritten(self, old: Sequence[Command], new: list[str], inline: bool) -> Iterator[Lines]:
        if inline:
            yield from editing.with_inline(self._lines, old[0], new[0])
        with suppress(Unplaceable):
            yield editing.with_block(self._lines, old, new)

    def _try(self, candidates: Iterator[Lines], step: Step, offset: int, replaced: int, new: list[str]) -> None:
        """Takes the first that has these commands in their place, and has lost none of the others.

        It may gain one further down: a block that was read as an example of the old command.
        """
        above, below = [*self._expected[:offset], *new], self._expected[offset + replaced :]
        for lines in candidates:
            with suppress(BadInput):
                contents = _contents(read("".join(lines), self._file))
                rest = iter(contents[len(above) :])
                if contents[: len(above)] == above and all(each in rest for each in below):
                    self._lines, self._expected = lines, contents
                    return
        for text in (text for text in new if text not in _own(step)):
            self._leave_out(step.line, text, "the page would not read rightly with it there")


def _counterpart(then: Sequence[Step], index: int, now: Sequence[Step]) -> int | None:
    """The place that one of a page's steps has now. Of several with the same text, their order tells which is which."""
    old, new = ([(step.TYPE, *(_own(step) or [step.text])) for step in steps] for steps in (then, now))
    if old.count(old[index]) == new.count(old[index]):
        return [at for at, key in enumerate(new) if key == old[index]][old[:index].count(old[index])]
    for tag, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if i <= index < j and tag == "equal":
            return k + index - i
        if i <= index < j:  # it may still have some of its commands
            related = [at for at in range(k, m) if new[at][0] == old[index][0] and {*new[at][1:]} & {*old[index][1:]}]
            return related[0] if len(related) == 1 else None
    return None


def _unjoined(text: str) -> str:
    """A block that is polled runs as one command, in braces."""
    return text[2:-2] if text.startswith("{\n") and text.endswith("\n}") else text


def _contents(program: Program) -> list[str]:
    return [text for _, step in steps_of(program) for text in _own(step)]


def _own(step: Step) -> list[str]:
    """Its commands, or the kind of its logic. Whether a sentence is a manual step depends on what stands around it."""
    if isinstance(step, CommandStep):
        return [each.text for each in step.commands]
    return [] if step.TYPE == "manual" else [f"\0{step.TYPE}"]


def _commands(text: str) -> list[str]:
    try:
        return [each.command.text for each in Analyser().analyse(text, find=bracketed)]
    except ShellError:
        return [text]


def _span(commands: Sequence[str], text: str) -> slice | None:
    """The neighbours among them that make up this text."""
    for start in (at for at, command in enumerate(commands) if text.startswith(command)):
        for end in range(start + 1, len(commands) + 1):
            if "\n".join(commands[start:end]) == text:
                return slice(start, end)
    return None


def _takes_more(step: Step) -> bool:
    """Whether a further command in its block would only run there, and change nothing about the rest."""
    return isinstance(step, CommandStep) and not (
        step.save or step.interpreter or step.language or step.every or step.background or step.cwd
    )


def _on_one_line(commands: Sequence[str], language: str) -> str:
    """For a code span."""
    return " && ".join(" ".join(map(str.strip, text.split("\n" if language else "\\\n"))) for text in commands)


def _with_statement(old: str, new: str, text: str, addition: Addition) -> str:
    """It goes before the statement that had failed, or else the first, though that may have been edited since."""
    rows, was = new.split("\n"), old.split("\n")
    at = old.count("\n", 0, max(old.find(addition.before), 0))
    opcodes = SequenceMatcher(None, was, rows, autojunk=False).get_opcodes()
    at = next(max(m - (j - at), k) for _, i, j, k, m in opcodes if i <= at < j)
    rows.insert(len(rows) if addition.last else at, text)
    return "\n".join(rows)


def _position(old: Sequence[Command], new: Sequence[str], failed: str) -> int:
    """Where a command goes that was run when this one had failed, or with none, before the step's first."""
    texts = [each.text for each in old]
    if failed in new:
        return new.index(failed)
    index = texts.index(failed) if failed in texts else 0
    # Count from the end, since earlier additions have moved the start.
    return max(len(new) - (len(texts) - index), 0)
