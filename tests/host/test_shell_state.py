"""The shell is like one terminal that is pasted into, and can be rebuilt from the changes that it reports."""

import os
import sys

import pytest

from stepwell.engine.effects.shell import ShellState, ShellVariable
from stepwell.engine.signals import Failure
from tests.host.rig import Rig

AWKWARD = 'a b\n\t\'"$(touch x)`\\ é \x01\x7f\x01\x01 \udcff\ndeclare -- forged="1"\n'

CARRIED = [
    ("x=1", "echo $x; printenv x || :", "1"),
    ("export x='a  b'", "printenv x", "a  b"),
    ("unset LANG", "echo ${LANG-gone}", "gone"),
    ("a=(1 '2 3' $'4\\n)')", 'printf "<%s>" "${a[@]}"', "<1><2 3><4\n)>"),
    ("a=([3]=c [7]=g)", "echo ${!a[@]} ${a[@]}", "3 7 c g"),
    ("declare -A m=(['a ]=b']=1 [$'\\'']='')", "echo ${#m[@]} ${m['a ]=b']}", "2 1"),
    ("declare -A m", "m[key]=1; echo ${!m[@]}", "key"),
    ("declare -i n=2", "n+=3; echo $n", "5"),
    ("t=1; declare -n ref=t", "ref=2; echo $t", "2"),
    ("readonly fixed=1", "(fixed=2) 2>/dev/null || echo $fixed", "1"),
    ("f() { cat <<E\n}\n$1\nE\n}", "f hi", "}\nhi"),
    ("f() { echo sub; }; export -f f", "bash -c f", "sub"),
    ("shopt -s extglob\0f() { case $1 in +(a)) echo as;; esac; }\0shopt -u extglob", "shopt -s extglob; f aa", "as"),
    ("alias greet='echo \"it'\\''s\"'", "greet me", "it's me"),
    ("mkdir 'a b' c; cd 'a b'; cd ../c", 'basename "$PWD"; cd - >/dev/null; basename "$PWD"', "c\na b"),
    ("cd /usr; pushd /etc; pushd /", "dirs", "/ /etc /usr"),
    ("umask 027", "umask", "0027"),
    (
        "set -f -o pipefail; shopt -s nullglob; shopt -u sourcepath",
        "echo *; shopt -q nullglob && ! shopt -q sourcepath",
        "*",
    ),
    ("set -eu", "[[ $- == *e* && $- == *u* ]] && echo strict", "strict"),
    ("set -a", "x=1; printenv x; env | grep -c __sw_ || :", "1\n0"),
    ("IFS=1; x=213", "echo $x", "2 3"),
    ("PATH=/nowhere", "echo $PATH", "/nowhere"),
    ("printf() { :; }; declare() { :; }; kill() { :; }; alias eval=false set=false", "echo fine", "fine"),
]


@pytest.mark.parametrize(
    ("commands", "probe", "expected"), CARRIED, ids=[case[0][:30].replace("\0", "") for case in CARRIED]
)
def test_state_carries_over_and_is_restored(bash, commands, probe, expected):
    for command in commands.split("\0"):
        bash.say(command)
    before = bash.shell
    assert bash.say(probe).rstrip("\n") == expected
    bash.restart()
    bash.shell = before
    assert bash.say(probe).rstrip("\n") == expected


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_any_bytes_survive_lending_reporting_and_restoring(tmp_path, locale):
    with Rig(tmp_path, {"LANG": locale}) as rig:
        changes = rig.run('copy=$lent; list=("$lent"); declare -A map=([k]=$lent)', {"lent": AWKWARD}).changes
        assert {name: value for name, (value, _) in changes.variables.items()} == {
            "copy": AWKWARD,
            "list": [AWKWARD],
            "map": {"k": AWKWARD},
        }
        rig.restart()
        rig.say('printf %s "$copy" "$list" "${map[k]}"')
        assert rig.shown == os.fsencode(AWKWARD) * 3
    assert not list(tmp_path.iterdir())


def test_changes_hold_neither_the_environment_nor_bash_itself(tmp_path):
    with Rig(tmp_path, {"API_TOKEN": "hunter2", "BASH_FUNC_given%%": "() { :; }"}) as rig:
        assert rig.run("echo $RANDOM $SECONDS | cat; [[ a =~ a ]]; given; sleep 0 & wait").changes == ShellState()
        assert rig.run("x=1").changes == ShellState({"x": ShellVariable("1")})
        assert rig.run("x=1").changes == ShellState()
        assert rig.run("unset x").changes == ShellState({"x": None})


def test_what_only_a_live_shell_has_carries_over(bash, tmp_path):
    bash.say("(exit 7) & set -- a b")
    assert bash.run("wait $!").status == 7
    assert bash.say("echo $? $2") == "7 b\n"
    bash.say("exec >log 2>&1 9>nine")
    assert bash.say("echo out; echo err >&2; echo 9 >&9") == ""
    assert bash.run("echo saved", capture=True).output == "saved\n"
    assert (tmp_path / "log").read_text() + (tmp_path / "nine").read_text() == "out\nerr\n9\n"


def test_a_virtual_environment_can_be_activated(bash, tmp_path):
    bash.say(f"{sys.executable} -m venv --without-pip env")
    assert bash.say(". env/bin/activate") == ""
    bash.restart()
    assert bash.say("command -v python") == f"{tmp_path}/env/bin/python\n"
    assert bash.say("deactivate; echo ${VIRTUAL_ENV-none}") == "none\n"


def test_a_profile_that_sets_the_prompt_does_no_harm(bash):
    assert bash.run("PS1=one PS2=two PS0=zero PROMPT_COMMAND='echo prompt'; false; echo no").failed
    assert bash.say("echo 'still!here'") == "still!here\n"


def test_tracing_shows_the_commands_and_none_of_ours(bash):
    bash.say("set -x")
    assert bash.say("echo a", {"token": "hunter2"}).lstrip("+") == " echo a\na\n"
    assert bash.run("false").failed
    assert bash.text.lstrip("+") == " false\n"


def test_the_history_file_is_left_alone(tmp_path):
    history = "ls\n" * 2000
    (tmp_path / ".bash_history").write_text(history)
    with Rig(tmp_path) as rig:
        rig.say("echo here")
        rig.enter("sh")
    assert (tmp_path / ".bash_history").read_text() == history


def test_lent_variables_are_seen_but_not_exported_or_reported(bash):
    bash.say("set -a; own=mine; declare -i number=1")
    lent = {"big": "x" * 200_000, "own": "theirs", "number": "a[$(touch x)]", "not a name": "1"}
    result = bash.run("echo ${#big} $own $number; printenv big || ls", lent)
    assert (bash.text, result.changes) == ("200000 theirs a[$(touch x)]\n", ShellState())
    assert bash.say("echo ${big-gone} $own $number") == "gone mine 1\n"


def test_a_lent_variable_that_a_command_changes_is_reported(rig):
    assert rig.run("n=$((n + 1))", {"n": "1"}).changes.variables == {"n": ShellVariable("2")}
    assert rig.say("echo $n", {"n": "1"}) == "1\n"
    assert rig.say("echo $n") == "2\n"


def test_lending_hides_the_environment_only_meanwhile(rig, tmp_path):
    assert rig.say("printenv HOME", {"HOME": "/lent"}) == "/lent\n"
    assert rig.say("printenv HOME") == f"{tmp_path}\n"


@pytest.mark.parametrize(("value", "reason"), [("2", "read-only"), ("a\0b", "NUL")])
def test_a_command_never_sees_another_value_than_it_was_lent(rig, value, reason):
    rig.say("readonly fixed=1")
    assert rig.say("echo unrelated", {"fixed": value}) == "unrelated\n"
    with pytest.raises(Failure, match=reason):
        rig.run("echo $fixed", {"fixed": value})


def test_a_fork_starts_from_a_copy(rig):
    rig.say("x=parent; cd /usr")
    parent, rig.shell = rig.shell, rig.shell.copy_for(2)
    assert rig.say("echo $x $PWD; x=child") == "parent /usr\n"
    rig.shell = parent
    assert rig.say("echo $x") == "parent\n"


@pytest.mark.parametrize("ending", ["kill -9 $$", "exec true", "builtin exit 3"])
def test_a_shell_that_died_is_replaced(bash, ending):
    bash.say("x=kept")
    with pytest.raises(Failure, match="ended with status") as death:
        bash.run(f"x=lost; echo last words; {ending}")
    assert death.value.may_have_run
    assert "last words" in bash.text
    assert bash.say("echo $x") == "kept\n"


def test_nothing_runs_in_the_wrong_directory(rig, tmp_path):
    rig.say("mkdir work; cd work")
    rig.restart()
    (tmp_path / "work").rmdir()
    for _ in range(2):
        with pytest.raises(Failure, match=r"did not run.*work"):
            rig.run("touch stray")
    assert rig.say("cd /usr && pwd") == "/usr\n"
    assert not (tmp_path / "stray").exists()


def test_a_directory_holds_for_one_command(bash, tmp_path):
    result = bash.run("pwd; x=1; false", directory="/usr")
    assert (bash.text, result.changes.directory, list(result.changes.variables)) == ("/usr\n", None, ["x"])
    assert bash.run("touch stray", directory="missing").failed
    assert bash.say("pwd", directory="~/.") == f"{tmp_path}\n"
    assert bash.say("pwd; ls") == f"{tmp_path}\n"


def test_a_missing_bash_or_directory_is_named(tmp_path):
    with Rig(tmp_path, {"PATH": "/nowhere"}) as rig, pytest.raises(Failure, match="cannot start bash"):
        rig.run("true")
    with Rig(tmp_path / "gone") as rig, pytest.raises(Failure, match="gone"):
        rig.run("true")


@pytest.mark.parametrize(
    ("command", "reported"), [(":", {}), ("v=first", {"v": ShellVariable("first")}), ("unset v", {"v": None})]
)
def test_a_variable_that_is_lent_anew_is_reported_only_if_the_command_changes_it(rig, command, reported):
    rig.run(":", {"v": "first"})
    result = rig.run(f'printf %s "$v"; {command}', {"v": "it's\n$(second)"})
    assert (rig.text, dict(result.changes.variables)) == ("it's\n$(second)", reported)


def test_a_shell_starts_whichever_descriptors_are_free(tmp_path):
    taken = [os.open(os.devnull, os.O_RDONLY)]
    try:
        while taken[-1] < 240:
            taken.append(os.dup(taken[0]))
            if taken[-1] > 215:
                with Rig(tmp_path) as rig:
                    assert rig.run("echo there", capture=True, timeout=10).output == "there\n"
    finally:
        for descriptor in taken:
            os.close(descriptor)
