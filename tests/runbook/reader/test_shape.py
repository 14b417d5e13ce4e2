"""Sections, front matter, the ways in which files are saved, and limits."""

import random

import pytest

from stepwell.engine.text import BadInput
from stepwell.runbook import reader
from stepwell.runbook.analysis import sure_inputs
from stepwell.runbook.check import Lookups, check
from stepwell.runbook.program import Input
from stepwell.runbook.reader.markup.dialects import MAX_NESTING
from stepwell.runbook.serial import from_json, to_json
from stepwell.runtime.launch.loading import load_runbook
from tests.runbook.reader.rig import EVERYTHING, commands, program


def test_sections_nest_under_main():
    found = program("# Disk *full*\n\nRun `a`.\n\n## Verify DNS\n\n#### 1. Look: `dig`\n\n## Verify DNS\n\n## Main")
    assert found.name == "Disk full"
    assert [(each.id, each.anchor, each.sections, len(each.steps)) for each in found.procedures] == [
        ("main", "disk-full", ("verify_dns", "verify_dns_2", "main_2"), 1),
        ("verify_dns", "verify-dns", ("1_look_dig",), 0),
        ("1_look_dig", "1-look-dig", (), 0),
        ("verify_dns_2", "verify-dns-1", (), 0),
        ("main_2", "main", (), 0),
    ]


def test_the_name_comes_from_the_title_the_front_matter_or_the_file():
    names = [program(text).name for text in ("# A\n# B", "---\ntitle: T\n---\n## A", "## A")]
    assert names == ["A", "T", "book"]
    assert program("# A\n# B").procedures[0].sections == ("a", "b")


def test_titles_that_are_conditions():
    titles = ["If the server rebooted", "Rollback", "3. Roll back", "Tidy (optional)", "Check if it is up", "Iframes"]
    found = program("\n".join(f"## {title}" for title in titles)).procedures[1:]
    assert [each.conditional for each in found] == [True] * 4 + [False] * 2


def test_front_matter_declares_inputs():
    text = (
        "---\ncwd: ..\nother: [1]\ninputs:\n  mode: {default: 010, description: D}\n  key: {secret: yes}\n  n:\n---\nx"
    )
    assert program(text).cwd == ".."
    assert program(text).inputs == (
        Input("mode", "declared", 5, "010", "D"),
        Input("key", "declared", 6, secret=True),
        Input("n", "declared", 7),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "book.md:1: the file is empty"),
        (" \n\n", "the file is empty"),
        ("---\na: 1\nb: [\n---\n", "book.md:4: bad front matter"),
        ("---\na: 1\n\n# Title", "book.md:1: the front matter is never closed"),
        ("---\n- a\n---\n", "book.md:2: bad front matter: it must be a mapping"),
        ("---\ninputs: 3\n---\n", "book.md:2: bad front matter: inputs must be a mapping"),
        ("---\ninputs:\n  a: {secrte: true}\n---\n", "book.md:3: .*has `secrte`"),
        ("---\ncwd: [a]\n---\n", "cwd must be text"),
    ],
)
def test_unusable_files(text, message):
    with pytest.raises(BadInput, match=message):
        program(text)


def test_a_rule_at_the_top_is_not_front_matter():
    assert len(commands("---\n\n# Title\n\nRun `a`.\n\n---")) == 1


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(" ", "\xa0").encode(),
        lambda text: text.replace("```", "~~~").encode(),
        lambda text: text.replace("```sh", "```SH").replace("```console", "``` Console").encode(),
        lambda text: text.replace("\n    systemctl", "\n\tsystemctl").replace("\n    - Run", "\n\t- Run").encode(),
        lambda text: text.replace("## Rollback\n\n", "Rollback\n--------\n").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, save):
    (tmp_path / "book.md").write_bytes(save(EVERYTHING))
    assert load_runbook(tmp_path / "book.md")._replace(file="book.md") == program(EVERYTHING)


def test_lists_nest_up_to_a_limit():
    def nested(depth):
        return "Set **x** to `1`.\n\n" + "".join(f"{'  ' * level}- If `x`, run `a`.\n" for level in range(depth))

    assert len(commands(nested(MAX_NESTING))) == MAX_NESTING
    assert from_json(to_json(program(nested(MAX_NESTING)))) == program(nested(MAX_NESTING))
    with pytest.raises(BadInput, match=f"book.md:{MAX_NESTING + 3}: .*nested at most"):
        program(nested(MAX_NESTING + 1))


@pytest.mark.parametrize(
    "text",
    [
        "If `x`, " * 2000 + "stop.",
        "Run `a`. " + "If that fails, run `b`. " * 2000,
        "Set **x** to `1`. If `x`, stop. " + "Otherwise, if `x`, stop. " * 2000,
        "> " * 2000 + "x",
    ],
    ids=["if", "handler", "otherwise", "quote"],
)
def test_endless_nesting_is_refused(text):
    with pytest.raises(BadInput, match="nested at most"):
        program(text)


def test_length_has_a_limit():
    assert program("x" + "\n" * reader.MAX_LINES).name == "book"
    with pytest.raises(BadInput, match="at most 200,000 lines"):
        program("x" + "\n" * (reader.MAX_LINES + 1))


def mutated(chance):
    scraps = [
        *"`*_\"'\\<>[]{}()$#|&;:,.\n\t\0\x1b\ufdd0",
        "```",
        "<!--",
        "-->",
        "<<E",
        "    ",
        "$ ",
        "<code9>",
        "---\n",
        "\n:::note\n",
        "\n<details>\n",
        "</details>",
        "\n|a|\n|-|\n",
        "\nor\n",
        "{/*",
    ]
    text = EVERYTHING
    for _ in range(chance.randint(1, 12)):
        at, other = chance.randrange(len(text) + 1), chance.randrange(len(EVERYTHING))
        new = chance.choice([chance.choice(scraps), EVERYTHING[other : other + chance.randint(1, 80)], ""])
        text = text[:at] + new + text[at + chance.choice([0, 0, 1, 20]) :]
    return text


def test_any_text_gives_a_program_or_a_clear_error():
    chance, read = random.Random(2), 0
    for _ in range(400):
        try:
            found = reader.read(mutated(chance), "book.md")
        except BadInput:
            continue
        read += 1
        assert from_json(to_json(found)) == found
        sure_inputs(found)
        check(found, Lookups(lambda path, found=found: found, lambda name: True))
    assert read > 250
