"""A step that saves a file. It is written by the shell of the step's target, and its content stays data."""

import re
from dataclasses import replace

from stepwell.engine.effects.people import Consent, Doubt
from stepwell.engine.effects.shell import RunShell
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.entries import Work
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure
from stepwell.runbook.execution import targets
from stepwell.runbook.execution.asking import insist
from stepwell.runbook.execution.steps.placed import PlacedEntry
from stepwell.runbook.execution.targets import Route
from stepwell.runbook.execution.values import consent, inputs, slots, variables
from stepwell.runbook.execution.values.inputs import Wanted
from stepwell.runbook.program import Command, FileStep, Slot

LONGEST_COMPARED = 2**18
ABSENT = "absent"
# Each runs in a subshell, with the path as $1.
READ = (
    f"""if [ -f "$1" ]; then printf :; head -c {LONGEST_COMPARED} <"$1"; elif [ ! -e "$1" ]; then printf {ABSENT}; fi"""
)
MAKE_FOLDER = """case $1 in ?*/*) mkdir -p -- "${1%/*}" ;; esac"""
END_LINE = """{ [ ! -s "$1" ] || [ -z "$(tail -c 1 <"$1")" ] || echo >>"$1"; }"""


class FileEntry(PlacedEntry[FileStep]):
    def perform(self, services: Services) -> Work[None]:
        if self.step.by_hand:
            yield from self._hand_over(services)
            return
        if any(doubt.kind == "untrusted" for doubt in self.step.doubts):  # even the look at the file needs a yes
            insist((yield from self.draft()))
        elif not self.unplaced(services):
            insist((yield from replace(self.draft(), screening=True)))  # a flag may skip it before the file is read
        _, route = yield from self.settle(services)
        targets.note_step(services, self.place)
        write = f"""{END_LINE} && printf %s "$2" >>"$1\"""" if self.step.append else """printf %s "$2" >|"$1\""""
        label = f"({'append to' if self.step.append else 'write'} {self._path(services)})"
        request = self._request(services, route, f"{MAKE_FOLDER} && {write}", label, self._content(services))
        result = yield from request
        if result.failed:
            reason = result.note or f"exit status {result.status}"
            raise Failure(f"{self._path(services)} could not be written: {reason}", "tool", result.status)

    def _hand_over(self, services: Services) -> Work[None]:
        """Shows a change for the person to make."""
        step = self.step
        there = f" on {step.machine}" if step.machine else ""
        yours = Doubt("console", f"This is a change within {step.path or 'a file'}{there}, and yours to make.")
        insist((yield from replace(self.draft(), doubts=(*step.doubts, yours))))

    def wanted(self, services: Services) -> Work[list[Wanted]]:
        names = variables.referred(self.step.path)
        return inputs.missing(services, self.scope.book, self.place, names, self._texts)

    def draft(self) -> Consent:
        step = self.step
        return Consent(self.place, step.content, "change", step.doubts, language="file", path=step.path)

    def unplaced_question(self, services: Services, wanted: list[Wanted]) -> Work[Consent]:
        """Before the file can be looked for."""
        yield from ()
        question = replace(
            self.draft(), sources=tuple(consent.slot_sources(services, self.scope.book, self._texts, wanted))
        )
        if wanted:
            return consent.as_form(question, consent.filled(services, self._texts[1], wanted), wanted)
        return replace(question, command=self._content(services), path=self._path(services))

    def question(self, services: Services, route: Route | None, wanted: list[Wanted]) -> Work[Consent]:
        question = replace((yield from self.unplaced_question(services, wanted)), where=targets.where(services, route))
        if wanted:
            return question
        path, content = self._path(services), self._content(services)
        found = yield from replace(self._request(services, route, READ, f"(read {path})"), capture=True, quiet=True)
        services.task.acted = False  # a look is no reason not to put the step back
        if found.output == ABSENT:
            return question
        before = (found.output or "")[1:]
        after = before + "\n" * (before[-1:] not in "\n") + content if self.step.append else content
        # What cannot be read, or differs, is lost by writing over it.
        loses = not self.step.append and (found.failed or not found.output or before not in ("", after))
        import difflib

        lines = difflib.unified_diff(before.splitlines(), after.splitlines(), path, path, lineterm="")
        diff = "\n".join(lines) or "(it has this content already)"
        return replace(question, command=diff, risk="destroy" if loses else "change", language="diff")

    @property
    def _texts(self) -> tuple[Command, Command]:
        """Its path and its content, as things with slots."""
        step, unnamed = self.step, f"<file for line {self.step.line}>"
        path = Command(step.path, step.line, slots=step.path_slots)
        if not step.path:
            path = Command(unnamed, step.line, slots=(Slot(unnamed[1:-1], 0, len(unnamed)),))
        return path, Command(step.content, step.line, slots=step.slots)

    def _content(self, services: Services) -> str:
        content = "".join(slots.filled(services, self._texts[1]).parts)
        return content if content.endswith("\n") or not content else f"{content}\n"

    def _path(self, services: Services) -> str:
        def value(found: re.Match[str]) -> str:
            return variable.text if (variable := variables.lookup(services, found[1] or found[2])) else found[0]

        parts = slots.filled(services, self._texts[0]).parts
        return "".join(part if index % 2 else variables.REFERENCE.sub(value, part) for index, part in enumerate(parts))

    def _request(self, services: Services, route: Route | None, script: str, label: str, content: str = "") -> RunShell:
        """`~` and the page's own `$VARIABLES` in the path are the target's to expand. One that is unset fails."""
        parts = ["( set -- "]
        for index, part in enumerate(slots.filled(services, self._texts[0]).parts):
            if len(parts) == 1 and part.startswith("~/"):
                parts[-1], part = f'{parts[-1]}"${{HOME:?}}"', part[1:]
            pieces = [part] if index % 2 else re.split(r"\$\{?([A-Za-z_]\w*)\}?", part)
            for number, piece in enumerate(pieces):
                if number % 2:
                    parts[-1] += f'"${{{piece}:?}}"'
                elif piece:
                    parts[-1] += '"'
                    parts += [piece, '"']
        parts[-1] += ' "'
        text = ShellText((*parts, content, f'"; {script} )'))
        shell = targets.shell_at(services, route)
        return RunShell(text, shell, variables.shared(services), shell.where, label=label)
