"""Forks that have not started, into a textdump and back."""

from collections.abc import Iterable

from stepwell.moo.runtime.activation import activation
from stepwell.moo.runtime.forks import ForkBody, Forked
from stepwell.moo.runtime.frames import Context, Origin
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.server.realm import ServerRealm
from stepwell.moo.syntax import BadSyntax
from stepwell.moo.syntax.parser import parse
from stepwell.moo.syntax.printer import listing
from stepwell.moo.textdump import SavedFork
from stepwell.moo.values import NOTHING, MooList, fold
from stepwell.moo.world.objects import Verb


def save(task: MooTask, now: float) -> SavedFork:
    fork = task.fork
    assert isinstance(fork, Forked)
    act = fork.act
    verb = Verb(act.verb.names, act.programmer, act.verb.permissions, act.verb.definer)
    verb.source = listing(fork.body.program)
    due = min(round(task.until) if isinstance(task.until, int | float) else int(now), 2**31 - 1)
    variables = act.all_variables(fork.variables)
    return SavedFork(task.id, due, fork.body.first_line, act.this, act.name, act.player, verb, variables)


def restore(server: ServerRealm, forks: Iterable[SavedFork], now: float) -> list[str]:
    """Gives the names of those that cannot be."""
    lost = []
    for saved in sorted(forks, key=lambda saved: saved.due):
        try:
            program = parse("\n".join(saved.verb.source or ()), first_line=saved.first_line)
        except BadSyntax as error:
            lost.append(f"fork {saved.id} of {saved.player} in {saved.verb.definer}:{saved.verb.names} ({error})")
            continue
        task, variables = MooTask(server), {fold(name): value for name, value in saved.variables.items()}
        task.id, task.until = saved.id, saved.due
        handed_on = {name: variables[name] for name in Context._fields[1:] if name in variables}
        origin = Origin(Context(saved.player, **handed_on), variables.get("caller", NOTHING))
        act = activation(server, task, origin, saved.verb, saved.this, saved.name, MooList())
        body = ForkBody(server.compile(program, saved.verb, entered=True), program, saved.first_line)
        server.enroll(
            task, server.spawn(Forked(act, body, variables, saved.due - now), "fork", saved.player, urgent=False)
        )
    return lost
