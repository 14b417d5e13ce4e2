"""A failure is a failure, and what is none is not."""

import pytest

# The command, its top-level pipeline, its status, and all that it shows.
FAILURES = [
    ("false", ("false",), 1, ""),
    ("false; echo no", (), 1, ""),
    ("cd missing 2>/dev/null; echo no; echo $?", (), 1, ""),
    ("false; x=$(true)$?; echo no", (), 1, ""),
    ("false; echo $?; false; echo no", (), 1, ""),
    ("for i in 1 2; do echo $i; (exit 4); done", (), 4, "1\n"),
    ("if true; then false; echo no; fi", (), 1, ""),
    ("f() { return 3; }; f; echo no", (), 3, ""),
    ("x=$(exit 5); echo no", (), 5, ""),
    ("false | cat", ("false", "cat"), 1, ""),
    ("(exit 3) | grep x", ("", "grep"), 3, ""),
    ("echo a | grep -q b", ("echo", "grep -q"), 1, ""),
    ("grep -s x missing", ("grep",), 2, ""),
    ("for i in 1; do grep -iq b <<<a; echo no; done", (), 1, ""),
    ("true && false", (), 1, ""),
    ("! true", (), 1, ""),
    ("cd missing 2>/dev/null && echo no", (), 1, ""),
    ("missing-program 2>/dev/null && echo no", (), 127, ""),
    ("{ echo ${unset:?}; echo no; } 2>/dev/null", (), 1, ""),
    ("{ set -u; echo $unset\necho no; } 2>/dev/null", (), 1, ""),
    ("set -e; f() { false; echo no; }; f", (), 1, ""),
    ("set -euo pipefail; for i in 1; do false | cat; echo no; done", (), 1, ""),
    ("trap 'echo trapped' ERR; false", (), 1, "trapped\n"),
    ("f() { while :; do exit 6; done; }; f; echo no", (), 6, ""),
    ("false || exit", (), 1, ""),
    ("sh -c 'kill -INT $$'; echo no", (), 130, None),
    ("if then", (), 2, None),
    ("echo 'unclosed", (), 2, None),
    ("cat <<EOF\nunclosed", (), 2, None),
]
SUCCESSES = [
    ("", (), ""),
    ("# only a comment", (), ""),
    ("printf 'no newline' \\", (), "no newline"),
    ("cat <<'EOF'\n$a !b \\\n\tc\nEOF", ("cat",), "$a !b \\\n\tc\n"),
    ("[ -f missing ] && echo no", (), ""),
    ('ls missing >/dev/null 2>&1; echo "rc ${?}"', (), "rc 2\n"),
    ("for i in 1 2; do\n  false\n  if (( $? )); then echo $i; fi\ndone", (), "1\n2\n"),
    ("false || echo rescued", (), "rescued\n"),
    ("if yes | grep -q y; then echo found; fi", (), "found\n"),
    ("if false | false; then :; fi", (), ""),
    ("while read line; do echo $line; done <<<a", (), "a\n"),
    ("yes | head -1", ("yes", "head"), "y\n"),
    ("f() { false; echo on; }; f", (), "on\n"),
    ("echo 'false; echo on' >lib; . ./lib", (), "on\n"),
    ("echo $(false; echo on) $(exit 3; echo no)", (), "on\n"),
    ("(exit 3) || echo $?; exit 0 | cat; echo on", (), "3\non\n"),
    ("false | cat &", ("false", "cat"), ""),
    ("echo a; echo b >&2; echo c", (), "a\nb\nc\n"),
]
EMPTY_SEARCHES = [
    ("grep b <<<a", ("grep",)),
    ("echo a | grep b | sort", ("echo", "grep", "sort")),
    ("for i in 1 2; do echo a | grep b; done", ()),
    ("count=$(echo a | grep -c b)", ()),
]


def test_failures(bash):
    for command, pipeline, status, shown in FAILURES:
        result = bash.run(command, pipeline=pipeline)
        assert (result.failed, result.status) == (True, status), command
        assert bash.text == shown or (shown is None and "no\n" not in bash.text), command
        assert bash.say("set +euo pipefail; echo alive") == "alive\n", command


def test_successes(bash):
    for command, pipeline, shown in SUCCESSES:
        result = bash.run(command, pipeline=pipeline)
        assert (result.failed, result.exited, bash.text) == (False, False, shown), command


def test_a_grep_that_matches_nothing_is_noted(bash):
    for command, pipeline in EMPTY_SEARCHES:
        result = bash.run(command, pipeline=pipeline)
        assert (result.failed, result.note) == (False, "grep matched nothing"), command


def test_strict_mode_forgives_the_same_at_the_top_level(bash):
    bash.say("set -euo pipefail")
    bash.say("yes | head -1", pipeline=("yes", "head"))
    bash.say("echo a | grep b | sort", pipeline=("echo", "grep", "sort"))
    bash.say("[ -f missing ] && echo no")
    assert bash.run("false | cat", pipeline=("false", "cat")).note == "stage 1 of the pipeline (false) failed"


@pytest.mark.parametrize("status", [0, 3])
def test_exit_ends_the_step_and_keeps_its_changes(bash, status):
    bash.say("trap 'echo too early' EXIT")
    result = bash.run(f"x=1; for i in 1 2; do exit {status}; done; x=2")
    assert (result.exited, result.status, result.failed, bash.text) == (True, status, bool(status), "")
    assert bash.say("echo $x") == "1\n"


def test_a_steps_own_traps_last_for_one_command(bash):
    bash.say("trap 'echo trapped' ERR; trap '' INT")
    assert bash.run("false; echo no").failed
    assert bash.text == ""
