import pytest

from tests.runbook.reader.rig import block, outline, problems, program, steps

KNOWN = "Set **x** to `1`.\n\n"


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Run `df -h`.", {"command": "df -h", "decision": "run"}),
        ("RUN `df` FOR AT MOST 2 MINUTES AND SAVE AS **Used**", {"timeout": 120, "save": "Used"}),
        ("Run `df` and save as **used**, for at most 0.5 seconds.", {"timeout": 0.5, "save": "used"}),
        ("Run `df`. Save the output as __used__.", {"save": "used"}),
        ("Check the disk with `df -h` and save as **used**.", {"command": "df -h", "save": "used"}),
        ("Run ``echo `date` ``.", {"command": "echo `date`"}),
        ("Set **limit** to `90`.", {"name": "limit", "expression": "90", "append": False}),
        ("**Set** **_n** to\n`1 +\n2`", {"name": "_n", "expression": "1 + 2"}),
        ("Add `host` to **bad**.", {"name": "bad", "expression": "host", "append": True}),
        ("Remember **used**.", {"TYPE": "remember", "name": "used"}),
        ("set_memo: used_now", {"TYPE": "remember", "name": "used_now"}),
        ("`set_memo: used`", {"TYPE": "remember", "name": "used"}),
        ("Return `freed`.", {"how": "return", "expression": "freed"}),
        ("Stop.", {"how": "stop"}),
        ('Fail "why. So."', {"how": "fail", "message": "why. So."}),
        ("- [ ] **Guard:** Expect `used < 95`.", {"TYPE": "expect", "expression": "used < 95"}),
        ("Wait until `curl x` succeeds, every 5 seconds, for at most 1 minute.", {"every": 5, "timeout": 60}),
        ("Wait until `curl x` succeeds.", {"every": 2, "timeout": 300}),
        (
            'Ask "Which volume?" and save as **volume**.',
            {"action": "ask", "message": "Which volume?", "save": "volume"},
        ),
        ('Ask the model "Why?" about **a** and **b** and save as **c**.', {"about": ("a", "b"), "save": "c"}),
        ("Extract **a**, **b** and **c** from **listing**.", {"extract": ("a", "b", "c"), "about": ("listing",)}),
        ("Say “At $used%, *see* `df` <now>”.", {"action": "say", "message": "At $used%, *see* `df` <now>"}),
        (
            'Follow [it](lib/other%20one.md#clean-up) with **a** = `"x"`, **b** = `2` and save as **c**.',
            {"file": "lib/other one.md", "procedure": "clean-up", "arguments": (("a", '"x"'), ("b", "2")), "save": "c"},
        ),
        ("Follow [it][ref].\n\n[ref]: other.md", {"file": "other.md", "procedure": "main"}),
    ],
)
def test_each_form(sentence, expected):
    (step,) = steps(sentence)
    assert {name: getattr(step, name) for name in expected} == expected
    assert problems(sentence) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('If `x > 1`, say "a" and stop. Say "b".', ["if", ["talk", "end"], "talk"]),
        ("If `x`, run `a`. Otherwise, run `b`.", ["if", ["command"], ["command"]]),
        ("1. If `x`:\n   - Run `a`.\n   - Run `b`.\n2. Run `c`.", ["if", ["command", "command"], "command"]),
        ("1. If `x`, clean up:\n```sh\na\n```\n2. Otherwise:\n   - Stop.", ["if", ["command"], ["end"]]),
        ("If `x`:\n\n- Run `a`.\n\nRun `b`.", ["if", ["command"], "command"]),
        ("If `x`, page the on-call.", ["if", ["manual"]]),
        (
            "- If `x`, stop.\n- Otherwise, if `x > 1`, run `a`.\n- Otherwise, run `b`.",
            ["if", ["end"], ["if", ["command"], ["command"]]],
        ),
        ("- For each **d** in `[1]`:\n  - If `d`, run `a`.", ["for_each", ["if", ["command"]]]),
        ("For each **d** in `[1]`, run `a`.", ["for_each", ["command"]]),
        ('Run `a`. If that fails, run `b`. If that fails, fail "x".', ["command", ["command", ["end"]]]),
        ("1. Run `a`.\n   - If that fails:\n     - Run `b`.\n2. Run `c`.", ["command", ["command"], "command"]),
        ("```sh\na\n```\nIf that fails, run:\n```sh\nb\n```", ["command", ["command"]]),
        ("- **Always:**\n  - Run `a`.", ["always", ["command"]]),
        ("- On `ssh db1`:\n  - Run `a`.\n- Run `b`.", ["on", ["command"], "command"]),
        ("Start `a` in the background as **w**. Wait for **w**. Stop **w**.", ["task", ["command"], "task", "task"]),
        ("Start [A](#a) in the background as **w**.\n\n## A", ["task", ["procedure_call"]]),
        ('If it looks wrong, say "a" and stop.', ["if?", ["talk", "end"]]),
        ('Say "a."\nSay "b"\nRun `c`', ["talk", "talk", "command"]),
    ],
)
def test_what_a_sentence_governs(text, expected):
    assert outline(KNOWN + text)[1:] == expected
    assert problems(KNOWN + text) == []


def test_steps_are_numbered_in_document_order():
    found = steps(KNOWN + "If `x`, run `a`. Otherwise, run `b`. If that fails, stop. Run `c`.")
    assert [step.id for step in found] == [f"step_{number}" for number in range(1, 7)]


def test_save_finds_its_step():
    def saved(text):
        return [step.save for step in steps(text)]

    assert saved(block("sh", "a") + "Save the output as **x**.\n" + block("sh", "b")) == ["x", ""]
    assert saved(block("sh", "a") + block("sh", "b", "Run this and save as **x**:")) == ["", "x"]
    assert saved(block("sh", "a") + block("sh", "b", "Measure it. Save the output as **x**.")) == ["", "x"]


def test_steps_under_on_are_elsewhere():
    assert [step.elsewhere for step in steps("- On `ssh db1`:\n  - Run `a`.\n- Run `b`.", "command")] == [True, False]


@pytest.mark.parametrize(
    "text",
    [
        "Stop the service. Return to the dashboard. Say hello. Always check twice.",
        "Expect a short delay. Set the replicas to `3`. For each node, look at it.",
        "Set **Visibility** to **Private**.",
        "Set **Replicas** to 3. Set **Replicas** to `3` and press Save.",
        "Stop **nginx**. Wait for **approval**.",
        "Follow [the guide](https://example.com/guide.md).",
        "If it looks wrong, stop.",
        "If `0`, the service is down.",
        'It prints "Full. Stop. Retry later".',
        "- start\n- stop\n- return",
    ],
)
def test_ordinary_prose_is_not_logic(text):
    assert (steps(text), problems(text)) == ([], [])


def test_advice_after_a_failure_does_not_swallow_it():
    assert steps("Run `a`. If that fails, call the team.")[0].on_failure is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("If `y > 1`, run `a`.", ["command?"]),
        ("If `x >`, run `a`.", ["command?"]),
        ("If `y`, stop.", ["if?", ["end"]]),
        ("If `y`, run `a`. Otherwise, run `b`.", ["command?", "if?", ["command"]]),
        ("If `x` run `a`.", ["command?"]),
        ("- Iff `x`:\n  - Run `a`.", ["command?"]),
        ("- For each d in `x`:\n  - Run `a`.", ["command?"]),
        ("Run `a`.\n\nIf that fials, run `b`.", ["command", "command?"]),
        ("- If `x`, stop.\n- Otherwsie, run `b`.", ["if", ["end"], "command?"]),
    ],
)
def test_a_typo_leaves_a_question_and_a_warning(text, expected):
    assert outline(KNOWN + text)[1:] == expected
    assert [problem.severity for problem in program(KNOWN + text).problems] == ["warning"]


def test_otherwise_without_an_if_and_on_without_an_opener_are_prose():
    assert outline("Otherwise, run `a`.") == ["command?"]
    assert [step.machine for step in steps("On `db1`:\n\n- Run `a`.")] == ["db1"]


@pytest.mark.parametrize(
    "sentence",
    [
        "Expect `x <`.",
        "Expect `x < 1` at least.",
        "Expect x < 1.",
        "Expct `x < 1`.",
        "Stpo.",
        'Fial "no".',
        "Wiat until `a` succeeds.",
        "For each **d** of `x`:",
        "For each **d** in `lines(`:\n\n- Stop.",
        "If `x`, expect `x` holds.",
        "Return `$x`.",
        "Follow [it](#nowhere).",
        "Run `a` for at most 0 seconds.",
    ],
)
def test_a_form_that_does_not_parse_is_an_error(sentence):
    assert [(line, severity) for line, _, severity in program(KNOWN + sentence).problems] == [(3, "error")]


@pytest.mark.parametrize(
    "sentence",
    [
        "Set **y** to 90.",
        "Set **y** `90`.",
        "Set y to `90`.",
        "Run `a` and save as y.",
        "Run `a` and svae as **y**.",
        "Run `a` for at most ten seconds.",
        "Save the output as **y**.",
        "Wait for **nothing**.",
        "Wait until `a` succeeds, evry 2 seconds.",
        "Remember x.",
        "Say 'hello'.",
        "Expects `x < 1`.",
        "If `x > 1`, fail because it is big.",
        "Always:",
    ],
)
def test_a_near_miss_is_a_warning(sentence):
    assert [(line, severity) for line, _, severity in program(KNOWN + sentence).problems] == [(3, "warning")]


def turns(text):
    return {procedure.id: procedure.in_turn for procedure in program(text).procedures[1:]}


def test_a_called_section_gives_up_its_turn_only_among_other_forms():
    text = "Follow [B](#b).\n\n## A\n\n## B\n\n```sh\nls\n```"
    assert turns(text) == {"a": True, "b": True}
    assert turns(KNOWN + text) == {"a": True, "b": False}


def test_sections_that_only_call_each_other_still_run():
    assert turns(KNOWN + "## A\n\nFollow [B](#b).\n\n## B\n\nFollow [A](#a).") == {"a": True, "b": False}


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ("If `1 > 2`, set **dir** to `1`.", ["if", ["set"], "command"]),
        ("If `1 > 2`:\n   1. Run `ls`.", ["if", ["command"], "command"]),
        ("Always: run `ls`.", ["always", ["command"], "command"]),
        ("If `1 > 2`, restart it.", ["if", ["command"]]),
        ("If `1 > 2`:", ["if", ["command"]]),
    ],
)
def test_an_unindented_fence_joins_only_an_item_that_lacks_its_command(item, expected):
    assert outline(block("sh", "touch x", f"1. {item}")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "1. If `x`:\n  - Run `ls`.\n  - Run `df`.\n2. Run `id`.",
        "1. If `x`:\n- Run `ls`.\n- Run `df`.\n2. Run `id`.",
        "1. If `x`:\n  1. Run `ls`.\n  2. Run `df`.\n2. Run `id`.",
        "1. If `x`:\n   Run `ls`.\n   Run `df`.\n2. Run `id`.",
        "If `x`:\n    Run `ls`.\n    Look:\n```sh\ndf\n```\n\nRun `id`.",
    ],
)
def test_steps_that_are_indented_wrongly_keep_their_guard(text):
    assert outline(KNOWN + text) == ["set", "if", ["command", "command"], "command"]
    prose = text.replace("`x`", "it is down")
    assert outline(prose) == ["if?", ["command", "command"], "command"]


def test_lines_under_an_if_end_at_its_otherwise():
    assert outline(KNOWN + "If `x`:\nRun `ls`.\nOtherwise:\nStop.") == ["set", "if", ["command"], ["end"]]


def test_a_loop_that_the_language_lacks_is_a_question():
    text = KNOWN + "While `x > 1`:\n\n- Run `ls`."
    assert (outline(text), len(problems(text))) == (["set", "command?"], 1)


@pytest.mark.parametrize(
    "sentence",
    ["Expects `x < 1`.", "Fail because it is big.", "Wait for **cpy**.", "Wait until `a` succeeds, evry 2s."],
)
def test_a_guard_that_is_nearly_understood_is_a_question_that_no_flag_answers(sentence):
    _, guard = steps(f"{KNOWN}1. {sentence}")
    assert (guard.TYPE, [doubt.kind for doubt in guard.doubts]) == ("manual", ["guard"])


@pytest.mark.parametrize(("opener", "machine"), [("`shh db1`", "shh db1"), ("ssh db1", "ssh db1")])
def test_steps_under_a_mistyped_opener_do_not_run_here(opener, machine):
    assert [step.machine for step in steps(f"On {opener}:\n\n- Run `ls`.")] == [machine]
