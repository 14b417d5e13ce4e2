"""The ways off the path that a prompt offers, and the input to the engine that takes one."""

from stepwell.engine.effects.people import Reply
from stepwell.engine.places import Source
from stepwell.engine.recovery import Recovery
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Task
from stepwell.engine.text import BadInput
from stepwell.runbook.execution import targets
from stepwell.runbook.execution.book import Book
from stepwell.runbook.execution.control import flow
from stepwell.runbook.execution.steering.detours import ComeBack
from stepwell.runbook.execution.steering.jumps import current_book, find_landing
from stepwell.runbook.execution.steps.running import CommandEntry
from stepwell.runbook.execution.values import origins, slots
from stepwell.runbook.validation import objection
from stepwell.runtime.questions.prompt import Item, Prompt
from stepwell.runtime.state import RunState


def offered(run: RunState, prompt: Prompt) -> Prompt:
    task = run.machine.tasks.get(prompt.task)
    if task is None or not any(isinstance(entry, flow.Body) for entry in task.stack):
        return prompt
    # Code in a fence cannot be put back and asked again, and neither can what is typed into a paused run.
    if task.guard is not None or run.machine.scheduler.aside is not None:
        return prompt._replace(detours=("note",))
    book = current_book(task.stack)
    file, recent = book.program.file, run.recent
    done = [place for (number, *_), place in recent.done.items() if number == task.id and place.file == file]
    answers = (
        Item(place.address, place.text, answer, state="answer")
        for (number, *_), (place, answer) in recent.answers.items()
        if number == task.id and place.file == file
    )
    machines = targets.answers(task)
    failed = task.entry.failed if isinstance(task.entry, Recovery) else None
    if isinstance(failed, CommandEntry) and failed.step.machine:
        machines.setdefault(failed.step.machine, task.shell.where)  # an answer that led nowhere is already forgotten
    places = (Item(name, name, opener, state="target") for name, opener in machines.items())
    links = {each.target: Item(each.target, each.text, each.target) for each in book.program.links}
    prompt = prompt._replace(
        outline=_outline(book, task, {place.procedure for place in done}),
        links=tuple(links.values()),
        repeatable=tuple(Item(place.address, place.text, place.location) for place in done),
        earlier=(*_values(run, book, task), *places, *answers),
    )
    on_detour = any(isinstance(entry, ComeBack) for entry in task.stack)
    possible = {"repeat": prompt.repeatable, "change": prompt.earlier, "back": on_detour}
    return prompt._replace(
        detours=("shell", "goto", "follow", *(name for name, can in possible.items() if can), "note")
    )


def source_for(run: RunState, prompt: Prompt, reply: Reply) -> Source:
    """Of the entry that takes this detour. Raises BadInput if there is no such way."""
    task, action, text = run.machine.tasks[prompt.task], reply.action, reply.text.strip()
    book = current_book(task.stack)
    options: dict[str, str | None] = {"detour": action, "text": text}
    if action == "repeat":
        options["text"] = _find(prompt.repeatable, text or prompt.repeatable[-1].key, "step that has run").key
    elif not text and action != "back":
        raise BadInput(f"say what to {'run' if action == 'shell' else 'go to' if action == 'goto' else action}")
    elif action == "goto":
        try:
            find_landing(task.stack, text)
        except Failure as refusal:
            raise BadInput(refusal.message) from None
        options = {"jump": text}
    elif action == "change":
        item = _find(prompt.earlier, text, "earlier answer")
        value = next(iter((reply.values or {}).values()), None)
        declared = book.inputs.get(item.key)
        if (
            value is not None
            and declared
            and (problem := objection(item.key, value, declared.choices, declared.pattern))
        ):
            raise BadInput(problem)
        if item.state == "target" and value is not None and not value.strip():
            value = None
        options = {"detour": item.state, "text": item.key, "value": value}
    return Source("runbook", "", book.program.file, options=options)


def _find(items: tuple[Item, ...], key: str, what: str) -> Item:
    if (item := next((each for each in items if key in (each.key, each.key.strip("<>"))), None)) is None:
        raise BadInput(f"there is no {what} called {key!r}")
    return item


def _outline(book: Book, task: Task, visited: set[str]) -> tuple[Item, ...]:
    current = next(entry.scope.procedure.id for entry in task.stack if isinstance(entry, flow.Body))
    depths, items = {book.main.procedure.id: 0}, []
    for own in book.program.procedures:
        depth = depths.get(own.id, 1)
        depths |= dict.fromkeys(own.sections, depth + 1)
        state = "current" if own.id == current else "visited" if own.id in visited else ""
        items.append(Item(own.id, own.title or book.program.name, f"line {own.line}", depth, state))
    return tuple(items)


def _values(run: RunState, book: Book, task: Task) -> list[Item]:
    """The runbook's inputs that have a value, and what stands in for its assignments."""
    names = {*task.locals.get(origins.ORIGINS, ()), *task.locals.get(slots.OVERRIDES, ()), *book.inputs}
    held = [(name, each) for name, each in task.frame.visible().items() if name in names or name[0] == "<"]
    is_secret = run.vault.is_secret
    return [Item(name, name, each.text[:200], state="value", secret=is_secret(name.strip("<>"))) for name, each in held]
