import sys
from importlib.resources import files
from pathlib import Path

import pytest

from stepwell.commands import LineLanguage, command, stdlib
from stepwell.engine.effects.models import CallModel, ModelReply, Usage
from stepwell.engine.effects.system import RunProcess
from stepwell.engine.places import Source
from tests.commands.rig import ScriptRig, run, script

REPLY = ModelReply("A reply.", Usage(1, 1, None, "local:x"))


def test_display_only_stores_only_where_it_is_told():
    rig = run(r"\echo a", r"\echo[display_only=1] b", r"\echo[display_only=1, to=x] c", r"\echo[silent, to=y] d")
    assert (rig.lines, rig["_output"], rig["x"]) == (["a", "b", "c", "d"], "a", "c")


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        (r'\echo-json[indent=0] {"b": 1.0, "a": ["é", 2.5]}', '{"a":["é",2.5],"b":1}\n'),
        (r"\echo-json[indent=-3] [1]", "[\n  1\n]\n"),
        (r"\echo-json", "Error: No JSON data provided\n"),
        (r'\echo-json "\ud800"', '"\ufffd"\n'),
    ],
)
def test_echo_json(line, printed):
    assert run(line).printed == printed


@pytest.mark.parametrize("text", ["{", "NaN", "1e999", "[" * 5000], ids=len)
def test_echo_json_never_fails(text):
    rig = run(rf"\echo-json {text}")
    assert rig.lines[0].startswith("Error: Invalid JSON - ")
    assert (rig.lines[1], rig.error) == (f"Original input: {text}", None)


def test_bash_prints_both_streams_and_fails_with_the_second():
    rig = run(r"\bash echo out; echo warned >&2", r"\bash read x; echo why >&2; exit 3")
    assert (rig.lines, rig.error) == (["out", "Error: warned", "Error: why", "Exit status: 3"], "why")


def test_bash_has_a_time_limit_only_when_given_one():
    rig = run(r"\bash[timeout=soon] true", r"\bash[timeout=0.1] sleep 60")
    assert [effect.timeout for effect in rig.asked(RunProcess)] == [None, 0.1]
    assert "timed out" in rig.error


def test_what_bash_printed_before_its_time_ran_out_is_kept():
    rig = run(r"\echo[silent=true] stale", r"\bash[timeout=2] echo so far; sleep 60")
    assert (rig.lines, rig["_output"], rig.error) == (["so far"], "so far", "bash timed out after 2 s")


def test_the_user_and_the_home_follow_the_environment():
    assert run(r"\set-env[HOME=/elsewhere, LOGNAME=bob]", r"\echo ${@user} ${@home}")["_output"] == "bob /elsewhere"


@pytest.mark.parametrize(
    ("options", "text"),
    [("", "a\nb\nc\n"), ("start=2", "b\nc"), ("start=2, lines=1", "b"), ("start=9", ""), ("lines=x", "a\nb\nc\n")],
)
def test_cat(options, text):
    Path("f").write_text("a\nb\nc\n")
    assert run(rf"\cat[{options}] f")["_output"] == text


@pytest.mark.parametrize(("path", "cause"), [("", "required"), ("no", "no such"), (".", "folder"), ("bin", "binary")])
def test_cat_says_why_it_cannot(path, cause):
    Path("bin").write_bytes(b"\xff\x01")
    assert cause in run(rf"\cat {path}").error


def test_write():
    rig = run(r"\write[file=a/b] é\n", r"\write[file=a/b, mode=APPEND] c", r"\write[file=a/b, mode=x] d")
    assert rig.lines == ["Wrote 4 bytes to 'a/b'", "Appended 1 bytes to 'a/b'"]
    assert (Path("a/b").read_text(), rig.error) == (r"é\nc", "invalid mode 'x': use overwrite or append")


def test_assert_equal():
    rig = run(r"\assert-equal[expect=, actual=]", r"\assert-equal[expect=a, actual=b]")
    assert (rig["_assert_result"], rig.error) == ("FAIL", "assertion failed: expected 'a' but got 'b'")
    assert "required" in run(r"\assert-equal[expect=a]").error


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_script_saved_on_windows_reads_like_any_other(encoding):
    Path("x.neuro").write_bytes("\\echo é\r\n%% note\r\n\\echo b\r\n".encode(encoding))
    assert run(r"\x.neuro").lines == ["é", "b"]


def test_every_command_has_help():
    listing = run(r"\help").printed
    for found in LineLanguage().registry.all():
        assert found.summary
        assert found.summary in listing
        assert found.summary in run(rf"\help[{found.name}]").printed
    assert run(r"\help no").error == "unknown command: no"


def test_every_bundled_script_is_listed():
    shipped = {file.name for file in files(stdlib).iterdir() if file.name.endswith(".neuro")}
    assert shipped == {f"{name}.neuro" for name in stdlib.SCRIPTS}


def test_require():
    assert run(r"\require bash sh").error is None
    assert run(r"\require bash no-such-tool ${more}", more="* $(x)").error == "not installed: no-such-tool * $(x)"


def test_retry_stops_at_the_first_success():
    assert run(r"\retry \bash echo >>n; [ $(wc -l <n) = 2 ]").error is None
    assert Path("n").read_text() == "\n\n"


def test_why_and_summarize_send_their_subject():
    Path("log").write_text("disk full")
    rig = run(r"\why", r"\try \no", r"\why", r"\summarize log", replies=[REPLY] * 2)
    why, summary = (call.turns[-1].content for call in rig.asked(CallModel))
    assert rig.lines == ["The last command did not fail."]
    assert why.endswith("unknown command: no")
    assert summary.endswith("disk full")


def test_a_builtin_comes_before_a_bundled_script():
    rig = ScriptRig(builtins=[command("retry")(lambda call: call.print("mine"))])
    assert rig.run(Source("neuro", r"\retry")).lines == ["mine"]


def test_another_package_can_add_commands(tmp_path, monkeypatch):
    code = "shout = command('shout')(lambda call: call.report(call.text.upper()))"
    script("loud_plugin.py", "from stepwell.commands import command", code)
    script("loud-1.dist-info/METADATA", "Name: loud", "Version: 1")
    script(
        "loud-1.dist-info/entry_points.txt", "[stepwell.commands]", "shout = loud_plugin:shout", "broken = nowhere:x"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert run(r"\echo a").lines == ["a"]
    assert "loud_plugin" not in sys.modules
    rig = run(r"\shout hi", r"\help", r"\broken")
    assert rig.lines[0] == "HI"
    assert r"\shout" in rig.printed
    assert "cannot be loaded" in rig.error
