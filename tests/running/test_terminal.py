"""A person at a real pseudo-terminal."""

import pexpect


def answer(child, prompt, reply):
    child.expect_exact(prompt)
    child.sendline(reply)


def status(child):
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_consent_shows_values_and_all_still_asks_before_destroying(terminal, folder):
    book = "```bash\ntouch $NAME <other>\n```\n```bash\ntouch third\n```\n```bash\nrm third\n```\n"
    child = terminal(book, "--var", "NAME=first")
    answer(child, "<other>: ", "a b")
    child.expect_exact("$ touch first 'a b'")
    answer(child, "quit: ", "")
    answer(child, "quit: ", "all")
    child.expect_exact("destroy: run it?")
    answer(child, "quit: ", "n")
    assert status(child) == 0
    assert {path.name for path in folder.iterdir()} == {"book.md", "first", "a b", "third"}


def test_quit_runs_nothing_more(terminal, folder):
    child = terminal("Run `touch made`.\n")
    answer(child, "quit: ", "q")
    assert (status(child), (folder / "made").exists()) == (1, False)


def test_a_command_is_edited_before_it_runs(terminal, folder):
    child = terminal("Run `touch made`.\n")
    answer(child, "quit: ", "e")
    answer(child, "touch made", "-too")
    assert (status(child), [path.name for path in folder.glob("made*")]) == (0, ["made-too"])


def test_control_sequences_cannot_disguise_a_command(terminal):
    child = terminal("```bash\ntouch 'x\x1b[2K\x1b[1Gls \u202e'\n```\n")
    child.expect_exact("quit: ")
    assert r"touch 'x\x1b[2K\x1b[1Gls \u202e'" in child.before
    assert "\x1b" not in child.before


def test_a_failure_is_described_and_retry_repeats_only_that_command(terminal, folder):
    child = terminal("```bash\necho once >> log\ncat needed\necho after >> log\n```\n", "--yes")
    child.expect_exact("book.md:3: exit status 1")
    child.expect_exact("$ cat needed")
    child.expect_exact("| cat: needed: No such file")
    (folder / "needed").touch()
    answer(child, "abort: ", "r")
    assert (status(child), (folder / "log").read_text()) == (0, "once\nafter\n")


def test_edit_and_retry(terminal):
    child = terminal("```bash\necho a\nfalse\necho c-$x\n```\n", "--var", "x=1")
    answer(child, "abort: ", "edit")
    answer(child, "false", " || x=2")
    child.expect_exact("c-2")
    assert status(child) == 0


def test_a_typed_result_is_saved(terminal):
    child = terminal('1. Run `false` and save as **n**.\n2. Say "got $n".\n')
    answer(child, "abort: ", "m")
    answer(child, "result: ", "42")
    child.expect_exact("got 42")
    assert status(child) == 0


def test_ctrl_c_stops_the_command_and_then_leaves_the_run(terminal):
    child = terminal("Run `echo go-$((1+1)); sleep 600`.\n\nRun `echo go-$((1+2)); sleep 600`.\n")
    child.expect_exact("go-2")
    child.sendintr()
    answer(child, "abort: ", "s")
    child.expect_exact("go-3")
    child.sendintr()
    child.expect_exact("abort: ")
    child.sendintr()
    child.expect_exact("stepwell resume")
    assert status(child) == 130


def test_commands_get_the_terminal(terminal):
    child = terminal('```bash\nread -p "Name$((1+1))? " name\necho "hi $name"\n```\n', "--yes")
    answer(child, "Name2? ", "Ada")
    child.expect_exact("hi Ada")
    assert status(child) == 0


def test_a_placeholder_is_asked_once_in_a_section_and_offered_again_in_the_next(terminal):
    child = terminal("# T\n## A\nRun `echo a-<pod>`.\n\nRun `echo b-<pod>`.\n## B\nRun `echo c-<pod>`.\n")
    answer(child, "<pod>: ", "web")
    child.expect_exact("b-web\r\n")
    answer(child, "<pod> [web]: ", "")
    child.expect_exact("c-web\r\n")
    assert status(child) == 0


def test_one_answer_covers_a_sections_doubtful_reads(terminal):
    child = terminal("It gives errors.\n\n```\necho one\n```\n\nMore errors.\n\n```\necho two\n```\n")
    answer(child, "quit: ", "y")
    child.expect_exact("2 done")
    assert status(child) == 0


def test_ask_and_a_manual_step(terminal):
    child = terminal('1. Ask "Which volume?" and save as **volume**.\n2. Tell the channel.\n3. Say "on $volume".\n')
    answer(child, "Which volume?: ", "data")
    child.expect_exact("Done?")
    answer(child, "quit: ", "y")
    child.expect_exact("on data")
    assert status(child) == 0


def test_a_long_step_shows_its_time_and_commands_are_highlighted(terminal):
    child = terminal('Run `echo "text"; sleep 600`.\n', NO_COLOR="")
    child.expect(r'\x1b\[\d+m"text"')
    assert child.expect(r"running for \d") == 0


def test_the_key_for_abort_does_not_consent_to_destroying(terminal, folder):
    (folder / "kept").touch()
    child = terminal("Run `rm kept`.\n")
    for key in "aq":
        child.expect_exact("[q] quit: ")
        child.sendline(key)
    child.expect(pexpect.EOF)
    assert (folder / "kept").exists()


def test_values_typed_before_a_detour_are_offered_again(terminal, folder):
    child = terminal("```bash\ntouch <first> <second>\n```\n")
    answer(child, "<first>: ", "one")
    answer(child, "<second>: ", ":note not sure")
    answer(child, "<first> [one]: ", "!true")
    answer(child, "<first> [one]: ", "")
    answer(child, "<second>: ", "two")
    assert (status(child), {path.name for path in folder.iterdir()}) == (0, {"book.md", "one", "two"})


def test_a_say_does_not_replace_the_listing_to_pick_from(terminal, folder):
    child = terminal('1. Run `echo alpha`.\n2. Say "Now mark it".\n3. Run `touch <thing>`.\n', "--yes")
    answer(child, "<thing>: ", "#1")
    assert (status(child), (folder / "alpha").exists()) == (0, True)
