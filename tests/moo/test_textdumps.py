from pathlib import Path

import pytest

from stepwell.engine.text import BadInput
from stepwell.moo.textdump import Database
from stepwell.moo.textdump.reader import world_from_text
from stepwell.moo.textdump.writer import world_to_text
from stepwell.moo.values import SYSTEM, Err
from stepwell.moo.world.starter import ROOT, WIZARD_NUMBER, bare_world
from tests.moo.rig import Moo, define, dumped, loaded, small_world

VERSION_4 = """** LambdaMOO Database, Format Version 4 **|3|1|0|1|2
#0|System||16|2|-1|2|-1|-1|2|-1|1|do_login_command|2|173|-1|1|motto|1|2|caf\xe9|2|1
#1 recycled
#2|Wizard||7|2|0|-1|-1|0|-1|-1|0|0|1|5|2|1
#0:0|notify(player, #2.motto + toliteral(#0.contents));|.
0 clocks|1 queued tasks|0 1 5 77|0|-111|0 -7 -8 2 -9 2 0 -10 1|No|More|Parse|Infos|go|go
2 variables|X|2|later|unset|6|$motto = x;|.|0 suspended tasks
""".replace("|", "\n").encode("latin-1")
VALUES = '{-1, 0.1, 1e+100, "a \\"b\\"", "", ".", #-1, E_DIV, true, {}, [1 -> {2}, "K" -> []]}'
# What another server writes for a task that waits in a verb that `move` called, and holds a waif.
FOREIGN_STACK = """10|0|0 -1 0 50|language version 17|suspend();|.|1 variables|w|13|c 0|1|2|0|-1|.
3 rt_stack slots in use|7|1|8|9|2|0 interrupted tasks|0|-111|1|1|1|1|1|1 -7 -8 2 -9 2 1 -10 1|No|More|Parse|Infos
accept|accept|6|4 2 3|move|bf_move data: what = 1, where = 2, position = 0
""".replace("|", "\n").encode()
SUSPENDED = b"1 suspended tasks\n5 99 0\n0\n" + FOREIGN_STACK


def of_version(version):
    """One object with a verb, and a fork and another server's task, as each version of the format has them."""
    links = "|20|0|-1|-1|-1|-1|-1|-1" if version < 5 else "20|0|1|-1|" + "10|0|" * (version >= 15) + "4|0|1|-1|4|0"
    thing = f"#0|System|{links}|1|do_login_command|0|173|-1|1|motto|1|2|old|0|1"
    program = "#0:0|notify(player, $motto);|."
    call = "0|-111|" + "1|0|" * (version >= 11) + "1|0|" * (version >= 13) + "1|" * (version >= 16)
    call += "0 -7 -8 0 -9 0 0 -10 1|No|More|Parse|Infos|go|go"
    stack = "10|0|" * (version >= 6) + "0 -1 0 50|" + f"language version {version}|" * (version >= 3)
    stack += f"suspend();|.|0 variables|0 rt_stack slots in use|{call}|6|3 0"
    tasks = f'0 clocks|1 queued tasks|0 1 5 77|{call}|0 variables|$motto = "new";|.|1 suspended tasks|5 78|{stack}'
    tasks += "|0 interrupted tasks" * (version >= 10) + "|0 active connections" * (version >= 2)
    body = f"1|1|0|0|{thing}|{program}|{tasks}"
    if version >= 13:
        body = f"0|0 values pending finalization|{tasks}|1|{thing}|0|1|{program}"
    return f"** LambdaMOO Database, Format Version {version} **|{body}|".replace("|", "\n").encode()


def dump(moo, wizard):
    wizard.eval("dump_database();")
    return moo.dumps[-1]


def test_version_4_loads_with_its_links_and_forks():
    moo = Moo(loaded(VERSION_4, warn=pytest.fail))
    assert moo.connect(None).type("hello") == ["later{#2}"]
    assert loaded(VERSION_4).world.look_up(moo.realm.world.players()[0], "motto") == "caf\xe9"


def test_a_world_comes_back_as_it_was(moo, wizard):
    wizard.eval(f"""a = create($root); gone = create($root); b = create($root); c = create({{a, b}}); recycle(gone);
        add_property(a, "x", {VALUES}, {{player, "r"}}); add_property(b, "Y", 1, {{player, "rwc"}}); c.y = 2;
        move(c, a); {define("f*oo bar", "return 1 + 2 * 3;", holder="b")}""")
    raw = dump(moo, wizard)
    assert b"\nreturn 1 + (2 * 3);\n" in raw
    assert dumped(loaded(raw, warn=pytest.fail)) == raw
    answer = Moo(loaded(raw)).connect().eval("return {#7.x, #7.y, #7:fo(), #4.contents, valid(#5), properties(#6)};")
    assert answer == f'{{{VALUES}, 2, 7, {{#7}}, 0, {{"Y"}}}}'


def test_any_depth_of_nesting_is_saved(moo, wizard):
    wizard.eval('x = {}; for i in [1..5000] x = {x}; endfor add_property(#0, "deep", x, {player, "r"});')
    raw = dump(moo, wizard)
    assert raw.count(b"\n4\n1\n") > 2000
    assert dumped(loaded(raw)) == raw


def test_a_fork_that_has_not_started_keeps_its_id_time_and_variables(moo, wizard):
    number = wizard.eval(
        "x = {1, #2}; fork t (60) notify(player, toliteral({x, t, task_id(), STR})); endfork return t;"
    )
    later = Moo(loaded(dump(moo, wizard)), now=moo.now + 50)
    again = later.connect()
    assert again.eval("return queued_tasks()[1][1..2];") == f"{{{number}, 1000060}}"
    later.wait(9)
    assert again.heard() == []
    later.wait(2)
    assert again.heard() == [f"{{{{1, #2}}, {number}, {number}, 2}}"]


@pytest.mark.parametrize("version", range(1, 18))
def test_every_version_loads(version):
    moo = Moo(loaded(of_version(version), warn=pytest.fail))
    assert (moo.connect(None).type("hello"), moo.lost) == (["new"], ["task 78 of #0 in #0:go"])


def test_a_variable_whose_name_has_become_a_keyword_is_renamed():
    old = of_version(1).replace(b"notify(player, $motto);", b'break = "break"; notify(player, E_FILE = break);')
    assert Moo(loaded(old, warn=pytest.fail)).connect(None).type("hello") == ["break"]


def test_an_error_is_read_from_its_lower_half():
    assert (
        loaded(VERSION_4.replace(b"2\ncaf\xe9", b"3\n%d" % (77 << 32 | 3))).world.look_up(SYSTEM, "motto") is Err.PERM
    )


def test_a_lambdamoo_world_gets_lambdamoos_results_ever_after():
    code = b"notify(player, toliteral({tonum(connection_name(player)[6..9]), `create(#-1) ! ANY'}));"
    raw = VERSION_4.replace(b"notify(player, #2.motto + toliteral(#0.contents));", code)
    raw = raw.replace(b"motto\n1\n2\ncaf\xe9", b"ownership_quota\n1\n0\n-5")
    assert Moo(loaded(raw)).restarted().connect(None).type("x") == ["{7777, E_QUOTA}"]
    assert Moo(loaded(raw.replace(b"tonum", b"toint"))).connect(None).type("x") == ["{0, #4}"]


def test_to_use_tonum_later_does_not_make_a_world_lambdamoos(moo, wizard):
    wizard.eval(define("talks", '"Like tonum(x)."; return this:tonum(1);'))
    assert b"** stepwell" not in dump(moo, wizard)
    wizard.eval(define("old", 'return tonum("1");'))
    assert not loaded(dump(moo, wizard)).world.is_lambdamoo


def test_a_dump_of_the_first_release_loads_and_is_written_as_it_was():
    raw = (Path(__file__).parent / "dumps" / "release-0.1.db").read_bytes()
    assert dumped(loaded(raw, warn=pytest.fail)) == raw


def test_characters_that_a_line_cannot_hold_are_kept():
    world = bare_world()
    world[ROOT].name, world[SYSTEM].name, world[WIZARD_NUMBER].name = names = "a\nb", "a~0Ab", "\u2603 caf\xe9"
    again = world_from_text(world_to_text(world) + " \n\n")
    assert (again[ROOT].name, again[SYSTEM].name, again[WIZARD_NUMBER].name) == names
    assert loaded(dumped(Database(world)).replace(b"\na~0Ab\n", b"\nedited\n")).world[ROOT].name == "edited"


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (b"\n0\n60000\n", b"\n13\nr 0\n.\n", "did not expect 'r 0'"),
        (b"\n0\n2\n#0:0\n", b"\n1\n#9\n", "did not expect '#9'"),
        (b"Version 17", b"Version 18", "only 1 to 17"),
        (b"endtry\n.\n", b"endtry\n.\n** stepwell 2 **\n", "a later release"),
        (b"** Lambda", b"hello", "not a MOO database"),
        (b"\n60000\n", b"\nsixty\n", r"test.db:\d+: the database is damaged: did not expect 'sixty'"),
        (b"Wizard\n23\n2\n1\n-1\n", b"Wizard\n23\n2\n1\n1\n", "damaged: #2"),
    ],
)
def test_a_database_that_cannot_be_held_is_refused_by_name(old, new, complaint):
    raw = dumped(small_world())
    assert old in raw
    with pytest.raises(BadInput, match=complaint):
        loaded(raw.replace(old, new))


@pytest.mark.parametrize(("old", "new"), [(b"unset\n6", b"unset\n5"), (b"0 1 5 77", b"0 1 %d 77" % 10**400)])
def test_a_fork_that_could_not_be_run_or_saved_again_is_refused(old, new):
    with pytest.raises(BadInput, match="damaged"):
        loaded(VERSION_4.replace(old, new))


def test_tasks_in_another_servers_bytecode_are_named_and_their_waifs_kept():
    raw = dumped(small_world()).replace(b"0 suspended tasks\n", SUSPENDED).replace(b"\n0\n300\n", b"\n13\nr 0\n.\n")
    moo = Moo(loaded(raw))
    assert moo.lost == ["task 99 of #2 in #1:accept"]
    assert moo.connect().eval("return $server_options.connect_timeout;") == "[[class = #1, owner = #2]]"


def test_a_file_cut_after_any_line_is_refused_with_that_line():
    lines = dumped(small_world()).splitlines(keepends=True)
    for count in range(1, len(lines)):
        with pytest.raises(BadInput, match=f"^test.db:{count}: the file is truncated"):
            loaded(b"".join(lines[:count]))


def test_a_verb_that_does_not_compile_is_reported_and_kept():
    raw, warnings = dumped(small_world()).replace(b"return args ?", b"return ) args ?"), []
    database = loaded(raw, warnings.append)
    assert warnings == ["#0:do_login_command does not compile, and is kept as text: Line 1:  syntax error"]
    assert dumped(database) == raw
    assert "does not compile" in Moo(database).connect(None).type("x")[0]


@pytest.mark.parametrize(
    "save",
    [
        lambda raw: raw.replace(b"\n", b"\r\n"),
        lambda raw: b"\xef\xbb\xbf" + raw,
        lambda raw: raw.decode().encode("utf-16"),
        lambda raw: raw.rstrip(),
    ],
)
def test_a_database_reads_the_same_however_it_was_saved(save):
    raw = dumped(small_world())
    assert dumped(loaded(save(raw))) == raw
