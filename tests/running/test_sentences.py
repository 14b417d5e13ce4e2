import pytest

from tests.support import stepwell


def test_saved_output_meets_numbers_conditions_and_loops(run):
    done = run("""
        1. Run `printf '7\\n12\\n\\n30\\n'` and save as **sizes**.
        2. Set **limit** to `10`.
        3. For each **size** in `lines(sizes)`:
           - If `size > limit`, add `size` to **big**.
           - Otherwise, say "$size is small".
        4. Run `echo "$big"`.
        5. Expect `len(big) == 2`.
    """)
    assert (done.returncode, done.lines[-2:]) == (0, ["7 is small", '["12", "30"]'])


def test_a_block_saves_all_its_output_exactly(run):
    done = run("""
        ```bash
        printf a
        echo b
        echo noise >&2
        printf 'c\\n\\n'
        ```
        Save the output as **text**.

        Expect `text == "ab\\nc\\n"`.
    """)
    assert done.returncode == 0, done.stderr


def test_the_latest_write_wins_between_shell_and_sentences(run):
    done = run("""
        1. Set **n** to `1`.
        2. Run `n=$((n + 1)); hosts=(a b)`.
        3. Set **n** to `n * 10 + len(hosts)`.
        4. Run `echo $n`.
    """)
    assert done.lines == ["22"]


def test_a_call_has_its_own_variables_and_a_section_hands_its_own_down(run):
    done = run("""
        ## First
        1. Set **a** to `"outer"`.
        2. Follow [Helper](#helper) with **n** = `20` and save as **result**.

        ## Helper
        1. Say "helper sees $a".
        2. Set **a** to `"inner"`.
        3. Return `n + 1`.
        4. Say "never".

        ## Last
        Run `echo "$a $result ${n:-gone}"`.
    """)
    assert done.lines == ["helper sees outer", "outer 21 gone"]


def test_a_call_into_another_file(run, write):
    write("# Other\n\n## Double it\n\nReturn `n * 2`.\n", "other.md")
    done = run("""
        1. Follow [it](other.md#double-it) with **n** = `4` and save as **twice**.
        2. Say "$twice".
    """)
    assert done.lines == ["8"]


def test_endless_recursion_is_one_message_with_its_line(run):
    done = run("""
        Set **n** to `1`.

        Follow [Again](#again).

        ## Again
        Follow [Again](#again).
    """)
    assert done.returncode == 1
    assert done.stderr.count("nested more than 200 deep") == 1
    assert "book.md:6: calls are nested" in done.stderr


def test_recursion_within_the_limit(run):
    done = run("""
        Follow [Down](#down) with **n** = `199`.

        ## Down
        1. If `n > 0`, follow [Down](#down) with **n** = `n - 1`.
        2. Otherwise, say "bottom".
    """)
    assert (done.returncode, done.lines) == (0, ["bottom"])


def test_a_handler_takes_a_failure_in_a_call_and_its_result_is_unset(run):
    done = run("""
        1. Set **result** to `"old"`.
        2. Follow [Risky](#risky) and save as **result**.
        3. If that fails, say "rolled back".
        4. Expect `not defined(result)`.

        ## Risky
        1. Run `false`.
        2. Say "never".
    """)
    assert (done.returncode, done.lines) == (0, ["rolled back"])


def test_a_handler_takes_a_timeout(run):
    done = run('1. Run `sleep 60` for at most 0.2 seconds.\n2. If that fails, say "too slow".\n')
    assert (done.returncode, done.lines) == (0, ["too slow"])


def test_always_runs_after_an_abort_wherever_it_stands_and_sees_later_variables(run):
    done = run("""
        Always:
        - Say "outer $made".

        ## Work
        1. Set **made** to `"thing"`.
        2. Run `exit 3`.
        3. Always:
           - Say "inner".

        ## Later
        Say "never".
    """)
    assert (done.returncode, done.lines) == (1, ["inner", "outer thing"])
    assert "book.md:6: exit status 3" in done.stderr


def test_stop_ends_well_and_fail_does_not(run):
    assert run('1. Say "a".\n2. Stop.\n3. Say "b".\n').lines == ["a"]
    done = run('1. Set **n** to `2`.\n2. Fail "only $n left".\n')
    assert (done.returncode, "book.md:2: only 2 left" in done.stderr) == (1, True)


def test_a_failed_expectation_shows_the_values(run):
    done = run("1. Run `echo 97` and save as **used**.\n2. Expect `used < 95`.\n")
    assert (done.returncode, 'but used is "97"' in done.stderr) == (1, True)


def test_two_saved_numbers_compare_as_numbers(run):
    done = run('1. Run `a=100 b=90`.\n2. Expect `a > b and sorted([a, b]) == [b, a] and "b" > "a"`.\n')
    assert done.returncode == 0


def test_an_input_with_a_number_for_its_default_is_a_number(run):
    book = "---\ninputs:\n  limit: {default: 5}\n---\n1. Run `echo 100` and save as **n**.\n2. Expect `n > limit`.\n"
    assert run(book, "--var", "limit=90").returncode == 0


def test_wait_until_polls_while_a_background_step_works(run):
    done = run("""
        1. Run `touch log`.
        2. Start `sleep 0.3; echo ready >> log; echo finished` in the background as **job**.
        3. Wait until `grep ready log` succeeds, every 0.1 seconds, for at most 30 seconds.
        4. Wait for **job**.
    """)
    assert (done.returncode, sorted(done.lines)) == (0, ["finished", "ready"])


def test_wait_until_gives_up(run):
    done = run("Wait until `false` succeeds, every 0.1 seconds, for at most 0.3 seconds.\n")
    assert (done.returncode, "did not succeed within 0.3 s" in done.stderr) == (1, True)


def test_a_forked_section_has_a_copy_of_the_shell_and_fails_its_waiter(run):
    done = run("""
        1. Run `x=1; greet() { echo "hello $x"; }`.
        2. Start [Side](#side) in the background as **side**.
        3. Wait for **side**.
        4. If that fails, run `greet`.

        ## Side
        1. Run `x=2; greet`.
        2. Run `false`.
    """)
    assert (done.returncode, done.lines) == (0, ["hello 2", "hello 1"])


def test_stop_ends_a_background_command(run):
    done = run("""
        1. Start `sh -c 'echo $$ > pid; exec sleep 600'` in the background as **job**.
        2. Wait until `test -s pid` succeeds, every 0.05 seconds, for at most 30 seconds.
        3. Stop **job**.
        4. Run `! kill -0 $(cat pid) 2>/dev/null && echo gone`.
    """)
    assert done.lines == ["gone"]


def test_output_is_never_expanded(run, folder):
    done = run("""
        1. Run `echo '$(touch x) $other'` and save as **text**.
        2. Set **other** to `1`.
        3. Say "$text".
        4. Run `echo "$text"`.
    """)
    assert done.lines == ["$(touch x) $other"] * 3
    assert not (folder / "x").exists()


def test_fence_attributes(run, folder):
    (folder / "sub/deeper").mkdir(parents=True)
    done = run("""
        ```sh { cwd=sub }
        cd deeper
        basename "$PWD"
        ```
        ```sh {"retries": 1}
        test -e second || { touch second; false; }
        ```
        ```sh { name=extra excludeFromRunAll=true }
        echo extra
        ```
        ```python { interpreter=python3 }
        print(6 * 7)
        ```
    """)
    assert (done.returncode, done.lines) == (0, ["deeper", "42"])
    assert (folder / "second").exists()
    assert run((folder / "book.md").read_text(), "--only", "extra").lines == ["extra"]


def test_wait_for_covers_every_task_that_a_loop_started_under_the_name(run):
    done = run("""
        1. For each **n** in `[3, 0]`:
           - Start `echo $n; exit $n` in the background as **job**.
        2. Wait for **job**.
    """)
    assert (done.returncode, sorted(done.lines)) == (1, ["0", "3"])
    assert "The task failed at book.md:2: exit status 3" in done.stderr
    assert "book.md:3: job failed at book.md:2: exit status 3" in done.stderr


def test_a_task_that_was_waited_for_does_not_fail_the_next_round(run):
    done = run("""
        1. For each **n** in `[3, 0]`:
           1. Start `exit $n` in the background as **job**.
           2. Wait for **job**.
           3. If that fails, say "failed $n".
    """)
    assert (done.returncode, done.lines) == (0, ["failed 3"])


def test_a_task_that_the_end_of_the_run_stops_is_named(run):
    done = run("1. Start `sleep 600` in the background as **job**.\n2. Run `true`.\n")
    assert "[job] The task was stopped before its end." in done.stderr


def test_a_remembered_value_does_not_stand_in_for_one_that_a_step_failed_to_give(run, folder):
    book = """
        1. Run `cat level` and save as **used**.
        2. If that fails, run `echo "[$used]"`.
        3. Expect `used < 90`.
        4. Remember **used**.
    """
    (folder / "level").write_text("5\n")
    assert run(book).returncode == 0
    (folder / "level").unlink()
    done = run(book)
    assert (done.returncode, done.lines[-1]) == (1, "[]")
    assert "used is not set, since the step that sets it failed or was skipped" in done.stderr


@pytest.mark.parametrize(
    ("flags", "said"), [((), "gentle"), (("--var", "force=No"), "gentle"), (("--var", "force=yes"), "hard")]
)
def test_an_input_that_says_no_does_not_hold(run, flags, said):
    book = '---\ninputs:\n  force: {default: false}\n---\n1. If `force`, say "hard".\n2. Otherwise, say "gentle".\n'
    assert run(book, *flags).lines == [said]


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("[ -f missing ] && echo no", 0),
        ("echo a | grep -q b && echo no", 0),
        ("command -v no-such-tool >/dev/null 2>&1 && echo no", 0),
        ("for n in 1; do test -d missing && echo no; done", 0),
        ("true && grep b <<<a", 0),
        ("[ -d / ] && false", 1),
        ("false && echo no", 1),
        ("cat missing && grep b <<<a", 1),
        ("cd missing && grep b <<<a", 1),
        ("false && echo no | sort", 1),
    ],
)
def test_only_a_false_test_before_and_is_no_failure(run, command, status):
    assert run(f"```bash\n{command}\n```\n").returncode == status


def test_a_change_after_a_skipped_cd_comes_with_a_warning(run):
    done = run("1. Run `cd missing`.\n2. Run `touch made`.\n", "--on-error", "skip")
    assert "The change of directory or context at line 1 did not happen." in done.stderr


def test_a_resume_with_read_only_never_retries_a_change(run, folder):
    run("```bash\necho once >> log; false\n```\n")
    done = stepwell("resume", "--read-only")
    assert (done.returncode, (folder / "log").read_text()) == (2, "once\n")


def test_a_misspelt_var_is_pointed_out(run):
    done = run(
        "```bash\necho <pod name> ${dry_run:-}\n```\n",
        *("--var", "Pod-Name=a", "--var", "dry_run=1", "--var", "dryrun=1"),
    )
    assert [line.strip() for line in done.stderr.splitlines() if "matches nothing" in line] == [
        "--var dryrun matches nothing in book.md."
    ]


def test_a_resume_says_when_it_leaves_an_edit_of_the_file_aside(run, write):
    run("Run `false`.\n")
    assert "--reload" not in stepwell("resume").stderr
    write("Run `true`.\n")
    assert "--reload" in stepwell("resume").stderr


@pytest.mark.parametrize("flag", ["--on", "--only", "--from"])
def test_an_empty_host_or_part_runs_nothing(run, flag):
    done = run("Run `echo ran`.\n", flag, "")
    assert (done.returncode, done.lines, f"{flag} is empty" in done.stderr) == (2, [], True)


def test_a_part_warns_of_the_moves_before_it_that_it_leaves_out(run):
    done = run("1. Run `cd /usr`.\n2. Run `pwd`.\n3. Run `cd /var`.\n", "--only", "2")
    assert ("cd /usr" in done.stderr, "cd /var" in done.stderr) == (True, False)
