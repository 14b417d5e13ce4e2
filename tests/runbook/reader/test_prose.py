"""All of a page reaches the person, once, as plain CommonMark."""

import pytest

from tests.runbook.reader.rig import block, commands, outline, program, shown, steps

LS = block("sh", "ls")


def test_prose_goes_to_the_next_step_and_the_rest_to_its_section():
    found = program(f"# T\n\n## Before\n\n**Never** at night.\n\n## Look\n\nOne.\n\nTwo\nlines:{LS}\nThe end.")
    _, before, look = found.procedures
    assert (before.prose, before.prose_lines) == ("**Never** at night.", (5, 5))
    assert (look.steps[0].prose, look.steps[0].prose_lines) == ("One.\n\nTwo\nlines:", (9, 12))
    assert (look.prose, look.prose_lines) == ("The end.", (18, 18))


def test_a_list_that_is_cut_by_steps_keeps_its_numbers_and_loses_its_indent():
    fence = "\n\n    ```sh\n    ls\n    ```\n\n"
    text = f"1. Look:{fence}    It is slow.\n\n1. Again:\n    - all{fence}"
    assert shown(text) == ["1. Look:", "It is slow.\n\n2. Again:\n\n   - all"]


def test_a_sentence_is_a_steps_text_or_prose_and_never_both():
    ours, theirs = steps("It is full. Run `df`. Be quick.\n\nCheck it with `du -sh /srv`. Mind the mounts.")
    assert (ours.text, ours.prose) == ("Run `df`.", "It is full. Be quick.")
    assert (theirs.text, theirs.prose) == ("", "Check it with `du -sh /srv`. Mind the mounts.")


def test_a_sentence_that_makes_no_step_is_still_shown():
    assert shown("If `0`, the service is down.") == ["If `0`, the service is down."]
    assert shown("Run `a`. If that fails, call the team.") == ["If that fails, call the team."]


def test_code_that_is_no_step_is_shown():
    text = block("yaml", "a: 1", "It has:") + block("console", "$ ls\nnotes\n$ pwd\n/srv") + "\n    Done, 3 left.\n"
    first, rest = shown(text)
    assert first == "It has:\n\n```yaml\na: 1\n```"
    assert "```text\nnotes\n/srv\n```\n\n```\nDone, 3 left.\n```" in rest


def test_prose_is_not_given_to_a_step_that_may_be_passed_over():
    text = (
        f"Set **x** to `1`.\n\nMind this.{block('sh { excludeFromRunAll=true }', 'ls')}\nAnd this.\n\nAlways: run `a`."
    )
    assert program(text).procedures[0].prose == "Mind this.\n\nAnd this."
    first, last = program("Run `a`.\n\nIt is slow.\n\nIf that fails, tidy up:" + LS + "\nRun `b`.").procedures[0].steps
    assert (first.on_failure[0].prose, last.prose) == ("If that fails, tidy up:", "It is slow.")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See [it][a], [a][] and [a].\n\n[a]: b.md", "See [it](b.md), [a](b.md) and [a](b.md)."),
        ('<img src="g.png" alt="Load"> ![](h.png)', "![Load](g.png) ![](h.png)"),
        ('<b>Use</b> <pod>, <code>a&amp;b</code> or <a href="u">this</a>', "**Use** \\<pod>, `a&b` or [this](u)"),
        ("Keep `<!-- a -->` and <https://x.test>. <!-- b --> {/* c */}", "Keep `<!-- a -->` and <https://x.test>."),
        ("> [!WARNING]\n> It is hot.", "> **Warning**\n> It is hot."),
        ('!!! warning "Hot"\n\n    It is.', "> **Hot**\n>\n> It is."),
        (":::tip[Quick]\nIt is.\n:::", "> **Tip: Quick**\n>\n> It is."),
        ("```{note}\n:class: x\nSee {ref}`a`.\n```", "> **Note**\n>\n> See `a`."),
        ('{{% alert title="Hot" %}}\nIt is.\n{{% /alert %}}', "> **Hot**\n>\n> It is."),
        ("<details><summary>Why</summary>\nIt is.\n</details>", "> **Why**\n>\n> It is."),
        ("```{figure} g.png\nLoad.\n```", "![](g.png)\n\nLoad."),
        ('See [a]({{< ref "a.md" >}}).{: .big}\n{{< toc >}}\n<% x = 1 %>', "See [a](a.md)."),
        ('{% include "more.md" %}', '*(The site adds text here: `include "more.md"`)*'),
        ("a|b\n-|-\n`x | y`|z", "| a | b |\n| --- | --- |\n| `x \\| y` | z |"),
        ("import Tabs from '@theme/Tabs';\n\n(label)=\nWords.", "Words."),
    ],
)
def test_dialects_become_commonmark(text, expected):
    assert shown(text) == [expected]


def test_links_to_other_runbooks_are_listed():
    links = program("See [one](a%20b.md#x), [two](#here), [three](https://x.test/a.md).").links
    assert links == (("one", "a b.md#x", 1),)


@pytest.mark.parametrize(
    "text",
    [
        "It has three causes:\n\n1. A missing index.\n2. Long transactions.",
        "The job does the following:\n\n1. Copy the files.\n2. Delete the old ones.",
        "1. The proxy takes the request.\n2. It picks a backend.",
        "## Overview\n\n1. Stop the writers.\n2. Copy the data.\n\n## Do it",
        "1. [One](#one)\n2. [Two](#two)",
        "The alert fires when:\n\n1. The disk is full.\n2. Replication lags.",
        "Escalate if both hold:\n\n1. Writes stall.\n2. Replication lags.",
        "<!-- stepwell: list=prose -->\n1. Open the page.\n2. Press Save.",
    ],
)
def test_a_list_that_describes_is_prose(text):
    assert [step.TYPE for step in steps(text + LS)] == ["command"]
    assert "\n2. " in "".join(shown(text + LS))


def test_a_run_of_items_by_hand_is_one_manual_step():
    manual, _ = steps("1. Open the page.\n1. Press **Save**.\n   - It is blue.\n1. Look:\n   ```sh\n   ls\n   ```")
    assert (manual.text, manual.line, manual.end_line) == (
        "1. Open the page.\n2. Press **Save**.\n\n   - It is blue.",
        1,
        3,
    )


def test_a_manual_step_shares_the_prompt_of_a_step_that_asks_anyway():
    (step,) = steps("1. Tell the channel.\n2. Restart it:\n   ```sh\n   systemctl restart app\n   ```")
    assert ([doubt.kind for doubt in step.doubts], step.prose) == (["manual"], "1. Tell the channel.\n2. Restart it:")


def test_a_list_that_holds_nothing_back_is_prose_unless_the_page_is_a_checklist():
    after = "\n1. Close the ticket.\n2. Tell the team."
    assert (outline(LS + after), shown(LS + after)) == (["command"], [after.strip()])
    assert outline(after) == ["manual"]
    assert outline(f"{LS}\n<!-- stepwell: list=steps -->{after}") == ["command", "manual", "manual"]
    assert outline(f"Set **x** to `1`.\n{after}") == ["set", "manual", "manual"]
    assert not commands(LS + after)[0].doubts


def test_a_comment_in_a_transcript_is_shown_before_its_commands():
    (step,) = commands(block("console", "$ ls\n# Never on a Friday.\n$ rm x"))
    assert "Never on a Friday" in step.prose


def test_prompts_that_would_follow_each_other_are_one():
    assert outline("1. Open the page.\n\nThen, in the other tab:\n\n1. Press Save." + LS) == ["manual", "command"]
    (step,) = steps("If it is down:\n\n1. Tell the channel.\n2. Clear it:\n   ```sh\n   rm x\n   ```")
    assert [doubt.kind for doubt in step.doubts] == ["condition", "manual"]
