import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepwell.moo.syntax import MAX_NESTING, MAX_SOURCE, BadSyntax
from stepwell.moo.syntax.parser import parse
from stepwell.moo.syntax.printer import listing
from tests.moo.rig import Moo, define

EXPRESSIONS = {
    "9223372036854775807 + 1": "-9223372036854775808",
    "4294967296 * 4294967296": "0",
    "{-7 / 2, -7 % 2, 7 % -2, -2 ^ 2, 2 ^ -1, 2 ^ 3 ^ 2}": "{-3, 1, -1, 4, 0, 512}",
    "{-1 >> 60, 1 << 64, 6 &. 3, 6 |. 3, 6 ^. 3, ~5}": "{15, 0, 2, 7, 5, -6}",
    "1 || 0 && 0": "0",
    "{1 == 1.0, true == 1, #1 == 1, E_TYPE == 1, !#1, !E_TYPE}": "{0, 1, 0, 0, 1, 1}",
    '{"a" == "A", "a" < "B", "B" in {"a", "b"}, "OO" in "foo", #1 in {1, 1.0, #1}}': "{1, 1, 2, 2, 3}",
    "0.1 + 0.2": "0.3",
    "1 + 1.0": "raised E_TYPE",
    "1e308 * 10.0": "raised E_FLOAT",
    "1 % 0": "raised E_DIV",
    "nothing_here": "raised E_VARNF",
    "nothing_here + (1 / 0)": "raised E_VARNF",
    '["b" -> 1, 2.5 -> 2, #1 -> 3, 7 -> 4, E_DIV -> 5, true -> 6]': (
        '[7 -> 4, #1 -> 3, E_DIV -> 5, 2.5 -> 2, true -> 6, "b" -> 1]'
    ),
    '{"abc"[$], {1, 2, 3}[^..$ - 1], "abc"[9..2], [1 -> 2, 5 -> 6][$]}': '{"c", {1, 2}, "", 6}',
    "{1, 2}[0]": "raised E_RANGE",
    "{1, 2}[true]": "raised E_TYPE",
    "{{1} + {2}, {1} + 2, {@{1, 2}, 3}}": "{{1, 2}, {1, 2}, {1, 2, 3}}",
    "`1 / 0 ! E_TYPE, E_DIV => 5'": "5",
    "`1 / 0 ! E_TYPE'": "raised E_DIV",
    "{x = 1, x + (x = 5), x}": "{1, 6, 5}",
}
PROGRAMS = {
    'x = {1, {2, "abc"}}; x[2][2][$] = "Z"; x[1..1] = {7, 8}; return x;': '{7, 8, {2, "abZ"}}',
    "x = {1, 2}; return {x[1] = x, x};": "{{1, 2}, {{1, 2}, 2}}",
    "x = {1}; x = {@x, x}; x = {@x, @x}; return x;": "{1, {1}, 1, {1}}",
    "x = {1}; `x[2] = 5 ! ANY'; return x;": "{1}",
    "{a, ?b = a + 1, @c, d} = {1, 9}; return {a, b, c, d};": "{1, 2, {}, 9}",
    "{a, ?b = 5, @c} = {1, 2, 3, 4}; return {a, b, c};": "{1, 2, {3, 4}}",
    "r = {}; for o in [#1..#2] r = {@r, o}; endfor for v, k in ([3 -> 4]) r = {@r, k, v}; endfor return r;": (
        "{#1, #2, 3, 4}"
    ),
    "n = 0; while outer (n < 9) for i in [1..5] n = n + 1; continue outer; endfor n = 99; endwhile return n;": "9",
    "r = {}; for i in [1..3] try i == 2 && raise(1); continue; except (1) break; finally endtry endfor": (
        "Line 1:  syntax error"
    ),
    "r = {}; for i in [1..3] try if (i == 2) break; endif continue; finally r = {@r, i}; endtry endfor return r;": (
        "{1, 2}"
    ),
    "try return 1; finally return 2; endtry": "2",
    "for i in [1..2] try raise(E_PERM); finally continue; endtry endfor return i;": "2",
    'try raise("mine", "Oh", 3); except (E_TYPE) except e ("MINE") return e[1..3]; endtry': '{"mine", "Oh", 3}',
    "INT = 5; return {INT, STR, typeof(1)};": "{5, 2, 0}",
    'x = 1; x = "a"; return `x + 1 ! ANY\';': "E_TYPE",
    "x = 4611686018427387904; for i in [1..2] x = x * 2; endfor return x;": "0",
}
CANONICAL = [
    "x = -1 - (2 - 3) * (a ^ b) ^ c;",
    "return (-5):f() + (1 + 2).name + 3 .name;",
    '$thing.("a b"):(verb)(@args, $f(1), x[^..$]);',
    "{a, ?b = 1, @c} = `x ! E_TYPE, @y => a ? b | (c ? d | e)';",
    "if (!(a || b))\n  fork t (0.5)\n    return;\n  endfork\nelseif (a in b)\nelse\n  x = 3.141592653589793;\nendif",
    'try\n  while w (1)\n    break w;\n  endwhile\nexcept e (ANY)\n  ["a\\"" -> 1e+100];\nendtry',
]


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expression(wizard, expression):
    assert wizard.eval(f"return {expression};") == EXPRESSIONS[expression]


@pytest.mark.parametrize("program", PROGRAMS)
def test_program(wizard, program):
    assert wizard.eval(program) == PROGRAMS[program]


@pytest.mark.parametrize("source", CANONICAL)
def test_printing_gives_back_a_canonical_program(source):
    assert "\n".join(listing(parse(source), parenthesize=False, indent=True)) == source
    assert parse("\n".join(listing(parse(source)))).body == parse(source).body


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1;\n/* two\nthree */\ny = ;", "Line 4:  syntax error"),
        ("if (1)\nx = 1;", "Line 2:  syntax error"),
        ('x = 1;\ny = "abc;\n', "Line 2:  Missing quote"),
        ("x = 1;\nopen(x);", "Line 2:  Unknown built-in function: open"),
        ("while (1) fork (0) break; endfork endwhile", "Line 1:  No enclosing loop for `break' statement"),
        ("x = 1; // the rest would be lost; x = 2;", "Line 1:  syntax error"),
        ("1 = 2;", "Line 1:  Illegal expression on left side of assignment."),
    ],
)
def test_a_syntax_error_gives_its_line(source, message):
    with pytest.raises(BadSyntax) as error:
        parse(source, ())
    assert str(error.value) == message


def test_printing_drops_comments_and_spells_preset_variables_one_way():
    source = 'Total = typeof(PLAYER) == obj; // why\nreturn total + "//"; /* because */ // of that'
    assert listing(parse(source)) == ["Total = typeof(player) == OBJ;", 'return Total + "//";']


@pytest.mark.parametrize("name", ["__builtins__", "act", "task", "objects", "t1", "k1", "len", "None", "locals"])
def test_pythons_names_are_out_of_reach(wizard, name):
    assert wizard.eval(f"return {name};") == "raised E_VARNF"
    assert wizard.eval(f"{name} = 5; for i in [1..2] $root.name; endfor return {name} + length({{1}});") == "6"
    assert wizard.eval(f"return $root.{name};") == "raised E_PROPNF"


def test_blocks_nest_deeper_than_pythons_do(wizard):
    opening = "".join(f"for i{n} in [1..2] try " for n in range(40))
    closing = "finally n = n + 1; endtry endfor " * 40
    assert wizard.eval(f"n = 0; {opening} suspend(0); break i0; {closing} return {{n, i39}};") == "{40, 1}"
    assert wizard.eval(f"n = 0; {opening} return `unset ! ANY'; {closing}") == "E_VARNF"
    assert wizard.eval("return " + "`" * 40 + "1 / 0" + " ! E_TYPE'" * 39 + " ! E_DIV';") == "E_DIV"


@pytest.mark.parametrize(
    "shape",
    [
        lambda n: "return " + "(" * n + "1" + ")" * n + ";",
        lambda n: "x = 1; return 1" + " * x" * n + ";",
        lambda n: "return 1" + " || 0" * n + ";",
        lambda n: "return " + "!" * (n // 2 * 2) + "1;",
        lambda n: "if (1) " * n + "return 1; " + "endif " * n,
        lambda n: "if (0) " + "elseif (0) " * n + "else return 1; endif",
    ],
)
def test_the_limit_on_nesting(wizard, shape):
    assert wizard.eval(shape(MAX_NESTING - 10)) == "1"
    assert wizard.eval(shape(MAX_NESTING + 10)) == f"Line 1:  Nested more than {MAX_NESTING} deep"


def test_the_limit_on_length():
    assert parse(" " * MAX_SOURCE, ()).body == ()
    with pytest.raises(BadSyntax, match="longer than"):
        parse(" " * (MAX_SOURCE + 1), ())


def test_without_the_debug_flag_an_error_is_a_value(wizard):
    code = """r = {1 / 0, unset, raise(E_PERM), 1 + (1 / 0), {1}[2]};
        for x in (5) r = {}; endfor
        fork ("soon") endfork
        return {@r, {a} = {}, `this:strict() ! ANY => "caught"'};"""
    wizard.eval(define("lax", code, flags="x") + define("strict", "return 1 / 0;"))
    assert wizard.eval("return $root:lax();") == '{E_DIV, E_VARNF, E_PERM, E_TYPE, E_RANGE, E_ARGS, "caught"}'


def test_a_traceback_counts_the_lines_as_they_are_printed(wizard):
    wizard.eval(define("boom", "if (1) this:inner(); endif", arguments='{"none", "none", "none"}'))
    wizard.eval(define("inner", "x = 1; try x[1]; finally x = 2; endtry"))
    assert wizard.type("boom") == [
        "#1:inner, line 3:  Type mismatch",
        "... called from #1:boom, line 2",
        "(End of traceback)",
    ]


def test_size_limits(wizard):
    wizard.eval("""for name in ({"max_string_concat", "max_list_value_bytes", "max_concat_catchable"})
        add_property($server_options, name, 2000, {player, "r"}); endfor load_server_options();""")
    grow = "x = {}; for i in [1..%d] x = {@x, i}; endfor return length(x);"
    assert [wizard.eval(grow % count) for count in (123, 124)] == ["123", "raised E_QUOTA"]
    grow = 'x = ""; for i in [1..%d] x = x + "a"; endfor return length(x);'
    assert [wizard.eval(grow % count) for count in (2000, 2001)] == ["2000", "raised E_QUOTA"]


def test_a_value_that_doubles_meets_the_limit_at_once(wizard):
    assert "Task ran out of seconds" in wizard.eval("x = {}; while (1) x = {x, x}; endwhile")


NUMBERS = st.sampled_from(["0", "1", "-1", "7", "1073741824", "9223372036854775807", "-9223372036854775808"])
LEAVES = NUMBERS | st.sampled_from(["a", "b", "i", "i", "2.5", "1e308", '"s"', '"S"', "{1}", "#1", "true"])
OPERATORS = st.sampled_from(["+", "-", "*", "/", "%", "^", "&.", ">>", "<", "==", "!=", "&&", "||"])
FORMULAS = st.recursive(LEAVES, lambda inner: st.builds("({} {} {})".format, inner, OPERATORS, inner), max_leaves=6)


@given(NUMBERS, st.lists(st.tuples(st.sampled_from("ab"), FORMULAS), min_size=1, max_size=4))
def test_what_the_compiler_infers_never_changes_a_result(start, steps):
    """The same program again, with every value hidden from the compiler."""
    body = "".join(f"`{name} = {formula} ! ANY'; r = {{@r, `{formula} ! ANY'}};" for name, formula in steps)
    program = f"r = {{}}; a = {start}; b = 3; for i in [-1..2] {body} endfor return {{a, b, r}};"
    hidden = (
        program.replace("(", "(args[1..0] || {")
        .replace(")", "}[1])")
        .replace("r = {};", "r = {}; {a, b, i} = {0, 0, 0};")
    )
    wizard = Moo().connect()
    assert wizard.eval(program) == wizard.eval(hidden)
