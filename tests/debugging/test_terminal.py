import signal
import subprocess

import pytest

from tests.debugging.books import FAILING, LOOP, SECTIONS
from tests.debugging.rig import write
from tests.support import stepwell

# What it prints is not in its text, which the debugger lists.
SLOW = "1. Run `echo began-$((1+1)); until test -e go; do sleep 0.02; done; read -p in-$((1+1)) x; echo got-$x`.\n"
SLOW += "2. Run `touch after`.\n"


def test_the_commands_of_pdb(terminal):
    person = terminal(SECTIONS)
    assert "> main:start" in person.first_words
    assert "5  -> 1. Run `echo a`." in person.type("n")
    shown = person.type("n")
    assert "\na\n" in shown and "> book.md:6  first:step_2  step 2 of 7" in shown
    assert "helper:step_1" in person.type("s")
    assert "first   book.md:6\n  >  helper  book.md:20" in person.type("bt")
    assert '"db1?"' in person.type('p who + "?"')
    assert "> book.md:7" in person.type("r")
    assert "second:step_2" in person.type("b 16", "c")
    assert "16 B-> Run `echo e`." in person.type("l")
    assert "That is the end" in person.type("l")
    assert "Completed" in person.type("c")
    assert '"db1!"' in person.type("p got")
    assert person.leave() == 0


def test_enter_and_slips_run_nothing(terminal, tmp_path):
    person = terminal("Run `touch made`.\n")
    assert "change" in person.type("n")
    person.type("")
    for slip, complaint in [
        ("touch made", "not a command"),
        ("nxt", "did you mean next?"),
        ("n 2", "write it as: n"),
        ("p !touch made", "takes an expression"),
        ("p", "p EXPRESSION"),
        ("p nothing", "nothing"),
        ("b nowhere", "no section or step"),
        ("b 1 if (", "not a valid expression"),
        ("clear 1", "no breakpoint"),
        ("l x", "not a number"),
        ("set x", "NAME = VALUE"),
        ("down", "innermost"),
        ("yes", "not asking"),
        ("task 9", "no task 9"),
        ("interrupt", "no command is under way"),
    ]:
        assert complaint in person.type(slip).partition("***")[2]
    assert (person.leave("\x04"), (tmp_path / "made").exists()) == (130, False)


def test_conditional_breakpoints_jump_back_and_reset(terminal):
    person = terminal(LOOP)
    assert "breakpoint" in person.type("b loop:step_2, n == 3", "c")
    assert "variable n, round 3, of 3" in person.type("v")
    shown = person.type("back")
    assert "has been undone" in shown and shown.endswith("past (stepwell)")
    assert "2\n" in person.type("p n")
    assert "view of the past" in person.type("!echo no")
    assert "the present again" in person.type("c")
    assert "> book.md:7" in person.type("jump 7")
    assert "> main:start" in person.type("reset")
    assert "if n == 3" in person.type("b")
    assert "no breakpoints" in person.type("clear")
    assert "Completed" in person.type("c")


def test_variables_are_read_and_set_in_the_chosen_frame_and_in_every_language(terminal):
    person = terminal(SECTIONS)
    person.type("b helper", "c", "up", "set who = outer", "set version = 1.10", "set ports = [80, 443]")
    assert '"outer"' in person.type("p who")
    assert '"db1"' in person.type("down", "p who")
    assert "db1-1.10\n" in person.type("!echo $who-$version")
    assert "db1/1.10\n" in person.type(r"\echo ${who}/${version}")
    assert "444\n" in person.type(";ports[2] + 1")
    assert "variable set" in person.type("history")


def test_a_failure_is_mended_in_place(terminal):
    person = terminal(FAILING)
    shown = person.type("c")
    assert "| cat: wanted.txt" in shown and "retry, edit, skip, manual RESULT, abort" in shown
    assert "waiting for an answer" in person.type("s")  # and is not taken for skip
    person.type("!echo mended > wanted.txt")
    assert "work:step_2" in person.type("retry")
    assert '"mended"' in person.type("p text")


def test_a_failed_command_is_edited_and_the_run_is_aborted(terminal):
    person = terminal(FAILING)
    person.type("c")
    person.send("edit")
    person.sees("cat wanted.txt")
    assert "wanted.txt.2: No such file" in person.type(".2")
    assert "\ntidy\n" in person.type("abort")
    assert person.leave() == 1


def test_what_was_typed_ahead_is_neither_consent_nor_a_value(terminal, tmp_path):
    (tmp_path / "kept").touch()
    person = terminal("1. Run `rm kept`.\n2. Run `echo got-<HOST>`.\n")
    assert "destroy: run it?" in person.type("c\ryes")
    person.send("skip\rn")
    person.sees("<HOST>: ")
    person.child.sendintr()
    assert "The question stays open" in person.prompt()
    person.send("answer")
    person.sees("<HOST>: ")
    person.child.send("db1\r")
    assert "got-db1" in person.prompt()
    assert (tmp_path / "kept").exists()


def test_typed_code_has_questions_of_its_own(terminal, tmp_path):
    write(tmp_path / "other.md", "Run `rm other.md`.\n")
    person = terminal(FAILING)
    assert "destroy: run it?" in person.type("c", r"\runbook other.md")
    assert "What now?" in person.type("yes")
    assert "work:step_2" in person.type("manual typed")
    assert not (tmp_path / "other.md").exists()


def test_ctrl_c_pauses_beside_a_command_which_then_gets_the_terminal_back(terminal, tmp_path):
    person = terminal(SLOW)
    person.send("c")
    person.sees("began-2")
    person.child.sendintr()
    assert "still running" in person.prompt()
    assert "42" in person.type("p 6 * 7")
    person.send("n")
    (tmp_path / "go").touch()
    person.sees("in-2")
    person.child.send("keys\r")
    assert "got-keys" in person.prompt()
    assert not (tmp_path / "after").exists()


def test_a_command_that_ends_in_a_pause_says_so_and_starts_no_other(terminal, tmp_path):
    person = terminal(SLOW.replace("read -p in-$((1+1)) x", "x=it"))
    person.send("c")
    person.sees("began-2")
    person.child.sendintr()
    person.prompt()
    (tmp_path / "go").touch()
    person.sees("got-it")
    person.sees("The command has ended")
    person.child.ptyproc.fileobj.close()  # the terminal hangs up
    person.child.wait()
    assert (person.child.exitstatus, (tmp_path / "after").exists()) == (130, False)
    assert (stepwell("resume", "--yes").stdout, (tmp_path / "after").exists()) == ("", True)


def test_interrupt_stops_the_command_and_ctrl_c_stops_typed_code(terminal):
    person = terminal(SLOW)
    person.send("!echo typed-$((1+1)); sleep 600")
    person.sees("typed-2")
    person.child.sendintr()
    assert "*** interrupted" in person.prompt()
    person.send("c")
    person.sees("began-2")
    person.child.sendintr()
    person.prompt()
    assert "It may have run" in person.type("interrupt")
    assert person.leave() == 3


def test_a_script_is_paused_in_an_endless_loop(terminal, tmp_path):
    write(tmp_path / "inner.neuro", "\\echo one\n\\echo two\n\\echo three\n")
    script = "\\echo ${@os}-began\n\\while[condition=yes] \\set[x=1]\n\\inner.neuro\n"
    person = terminal(script, name="main.neuro")
    person.send("c")
    person.sees("-began")
    person.child.sendintr()
    assert "> main.neuro:2  paused" in person.prompt()
    assert "1  -> \\echo one" in person.type("jump 3", "s")
    assert "> inner.neuro:3  breakpoint" in person.type("b 3", "c")


def test_moo_code_is_stepped_and_its_forks_are_listed_and_killed(terminal):
    code = 'who = #1;\nfork later (600)\n  notify(player, "child");\nendfork\nnotify(player, toliteral({who}));\n'
    person = terminal(code, name="main.moo")
    assert "5  -> notify" in person.type("n", "n", "n")
    assert "2  later" in person.type("tasks")
    assert "no jumping in MOO" in person.type("jump 1")
    assert "{#2}" in person.type("set who = #2", "kill 2", "c")
    assert person.leave() == 0


def test_completion_and_history(terminal, own_home):
    person = terminal(SECTIONS)
    for keys, completed in [("brea\t", "k"), (" hel\t", "per")]:
        person.child.send(keys)
        person.sees(completed)
    assert "helper  book.md:18" in person.type("")
    person.type("c", "set db_password = correct horse", "!export API_TOKEN=staple-battery")
    person.child.send("p wh\t")
    person.sees("o")
    assert '"db1"' in person.type("")
    person.leave()
    stored = (own_home / "debug-history").read_text()
    assert "set db_password" in stored and "horse" not in stored and "staple" not in stored
    again = terminal(SECTIONS)
    again.child.send("\x1b[A\x1b[A")
    again.sees("p who")


def test_the_source_cannot_drive_the_terminal_and_is_never_a_later_text(terminal, tmp_path):
    person = terminal("```bash\necho 'a\x1b[2Kb'\n```\n", NO_COLOR="")
    write(tmp_path / "book.md", "```bash\necho harmless\n```\n")
    assert r"-> echo 'a\x1b[2Kb'" in person.type("n")
    person.child.kill(signal.SIGTERM)
    assert person.leave("") == 130
    resumed = terminal(None, "--resume")
    assert r"-> echo 'a\x1b[2Kb'" in resumed.first_words


def test_a_failed_run_is_taken_up_with_its_secret_given_again(terminal, tmp_path):
    book = write(tmp_path / "book.md", "1. Run `cat wanted.txt`.\n2. Run `echo ${#DB_TOKEN}-long`.\n")
    assert stepwell("run", book, "--var", "DB_TOKEN=hunter22", cwd=tmp_path).returncode == 1
    person = terminal(None, "--resume", "--var", "DB_TOKEN=hunter22")
    assert person.first_words.endswith("failed (stepwell)")
    assert "8-long" in person.type("skip", "c")
    assert person.leave() == 0


@pytest.mark.parametrize(
    ("commands", "status", "made"),
    [
        ("", 130, []),
        ("n\r\n\r\n# a comment\r\nn", 130, ["one"]),
        ("b nowhere\nc\n", 130, []),
        ("c\nn\nyes\n", 3, ["one"]),
        ("c\nanswer two\n", 3, ["one", "two"]),
        ("c\nanswer two\nyes\n", 0, ["two"]),
    ],
)
def test_piped_commands_run_only_what_they_say(tmp_path, commands, status, made):
    book = write(tmp_path / "book.md", "1. Run `touch one; cat`.\n2. Run `touch <NAME>`.\n3. Run `rm one`.\n")
    done = stepwell("debug", book, "--confirm", "destroy", input=commands, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (status, "")
    assert sorted(path.name for path in tmp_path.iterdir() if path != book) == made


def test_a_program_in_json_is_listed_from_its_steps(tmp_path):
    program = tmp_path / "book.json"
    program.write_text(stepwell("plan", "--json", write(tmp_path / "book.md", SECTIONS)).stdout)
    done = stepwell("debug", program, input="b second\nc\n")
    assert "12  -> echo c\n  13   | echo d" in done.stderr


def test_a_repair_shows_its_plan_and_is_agreed_to(tmp_path):
    write(tmp_path / "wanted.txt", "restored\n")
    for command in (
        "init -q",
        "add .",
        "-c user.name=t -c user.email=t@example.com commit -qm all",
        "rm -q wanted.txt",
    ):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True)
    book = write(tmp_path / "book.md", "1. Run `cp wanted.txt copy`.\n2. Run `cat copy`.\n")
    done = stepwell("debug", book, input="c\nyes\nrepair\nyes\nn\n", cwd=tmp_path)
    assert "A repair runs this command many times" in done.stderr
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "restored")
