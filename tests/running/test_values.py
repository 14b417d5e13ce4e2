"""A step's values, and the consent that is tied to them."""

import pytest

from stepwell.engine.effects.people import AskText, Consent, Field
from stepwell.runbook.program import Input
from stepwell.runtime.questions.picking import picks
from stepwell.service.errors import BadInput
from tests.running.rig import fill, follow, resume

EXAMPLE = {"web-7d9f": {"name": "pod", "kind": "example", "noun": "pod"}}


def assignment(**literals):
    return {text: {"name": name, "kind": "assignment"} for text, name in literals.items()}


def kinds(question):
    return [doubt.kind for doubt in question.doubts]


def test_one_prompt_fills_all_values_and_gives_consent(page, folder):
    file = page.save(page.sh("touch <a> web-7d9f $DIR.txt", EXAMPLE), inputs=[Input("DIR")])
    done = follow(file, fill(a="x y", pod="web-1", DIR="d"))
    (form,) = done.questions
    assert form.filled({"a": "x y", "pod": "web-1", "DIR": "d"}) == "touch 'x y' web-1 d.txt"
    assert [(field.default, field.example) for field in form.fields] == [(None, ""), (None, ""), (None, "web-7d9f")]
    assert {path.name for path in folder.iterdir()} == {"book.json", "x y", "web-1", "d.txt"}


def test_a_yes_without_values_takes_no_example_and_gives_no_consent(page, folder):
    done = follow(page.save(page.sh("touch web-7d9f", EXAMPLE)), "yes", "answer web-1")
    assert [type(question) for question in done.questions] == [Consent, AskText, Consent]
    assert (done.status, len(list(folder.iterdir()))) == (3, 1)


def test_a_value_that_raises_a_doubt_asks_again(page):
    done = follow(page.save(page.sh("sh -c 'touch <name>'")), fill(name="a; touch made"))
    assert kinds(done.questions[-1]) == ["nested"]


def test_an_example_that_survives_an_edit_still_stands_for_the_value(page):
    file = page.save(page.sh("echo web-7d9f; false", EXAMPLE))
    assert follow(file, fill(pod="web-1"), "edit echo again web-7d9f").lines == ["web-1", "again web-1"]


def test_the_output_above_is_offered_and_a_pick_shows_its_origin(page):
    listing = page.sh(r"printf 'READY  NAME   AGE\n1/1    web-1  2d\n0/1    web-2  5m\n'")
    file = page.save(listing, page.sh("echo web-7d9f", EXAMPLE), page.sh("touch web-7d9f", EXAMPLE))
    done = follow(file, fill(pod="web-2"))
    offered = done.prompts[0].picks
    assert [row[offered.columns["pod"][0]] for row in offered.rows] == ["web-1", "web-2"]
    assert done.questions[1].sources[0].origin.startswith("from the output of `printf")


@pytest.mark.parametrize(
    ("output", "field", "cells"),
    [
        (
            "  PID TTY          TIME CMD\n  412 pts/0    00:00:00 bash\n 9001 pts/0    00:00:01 ps -f\n",
            "pid",
            "412 9001",
        ),
        ("CONTAINER ID   IMAGE   NAMES\n3f2a   nginx   web\n77b1   redis   cache\n", "container id", "3f2a 77b1"),
        ("NAMESPACE   NAME    RESTARTS\nshop   a-1   2 (5m ago)\nops   b-2   0\n", "namespace", "shop ops"),
        ("NAMESPACE   NAME    RESTARTS\nshop   a-1   2 (5m ago)\nops   b-2   0\n", "pod name", "a-1 b-2"),
        (" state | pid\n-------+-----\n idle  | 71\n active | 72\n(2 rows)\n", "pid", "71 72"),
        ("eth0 UP 10.0.0.4\neth1 DOWN 10.0.0.9\n", "node ip", "10.0.0.4 10.0.0.9"),
        ("\x1b[32malpha\x1b[0m\r\nbeta\r\n", "queue", "alpha beta"),
    ],
)
def test_the_likeliest_column_comes_first(output, field, cells):
    found = picks("kubectl get pods", output, [Field(field, field)])
    assert [row[found.columns[field][0]] for row in found.rows] == cells.split()


def test_a_value_is_not_carried_silently_into_another_alternative(page):
    tabs = page.tabs(A=[page.sh("echo $DB <id>"), page.sh("echo <id>")], B=[page.sh("echo $DB <id>")])
    file = page.save(tabs, inputs=[Input("DB")])
    done = follow(file, "choose 1,2", fill(DB="a", id="1"), fill(DB="b", id="2"))
    assert done.lines == ["a 1", "1", "b 2"]
    assert {(field.default, field.origin) for field in done.prompts[2].fields} == {
        ("a", 'your answer for "A"'),
        ("1", 'your answer for "A"'),
    }


def test_choices_and_patterns_are_enforced_however_a_value_is_given(page, monkeypatch):
    declared = [Input("zone", "declared", choices=("eu", "us")), Input("n", "declared", pattern=r"\d+")]
    file = page.save(page.sh("echo $zone $n"), inputs=declared)
    done = follow(file, fill(zone="mars", n="1"), fill(zone="eu", n="1x"), fill(zone="eu", n="1"))
    assert [prompt.error for prompt in done.prompts] == ["", "zone must be one of eu, us", r"n must match \d+"]
    with pytest.raises(BadInput, match="one of eu, us"):
        follow(file, variables={"zone": "mars"})
    monkeypatch.setenv("zone", "mars")
    assert "from the environment" in follow(file).questions[0].failure.message


def test_a_command_lists_the_choices_and_needs_consent_like_any_other(page, folder):
    declared = Input("zone", "declared", choices_from="touch listed; echo eu; echo us")
    file = page.save(page.sh("echo in $zone"), inputs=[declared])
    assert (follow(file, "skip").prompts[1].fields[0].choices, (folder / "listed").exists()) == ((), False)
    done = follow(file, "yes", fill(zone="us"))
    assert (done.prompts[1].fields[0].choices, done.lines[-1]) == (("eu", "us"), "in us")


def test_a_given_value_beats_the_page_s_assignment(page):
    file = page.save(page.sh("export ZONE=eu\necho $ZONE", assignment(eu="ZONE")))
    assert follow(file, confirm="never").lines == ["eu"]
    assert follow(file, variables={"zone": "a b"}, confirm="never").lines == ["a b"]


def test_it_does_so_when_given_to_a_resume(page):
    follow(page.save(page.sh("ZONE=eu\ntouch x\necho $ZONE", assignment(eu="ZONE"))))
    done = resume("yes", "yes", variables={"ZONE": "us"})
    assert ("ZONE=us" in done.questions[-1].command, done.lines) == (True, ["us"])


def test_a_second_value_from_the_page_is_a_question(page):
    steps = (page.sh(f"ZONE={zone}\necho $ZONE", assignment(**{zone: "ZONE"})) for zone in ("eu", "us", "eu"))
    done = follow(page.save(*steps), "yes", variables={"ZONE": "test"}, confirm="never")
    assert (kinds(done.questions[0]), done.lines) == (["assigned"], ["test", "us", "test"])


def test_every_form_of_expansion_is_shown_with_its_value(page, monkeypatch):
    monkeypatch.setenv("far", "outside")
    text = """rm -f "${base:?}/${who:-nobody}" ${dir%/} ${a[0]} ${far:-x} '$quoted'"""
    file = page.save(page.sh("a=(one two) quoted=1"), page.sh(text))
    question = follow(file, variables={"base": "b", "who": "w", "dir": "d/"}, confirm="destroy").questions[0]
    assert dict(question.values) == {"base": "b", "who": "w", "dir": "d/", "a": '["one", "two"]', "far": "outside"}


@pytest.mark.parametrize(("change", "why"), [("who=b", "$who was a when"), ("cd sub", "The directory was")])
def test_a_retry_after_any_change_asks_again_and_says_why(page, folder, change, why):
    (folder / "sub").mkdir()
    for path in ("b", "sub/a"):
        (folder / path).touch()
    done = follow(page.save(page.sh('rm "${who:?}"')), "yes", f"shell {change}", "retry", variables={"who": "a"})
    assert done.questions[1].risk == "destroy"
    assert done.questions[-1].doubts[0].text.startswith(why)
    assert (folder / "b").exists() and (folder / "sub/a").exists()


def test_a_retry_with_nothing_changed_and_a_block_s_own_changes_ask_nothing(page, folder):
    (folder / "sub").mkdir()
    file = page.save(page.sh("x=$x-more\ncd sub\nrm $x"))
    assert follow(file, "yes", "shell touch a-more", "retry", variables={"x": "a"}).status == 0


def test_a_value_that_reaches_eval_through_a_variable_is_questioned(page, folder):
    file = page.save(page.sh('own="touch own"'), page.sh('eval "$own"'), page.sh('cmd="echo $x"\neval "$cmd"'))
    done = follow(file, variables={"x": "a; touch made"}, confirm="never")
    assert kinds(done.questions[0]) == ["nested"]
    assert {path.name for path in folder.iterdir()} == {"book.json", "own"}


def test_a_retry_under_another_environment_asks_again(page, folder, monkeypatch):
    (folder / "b").touch()
    monkeypatch.setenv("WHO", "a")
    follow(page.save(page.sh('rm "${WHO:-nobody}"')), "yes", "abort")
    monkeypatch.setenv("WHO", "b")
    assert resume("retry").questions[-1].doubts[0].text == "$WHO was a when this was shown, and is now b."
    assert (folder / "b").exists()
