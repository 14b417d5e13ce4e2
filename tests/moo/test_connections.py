from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepwell.moo.runtime.telnet import MAX_LINE_BYTES, LineReader
from stepwell.moo.server.starter import starter_world
from stepwell.moo.textdump import Database
from tests.moo.rig import Client, Moo, define, dumped, loaded

STREAM = b"\xff\xfd\x01lo\xff\xfa\x18\x00xterm\n\xff\xff\xff\xf0ok\r\0a\xc3\xa9b\x1b\r\n\nnx\x7fo\ttab\n\xff\xf4"


@given(st.lists(st.integers(0, len(STREAM)), max_size=6))
def test_lines_are_the_same_however_the_bytes_are_cut(cuts):
    reader, ends = LineReader(), [0, *sorted(cuts), len(STREAM)]
    lines = [line for start, end in pairwise(ends) for line in reader.feed(STREAM[start:end])]
    assert lines == ["look", "ab", "", "no\ttab"]


def test_a_negotiation_that_never_ends_is_given_up():
    assert LineReader().feed(b"\xff\xfa" + b"\0" * 5000 + b"\nlook\n") == ["", "look"]


def test_no_part_of_an_overlong_line_is_run(wizard):
    assert wizard.type(";return 1;".ljust(MAX_LINE_BYTES)) == ["1"]
    warning, answer = wizard.type(";return 1;".ljust(MAX_LINE_BYTES + 1), ";return 2;")
    assert "longer than the limit" in warning
    assert answer == "2"


def test_the_suffix_comes_when_the_task_first_waits(wizard):
    wizard.type("PREFIX <", "SUFFIX >")
    assert wizard.type(";suspend(0); return 1;") == ["<", ">", "1"]
    assert wizard.type("nonsense") == ["<", "I couldn't understand that.", ">"]


def test_a_second_login_takes_the_player_over(moo, wizard):
    wizard.eval(define("user_reconnected", "notify(player, verb);", holder="#0"))
    other = moo.connect(None)
    assert other.type("#2") == ["*** Redirecting old connection to this port ***", "user_reconnected"]
    assert wizard.heard() == ["*** Redirecting connection to new port ***"]
    assert not wizard.open


def test_a_booted_player_is_gone_at_once_for_the_task_that_goes_on(moo, wizard):
    code = ";boot_player(player); $root.name = toliteral(connected_players()); return 1;"
    assert wizard.type(code, ";return 2;") == ["*** Disconnected ***"]
    assert moo.connect().eval("return $root.name;") == '"{}"'
    assert not wizard.open


def test_held_input_waits_but_out_of_band_lines_do_not(moo, wizard):
    wizard.eval(define("do_out_of_band_command", "notify(player, argstr);", holder="#0"))
    wizard.eval(
        'fork (1) set_connection_option(player, "hold-input", 0); endfork '
        'set_connection_option(player, "hold-input", 1);'
    )
    assert wizard.type(";return 1;", "#$#ping") == ["#$#ping"]
    moo.wait(1)
    assert wizard.heard() == ["1"]


def test_we_stop_reading_from_a_client_that_is_far_ahead(moo, wizard):
    wizard.connection.received((b" " * 999 + b"\n") * 100, moo.now)
    assert not wizard.listening
    moo.settle()
    assert wizard.listening


def test_one_who_never_logs_in_is_dropped(moo, wizard):
    stranger = moo.connect(None)
    moo.realm.drop_idlers(moo.now + 299)
    assert stranger.open
    moo.realm.drop_idlers(moo.now + 301)
    assert (stranger.heard(), stranger.open, wizard.open) == (["*** Timed-out waiting for login. ***"], False, True)


def test_a_full_server_turns_the_next_client_away(moo, wizard):
    moo.most_connections = 2
    last, extra = Client(moo), Client(moo)
    assert (last.open, extra.open, extra.heard()) == (True, False, ["*** The server is full; try again later. ***"])
    assert wizard.eval("return connected_players(1);") == f"{{{last.connection.player}, #2}}"


def test_an_object_with_no_connection_can_be_made_to_type(moo, wizard):
    wizard.eval(define("add", "this.name = this.name + argstr;", arguments='{"any", "none", "none"}'))
    code = 'o = create($root); for x in ({"a", "b"}) force_input(o, "add " + x); endfor force_input(o, "add c", 1);'
    assert wizard.eval(code + "return o in connected_players(1);") == "0"
    assert wizard.eval("return #4.name;") == '"cab"'
    assert not moo.realm.forced_input


def test_the_database_chooses_the_flush_command(moo, wizard, programmer):
    wizard.eval('add_property($server_options, "default_flush_command", "oops", {player, "r"});')
    assert moo.connect(str(programmer.connection.player)).type("oops") == [">> No pending input to flush..."]


@pytest.fixture
def starter():
    return Moo(loaded(dumped(Database(starter_world("sesame", "salt"), [], [])), warn=pytest.fail))


@pytest.mark.parametrize("line", ["connect wizard", "connect wizard SESAME", "connect wizard wrong", ";1"])
def test_the_starter_world_wants_the_password(starter, line):
    assert starter.connect(line).connection.player < 0


def test_the_starter_world_can_be_programmed(starter):
    wizard = starter.connect("connect wizard sesame")
    assert wizard.type(";1 + 1", ';"a;b"', ";x = 2; return x * 2;") == ["=> 2", '=> "a;b"', "=> 4"]
    wizard.type("@create lamp", "@verb lamp:rub this none none", "@property lamp.rubs")
    assert wizard.type(".program lamp:rub", "1 +;", ".")[1:] == [
        "Line 1:  syntax error",
        "1 error(s).",
        "Verb not programmed.",
    ]
    wizard.type(".program lamp:rub", "player:tell(this.rubs=this.rubs+1);", ".")
    assert wizard.type("rub lamp", "@list lamp:rub") == ["1", "1: player:tell(this.rubs = this.rubs + 1);"]


def test_the_starter_world_explains_mistakes_and_things_can_be_put_down(starter):
    wizard = starter.connect("connect wizard sesame")
    wizard.type("@create lamp")
    mistakes = wizard.type("@verb lamp:rub a b c", "@list lamp:rub", "@property lamp.name")
    assert [line.split()[0] for line in mistakes] == ["DOBJ", "lamp", "That"]
    assert wizard.type("drop lamp", ";#8.location", "take lamp", ";#8.location")[1::2] == ["=> #7", "=> #2"]


def test_players_of_the_starter_world_meet_and_keep_their_secrets(starter):
    wizard = starter.connect("connect wizard sesame")
    wizard.type("@newplayer Ada pw", "@password sesame other")
    ada = starter.connect("connect ada pw")
    assert ada.type('"hello', "look")[:2] == ['You say, "hello"', "The Well (#7)"]
    assert wizard.heard() == ["Ada has connected.", 'Ada says, "hello"']
    for attempt in (";#2.password", ';#2:set_password("x")', "@newplayer Eve pw", ".program #0:do_login_command"):
        assert any(word in ada.type(attempt)[0] for word in ("Permission denied", "Only wizards"))
    assert starter.connect("connect wizard other").connection.player == 2
