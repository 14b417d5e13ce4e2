"""Which tasks go into a textdump, and how they come back."""

from typing import TYPE_CHECKING

from stepwell.moo.runtime.activation import Activation, Context
from stepwell.moo.runtime.forks import ForkBody, Forked
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.syntax import BadSyntax
from stepwell.moo.syntax.parser import parse
from stepwell.moo.syntax.printer import listing
from stepwell.moo.values import MooList
from stepwell.moo.world.objects import Verb
from stepwell.moo.world.textdump import Database, SavedFork

if TYPE_CHECKING:
    from stepwell.moo.server.realm import ServerRealm

MAX_NAMED = 20


def snapshot(server: "ServerRealm", now: float) -> Database:
    """Forks that have not started can be saved. A task that has is a Python generator, and cannot."""
    waiting = server.waiting()
    if lost := [task for task in waiting if task.fork is None]:
        names = [f"{task.id} in {task.top.verb.definer}:{task.top.verb.names}" for task in lost[:MAX_NAMED]]
        more = f", and {len(lost) - MAX_NAMED} more" if len(lost) > MAX_NAMED else ""
        server.log(f"the dump leaves out {len(lost)} suspended tasks: {', '.join(names)}{more}")
    forks = [_saved(task, task.fork, now) for task in waiting if task.fork is not None]
    return Database(server.world, forks, [player for player in server.connections if player >= 0])


def restore_forks(server: "ServerRealm", forks: list[SavedFork], now: float) -> None:
    for saved in sorted(forks, key=lambda saved: saved.due):
        source = "\n".join(saved.verb.source or ())
        try:
            program = parse(source, first_line=saved.first_line)
        except BadSyntax as error:
            server.log(f"forked task {saved.id} is dropped, since it does not compile ({error}):\n{source}")
            continue
        task = MooTask(server)
        task.id, task.until = saved.id, saved.due
        handed_on = {name: saved.variables[name] for name in Context._fields[1:] if name in saved.variables}
        act = Activation(task, None, saved.verb, saved.this, saved.name, MooList(), Context(saved.player, **handed_on))
        body = ForkBody(server.compile(program, saved.verb, given=True), program, saved.first_line)
        entry = Forked(act, body, saved.variables, saved.due - now)
        server.enroll(task, server.spawn(entry, "fork", saved.player, urgent=False))


def _saved(task: MooTask, fork: Forked, now: float) -> SavedFork:
    act = fork.act
    verb = Verb(act.verb.names, act.programmer, act.verb.permissions, act.verb.definer)
    verb.source = listing(fork.body.program)
    due = round(task.until) if isinstance(task.until, int | float) else int(now)
    variables = act.all_variables(fork.variables)
    return SavedFork(
        task.id, min(due, 2**31 - 1), fork.body.first_line, act.this, act.name, act.player, verb, variables
    )
