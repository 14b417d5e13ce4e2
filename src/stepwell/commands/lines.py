"""A line on the stack, and what happens when it is popped."""

import re
from bisect import bisect_left
from typing import Any

from stepwell.commands.calls import Call, Resolver
from stepwell.commands.escapes import escape
from stepwell.commands.expansion import expand
from stepwell.commands.parsing import Parsed, parse, script_lines
from stepwell.commands.scope import Scope
from stepwell.commands.sealing import as_source, has_data, plain
from stepwell.engine.entries import Entry, Work
from stepwell.engine.places import Place
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure

# These do not shift the status, so that a script can look at it.
READ_ONLY = re.compile(
    r"\\(?:echo|get|get-env|vars|cat|assert-equal|show-stack|help|version|render|render-markdown)(?![^\s[])"
)
LOOP = re.compile(r"\\while\[")
BATCH = 16  # a checkpoint holds each line that is pushed


class Line(Entry):
    __slots__ = ("origin", "place", "registry", "step", "text")

    def __init__(self, text: str, registry: Resolver, origin: Place, *, step: bool = True) -> None:
        self.step = step
        self.text = text  # unexpanded, or as a wrapper left it
        self.registry = registry
        self.origin = origin
        self.place = origin if step else None

    def __str__(self) -> str:
        return plain(self.text).strip()

    @property
    def editable(self) -> str | None:  # type: ignore[override]
        # What comes back from the editor is source, which data must not become.
        return None if has_data(self.text) else self.text

    def edited(self, text: str) -> Entry:
        if len(lines := script_lines(as_source(text))) != 1:
            raise Failure("give exactly one line in its place")
        text = lines[0][1]
        return Line(text, self.registry, self.origin._replace(text=text), step=self.step)

    def supply(self, services: Services, result: str) -> None:
        Scope(services).put_data("_output", result)

    def describe(self) -> dict[str, Any] | None:
        """A loop that has begun lies under each round, to be tested again."""
        if self.place is not None or not LOOP.match(self.text):
            return None
        return {"step": self.origin.address, "while": plain(parse(self.text).options.get("condition", ""))}

    def inner(self, text: str) -> "Line":
        return Line(text, self.registry, self.origin, step=False)

    def inner_step(self, text: str) -> "Line":
        """A part of this line that may go on for long, so that a debugger needs to be able to stop at it."""
        return Line(text, self.registry, self.origin._replace(text=plain(text), inner=True))

    def run(self, services: Services) -> Work[None]:
        scope = Scope(services)
        if scope.tracing:
            services.output.print(f'%%> "{escape(str(self))}"\n')
        parsed = (yield from self._read(scope)) if "${" in self.text else parse(self.text)
        if not READ_ONLY.match(self.text):
            scope.shift()
        if not parsed.name:
            parsed = parsed._replace(name=scope.get("_default_command").strip().removeprefix("\\") or "echo")
        call = Call(self, parsed, services, scope)
        try:
            if (work := self.registry.resolve(parsed.name)(call)) is not None:
                yield from work
        finally:
            scope.put("@last_output", "" if services.task.silenced else call.printed)

    def _read(self, scope: Scope) -> Work[Parsed]:
        """Expand and parse, but leave a loop for its rounds to expand."""
        for loop in LOOP.finditer(self.text):
            if not loop.start():
                # Its condition is due now, since it must see the status from before the shift.
                parsed = parse(self.text)
                if "condition" in parsed.options:
                    parsed.options["condition"] = yield from expand(parsed.options["condition"], scope)
                return parsed
            head = yield from expand(self.text[: loop.start()], scope)
            if self._only_wrappers(head):
                return parse(head + self.text[loop.start() :])
        return parse((yield from expand(self.text, scope)))

    def _only_wrappers(self, text: str) -> bool:
        while text.strip():
            name, _, text = parse(text)
            if not self.registry.wraps(name):
                return False
        return True


class GiveOutput(Entry):
    """Ends a fence or a forked task, whose result is its `_output`."""

    def run(self, services: Services) -> None:
        services.task.result = plain(Scope(services).get("_output"))


class Lines(Entry):
    """The rest of a script. It pushes its lines a batch at a time, so that a long script costs little but its text."""

    def __init__(self, numbered: list[tuple[int, str]], registry: Resolver, start: Place, done: int = 0) -> None:
        self.numbered = numbered
        self.registry = registry
        self.start = start
        self.done = done

    @classmethod
    def of(cls, text: str, registry: Resolver, start: Place) -> "Lines":
        """Each line is a step, with a place like `start`."""
        return cls(script_lines(as_source(text), start.line), registry, start)

    def from_line(self, line: int) -> "Lines":
        return Lines(self.numbered, self.registry, self.start, bisect_left(self.numbered, (line, "")))

    def texts(self) -> list[str]:
        return [text for _, text in self.numbered[self.done :]]

    def run(self, services: Services) -> None:
        like, end = self.start, self.done + BATCH
        if end < len(self.numbered):
            services.stack.push(Lines(self.numbered, self.registry, like, end))
        batch = [
            Line(text, self.registry, Place(like.file, number, like.procedure, "", text, "neuro", number, like.inner))
            for number, text in self.numbered[self.done : end]
        ]
        services.stack.push(*batch)
