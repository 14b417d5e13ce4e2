"""Commands are found, or stay hidden, in the Markdown that sites use."""

import pytest

from stepwell.engine.text import BadInput
from stepwell.runbook.reader import read
from tests.runbook.reader.rig import block, commands, problems, program, shown


def found(text):
    return [(step.line, step.decision, step.command) for step in commands(text)]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('??? warning "Hot"\n\n    ```sh\n    ls\n    ```', 4),
        (":::warning\n```sh\nls\n```\n:::", 3),
        ("````{warning}\n:class: a\n\n```sh\nls\n```\n````", 5),
        ("```{code-block} bash\n:linenos:\n\nls\n```", 4),
        ("{{< highlight bash >}}\nls\n{{< /highlight >}}", 2),
        ("{% highlight bash %}\nls\n{% endhighlight %}", 2),
        ("1. Look.\n   <details>\n     <summary>How</summary>\n\n     ```sh\n     ls\n     ```\n   </details>", 6),
        ('<pre><code class="language-sh">ls</code></pre>', 1),
        ("\u200b```sh\n\u200bl\u2060s\u200d\n```", 2),
        ("+++\ntitle = 'T'\n+++\n```sh\nls\n```", 5),
    ],
)
def test_a_command_keeps_its_line(text, line):
    assert found(text) == [(line, "run", "ls")]


@pytest.mark.parametrize(
    ("opener", "closer"),
    [("{/*", "*/}"), ("{{/*", "*/}}"), ("{% comment %}", "{% endcomment %}"), ("<%#", "%>"), ("<!--", "-->")],
)
def test_a_comment_hides_its_code_and_nothing_else(opener, closer):
    text = f"Before.\n{opener}\n```sh\nrm x\n```\n\nHidden.\n{closer}\nAfter.\n{block('sh', 'ls')}"
    assert ([step.command for step in commands(text)], shown(text)) == (["ls"], ["Before.\n\nAfter."])


def test_headings_within_a_fold_are_sections():
    assert program("<details>\n<summary>More</summary>\n\n## A\n\n</details>").procedures[0].sections == ("a",)


def test_a_title_from_the_front_matter():
    assert program("---\ntitle: Disks\n---\n# <%= current_page.data.title %>").name == "Disks"


@pytest.mark.parametrize("cell", ["Run `ps | wc -l`.", "Run `ps \\| wc -l`."])
def test_a_pipe_in_a_cell_is_part_of_its_command(cell):
    assert [step.command for step in commands(f"| a | b |\n|---|---|\n| count | {cell} |")] == ["ps | wc -l"]


@pytest.mark.parametrize("code", ["ls \\ <1>\n  -l <2>", "ls \\ # (1)!\n  -l # <2>"])
def test_callouts_are_dropped(code):
    assert found(block("sh", code)) == [(4, "run", "ls \\\n  -l")]


def test_a_shebang_names_the_interpreter():
    script, shell = commands(block("sh", "#!/usr/bin/env python3\nprint(1)") + block("sh", "#!/bin/bash\nls\nid"))
    assert (script.interpreter, script.decision, shell.interpreter, len(shell.commands)) == ("python3", "ask", "", 2)


def test_a_prompt_inside_quotes_stays():
    assert found(block("console", "$ echo 'a\n$ b'")) == [(4, "run", "echo 'a\n$ b'")]


def test_typographic_marks_are_reported():
    assert problems(block("sh", "ls\necho “a”"))[0].startswith("5 warning: it has a typographic")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (block("sh", "ls a\nif [ $? -ne 0 ]; then id; fi"), [True, False]),
        (block("sh", "ls a") + block("sh", "echo $?"), [True, False]),
        (block("sh", "ls a\nls b; echo $?"), [False, False]),
    ],
)
def test_a_status_that_is_read_next_is_no_failure(text, expected):
    assert [command.status_read for step in commands(text) for command in step.commands] == expected


def test_a_runme_id_is_not_the_authors_say_so():
    assert (
        commands(block('sh {"id": "01HF7", "terminalRows": "3"}', "rm -rf x", "Do not run this:"))[0].decision == "ask"
    )
    assert commands(block('py {"id": "01HF7"}', "print(1)"))[0].decision == "ask"
    assert commands(block('sh {"id": "01HF7", "transform": "false"}', "ls")) == []


@pytest.mark.parametrize(("file", "command"), [("a b.rst", "pandoc -f rst -t gfm -o 'a b.md'"), ("a.ADOC", "| pandoc")])
def test_another_markup_is_refused_with_the_way_to_convert_it(file, command):
    with pytest.raises(BadInput) as refusal:
        read("Title\n=====\n", file)
    assert command in str(refusal.value)


def test_declared_inputs_in_yaml_and_toml():
    yaml = "---\ninputs:\n  env: {choices: [eu, 010], default: eu}\n  db: {choices_from: ls, pattern: 'a+'}\n---\nx"
    toml = "+++\n[inputs]\nenv = {choices = ['eu', '010'], default = 'eu'}\n"
    toml += "db = {choices_from = 'ls', pattern = 'a+'}\n+++\nx"
    for env, db in (program(yaml).inputs, program(toml).inputs):
        assert (env.choices, env.default, db.choices_from, db.pattern) == (("eu", "010"), "eu", "ls", "a+")


@pytest.mark.parametrize(
    ("front", "message"),
    [
        ("---\ninputs:\n  a: {pattern: '('}\n---", "book.md:3: .*not a regular expression"),
        ("---\ninputs:\n  a: {choices: ls}\n---", "must be a list; for a command, write choices_from"),
        ("---\ninputs:\n  a: {choices: [x], default: y}\n---", "not among its choices"),
        ("+++\na = 1\nb =\n+++", "book.md:3: bad front matter"),
    ],
)
def test_faulty_front_matter(front, message):
    with pytest.raises(BadInput, match=message):
        program(f"{front}\nx")


def test_a_misspelt_comment_of_ours_is_an_error():
    assert problems("<!-- stepwell: wher=db1 -->" + block("sh", "ls")) == [
        "1 error: there is no attribute wher; did you mean where?"
    ]
