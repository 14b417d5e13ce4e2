import json
import random

import pytest

from stepwell.engine.text import BadInput
from stepwell.runbook.serial import from_json, to_json
from tests.runbook.reader.rig import EVERYTHING, block, program


def written(**step):
    step = {"id": "step_1", "type": "command", "line": 21, "command": "ls", **step}
    return {"program": {"name": "n", "inputs": [{"name": "pod name"}], "procedures": [{"id": "a", "steps": [step]}]}}


def only_step(data):
    return from_json(data).procedures[-1].steps[0]


def test_a_program_survives_json_with_or_without_its_wrapper():
    data = json.loads(json.dumps(to_json(program(EVERYTHING))))
    assert data["program"]["format"] == 2
    assert from_json(data) == from_json(data["program"]) == program(EVERYTHING)


def test_the_documented_names_are_always_there():
    data = to_json(program(block("sh", "ls")))["program"]
    (step,) = data["procedures"][0]["steps"]
    assert data["inputs"] == []
    assert step.keys() >= {"id", "type", "line", "end_line", "command", "decision", "risk", "elsewhere", "reason"}


def test_a_hand_written_program_gains_main_and_its_commands():
    found = from_json(written(command="kubectl logs <pod name>", decision="run", risk="read", elsewhere=False))
    assert [(each.id, each.sections) for each in found.procedures] == [("main", ("a",)), ("a", ())]
    assert [slot.name for slot in found.procedures[1].steps[0].commands[0].slots] == ["pod name"]


def test_the_risk_is_never_lowered():
    assert only_step(written(command="rm x", risk="read")).risk == "destroy"
    assert only_step(written(command="ls", risk="destroy")).commands[0].risk == "destroy"


@pytest.mark.parametrize("edited", ["rm x", "ls; rm x", "ls\nrm x", "# ls\nrm x"])
def test_an_edited_command_is_what_runs(edited):
    data = to_json(program(block("sh", "ls")))
    data["program"]["procedures"][0]["steps"][0]["command"] = edited
    step = only_step(data)
    assert (step.risk, step.commands[-1].text[-4:]) == ("destroy", "rm x")


def test_ask_is_always_a_question():
    assert [doubt.kind for doubt in only_step(written(decision="ask")).doubts] == ["doubtful"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "program: this must be an object"),
        ({"program": {"format": 3}}, "program.format: this release reads formats 1 and 2"),
        ({"name": "n"}, "program.procedures: this is missing"),
        ({"procedures": [{"id": "a", "sections": ["a"]}]}, "must follow it, once"),
        ({"procedures": [{"id": "a"}, {"id": "a"}]}, "the same id"),
        (written(type="dance"), r"procedures\[0\].steps\[0\].type: this must be one of command"),
        (written(line="3"), r"steps\[0\].line: this must be a whole number"),
        (written(timeout=-1), r"steps\[0\].timeout: .*not negative"),
        (written(risk="low"), r"steps\[0\].risk: this must be one of read, change, destroy"),
        (written(elswhere=True), r"steps\[0\].elswhere: there is no such field"),
        (written(command="echo 'a"), r"steps\[0\].command: not valid shell"),
    ],
)
def test_a_fault_names_its_field(data, message):
    with pytest.raises(BadInput, match=message):
        from_json(data)


def containers(value):
    if value and isinstance(value, dict | list):
        yield value
        for child in value.values() if isinstance(value, dict) else value:
            yield from containers(child)


def test_any_json_gives_a_program_or_a_clear_error():
    chance, text, refused = random.Random(3), json.dumps(to_json(program(EVERYTHING))), 0
    for _ in range(500):
        data = json.loads(text)
        place = chance.choice(list(containers(data)))
        key = chance.choice(list(place) if isinstance(place, dict) else range(len(place)))
        place[key] = chance.choice([None, True, -1, 1.5, "", "main", [], [[]], {}, {"id": []}])
        try:
            from_json(data)
        except BadInput:
            refused += 1
    assert 300 < refused < 500


def test_format_1_keeps_its_meaning_and_format_2_finds_the_values():
    data = written(command="A=1\nls my-app <pod>\necho $?")
    for old in (data, {"program": {**data["program"], "format": 1}}):
        commands = only_step(old).commands
        assert [([slot.name for slot in each.slots], each.status_read) for each in commands[:2]] == [
            ([], False),
            (["pod"], False),
        ]
    assert only_step({"program": {**data["program"], "format": 2}}).values == ("my-app", "<pod>")


def test_an_edit_does_not_leave_a_slot_on_other_text():
    data = to_json(program(block("sh", "ls web-7d9f")))
    step = data["program"]["procedures"][0]["steps"][0]
    step["command"] = step["commands"][0]["text"] = "ls /srv/www"
    assert only_step(data).commands[0].slots == ()


def test_a_choice_may_offer_only_its_own_sections():
    choice = {"id": "choice_1", "options": [{"title": "B", "line": 1, "end_line": 1, "sections": ["b"]}]}
    with pytest.raises(BadInput, match="may offer only its sections"):
        from_json({"procedures": [{"id": "main", "choices": [choice]}]})
