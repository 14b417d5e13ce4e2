"""On a server, large values are masked, encoded, stored and read a part at a time, to the same result."""

import asyncio
import json
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell import gradual
from stepwell.engine.effects.shell import Lent
from stepwell.engine.frames import as_text, is_longer
from stepwell.engine.notices import Remarked
from stepwell.gradual import LARGE, gradually
from stepwell.host.shell.sharing import within_reach
from stepwell.runtime.journal.group_commit import GroupCommit
from stepwell.runtime.journal.writer import BATCH_SECONDS
from stepwell.runtime.run import Attendees, Run
from stepwell.runtime.secrets.vault import Vault
from stepwell.service.server.folder import Folder
from stepwell.store import Store, StoreError, json_text, transfer
from stepwell.store.events import Closed, SecretUsed, Settled
from stepwell.store.options import Options
from tests.runs.test_group_commit import member
from tests.web.rig import Server, book

TEXTS = st.text('ab"\\\n\0é😀\udc80', max_size=40)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(TEXTS, inner, max_size=6),
)
LONG = 'é"\n' * LARGE


def launch_of(markdown):
    return Folder(Path.cwd()).launch_markdown(markdown)


def in_slices(work):
    """Its result, and how often it gave way."""
    breaths = []

    async def give_way(slices):
        breaths.append(slices)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(gradual.Job.advance, "__defaults__", (0,))
        return asyncio.run(gradually(work, give_way)), len(breaths)


@settings(derandomize=True, deadline=None)
@given(VALUES)
def test_json_in_parts_is_the_same_json(value):
    with pytest.MonkeyPatch.context() as monkeypatch:
        for module, name, small in ((gradual, "LARGE", 7), (json_text, "LARGE", 7), (gradual, "RUN", 2)):
            monkeypatch.setattr(module, name, small)
        text = "".join(in_slices(lambda: json_text.compact()(value))[0])
        assert text == json.dumps(value, separators=(",", ":"))
        assert in_slices(lambda: json_text.read(text))[0] == json.loads(text)


@pytest.mark.parametrize("unit", ["a", "\\", '\\"', "😀", "a😀", "\udc80\n", 'u": "'])
@pytest.mark.parametrize("options", [{"separators": (",", ":")}, {"indent": 1, "ensure_ascii": False}])
def test_a_long_text_is_read_in_slices_to_the_same_result(unit, options):
    text = json.dumps([{unit * LARGE: unit * 3 * LARGE}, *[unit] * LARGE], **options)
    found, breaths = in_slices(lambda: json_text.read(text))
    assert (found == json.loads(text), breaths > 20) == (True, True)


@pytest.mark.parametrize("ending", ["", "\\", '\\x"]', '\n"]', '"', '":1]'])
def test_damaged_json_is_refused_in_slices_too(ending):
    with pytest.raises(json.JSONDecodeError):
        in_slices(lambda: json_text.read(f'["{"a" * 2 * LARGE}{ending}'))


@settings(derandomize=True, deadline=None)
@given(VALUES)
def test_no_value_is_taken_for_longer_than_its_text(value):
    assert not is_longer(value, len(as_text(value)))


def test_a_large_value_is_masked_in_slices_to_the_same_result():
    value = {"items": [{"name": f"n{n}", "url": f"https://ana:Zx9qLm3vT8w{n}@db"} for n in range(1000)]}
    whole, sliced = Vault(lambda secret: None), Vault(lambda secret: None)
    masked, breaths = in_slices(lambda: sliced.mask(value))
    assert (masked, breaths > 4, "Zx9qLm3vT8w" in str(masked)) == (whole.mask(value), True, False)


def test_a_search_finds_every_secret_though_another_adds_some_meanwhile():
    vault, words = Vault(lambda secret: None), [f"Zx9qLm3vT8w{n:04}" for n in range(700)]

    def learn(some):
        for word in some:
            vault.add(SecretUsed("", "password", "input"), word)
        vault.hide("another task's output")

    async def give_way(slices):
        learn(f"Qq7{slices}other{n}" for n in range(400))

    learn(words[:600])
    learn(words[600:])
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(gradual.Job.advance, "__defaults__", (0,))
        assert "Zx9q" not in asyncio.run(gradually(lambda: vault.hide(" ".join(words)), give_way))


def test_a_large_list_is_not_made_into_text_for_a_command_that_does_not_name_it():
    made = []
    lent = Lent({"pods": [{"name": "x"}] * 50_000, "n": 1}, lambda value: made.append(value) or value)
    assert (within_reach(lent, "echo hi", ()), made) == ({"n": "1"}, [1])
    assert within_reach(lent, "echo $pods", ())["pods"].startswith('[{"name": "x"}, ')


def test_no_commit_is_long_and_others_commit_while_a_large_event_is_on_its_way(either_store):
    sizes = []

    def measured(batches, append):
        rows = [row for batch in batches.values() for row in (*batch.events, *batch.pieces)]
        sizes.append(sum(len(row[-1]) for row in rows))
        return append(batches)

    async def scene():
        group = GroupCommit(store)
        (busy, _), (other, stored) = member(store, group), member(store, group)
        for text in ("before", LONG, "after"):
            busy.record(Remarked(0, text))
        committing = asyncio.create_task(busy.commit())
        other.record(Remarked(0, "1"))
        await other.commit()
        assert (stored(), committing.done(), store.end(store.runs(2)[1])) == ([1], False, 0)
        await committing

    with closing(Store()) as store, pytest.MonkeyPatch.context() as monkeypatch:
        append = store.database.append_aside
        monkeypatch.setattr(store.database, "append_aside", lambda batches: measured(batches, append))
        asyncio.run(scene())
        info = store.runs(2)[1]
        assert [record.event.text for record in store.records(info)] == ["before", LONG, "after"]
        assert json.loads([*transfer.events(store, info)][1].body)[1] == LONG
        assert (sum(sizes) > len(json.dumps(LONG)), max(sizes) < len(json.dumps(LONG)) / 2) == (True, True)


def test_a_run_that_is_closed_halfway_through_a_large_event_stores_it_whole(either_store):
    async def scene():
        journal, _ = member(store, GroupCommit(store))
        journal.record(Remarked(0, LONG))
        catching_up = asyncio.create_task(journal.catch_up())
        while not store.database.rows("SELECT 1 FROM pieces"):
            await asyncio.sleep(0)
        journal.record(Remarked(0, "last"))
        journal.secure()
        await catching_up

    with closing(Store()) as store:
        asyncio.run(scene())
        assert [record.event.text for record in store.records(store.find())] == [LONG, "last"]


@pytest.mark.parametrize("text", ["short", LONG], ids=["short", "long"])
def test_what_a_run_could_not_store_before_it_let_go_is_never_written_behind_its_next_owner(text):
    def full(*_, **__):
        raise StoreError("the disk is full")

    async def scene():
        run = Run.start(store, launch_of(book("true")), Options(), Attendees())
        run.journal.join(GroupCommit(store))
        await run.journal.commit()
        end = store.end(run.info)
        with pytest.MonkeyPatch.context() as monkeypatch:
            monkeypatch.setattr(store.database, "append", full)
            run.warn(text)
            run.close(Closed("interrupted", 1))
        await asyncio.sleep(3 * BATCH_SECONDS)
        await run.journal.catch_up()
        run.journal.secure()  # as before each reply
        assert (store.end(run.info), store.find().status) == (end, "crashed")
        assert store.database.rows("SELECT 1 FROM pieces") == []

    with closing(Store()) as store:
        asyncio.run(scene())


def test_a_run_that_is_stopped_while_a_large_result_is_masked_keeps_that_result():
    async def scene():
        page = book("Run `seq -f 'password=Zx9qLm3vT8w%.0f' 15000` and save as **a**.", "true")
        run = Run.start(store, launch_of(page), Options(confirm="never"), Attendees())

        async def stop(slices):
            run.leave()
            await asyncio.sleep(0.01)

        run.journal.give_way = stop
        assert (await run.execute()).status == "interrupted"
        return getattr(store.latest(run.info, Settled).event.value, "output", "")

    with closing(Store()) as store:
        assert asyncio.run(scene()).count("password=[secret:") == 15000


def test_the_stored_form_of_pieces_is_read_a_missing_one_is_damage_and_all_go_with_their_run(either_store):
    body = json.dumps([0, "x" * 100, "note"])
    with closing(Store()) as store:
        info, ownership = store.create("Book", "", "runbook", "/srv", "oncall")
        store.append(info, ownership, [(1, 1, 0.0, "", True, "Remarked", f"{body[:64]}@ab.2@")], [], "failed", "", True)
        ownership.release()
        with store.database.writing() as connection:
            connection.executemany("INSERT INTO pieces VALUES (1,?,?)", [("ab.0", body[:80]), ("ab.1", body[80:])])
        assert [record.event.text for record in store.records(info)] == ["x" * 100]
        with store.database.writing() as connection:
            connection.execute("DELETE FROM pieces WHERE id = 'ab.1'")
        with pytest.raises(StoreError, match="a piece of a large value is missing"):
            list(store.records(info))
        store.delete(info)
        assert store.database.rows("SELECT * FROM pieces") == []


def test_a_served_run_with_large_values_outlasts_a_crash_and_an_export(tmp_path):
    items = "seq -s, -f '{\"n\": %.0f}' 40000"
    check = "Expect `b[-1].n == 40000 and json(a) == b`."
    page = book(f"Run `echo [$({items})]` and save as **a**.", "Set **b** to `json(a)`.", "true", check)
    with closing(Server(tmp_path)) as server:
        run = server.owner.start(page)
        for _ in range(4):
            state = run.step("step_over")
        shown = state["stack"][-1]["variables"]["b"]
        text = as_text([{"n": n} for n in range(1, 40_001)])
        assert (shown["size"], shown["value"], shown["truncated"]) == (len(text), text[:4000], True)
        server.crash_and_restart()
        with closing(Store(server.home)) as store:
            assert store.database.rows("SELECT 1 FROM pieces LIMIT 1")
        assert server.command("export", run.id, "-o", tmp_path / "run").returncode == 0
        server.environment["STEPWELL_HOME"] = str(tmp_path / "elsewhere")
        assert server.command("import", tmp_path / "run").returncode == 0
        resumed = server.command("resume", run.id, "--confirm", "never")
        assert resumed.returncode == 0, resumed.stderr
