"""A task's consoles: opening and leaving them, and what their sessions hold.

The host may lose a console at any time. So it is checked before each statement, and opened again if need be.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from stepwell.engine.effects.people import Doubt
from stepwell.engine.effects.shell import CheckConsole, CloseShell, ConsoleReport, ConsoleTarget, RunShell, ShellResult
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.entries import Work
from stepwell.engine.services import Services
from stepwell.engine.tasks import Task
from stepwell.runbook.execution import targets
from stepwell.runbook.execution.book import Book
from stepwell.runbook.execution.targets import Console, Route
from stepwell.runbook.execution.values import variables


def where(route: Route) -> str:
    return " > ".join(opener.render() for opener in route)


def get(services: Services, route: Route) -> Console:
    """A console's route ends with its own opener."""
    return targets.consoles(services.task).get(route) or Console()


def update(services: Services, route: Route, **changes: Any) -> None:
    targets.put_console(services, route, get(services, route)._replace(**changes))


def opened_by_page(services: Services, shell: Route, language: str) -> Route | None:
    consoles = targets.consoles(services.task).items()
    found = [
        (each.line, route) for route, each in consoles if each.line and (route[:-1], each.language) == (shell, language)
    ]
    return found[-1][1] if found else None


def request(services: Services, route: Route, text: ShellText, settings: tuple[ShellText, ...] = ()) -> RunShell:
    target = ConsoleTarget(route[-1], get(services, route).language, settings)
    shell = targets.shell_of(services, route[:-1])
    return RunShell(text, shell, variables.shared(services), where(route), console=target)


def enter(services: Services, opener: ShellText, language: str, line: int) -> Work[Route]:
    """The page opens one. It takes the place of the last one for its language, which stays only for a transaction."""
    route = targets.beyond(services, opener)
    for earlier in dict.fromkeys(filter(None, [opened_by_page(services, route[:-1], language), route])):
        if earlier != route and get(services, earlier).transaction:
            update(services, earlier, line=0)
        else:
            yield from leave(services, earlier)
    targets.put_console(services, route, Console(language, line, missed=True))
    yield from connect(services, route)
    update(services, route, missed=False)
    return route


def leave(services: Services, route: Route) -> Work[None]:
    console = get(services, route)
    targets.put_console(services, route, None)
    if console.dialect:
        yield from CloseShell(targets.shell_of(services, route[:-1]), ConsoleTarget(route[-1], console.language))


def make_way(services: Services, book: Book, line: int) -> Work[None]:
    """On a target, a console has the connection. One that the page is done with gives it back, and spares a login."""
    shell = services.task.shell.route
    for route, console in targets.consoles(services.task).items() if shell else ():
        if (
            route[:-1] == shell
            and console.dialect
            and not console.transaction
            and book.is_done_with(console.language, line)
        ):
            yield from leave(services, route)
            targets.put_console(services, route, console._replace(dialect=""))


def connect(services: Services, route: Route) -> Work[None]:
    """Opens it, unless it is still open."""
    before = get(services, route)
    if before.dialect and not (yield from CheckConsole(services.task.shell.task, route)):
        return
    if before.transaction:
        _note_rollback(services, route, "when its console or its connection was closed")
    result = yield from replace(request(services, route, ShellText.of(""), before.settings), quiet=True)
    report = result.console or ConsoleReport(before.language)  # a dry run has none
    update(services, route, dialect=report.dialect, known=report.known)
    if before.dialect:
        kept = "the same settings, but " if before.settings else ""
        services.output.remark(f"`{where(route)}` was opened again, with {kept}none of its variables.", "warning")
        update(services, route, forgotten=before.forgotten or before.holds, holds=0)
    services.task.acted = False  # the step has yet to begin, so a detour may put it back


def _note_rollback(services: Services, route: Route, when: str) -> None:
    console = get(services, route)
    fate = "was either committed or rolled back" if console.committing else "was rolled back"
    said = f"The transaction that began at line {console.transaction} {fate} {when}."
    services.output.remark(said, "warning")
    update(services, route, transaction=0, committing=False, incomplete=0, broken=said)


def doubts(console: Console, role: str, reads: bool) -> Iterator[Doubt]:
    """What no flag may decide."""
    if console.broken and role not in ("begin", "leave"):
        advice = "To run it whole, go back to its first step."
        yield Doubt("transaction", f"{console.broken} This statement would run alone, outside it. {advice}")
    if console.incomplete and role == "commit":
        yield Doubt(
            "transaction", f"The statement at line {console.incomplete} failed. This commits the rest without it."
        )
    if console.forgotten and not reads:
        lost = f"the variable, lock or temporary table of line {console.forgotten}"
        yield Doubt("transaction", f"The console was opened again, and no longer has {lost}.")


def note_result(services: Services, route: Route, text: ShellText, role: str, line: int, result: ShellResult) -> None:
    console, ends = get(services, route), role in ("commit", "rollback") and not result.failed
    is_open = result.console.in_transaction if result.console else role == "begin" or (console.transaction and not ends)
    update(services, route, committing=False)
    if console.transaction and not is_open and not ends:
        _note_rollback(services, route, f"at line {line}")
    elif not is_open or not console.transaction:
        broken = "" if ends or (role == "begin" and is_open) else console.broken
        update(services, route, transaction=line if is_open else 0, incomplete=0, broken=broken)
    if not result.failed and role in ("setting", "context"):
        update(services, route, settings=(*(each for each in console.settings if each != text), text))
    elif not result.failed and role == "state":
        update(services, route, holds=line, forgotten=0)


def open_transactions(task: Task) -> Iterator[str]:
    """What a resume has to say of each."""
    for route, console in targets.consoles(task).items():
        if console.transaction:
            fate = "either committed or rolled back" if console.committing else "rolled back"
            yield f"The transaction that began at line {console.transaction} in `{where(route)}` was {fate}."
