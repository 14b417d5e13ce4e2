"""With nobody there, nothing is guessed."""

import json
import os

import pytest

from tests.support import stepwell

RISKS = """
    ```bash
    echo reading
    ```
    ```bash
    touch made
    ```
    ```bash
    rm made
    ```
"""


@pytest.mark.parametrize(
    ("flags", "status", "left", "words"),
    [
        ((), 3, False, ["book.md:5", "--yes"]),
        (("--yes",), 3, True, ["book.md:8", "--confirm never"]),
        (("--yes", "--answer", "8=yes"), 0, False, []),
        (("--yes", "--answer", "8=no"), 0, True, []),
        (("--confirm", "never"), 0, False, []),
        (("--read-only",), 0, False, ["touch made", "rm made"]),
    ],
)
def test_consent(run, folder, flags, status, left, words):
    done = run(RISKS, *flags, consent=())
    assert (done.returncode, done.lines, (folder / "made").exists()) == (status, ["reading"], left)
    assert all(word in done.stderr for word in words)


def test_read_only_stops_at_a_change_of_directory_that_it_would_skip(run):
    done = run("```bash\nmkdir work\ncd work\n```\n```bash\necho after\n```\n", "--read-only")
    assert (done.returncode, done.lines) == (3, [])


@pytest.mark.parametrize(
    ("book", "flags"),
    [
        ("If the pod is restarting, run this:\n\n```bash\necho ran\n```\n", ("--answer", "4=yes")),
        ("# T\n\n## Rollback\n\n```bash\necho ran\n```\n", ("--answer", "rollback=yes")),
        ("It gives errors.\n\n```\necho ran\n```\n", ("--run-doubtful",)),
    ],
)
def test_questions_wait_whatever_the_consent(run, book, flags):
    waiting = run(book)
    assert (waiting.returncode, waiting.lines, "--assume no" in waiting.stderr) == (3, [], True)
    assert run(book, *flags).lines == ["ran"]
    declined = run(book, "--assume", "no")
    assert (declined.returncode, declined.lines) == (0, [])


def test_a_manual_step_is_awaited_or_printed(run):
    book = "1. Tell the channel.\n2. Run `echo told`.\n"
    assert run(book).returncode == 3
    done = run(book, "--yes")
    assert (done.lines, "Tell the channel." in done.stderr) == (["told"], True)


def test_an_answer_for_no_place_is_refused_before_anything_runs(run):
    done = run(RISKS, "--answer", "nowhere=yes")
    assert (done.returncode, done.lines) == (2, [])


def test_skipping_a_failure_leaves_the_rest_of_its_block(run):
    done = run("```bash\ncd /nowhere\necho wrong place\n```\n```bash\necho next\n```\n", "--on-error", "skip")
    assert (done.returncode, done.lines[1:]) == (0, ["next"])
    assert "1 failed" in done.stderr


@pytest.mark.parametrize(
    "before",
    [
        "Run `false` and save as **dir**.\n\n```bash\n",
        "```bash\ndir=$(false)\n```\n```bash\n",
        "```bash\ndir=$(true)\n```\n```bash\n",
        "```bash\ndir=$(true)\n",
        "1. If `1 > 2`, set **dir** to `1`.\n\n```bash\n",
    ],
)
def test_a_change_that_uses_a_missing_value_is_a_question(run, folder, before):
    done = run(f'{before}touch "made$dir"\n```\n', "--on-error", "skip")
    assert (done.returncode, "$dir" in done.stderr, (folder / "made").exists()) == (3, True, False)


def test_destroying_after_a_failed_cd_is_a_question(run, folder):
    done = run("```bash\ncd /nowhere\n```\n```bash\nrm book.md\n```\n", "--on-error", "skip")
    assert (done.returncode, "line 2 did not happen" in done.stderr, (folder / "book.md").exists()) == (3, True, True)


def test_missing_inputs_are_listed_before_step_one_and_resume_takes_them(run):
    done = run("```bash\necho first\n```\n```bash\necho <pod name> $SPACE\n```\n")
    assert (done.returncode, done.lines) == (3, [])
    assert all(name in done.stderr for name in ("pod name", "SPACE"))
    resumed = stepwell("resume", "--var", "pod_name=web", "--var", "SPACE=prod")
    assert resumed.stdout == "first\nweb prod\n"


def test_the_environment_fills_variables_and_never_placeholders(run, monkeypatch):
    monkeypatch.setenv("SPACE", "prod")
    assert run("```bash\necho $SPACE\n```\n").lines == ["prod"]
    assert run("```bash\necho $SPACE <SPACE>\n```\n").returncode == 3


def test_a_placeholder_named_like_a_variable_leaves_that_alone(run):
    assert run("```bash\nbasename <PATH>\n```\n", "--var", "PATH=/a/b").lines == ["b"]


@pytest.mark.parametrize("word", ["<value>", '"<value>"', "'<value>'"])
def test_a_value_stays_one_literal_word(run, folder, word):
    value = """a b; $(touch x) `touch x` 'q' "d" \\"""
    assert run(f"```bash\nprintf '[%s]\\n' {word}\n```\n", "--var", f"value={value}").lines == [f"[{value}]"]
    assert not (folder / "x").exists()


def test_a_value_that_another_shell_would_read_is_a_question(run, folder):
    book = "```bash\nsh -c 'echo <value>'\n```\n"
    assert run(book, "--var", "value=plain").lines == ["plain"]
    assert run(book, "--var", "value=a; touch x").returncode == 3
    assert not (folder / "x").exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", '# note\r\nexport V="1.10"\r\nW=no # why\r\n'),
        ("v.json", '\ufeff{"V": 1.10, "W": "no"}'),
        ("v.YAML", "V: 1.10\nW: no\n"),
    ],
)
def test_values_from_a_file_keep_their_spelling(run, folder, name, text):
    (folder / name).write_bytes(text.encode())
    assert run("```bash\necho $V $W\n```\n", "--var-file", name).lines == ["1.10 no"]


@pytest.mark.parametrize(
    ("name", "text"), [(".env", "A=1\nwhat is this\n"), ("v.json", "{\n,}"), ("v.yml", "a: 1\n b: [")]
)
def test_a_bad_file_of_values_is_refused_with_its_line(run, write, name, text):
    done = run(RISKS, "--var-file", write(text, name))
    assert (done.returncode, done.lines, f"{name}:2:" in done.stderr) == (2, [], True)


PARTS = """
    # Parts
    ## One
    Run `NAME=one; echo 1`.
    ## Two
    Run `echo 2 $NAME`.
    ### Deeper
    Run `echo 3`.
    ## Rollback
    Run `echo 4`.
"""


def test_only_and_from_turn_what_they_omit_into_inputs(run):
    assert run(PARTS, "--only", "two").returncode == 3
    assert run(PARTS, "--only", "two", "--var", "NAME=x").lines == ["2 x", "3"]
    assert run(PARTS, "--only", "Rollback").lines == ["4"]
    assert run(PARTS, "--from", "deeper", "--assume", "no").lines == ["3"]


def test_a_printed_program_runs(write, folder):
    plan = stepwell("plan", "--json", write("Run `echo planned`.\n")).stdout
    assert json.loads(plan)["program"]
    assert stepwell("run", write(plan, "plan.json")).stdout == "planned\n"


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        (None, "book.md: no such file"),
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "binary"),
        (b"---\na: [\n---\n# T\n", "book.md:"),
        (b"Run `echo first`.\n\n```bash\ncat <<EOF\ntext\n```\n", "book.md:4"),
        (b"Run `echo first`.\n\nExpect `1 <`.\n", "book.md:3"),
    ],
)
def test_bad_input_is_one_line_and_nothing_runs(folder, raw, words):
    if raw is not None:
        (folder / "book.md").write_bytes(raw)
    done = stepwell("run", "book.md")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr


def test_piped_words_are_plain_and_apart_from_output(run):
    done = run("# Title\n\n## Look\n\nSee what is there:\n\n```bash\necho out\n```\n\nRun `true`.\n")
    assert done.stdout == "out\n"
    assert "\x1b" not in done.stderr
    assert all(part in done.stderr for part in ("Look", "step 1 of 2", "See what is there", "$ echo out", "2 done"))


def test_fences_share_variables_and_are_rated_as_they_act(run, folder):
    book = """
        Run `who=world`.

        ```neuro
        \\silent \\set[greeting=hello ${who}]
        \\bash touch made
        ```

        ```moo
        size = length(greeting);
        ```

        Say "$greeting $size".
    """
    assert (run(book, consent=()).returncode, (folder / "made").exists()) == (3, False)
    assert (run(book, "--yes", consent=()).lines, (folder / "made").exists()) == (["hello world 11"], True)


def test_a_command_reaches_the_shell_as_written_whatever_the_locale(run):
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert (
        run("Run `echo héllo →` and save as **said**.\n\nRun `echo $said`.\n", env=ascii_only).lines == ["héllo →"] * 2
    )


def test_a_call_to_a_missing_file_is_announced_before_the_first_step(run):
    said = run("1. Run `true`.\n2. Follow [the rest](rest.md).\n").stderr
    assert said.index("book.md:2: broken link") < said.index("step 1")


@pytest.mark.parametrize("use", ["echo $((x + 1))", "```\n```bash\n[[ $x -gt 1 ]]"])
def test_output_that_arithmetic_would_run_is_a_question(run, folder, use):
    (folder / "count").write_text("a[$(touch made)]")
    done = run(f'```bash\nx=$(cat count)\n[ -n "${{x}}" ] && echo read\n{use}\n```\n')
    assert (done.returncode, done.lines, (folder / "made").exists()) == (3, ["read"], False)


@pytest.mark.parametrize(
    ("command", "own", "given"),
    [
        ('ZONE="live"; echo $ZONE', "live", "test"),
        ("ZONE=live printenv ZONE", "live", "test"),
        ("export ZONE=$(echo live)\necho $ZONE", "live", "test"),
        ('a=li\nZONE="${a}ve"\necho $ZONE', "live", "test"),
        ("ZONE=${ZONE:-live}-1\necho $ZONE", "live-1", "test-1"),
    ],
)
def test_a_given_value_beats_the_pages_assignment_however_that_is_written(run, command, own, given):
    book = f"```bash\n{command}\n```\n"
    assert (run(book).lines, run(book, "--var", "ZONE=test").lines) == ([own], [given])


@pytest.mark.parametrize(("flags", "status"), [((), 3), (("--assume", "no"), 1), (("--answer", "2=yes"), 0)])
def test_a_run_goes_past_a_check_that_it_could_not_read_only_on_a_yes(run, folder, flags, status):
    done = run("1. Set **used** to `99`.\n2. Assert `used < 90`.\n3. Run `touch made`.\n", *flags, consent=["--yes"])
    assert (done.returncode, (folder / "made").exists()) == (status, status == 0)


@pytest.mark.parametrize(
    ("sentence", "status"),
    [
        ("Expect each node to make a `lock` file.", 0),
        ("Expect `pods` to be slow.", 3),
        ("Expect `used` > 90.", 2),
        ("If `1 < 2`, expect `x` to hold.", 3),
    ],
)
def test_expect_in_plain_english_does_not_keep_a_page_from_running(run, sentence, status):
    assert run(f"{sentence}\n\n1. Run `true`.\n", consent=["--yes"]).returncode == status
