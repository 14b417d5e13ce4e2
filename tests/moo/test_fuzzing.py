"""Whatever the source or the textdump, there is a result or a clear error, and never a fault of ours."""

import random
import re

import pytest

from stepwell.engine.text import BadInput
from stepwell.moo.builtins.catalog import BUILTINS
from stepwell.moo.syntax import BadSyntax
from stepwell.moo.syntax.parser import parse
from stepwell.moo.syntax.printer import listing
from stepwell.moo.world.starter import ROOT
from tests.moo.rig import Moo, define, dumped, loaded
from tests.moo.test_textdumps import VERSION_4

# E is an expression, S statements, V a variable, P a place to assign to, and L a list's items.
RULES = {
    "V": "a; b; c; args; player",
    "P": "V; V; V[E]; V[E][E]; V[E..E]; V[$]; $root.name; $root.p; $root.p[E]; V.(E)",
    "L": "; E; E, E; @E; @V, E; E, @E",
    "E": (
        'V; V; V; 0; 1; 2; -1; 9223372036854775807; 2.5; 1e308; ""; "ab"; #1; #-1; E_DIV; true; {}; {1, {2}}; [1 -> 2]'
        "; {L}; [E -> E]; (E + E); (E - E); (E * E); (E / E); (E % E); (E ^ E); (E << E); (E &. E); (E == E); (E != E)"
        "; (E < E); (E in E); (E && E); (E || E); (!E); (-E); (~E); (E ? E | E); (E)[E]; V[^..$]; (E)[E..E]; (E).name"
        "; (P = E); (V = {@V, E}); ({V, ?V = E, @V} = E); `E ! ANY'; `E ! L => E'; $root:echo(L); (E):(E)(L); raise(L)"
        "; length(E); tostr(L); typeof(E); valid(E); tofloat(E); abs(E); setadd(L); callers(); suspend(0); eval(E)"
    ),
    "S": (
        "E;| P = E;| P = E;| S S| S S S| return E;| if (E) S endif| if (E) S elseif (E) S else S endif"
        "| for V in [1..3] S endfor| for V in [E..E] S break; endfor| for V, V in (E) S continue; endfor"
        "| while V (E) S break; endwhile| fork V (0) S endfork| try S finally S endtry"
        "| try S except V (E, E) S except (ANY) S endtry| try S except (ANY) endtry| try P = E; except (ANY) endtry"
        "| for a in [1..2] while (1) try S break a; finally S endtry endwhile endfor"
    ),
}
GRAMMAR = {symbol: rule.split("| " if symbol == "S" else "; ") for symbol, rule in RULES.items()}
HOLE = re.compile(r"\b[VPLES]\b")
JUNK = [*"(){}[];,.:'`\"\\$^@?!|#=-\n\0é", "..", "=>", "/*", "//", "1e999", "if", "endfor", "except", "9" * 5000]
ODD_LINES = ["", "-1", "0", "1", "2", "4", "5", "6", "9", "10", "12", "14", "99999999999", "9" * 30, "nan", ".", "#3"]


def grown(dice, symbol, depth):
    choices = [each for each in GRAMMAR[symbol] if depth > 0 or symbol not in "ES" or not re.search("[SL]|E.*E", each)]
    return HOLE.sub(lambda hole: grown(dice, hole[0], depth - 1), dice.choice(choices))


def program(dice):
    return 'a = {1, "x", {2}}; b = 2; ' + " ".join(grown(dice, "S", 3) for _ in range(2))


def damaged(dice, pieces, junk):
    pieces = list(pieces)
    for _ in range(dice.randint(1, 3)):
        place = dice.randrange(len(pieces))
        pieces[place : place + dice.randint(0, 2)] = dice.choices(
            [dice.choice(junk), dice.choice(pieces)], k=dice.randint(0, 1)
        )
    return pieces


@pytest.mark.parametrize("flags", ["xd", "x"])
def test_any_program_runs_to_a_value_or_a_moo_error(moo, wizard, flags):
    dice, values = random.Random(flags), 0
    wizard.eval(define("echo", "return args;") + define("subject", "", flags) + 'add_property(#1, "p", {1}, {#2, ""});')
    for _ in range(100):
        source = program(dice)
        if moo.realm.world[ROOT].verbs[-1].program(source, BUILTINS):  # such as an empty list of codes
            continue
        values += not wizard.eval("return $root:subject();").startswith("raised")
        assert not [line for line in moo.log if "internal error" in line], source
    assert values > 0
    assert not moo.machine.tasks


@pytest.mark.parametrize("seed", range(2))
def test_damaged_source_is_refused_with_its_line_or_prints_as_itself(seed):
    dice, refused = random.Random(seed), 0
    for _ in range(400):
        source = "".join(damaged(dice, re.findall(r"\w+|.", program(dice)), JUNK))
        try:
            printed = listing(parse(source, BUILTINS))
        except BadSyntax as error:
            refused += 1
            line = error.line
        else:
            line = 1
            assert listing(parse("\n".join(printed))) == printed, source
        assert 1 <= line <= source.count("\n") + 1
    assert 0 < refused < 400


@pytest.mark.parametrize("seed", range(2))
def test_a_damaged_textdump_is_refused_with_its_line_or_can_be_served_and_saved(moo, wizard, seed):
    wizard.eval(define("new", "return new_waif();"))
    wizard.eval("""a = create($root); b = create({a, create($root)}); move(b, a); recycle(create(a));
        add_property(a, "p", {1.5, [#1 -> E_DIV], true}, {player, "rc"}); fork (5) a.p = b; endfork
        fork (0) add_property(b, "q", {$root:new(), create(a, 1)}, {player, ""});
        for i in (a.p) suspend(5); endfor endfork suspend(0); dump_database();""")
    dice, refused = random.Random(seed), 0
    for _ in range(300):
        lines = damaged(dice, dice.choice([moo.dumps[0], VERSION_4]).decode("latin-1").split("\n"), ODD_LINES)
        try:
            database = loaded("\n".join(lines).encode("latin-1"), lambda _: None)
        except BadInput as error:
            refused += 1
            message = str(error)
        else:
            message = "test.db:1: "
            raw, served = dumped(database), Moo(database)
            assert dumped(loaded(raw)) == raw
            served.connect().eval("dump_database(); return {#4.p, queued_tasks(1)};")
            served.wait(10)
            assert not [line for line in served.log if "internal error" in line]
        assert 1 <= int(re.match(r"test\.db:(\d+): ", message)[1]) <= len(lines)
    assert 0 < refused < 300
