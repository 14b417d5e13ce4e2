"""Alternatives, the prose along the path, and what a run says it left undone."""

import pytest

from stepwell.engine.effects.people import Choose
from stepwell.runbook.program import ManualStep
from stepwell.service.runs import Part
from tests.running.rig import follow, resume
from tests.support import stepwell


@pytest.fixture
def environments(page):
    def environments(last="echo check", **fields):
        intro = page.section("Intro", prose="Tell the team.")
        staging = page.section("Staging", page.sh("echo staging", prose="Safe."), prose="Wait a bit.")
        production = page.section("Production", page.sh("echo production", prose="Careful."))
        check = page.section("Check", page.sh(last), prose="Keep watching.")
        return page.save(intro, staging, production, check, page.either(staging, production, **fields))

    return environments


@pytest.mark.parametrize(
    ("reply", "lines"),
    [
        ("choose 1", ["staging", "check"]),
        ("choose production", ["production", "check"]),
        ("choose 2, 1", ["staging", "production", "check"]),
        ("skip", ["check"]),
    ],
)
def test_one_several_or_none_and_then_what_they_share(environments, reply, lines):
    assert follow(environments(), reply).lines == lines


def test_the_prose_on_the_path_is_shown_and_the_rest_is_listed_as_not_done(environments):
    done = follow(environments(), "choose 1")
    assert done.prose == ["Tell the team.", "Safe.", "Wait a bit.", "Keep watching."]
    assert [option.summary for option in done.questions[0].options] == ["Safe.", "Careful."]
    assert done.not_done == [('the section "Production"', "not chosen")]


def test_a_reply_that_names_no_option_is_asked_again(environments):
    done = follow(environments(), "choose 3", "choose ", "choose 2")
    assert [bool(prompt.error) for prompt in done.prompts] == [False, True, True]
    assert done.lines == ["production", "check"]


def test_all_in_order_is_offered_only_for_what_may_be_a_sequence(environments):
    assert "all" not in follow(environments()).prompts[0].actions
    assert follow(environments(sequence=True), "all").lines == ["staging", "production", "check"]


def test_unattended_a_choice_waits_whatever_the_consent_and_a_resume_answers_it(environments):
    file = environments()
    waiting = stepwell("run", file, "--yes", "--confirm", "never", "--choose", "all")
    assert (waiting.returncode, waiting.stdout) == (3, "")
    assert "--choose Staging or --choose Production" in waiting.stderr
    done = stepwell("resume", "--choose", "staging")
    assert (done.returncode, done.stdout) == (0, "staging\ncheck\n")
    assert 'the section "Production": not chosen' in done.stderr
    assert stepwell("run", file, "--choose", "Stagin").returncode == 2


def test_to_name_an_alternative_is_to_choose_it(environments):
    assert follow(environments(), part=Part(only=["production"])).lines == ["production"]
    assert follow(environments(), part=Part(start="staging")).lines == ["staging", "check"]
    started = follow(environments(), "choose 2", part=Part(start="intro"))
    assert (started.prose[0], started.lines) == ("Tell the team.", ["production", "check"])


def test_from_the_middle_of_a_possible_sequence_the_rest_is_a_question(environments):
    done = follow(environments(sequence=True), "all", part=Part(start="staging"))
    assert [option.title for option in done.questions[0].options] == ["Production"]
    assert done.lines == ["staging", "production", "check"]


def test_a_choice_holds_through_a_resume_and_a_reload(page):
    def book(command):
        one, two = page.section("One", page.sh(command)), page.section("Two", page.sh("echo two"))
        return page.save(one, two, page.either(one, two))

    assert follow(book("touch first"), "choose 1").status == 3
    book("echo edited")
    assert resume(reload=True).lines == ["edited"]


def test_linked_tabs_share_an_answer(page):
    first = page.tabs("os", Debian=[page.sh("echo apt")], Fedora=[page.sh("echo dnf")])
    second = page.tabs("os", Debian=[page.sh("echo dpkg")], Fedora=[page.sh("echo rpm"), page.sh("echo end")])
    file = page.save(first, second, page.sh("echo shared"))
    done = follow(file, "choose Fedora")
    assert done.lines == ["dnf", "rpm", "end", "shared"]
    assert done.not_done == [("echo apt", "not chosen"), ("echo dpkg", "not chosen")]
    inner = second.options[1].body
    assert follow(file, part=Part(only=[f"main:{inner[0].id}"])).lines == ["rpm"]
    assert follow(file, part=Part(start=f"main:{inner[1].id}")).lines == ["end", "shared"]


def test_a_jump_goes_into_a_tab_of_another_section(page):
    tabs = page.tabs(A=[page.sh("echo a")], B=[target := page.sh("echo b")])
    file = page.save(page.sh("touch first"), page.section("Later", tabs, page.sh("echo after")))
    done = follow(file, f"goto later:{target.id}")
    assert done.lines == ["b", "after"]
    assert not any(isinstance(question, Choose) for question in done.questions)


def test_a_section_s_text_comes_before_its_question(page):
    rollback = page.section("Rollback", page.sh("echo undo", prose="Only if errors rose."), conditional=True)
    done = follow(page.save(rollback), "skip")
    assert done.questions[0].place.prose == "Only if errors rose."
    assert done.not_done == [('the section "Rollback"', "did not apply")]


def test_what_was_skipped_only_shown_or_never_reached_is_not_done(page):
    steps = page.step(ManualStep, text="Tell them."), page.sh("touch a"), page.sh("echo b"), page.sh("false")
    done = follow(page.save(*steps, page.sh("echo c")), "skip", "abort", print_manual=True)
    assert done.not_done == [
        ("Tell them.", "shown, not confirmed"),
        ("touch a", "skipped"),
        ("false", "failed"),
        ("echo c", "not reached"),
    ]
