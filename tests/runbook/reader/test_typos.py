"""A typo must not remove a guard: one slip anywhere in a sentence that governs leaves an error, logic or a question."""

import random

import pytest

from tests.runbook.reader.rig import program

BEFORE = '1. Run `id` and save as **n**.\n2. If `n == 0`, say "root".\n3. '
GOVERNED = [":\n   - Run `rm x`.", ", run `rm x`."]


def slips(text, chance):
    for at in range(len(text)):
        yield text[:at] + text[at + 1 :]
        yield text[:at] + chance.choice("aeinrst.,") + text[at:]
        yield text[:at] + chance.choice("aeinrst") + text[at + 1 :]
        yield text[:at] + text[at : at + 2][::-1] + text[at + 2 :]


def runs_unasked(text):
    found = program(text)
    if any(problem.severity == "error" for problem in found.problems):
        return False
    steps = (step for step in found.procedures[0].steps if step.TYPE == "command" and step.command == "rm x")
    return any(not (step.doubts or step.machine) for step in steps)


@pytest.mark.parametrize("governed", GOVERNED, ids=["list", "rest"])
@pytest.mark.parametrize("guard", ["If `n > 5`", "Otherwise", "If that fails", "For each **x** in `n`", "On `ssh db1`"])
def test_one_slip_does_not_remove_a_guard(guard, governed):
    assert runs_unasked(f"{BEFORE}Look{governed}")
    typed = slips(guard + governed[0], random.Random(7))
    assert [each for each in typed if runs_unasked(BEFORE + each + governed[1:])] == []
