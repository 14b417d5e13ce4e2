"""A toy language with calls, loops, failures and forks, and a generator of programs in it."""

import json

from hypothesis import strategies as st

from stepwell.engine.boundaries import Finally, FrameEnd, Silent, Try, frame_end
from stepwell.engine.effects.system import RandomBits, Sleep, WriteFile
from stepwell.engine.entries import Entry
from stepwell.engine.places import Place, Source
from stepwell.engine.signals import Failure, Return, Stop
from stepwell.engine.stored import StoredType
from stepwell.engine.traps import BREATHE, GiveWay, Join, Suspend


def source(*statements):
    return Source("toy", json.dumps(statements))


class Toy:
    def entry(self, source):
        return Statement(["block", json.loads(source.text)], step=False)

    def stored_types(self):
        return {
            "statement": StoredType(Statement, "statement step"),
            "returns": frame_end(Returns),
            "try": StoredType(Try, "handler"),
            "finally": StoredType(Finally, "cleanup"),
            "silent": StoredType(Silent),
        }


class Returns(FrameEnd):
    def returned(self, services, value):
        services.variables.set("returned", value)


def block(statements):
    return [Statement(statement) for statement in statements]


class Statement(Entry):
    def __init__(self, statement, step=True):
        self.name, *self.arguments = self.statement = statement
        self.step = step
        self.place = Place("toy", 1, text=self.name) if step else None

    def __repr__(self):
        return json.dumps(self.statement)

    def run(self, services):
        return getattr(self, f"do_{self.name}")(services, *self.arguments)

    def supply(self, services, result):
        services.variables.set("supplied", result)

    def do_block(self, services, body):
        services.stack.push(*block(body))

    def do_set(self, services, name, value):
        services.variables.set(name, value)

    def do_say(self, services, text):
        services.output.print(f"{text} ")

    def do_show(self, services, name):
        found = services.variables.get(name)
        services.output.print(f"{found.value if found else '-'} ")

    def do_draw(self, services, name):
        services.variables.set(name, (yield from RandomBits(8)))

    def do_work(self, services, name):
        yield from WriteFile(name, "")

    def do_sleep(self, services):
        yield from Sleep(1)

    def do_compute(self, services, breaths):
        for _ in range(breaths):
            yield BREATHE

    def do_give_way(self, services):
        yield GiveWay()

    def do_suspend(self, services):
        services.variables.set("woken", (yield Suspend()))

    def do_fail(self, services):
        raise Failure("it failed")

    def do_return(self, services, value):
        raise Return(value)

    def do_stop(self, services):
        raise Stop(7)

    def do_loop(self, services, rounds, body):
        if rounds:
            services.stack.push(*block(body), Statement(["loop", rounds - 1, body], step=False))

    def do_call(self, services, body):
        services.enter("procedure", Returns())
        services.stack.push(*block(body))

    def do_try(self, services, body, handler):
        services.stack.push(*block(body), Try(block(handler)))

    def do_finally(self, services, body, cleanup):
        services.stack.push(*block(body), Finally(block(cleanup)))

    def do_silent(self, services, body):
        services.output.silence(Silent())
        services.stack.push(*block(body))

    def do_fork(self, services, body, daemon=False):
        services.task.locals["child"] = services.tasks.fork(block(body), "child", daemon=daemon)

    def do_join(self, services):
        if child := services.task.locals.get("child"):
            yield Join(child)

    def do_kill(self, services):
        if child := services.task.locals.get("child"):
            services.tasks.kill(child)

    def do_wake(self, services, value):
        services.tasks.wake(services.task.locals["child"], value)


def _statement(*parts):
    return st.tuples(*(st.just(part) if isinstance(part, str) else part for part in parts)).map(list)


names, small = st.sampled_from("abc"), st.integers(0, 3)
simple = st.one_of(
    _statement("set", names, small),
    *(_statement(verb, names) for verb in ("show", "draw", "work")),
    *(_statement(verb, small) for verb in ("compute", "return")),
    *(_statement(verb) for verb in ("sleep", "give_way", "fail", "join", "kill")),
)


def _compound(inner):
    body = st.lists(inner, min_size=1, max_size=4)
    return st.one_of(
        _statement("loop", small, body),
        _statement("fork", body, st.booleans()),
        *(_statement(verb, body) for verb in ("call", "silent")),
        *(_statement(verb, body, body) for verb in ("try", "finally")),
    )


programs = st.lists(_compound(st.recursive(simple, _compound, max_leaves=8)) | simple, min_size=2, max_size=8)
