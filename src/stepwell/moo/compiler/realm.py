"""A realm that can compile its verbs."""

import ast
from collections.abc import Mapping
from typing import Any, Literal

from stepwell.moo.builtins.catalog import BUILTINS
from stepwell.moo.compiler.emitter import Unit
from stepwell.moo.compiler.facts import Facts
from stepwell.moo.compiler.functions import translate
from stepwell.moo.compiler.vocabulary import vocabulary
from stepwell.moo.runtime.builtin import Builtin
from stepwell.moo.runtime.realm import Realm, Runner, program_of
from stepwell.moo.syntax import tree
from stepwell.moo.world.objects import DEBUG, Verb
from stepwell.moo.world.world import World


class CompilingRealm(Realm):
    def __init__(self, world: World, builtins: Mapping[str, Builtin] = BUILTINS, first_id: int = 0) -> None:
        super().__init__(world, builtins, first_id)
        self._vocabulary = vocabulary(self)

    def compile(self, program: tree.Program, verb: Verb, *, entered: bool = False) -> Runner:
        return translate(self.unit(program, verb), entered=entered).runner()

    def compile_stepping(
        self, program: tree.Program, verb: Verb, stepping: Literal["trace", "watch"], *, entered: bool, **names: Any
    ) -> Runner:
        """To trace, `names` must have `enter`; to watch, `reach` and the set `breaks`."""
        return translate(self.unit(program, verb, **names)._replace(stepping=stepping), entered=entered).runner()

    def translation(self, verb: Verb) -> list[str]:
        return ast.unparse(translate(self.unit(program_of(verb), verb), entered=False).lines[0]).split("\n")

    def unit(self, program: tree.Program, verb: Verb, **names: Any) -> Unit:
        called = (self.builtins[name] for name in program.builtins if name in self.builtins)
        inline = {each.name: each for each in called if not each.for_wizards and each.name not in self.protected}
        names |= {"__builtins__": self._vocabulary, "verb": verb}
        return Unit(program, Facts(), names, self.world.caches, inline, verb.permissions & DEBUG != 0)
