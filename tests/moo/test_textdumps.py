import pytest

from stepwell.engine.text import BadInput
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
SUSPENDED = (
    b"1 suspended tasks\n5 99 0\n0\n10\n0\n0 -1 0 50\nlanguage version 17\nsuspend();\n.\n2\n0 interrupted tasks\n"
)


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


def test_a_dump_names_what_it_cannot_keep(moo, wizard):
    number = wizard.eval('#1.name = "a" + chr(10) + "b"; fork t (0) suspend(); endfork return t;')
    again = Moo(loaded(dump(moo, wizard))).connect()
    assert f"the dump leaves out 1 suspended tasks: {number} in #-1:Input to EVAL" in moo.log
    assert "cannot hold newlines" in moo.log[-1]
    assert again.eval("return #1.name;") == '"a~0Ab"'


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (b"0 suspended tasks\n", SUSPENDED, "1 suspended tasks.*--drop-suspended"),
        (b"\n0\n60000\n", b"\n13\nc 0\n", "holds waifs"),
        (b"\n0\n60000\n", b"\n12\n9\n", "holds anonymous objects"),
        (b"\n0\n2\n#0:0\n", b"\n1\n2\n#0:0\n", "holds anonymous objects"),
        (b"Version 17", b"Version 5", "only 4 and 17"),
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


def test_suspended_tasks_can_be_dropped_on_request():
    raw, warnings = dumped(small_world()), []
    database = loaded(raw.replace(b"0 suspended tasks\n", SUSPENDED), warnings.append, drop_suspended=True)
    assert (dumped(database), warnings) == (raw, ["dropped 1 suspended tasks"])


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
