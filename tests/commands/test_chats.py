import json
import os
from pathlib import Path

import pytest

from tests.commands.rig import run

TALK = (r"\session-new[system=Be brief.] talk", r"\session-add-usermsg héllo", r"\session-add-assistantmsg hi")


def after(*setup, then):
    return run(*(rf"\silent {line}" for line in setup), *then)


def test_messages_are_variables_counted_from_either_end():
    rig = after(*TALK, r"\set[3=plain]", then=[r"\echo ${1} ${2} ${.1} ${.2} ${3} [${.3}${0}]"])
    assert rig.lines == ["hi héllo héllo hi plain []"]


def test_taken_and_reserved_names_get_a_version():
    rig = after(*(rf"\session-new {name}" for name in ("a", '"a"', "a", "new", "")), then=[r"\session-list[sort=name]"])
    assert [row.split("    ")[0].strip() for row in rig.lines[1:]] == ["a", "a:v1", "a:v2", "new:v1", "Session 1"]


@pytest.mark.parametrize(("name", "fits"), [("x" * 64, True), ("x" * 65, False), ("a\tb", False), ('""', False)])
def test_what_a_name_may_be(name, fits):
    assert (run(rf"\session-new {name}").error is None) == fits


def test_an_exact_name_wins_a_search():
    rig = after(r"\session-new db", r"\session-new db2", then=[r"\session-activate db", r"\session-activate D"])
    assert (rig["#active_session_name"], rig.error) == ("db", "several sessions match 'D': db, db2")


def test_deleting_the_active_session_activates_the_last_changed():
    setup = (*(rf"\session-new {name}" for name in "abc"), r"\session-edit-system[session=a] x")
    rig = after(*setup, then=[r"\session-delete c"])
    assert rig["#active_session_name"] == "a"
    assert rig["_output"].startswith("Deleted session 'c'")


def test_a_long_session_is_shown_by_its_ends():
    rig = after(r"\session-new a", *(rf"\session-add-usermsg m{n}" for n in range(12)), then=[r"\session-show"])
    assert [row.split()[0] for row in rig.lines[6:]] == [*(f"[{n}]" for n in range(1, 6)), "..."] + [
        f"[{n}]" for n in range(8, 13)
    ]
    assert "... (2 more messages) ..." in rig.lines


@pytest.mark.parametrize(
    ("index", "position"),
    [("1", "last"), ("3", "third-to-last"), ("11", "11th from last"), (".2", "second"), (".21", "21st")],
)
def test_positions(index, position):
    rig = after(r"\session-new a", *[r"\session-add-usermsg m"] * 21, then=[rf"\session-edit-msg[idx={index}] new"])
    assert rig.lines == [f"Edited message {index} ({position} message) in session 'a'"]


@pytest.mark.parametrize("index", ["0", "3", ".3", "-1", "x"])
def test_a_bad_index(index):
    assert after(*TALK, then=[rf"\session-edit-msg[idx={index}] new"]).error.startswith("invalid index")


def test_a_message_is_deleted_only_when_confirmed():
    rig = after(*TALK, r"\try \session-delete-msg[idx=1]", r"\session-delete-msg[idx=2, confirm=false]", then=["${.1}"])
    assert rig.lines == ["hi"]
    assert rig["_error"].startswith("deletion cancelled for safety")


def test_a_copy_is_deep_and_not_activated():
    copy = r"\session-copy[source_session_name=TA, target_session_name=b]"
    rig = after(*TALK, copy, r"\session-edit-msg[idx=1, session=b] changed", then=["${1}"])
    assert (rig.lines, rig["#active_session_name"]) == (["hi"], "talk")


def test_export_and_import():
    rig = after(*TALK, r"\session-export[file=o/a.json] talk", r"\session-import[file=o/a.json]", then=["${2}"])
    text = Path("o/a.json").read_text()
    document = json.loads(text)
    assert text == json.dumps(document, indent=2, ensure_ascii=False)
    assert list(document) == ["id", "name", "system_prompt", "messages", "created_at", "updated_at", "is_active"]
    assert list(document["messages"][0]) == ["id", "role", "content", "timestamp"]
    assert (rig.lines, rig["#session_name"], rig["#system_prompt"]) == (["héllo"], "Session 1", "Be brief.")
    assert rig["#session_original_id"] == document["id"] != rig["#session_id"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "{}",
        '{"name": 1}',
        '{"messages": [1]}',
        '{"messages": [{"role": "system"}]}',
        '{"name": "a", "created_at": "today"}',
    ],
)
def test_a_bad_file_imports_nothing(text):
    Path("a.json").write_text(text)
    rig = run(r"\try \session-import[file=a.json]", r"\session-list")
    assert rig["_error"].startswith("a.json is not an exported session: ")
    assert rig.lines == ["No sessions found."]


def test_autosave_follows_each_change():
    rig = after(r"\set[_session_autosave=true]", *TALK, then=[])
    saved = Path(os.environ["XDG_CONFIG_HOME"], "stepwell/sessions", rig["_session_id"] + ".json")
    assert len(json.loads(saved.read_text())["messages"]) == 2


def test_save():
    rig = after(*TALK, then=[r"\session-save ta"])
    assert rig.lines == [f"Session saved to sessions/{rig['_session_id']}.json"]
