"""The entry that runs a piece of MOO code. The variables that it names are copied in, and those that it sets out."""

from typing import TYPE_CHECKING

from stepwell.engine.entries import Entry, Work
from stepwell.engine.places import Place, Source
from stepwell.engine.recovery import cut_off, failed_state
from stepwell.engine.signals import Abort, Failure
from stepwell.moo.runtime.activation import activation
from stepwell.moo.runtime.frames import Context, Origin
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.scripts.realm import ScriptRealm, ScriptVerb
from stepwell.moo.scripts.sharing import to_json
from stepwell.moo.scripts.tracing import Listing, Trace
from stepwell.moo.syntax import BadSyntax, tree
from stepwell.moo.syntax.parser import parse
from stepwell.moo.values import NOTHING, MooList
from stepwell.moo.values.text import to_literal

if TYPE_CHECKING:
    from stepwell.engine.services import Services


class Script(Entry):
    def __init__(self, source: Source) -> None:
        self.source = source
        self.typed = bool(source.options.get("eval"))

    def run(self, services: "Services") -> Work[None]:
        try:
            yield from self._run(services, services.shared(ScriptRealm))
        except RecursionError:
            raise Failure("a MOO value is nested too deeply to be shared or shown") from None
        except Failure as failure:  # a retry starts from the top, so none is made unasked after a command has run
            failure.may_have_run |= services.task.acted
            raise
        except Abort as abort:
            if (task := services.task).acted:
                task.failed_state = task.failed_state or failed_state(task, cut_off(self, abort.failure.message, task))
            raise

    def _run(self, services: "Services", realm: ScriptRealm) -> Work[None]:
        source, program = self.source, self._parsed(services, realm)
        visible = services.variables.visible()
        # Names have no case in MOO. Of several that differ only so, it gets the one that it spells alike.
        names = {name.lower(): name for name in visible if name.lower() in program.variables}
        names |= {name: spelling for name, spelling in program.variables.items() if spelling in visible}
        given = {name: realm.exchange.value(visible[spelling]) for name, spelling in names.items()}

        fence = bool(source.options.get("fence"))
        spellings, lines = program.variables | names, source.text.split("\n")
        shown = Listing("moo", source.file, lines, spellings, source.line, inner=fence, stops=not self.typed)
        verb, task = ScriptVerb(program, shown), MooTask(realm)
        traces: list[Trace] = []
        run = realm.compile_traced(program, verb, shown, traces.append)
        act = activation(realm, task, Origin(Context(verb.owner)), verb, NOTHING, "", MooList())
        before = {name.lower(): value for name, value in act.all_variables(given).items()}
        with task.alive(services):
            result = yield from realm.attempt(task, run(act, given), foreground=True)

        for name, value in traces[0].variables.items():
            if value is not before.get(name):
                services.variables.put(spellings[name], realm.exchange.variable(value, services.now))
        services.task.result = to_json(result)
        if self.typed:
            services.output.print(to_literal(result) + "\n")

    def _parsed(self, services: "Services", realm: ScriptRealm) -> tree.Program:
        """At a prompt, the last semicolon may be left out, and a last expression is the result."""
        source = self.source
        try:
            program = parse(source.text + ";" * self.typed, realm.builtins)
        except BadSyntax as error:
            if not self.typed:
                services.task.place = Place(source.file, source.line + error.line - 1, "moo", kind="moo")
            raise Failure(error.problem) from None
        if self.typed and program.body and isinstance(last := program.body[-1], tree.Evaluate):
            return program._replace(body=(*program.body[:-1], tree.Return(*last)))
        return program
