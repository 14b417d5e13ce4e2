"""Alternatives never run in turn, and a sequence needs no question."""

import pytest

from stepwell.runbook.analysis import sure_inputs
from tests.runbook.reader.rig import block, commands, outline, program, steps


def page(*titles, top=""):
    return f"# Page\n{top}\n" + "".join(f"\n## {title}\n" + block("sh", "touch <a>", "Do it:") for title in titles)


def offered(text):
    choices = program(text).procedures[0].choices
    return [([option.title for option in choice.options], choice.sequence) for choice in choices]


@pytest.mark.parametrize(
    "titles",
    [
        ("Staging", "Production"),
        ("On macOS", "On Ubuntu", "Windows"),
        ("Option 1: by hand", "Option 2: by script"),
        ("Using the CLI", "Using the API"),
        ("Enable the banner", "Disable the banner"),
        ("Add a user", "Remove a user", "List users"),
        ("Login fails", "The page is broken"),
    ],
)
def test_alternative_sections_are_a_choice_between_what_they_share(titles):
    assert offered(page("Before you start", *titles, "Verify")) == [(list(titles), False)]


@pytest.mark.parametrize("titles", [("Queues", "Mail"), ("Deploy to staging", "Deploy to production")])
def test_when_unsure_all_in_order_is_on_offer(titles):
    assert offered(page(*titles)) == [(list(titles), True)]


@pytest.mark.parametrize(
    "titles",
    [
        ("Diagnosis", "Mitigation"),
        ("1. Deploy to staging", "2. Deploy to production"),
        ("Prerequisites", "Rotate the key", "Clean up"),
        ("Stop the service", "Copy the data", "Start the service"),
    ],
)
def test_a_sequence_is_no_question(titles):
    assert offered(page(*titles)) == []
    assert not any(each.conditional for each in program(page(*titles)).procedures)


def test_a_page_with_our_sentences_is_a_sequence():
    assert offered(page("Queues", "Mail", top="Set **x** to `1`.")) == []


def test_an_option_covers_its_subsections_and_needs_no_input_before_it_is_picked():
    found = program(page("Staging", "Production").replace("## Production", "### More\n\nWords.\n\n## Production"))
    (choice,) = found.procedures[0].choices
    assert (choice.id, choice.reason) == ("choice_1", "their titles name different environments")
    assert [(each.line, each.sections) for each in choice.options] == [(4, ("staging",)), (15, ("production",))]
    assert (choice.options[0].end_line, sure_inputs(found)) == (14, [])


@pytest.mark.parametrize("title", ["Rollback", "Troubleshooting", "Uninstall", "Rebuild the index"])
def test_a_side_road_after_the_procedure_is_a_question(title):
    *_, last = program(page("Procedure", title)).procedures
    assert (last.conditional, bool(last.reason)) == (True, True)


def test_a_section_that_says_when_it_applies_is_asked_about_once():
    (_, section) = program("## 2. Keys\n\n> This only applies to old clusters." + block("sh", "touch a")).procedures
    assert (section.conditional, section.steps[0].doubts) == (True, ())


def test_the_author_overrules():
    assert offered(page("Staging", "Production", top="<!-- stepwell: subsections=sequence -->")) == []
    assert offered(page("1. A", "2. B", top="<!-- stepwell: subsections=choice -->")) == [(["1. A", "2. B"], False)]
    assert not program(page("Rollback <!-- stepwell: section=required -->")).procedures[1].conditional
    assert program(page("Mail\n<!-- stepwell: section=optional -->")).procedures[1].conditional
    assert outline(block("sh", "a") + block("sh { alternative=false }", "b", "Instead:")) == ["command"] * 2
    assert outline(block("sh", "a") + block("sh { alternative=true }", "b")) == ["choice", ["command"], ["command"]]
    assert outline(block("sh { optional=false }", "a", "If you like:")) == ["command"]
    assert outline("<!-- stepwell: optional -->" + block("sh", "a")) == ["command?"]


@pytest.mark.parametrize(
    "text",
    [
        '=== "A"\n\n    ```sh\n    a\n    ```\n\n=== "B"\n\n    ```sh\n    b\n    ```',
        "`````{tab-set}\n````{tab-item} A\n:sync: a\n```sh\na\n```\n````\n````{tab-item} B\n```sh\nb\n```\n````\n`````",
        '<Tabs>\n  <TabItem value="x" label="A">\n\n    ```sh\n    a\n    ```\n\n  </TabItem>\n'
        '  <TabItem value="B">\n\n    ```sh\n    b\n    ```\n\n  </TabItem>\n</Tabs>',
        '{{< tabs >}}\n{{% tab name="A" %}}\n```sh\na\n```\n{{% /tab %}}\n'
        '{{< tab name="B" codelang="sh" >}}\nb\n{{< /tab >}}\n{{< /tabs >}}',
        "::Tabs\n\n:::TabTitle A\n\n```sh\na\n```\n\n:::TabTitle B\n```sh\nb\n```\n::EndTabs",
        "::: code-group\n```sh [A]\na\n```\n```sh [B]\nb\n```\n:::",
    ],
)
def test_tabs(text):
    choice, *_ = steps(text)
    assert [(each.title, each.body[0].command, each.body[0].prose) for each in choice.options] == [
        ("A", "a", ""),
        ("B", "b", ""),
    ]
    assert (choice.group, [step.id for step in steps(text)]) == ("a | b", ["step_1", "step_2", "step_3"])


def test_a_tab_with_no_command_keeps_its_prose():
    choice, _ = steps('=== "Web"\n\n    Press Save.\n\n=== "Shell"\n\n    ```sh\n    a\n    ```\n\nAfter.')
    assert (choice.options[0].body, choice.options[0].prose) == ((), "Press Save.")


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        (block("sh", "touch a", "Do it:") + block("sh", "touch b", "or"), ["touch a", "touch b"]),
        (
            block("sh", "touch a") + block("sh", "touch b", "Alternatively, on old images:"),
            ["touch a", "on old images"],
        ),
        (block("sh", "touch a", "On Debian:") + block("sh", "touch b", "On Fedora:"), ["On Debian", "On Fedora"]),
        (block("sh", "app enable x", "Switch on:") + block("sh", "app disable x", "Off:"), ["Switch on", "Off"]),
        (block("sh", "touch a\n# or\ntouch b"), ["touch a", "touch b"]),
        ("Do one of the following:\n\n- Run `rm -r a`.\n- Run `rm -r b`.", ["Run rm -r a", "Run rm -r b"]),
        ("|a|b|\n|-|-|\n|Stop|run `rm -r a`|\n|Start|run `rm -r b`|", ["Stop", "Start"]),
    ],
)
def test_alternative_blocks(text, titles):
    (choice,) = program(text).procedures[0].steps
    assert [option.title for option in choice.options] == titles
    assert not any(doubt.kind == "condition" for step in commands(text) for doubt in step.doubts)


def test_a_shell_that_one_option_opens_is_not_open_in_the_next():
    assert not any(step.elsewhere for step in commands(block("sh", "ssh a") + block("sh", "ssh b", "or")))


def test_alternatives_in_a_longer_block_make_it_a_question():
    assert commands(block("sh", "cd a\ntouch a\n# or\ntouch b"))[0].decision == "ask"


def test_a_suggestion_is_a_question_only_if_it_changes_something():
    assert outline(block("sh", "rm x", "You may want to clear it:")) == ["command?"]
    assert outline(block("sh", "ls x", "You may want to look:")) == ["command"]
    assert outline("!!! tip\n\n    ```sh\n    rm x\n    ```") == ["command?"]


def test_an_undoing_is_never_a_part_of_all_in_order():
    text = page("Deploy to staging", "Deploy to production", "Roll back production")
    assert offered(text) == [(["Deploy to staging", "Deploy to production"], True)]
    assert program(text).procedures[-1].conditional
    assert offered("---\ninputs: [a]\n---\n" + page("Enable it", "Disable it")) == [
        (["Enable it", "Disable it"], False)
    ]
