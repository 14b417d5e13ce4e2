import pytest

from stepwell.moo.builtins.catalog import BUILTINS
from stepwell.moo.textdump import Database
from tests.moo.rig import Moo, define, dumped, loaded

ANSWERS = {
    'strsub("aXbx", "x", "--")': '"a--b--"',
    'strtr("Hello", "hl", "j")': '"Jeo"',
    'explode(" a  b ")': '{"a", "b"}',
    'rmatch("foo bar", "%<%(%w+%)")[1..2]': "{5, 7}",
    'substitute("%2 %1", match("one two", "%(.*%) %(.*%)"))': '"two one"',
    'match("a+", "+")[1]': "2",
    'pcre_match("k=1", "(?<key>[[:alpha:]])=")[1]["key"]': '["match" -> "k", "position" -> {1, 1}]',
    'pcre_replace("a-b a-b", "s/(A)-(b)/$2$1/gi")': '"ba ba"',
    'sort({"x10", "X2"}, {}, 1)': '{"X2", "x10"}',
    "slice({{1, 2}, {3, 4}}, {2, 1})": "{{2, 1}, {4, 3}}",
    'parse_json(generate_json([#1 -> {E_DIV, 1.5}], "embedded-types"), "embedded-types")': "[#1 -> {E_DIV, 1.5}]",
    'decode_binary(decode_base64(encode_base64("a~0A")))': '{"a", 10}',
    '{toint("1e3"), toint("x"), toobj(" #5"), round(-2.5), floatstr(2.5, 2)}': '{1000, 0, #5, -3.0, "2.50"}',
    "ctime(0)": '"Thu Jan  1 00:00:00 1970 UTC"',
    'function_info("notify")': '{"notify", 2, 4, {1, 2, -1, -1}}',
    "length(1, 2)": "raised E_ARGS",
    "sqrt(4)": "raised E_TYPE",
    "create($root, 1)": "*anonymous*",
    "ctime(253402300800)": '"Sat Jan  1 00:00:00 10000 UTC"',
    "ctime(-(2 ^ 62))": "raised E_INVARG",
    'mapkeys(pcre_match("b", "(a)?(b)")[1])': '{"0", "2"}',
    'pcre_match("abc", "x*")': "raised E_MAXREC",
    'parse_json(generate_json({"1|int"}, "embedded-types"), "embedded-types")': '{"1|int"}',
    r'parse_json("/* a */ {\"k\": \"//\", \"k\": 2}")': '["k" -> "//"]',
    "verb_info(1, 0)": "raised E_TYPE",
    "set_verb_args(1, 0, {})": "raised E_INVARG",
    "connected_seconds(#99)": "raised E_INVARG",
    '{set_task_perms(#1), exec({""})}': "raised E_INVARG",
}
COMPLAINTS = {
    '1 + "a"': '{"Type mismatch (expected integer; got string)", {{0}, 2}}',
    "1 in 2.0": '{"Type mismatch (expected list or map; got float)", {{4, 10}, 9}}',
    "for x in (#1) endfor": '{"Type mismatch (expected string, list or map; got object)", {{2, 4, 10}, 1}}',
    'index("a", 1)': '{"Type mismatch (args[2] of index() expected string; got integer)", 0}',
    "notify(player, {})": '{"Type mismatch (args[2] of notify() expected string; got list)", 0}',
    "index()": '{"Incorrect number of arguments (expected 2-4; got 0)", 0}',
    "unset": '{"Variable not found: unset", {#-1, "unset"}}',
    "player.Size": '{"Property not found: #2.Size", {#2, "Size"}}',
    "player:fly()": '{"Verb not found: #2:fly()", {#2, "fly"}}',
}
FORBIDDEN = (
    "player.wizard = 1",
    '$root.name = "mine"',
    "$nothing = 1",
    "$root.secret",
    'add_property($root, "x", 0, {player, ""})',
    'add_verb(player, {#2, "x", "x"}, {"any", "any", "any"})',
    'set_verb_code(#0, "do_login_command", {})',
    "set_task_perms(#2)",
    "recycle($root)",
    "create($server_options)",
    'notify(#2, "x")',
    'force_input(#2, "x")',
    'exec({"true"})',
    'getenv("HOME")',
    "shutdown()",
)


@pytest.mark.parametrize("call", ANSWERS)
def test_builtin(wizard, call):
    assert wizard.eval(f"return {call};") == ANSWERS[call]


@pytest.mark.parametrize("code", COMPLAINTS)
def test_an_error_says_what_was_wrong(wizard, code):
    assert wizard.eval(f"try {code}; except error (ANY) return error[2..3]; endtry") == COMPLAINTS[code]


@pytest.mark.parametrize(("count", "answer"), [(999, "999"), (1000, "raised E_MAXREC")])
def test_the_limit_on_matches(wizard, count, answer):
    assert wizard.eval(f'return length(pcre_match("{"a" * count}", "a"));') == answer


def test_what_a_recycled_object_owned_does_not_pass_to_the_next_with_its_number(moo, wizard):
    wizard.eval("""for i in [4..7] create($root); endfor o = create($root, #4); o = create($root); o.owner = #5;
        add_property(o, "p", 0, {#6, ""}); add_verb(o, {#7, "", "v"}, {"any", "any", "any"});""")
    code = """for o in [#4..#7] recycle(o); recreate(o, $root); endfor
        return {#8.owner, #9.owner, property_info(#9, "p")[1], verb_info(#9, "v")[1]};"""
    reloaded = Moo(loaded(dumped(Database(moo.realm.world, [], [])))).connect()
    assert wizard.eval(code) == reloaded.eval(code) == "{#-1, #-1, #-1, #-1}"


def test_a_builtin_is_protected_from_a_task_that_was_already_waiting(moo, wizard, programmer):
    programmer.eval("suspend(1); return valid(#0);")
    wizard.eval('add_property($server_options, "protect_valid", 1, {player, "r"}); load_server_options();')
    moo.wait(1)
    assert programmer.heard() == ["raised E_PERM"]


def test_a_place_among_contents_is_for_their_holders_owner_to_give(wizard, programmer):
    wizard.eval(define("accept", "return 1;"))
    code = "o = create(#-1); return {`move(o, #2, 1) ! ANY', move(o, #2), move(o, #2, 1), move(o, player, 1)};"
    assert programmer.eval(code) == "{E_PERM, 0, 0, 0}"


@pytest.mark.parametrize("code", FORBIDDEN)
def test_a_programmer_is_no_wizard(wizard, programmer, code):
    wizard.eval('add_property($root, "secret", 1, {player, ""});')
    assert programmer.eval(f"{code};") == "raised E_PERM"


def test_no_builtin_breaks_on_odd_arguments(moo, wizard):
    """Each gives a value or a MOO error, and never a fault of ours."""
    odd = (
        '{0, -1, 9223372036854775807, 1.0e308, -0.5, "", "a", "%", #1, #99, E_PERM, true, {}, {1}, {"a", {}}, [1 -> 2]}'
    )
    leaves = {"suspend", "yin", "read", "shutdown", "recycle", "set_task_perms", "kill_task", "dump_database"}
    for name in sorted(BUILTINS.keys() - leaves):
        calls = "".join(
            f"`{name}({arguments}) ! ANY';" for arguments in ("a", "a, b", "a, a, b", "a, b, b", "a, a, b, b")
        )
        assert wizard.eval(f"for a in ({odd}) for b in ({odd}) {calls} endfor endfor return 1;") == "1", moo.log[-1]


def test_properties_follow_changes_of_ancestry(wizard):
    code = """a = create($root); b = create($root); c = create({a, b}); d = create(c);
        add_property(a, "x", 1, {player, "r"}); add_property(b, "y", 2, {player, "r"});
        c.x = 10; d.y = 20; r = {d.x, d.y};
        recycle(c); r = {@r, d.x, d.y, parents(d) == {a, b}};
        chparent(d, a); return {@r, `d.y ! ANY', `chparent(a, d) ! ANY'};"""
    assert wizard.eval(code) == "{10, 20, 1, 20, 1, E_PROPNF, E_RECMOVE}"


def test_a_call_finds_the_verb_as_things_stand_now(wizard):
    wizard.eval(define("who", 'return "root";'))
    assert wizard.eval("return player:who();") == '"root"'
    wizard.eval(define("wh*o", 'return {"own", pass()};', holder="player"))
    assert wizard.eval("return player:who();") == '{"own", "root"}'
    assert wizard.eval('delete_verb(player, "who"); return player:WHO();') == '"root"'


def test_move_asks_and_tells(wizard, programmer):
    wizard.eval(define("accept", "return this != #2;") + define("enterfunc exitfunc", "notify(player, verb);"))
    assert programmer.eval("move(player, #2);") == "raised E_NACC"
    assert programmer.eval("move(player, #1); move(player, #3); return #3.contents;").split("\n") == [
        *("enterfunc", "exitfunc", "enterfunc", "{#4}")
    ]


def test_a_protected_builtin_goes_to_the_systems_verb(wizard, programmer):
    wizard.eval('add_property($server_options, "protect_abs", 1, {player, "r"}); load_server_options();')
    assert (wizard.eval("return abs(-1);"), programmer.eval("return abs(-1);")) == ("1", "raised E_PERM")
    wizard.eval(define("bf_abs", "return {abs(@args)};", holder="#0"))
    assert programmer.eval("return abs(-1);") == "{1}"


def test_a_command_is_parsed_and_its_parts_are_handed_on(wizard):
    wizard.eval('for n in ({"red ball", "box"}) o = create($root); o.name = n; move(o, player); endfor')
    wizard.eval(define("p*ut", 'iobjstr = "changed"; this:show();', holder="#5", arguments='{"any", "in", "this"}'))
    wizard.eval(define("show", "notify(player, toliteral({argstr, dobj, prepstr, iobj, iobjstr}));"))
    assert wizard.type('pu "red b" into box') == ['{"\\"red b\\" into box", #4, "into", #5, "changed"}']
    assert wizard.type("put red on box") == ["I couldn't understand that."]


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ('"  two spaces', "  two spaces||"),
        ("say  a in front of b", "a in front of b|in front of|b"),
        ("say a off of b", "a off of b|off|of b"),
    ],
)
def test_where_a_commands_text_and_preposition_begin(wizard, line, parts):
    wizard.eval(
        define("say", 'notify(player, tostr(argstr, "|", prepstr, "|", iobjstr));', arguments='{"any", "any", "any"}')
    )
    assert wizard.type(line) == [parts]


def test_only_a_wizard_can_pass_for_another_player(wizard, programmer):
    wizard.eval(define("who", "return player;"))
    code = "player = #1; return $root:who();"
    assert (wizard.eval(code), programmer.eval(code)) == ("#1", "#4")
