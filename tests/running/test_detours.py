"""Leaving the path at a prompt, through the same replies that every front end gives."""

import pytest

from stepwell.engine.effects.people import Reply
from stepwell.runbook.program import Link
from tests.running.rig import fill, follow, resume

WHERE = "echo ${ON:-here}"


def test_an_own_command_shares_the_shell_and_the_question_comes_again(page):
    file = page.save(page.sh("x=1"), page.sh("touch made; echo $x"))
    done = follow(file, "shell echo mine $x; x=2", "shell false", "note Looked first.", "yes")
    assert done.lines == ["mine 1", "2"]
    assert "exit status 1" in done.remarks
    assert all(text in done.report() for text in ("ada ran by hand: echo mine", "ada noted: Looked first."))
    assert done.not_done == []


@pytest.mark.usefixtures("ssh")
def test_an_own_command_runs_on_the_step_s_target(page):
    file = page.save(page.sh("touch made", machine="the primary"), page.sh(WHERE))
    assert follow(file, "answer ssh db1", f"shell {WHERE}", "skip").lines == ["db1", "here"]


def test_the_outline_and_going_to_a_section(page):
    file = page.save(*(page.section(name, page.sh(f"touch f; echo {name}")) for name in ("One", "Two", "Three")))
    done = follow(file, "yes", "goto nowhere", "goto three", "yes")
    assert [item.state for item in done.prompts[1].outline] == ["", "visited", "current", ""]
    assert "no section or step called 'nowhere'" in done.prompts[2].error
    assert (done.lines, done.not_done) == (["One", "Three"], [('the section "Two"', "passed over")])


def test_a_link_is_followed_and_the_run_comes_back_even_after_a_resume(page, write):
    write("# Other\n\n## Drain\n\n```sh\ntouch drained\n```\n\n## Not this\n\n```sh\necho no\n```\n", "other.md")
    file = page.save(page.sh("touch a; echo back"), links=[Link("drain", "other.md#drain", 1)])
    first = follow(file, "follow missing.md", lambda prompt: f"follow {prompt.links[0].key}")
    assert (first.status, first.questions[-1].command) == (3, "touch drained")
    assert resume("yes", "yes").lines == ["back"]


@pytest.mark.usefixtures("ssh")
def test_coming_back_early_leaves_the_shells_that_the_detour_opened(page, write):
    write("```sh\nssh db1\n```\n\n```sh\ntouch far\n```\n", "other.md")
    done = follow(page.save(page.sh(f"touch a; {WHERE}")), "follow other.md", "back", "yes")
    assert (done.questions[1].where, done.lines) == ("ssh db1", ["here"])


def test_a_failure_on_a_detour_does_not_set_off_the_waiting_step_s_handler(page, write):
    write("Run `false`.\n", "other.md")
    file = page.save(page.sh("touch a", on_failure=(page.sh("echo handled"),)))
    assert follow(file, "follow other.md", "skip", "yes").lines == []


@pytest.mark.usefixtures("ssh")
def test_a_step_is_repeated_where_it_ran(page):
    first = page.sh(WHERE)
    file = page.save(first, page.sh("ssh db1"), page.sh(WHERE), page.sh(f"rm -f x; {WHERE}"))
    done = follow(
        file, f"repeat main:{first.id}", lambda prompt: f"repeat {prompt.repeatable[-2].key}", "yes", confirm="destroy"
    )
    assert done.lines == ["here", "db1", "here", "db1", "db1"]


def test_a_value_is_changed_or_asked_again(page):
    file = page.save(page.sh("echo <id>"), page.sh("touch f; echo <id>"), page.sh("touch f; echo <id>"))
    done = follow(file, fill(id="1"), Reply("change", "id", values={"id": "2"}), "yes", "change id", fill(id="3"))
    assert done.lines == ["1", "2", "3"]
    assert "ada changed \\<id\\> to 2" in done.report()


def test_a_changed_secret_stays_out_of_the_store(page, own_home):
    file = page.save(page.sh("test -n <password>"), page.sh("touch f; printf %s <password> | wc -c"))
    done = follow(file, fill(password="first-hunter"), Reply("change", "password", values={"x": "hunter-two"}), "yes")
    assert done.lines[-1].strip() == "10"
    assert not any(b"hunter" in path.read_bytes() for path in own_home.rglob("*") if path.is_file())


@pytest.mark.usefixtures("ssh")
def test_a_target_is_changed_also_after_its_step_has_failed(page, folder):
    (folder / "down-db1").touch()
    file = page.save(page.sh(WHERE, machine="the primary"), page.sh(f"touch f; {WHERE}", machine="the primary"))
    to = lambda host: Reply("change", "the primary", values={"": f"ssh {host}"})  # noqa: E731
    assert follow(file, "answer ssh db1", to("db2"), to("db3"), "yes").lines[-2:] == ["db2", "db3"]


def test_a_choice_is_taken_back(page):
    one, two = page.section("One", page.sh("touch f; echo one")), page.section("Two", page.sh("echo two"))
    done = follow(page.save(one, two, page.either(one, two)), "choose 1", "change main:choice_1", "choose 2")
    assert (done.prompts[1].earlier[0].detail, done.lines) == ("One", ["two"])


def test_a_detour_does_not_bring_back_a_question_that_was_answered(page):
    sections = (page.section(name, page.sh(f"echo {name}"), conditional=True) for name in ("A", "B"))
    assert follow(page.save(*sections), "skip", "shell true", "yes").lines == ["B"]


@pytest.mark.usefixtures("ssh")
@pytest.mark.parametrize(
    ("replies", "lines"), [(["yes"], ["pod", "pod"]), (["leave"], ["db1", "db1"]), (["skip", "here"], ["here"])]
)
def test_only_here_brings_a_step_to_this_machine_when_the_page_has_moved_on(page, replies, lines):
    file = page.save(page.sh("ssh db1"), page.sh("ssh pod"), *(page.sh(WHERE, moved_on=True) for _ in range(2)))
    assert follow(file, *replies, confirm="never").lines == lines


@pytest.mark.usefixtures("ssh")
def test_where_values_and_consent_are_one_prompt_if_the_reply_agrees(page):
    file = page.save(page.sh(f"touch <name>; {WHERE}", machine="the primary"))
    assert follow(file, Reply("answer", "ssh db1", values={"name": "a"}, agrees=True)).lines == ["db1"]
    assert follow(file, Reply("answer", "ssh db1", values={"name": "a"})).questions[-1].where == "ssh db1"


@pytest.mark.usefixtures("ssh")
def test_leaving_a_shell_is_no_consent_to_the_step_in_another(page):
    file = page.save(page.sh("ssh db1"), page.sh("touch <name>", moved_on=True))
    done = follow(file, Reply("here", values={"name": "a"}))
    assert [(question.where, question.screening) for question in done.questions] == [("ssh db1", False), ("", False)]
