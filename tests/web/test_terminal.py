"""The terminal's WebSocket, with real commands behind it."""

import json
import socket
from base64 import urlsafe_b64encode
from contextlib import contextmanager
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.web.rig import book, outputs, until, write

ASKS = "read -p 'Name: ' name; echo hello $name"


class Attached:
    def __init__(self, socket):
        self.socket, self.shown, self.notes, self.offset = socket, b"", [], 0

    def take(self):
        message = self.socket.recv(60)
        if isinstance(message, str):
            self.notes.append(note := json.loads(message))
            self.offset = note.get("offset", self.offset)
        else:
            self.shown += message
            self.offset += len(message)
            self.socket.send(json.dumps({"drawn": len(message)}))

    def expect(self, text):
        while text.encode() not in self.shown:
            self.take()

    def refusal(self):
        while not any("refused" in note for note in self.notes):
            self.take()
        return self.notes.pop()["refused"]

    def closed(self):
        with pytest.raises(ConnectionClosed) as closing:
            while True:
                self.take()
        return closing.value.rcvd.code


def terminal(run):
    return until(lambda: run.read("state")["run"]["terminal"])


def opened(client, path, **options):
    offer = "bearer." + urlsafe_b64encode(client.token.encode()).decode().rstrip("=")
    address = str(client.base_url).replace("http", "ws").rstrip("/") + path
    return connect(address, subprotocols=["stepwell.terminal", offer], proxy=None, **options)


@contextmanager
def attached(run, number=None, offset=0):
    with opened(run.client, f"/api/runs/{run.id}/terminal/{number or terminal(run)['id']}?offset={offset}") as link:
        yield Attached(link)


def running(client, *steps, **body):
    run = client.start(book(*steps), **body)
    run.step("continue", wait=False, terminal=True)
    return run


def ended(run):
    return until(lambda: (state := run.state)["status"] != "running" and state)


def test_a_prompt_is_answered_and_a_password_is_never_stored(server, owner):
    run = running(owner, "read -sp 'Password: ' word; echo; test ${#word} = 13 && echo right; unset word")
    until(lambda: terminal(run)["wanted"])
    with attached(run) as client:
        client.expect("Password: ")
        client.socket.send(b"correct-horse\r")
        assert client.closed() == 1000
    assert client.shown == b"Password: \r\nright\r\n"
    assert outputs(ended(run)) == ["Password: \nright\n"]
    assert b"correct-horse" not in server.stored()


def test_only_a_client_that_says_so_gets_a_terminal_and_the_shell_keeps_its_state(owner):
    probe = "test -t 0 && test -t 1 && echo $TERM $PAGER $kept || echo none $kept"
    run = owner.start(book("kept=yes", probe, probe, probe))
    run.run_to("work:step_2")
    for has_one in False, True, False:
        state = run.step(terminal=has_one)
    assert outputs(state)[1:] == ["none yes\n", "xterm-256color cat yes\n", "none yes\n"]


def test_a_run_that_waits_holds_no_terminal_of_the_servers_and_one_of_a_program_none_at_all(own_server):
    server = own_server()

    def ptys():
        return sum(link.resolve().name == "ptmx" for link in Path(f"/proc/{server.process.pid}/fd").iterdir())

    server.owner.start(book("true", "true")).run_to("work:step_2")
    assert ptys() == 0
    run = running(server.owner, ASKS, "Ask the user for **more**.")
    with attached(run) as client:
        during = ptys()
        client.socket.send(b"\r")
        client.closed()
    assert ptys() == during - 1
    assert run.read("state")["run"]["terminal"] is None


def test_a_client_that_comes_back_goes_on_from_its_offset(owner):
    run = running(owner, "echo one; read; echo two; read")
    with attached(run) as first:
        first.expect("one\r\n")
        first.socket.send(b"\r")
    with attached(run, offset=first.offset) as second, attached(run) as fresh:
        second.expect("two")
        fresh.expect("two\r\n")
        assert fresh.shown == b"one\r\n\r\ntwo\r\n" and b"one" not in second.shown
        second.socket.send(b"\r")
    assert ended(run)["status"] == "completed"


def test_after_a_flood_a_client_gets_the_end_and_the_programs_modes(owner):
    run = running(owner, r"printf '\033[?1h'; seq 400000; read")
    run.printed("400000")
    with attached(run) as client:
        client.expect("400000\r\n")
        client.socket.send(b"\r")
    assert client.notes[0]["offset"] > 0 and client.notes[0]["modes"] == "\x1b[?1h"
    assert len(client.shown) == 2**20


def test_a_slow_client_holds_nothing_up_and_is_given_the_end(owner):
    run = running(owner, "read; seq -w 600000; read")
    with attached(run) as client:
        client.socket.send(b"\r")
        run.printed("600000")
        client.expect("600000\r\n")
        client.socket.send(b"\r")
    assert len(client.shown) < 1.4 * 2**20 and client.notes[-1]["offset"] > 3 * 2**20


def test_the_size_reaches_the_command_and_every_client(owner):
    run = running(owner, 'until [ "$(stty size)" = "31 97" ]; do sleep 0.02; done; echo resized; read')
    with attached(run) as driver, attached(run) as other:
        driver.socket.send('{"size": [31, 97]}')
        other.expect("resized")
        assert other.notes[-1]["size"] == [31, 97]
        for bad in '{"size": [0, 80]}', '{"size": [24, 100000]}', '{"size": "big"}', "{", '{"keys": "x"}':
            driver.socket.send(bad)
            assert driver.refusal()
        driver.socket.send(b"\r")
    assert ended(run)["status"] == "completed"


def test_a_long_paste_arrives_whole(owner):
    run = running(owner, "stty -icanon -echo; echo ready; head -c 200000 | wc -c; stty sane")
    with attached(run) as client:
        client.expect("ready")
        client.socket.send(b"x" * 200_000)
        client.expect("200000")


def test_only_one_emulator_answers_a_programs_query(owner):
    run = running(owner, "echo ready; read -rs line; printf 'got %q.' \"$line\"; read")
    with attached(run) as driver, attached(run) as other:
        driver.expect("ready")
        driver.socket.send('{"size": [20, 60]}')
        while not other.notes or other.notes[-1]["size"] != [20, 60]:
            other.take()
        other.socket.send(b"\x1b[9;9R")
        other.socket.send("{")  # its refusal shows that the server has dealt with what came before
        other.refusal()
        driver.socket.send(b"\x1b[1;1R")
        driver.socket.send(b"\r")
        driver.expect(".")
        assert b"1;1R" in driver.shown and b"9;9R" not in driver.shown
        driver.socket.send(b"\r")


def test_an_editor_has_the_terminal_and_what_it_shows_is_masked(server, owner):
    editor = write(
        server.folder / "editor.sh", '#!/bin/sh\necho "key s3cr3t-value-9"; read -r line; echo "$line" > "$1"'
    )
    editor.chmod(0o700)
    write(server.folder / "edit.neuro", "\\editor draft\n\\echo ${_output}\n")
    run = owner.start(file="edit.neuro", inputs={"_editor": str(editor), "API_TOKEN": "s3cr3t-value-9"})
    run.step("continue", wait=False, terminal=True)
    assert terminal(run)["wanted"]
    with attached(run) as client:
        client.expect("key [secret:API_TOKEN]\r\n")
        client.socket.send(b"final\r")
    assert outputs(ended(run))[-1].strip() == "final"


def test_ctrl_c_interrupts_the_command(owner):
    run = running(owner, "echo waiting; sleep 600")
    with attached(run) as client:
        client.expect("waiting")
        client.socket.send(b"\x03")
        assert client.closed() == 1000
    assert ended(run)["error_state"]["may_have_run"]


def test_under_an_approval_policy_a_log_can_be_left_but_takes_no_other_keys(own_server, tmp_path):
    config = write(tmp_path / "team.toml", 'approval = "change"\n[commands]\ntrust_each_other = true\n')
    config.chmod(0o600)
    run = running(own_server("--config", str(config)).owner, f"tail -f {config}")
    assert terminal(run)["wanted"]
    with attached(run) as client:
        client.expect("approval")
        client.socket.send(b"!sh\r")
        assert "needs approvals" in client.refusal()
        client.socket.send(b"\x03")
    assert ended(run)["status"] == "completed"


def test_keys_for_a_command_that_is_over_do_not_reach_the_next(owner):
    run = running(owner, "read -p first: word", ASKS)
    first = terminal(run)["id"]
    with attached(run) as client:
        client.socket.send(b"\r")
        run.printed("Name: ")
    with opened(owner, f"/api/runs/{run.id}/terminal/{first}") as late, pytest.raises(ConnectionClosed):
        late.send(b"stale\r")
        late.recv(60)
    with attached(run) as client:
        client.socket.send(b"Ada\r")
    assert outputs(ended(run))[1] == "Name: Ada\nhello Ada\n"


def test_a_watcher_sees_it_masked_and_cannot_type_until_the_share_says_so(owner, ann):
    run = running(owner, f"echo $API_TOKEN; {ASKS}; read", inputs={"API_TOKEN": "s3cr3t-value-9"})
    run.do("share", user="ann", access="watch")
    with attached(run.by(ann)) as watcher:
        watcher.expect("Name: ")
        for message in b"Mallory\r", b"\x03", '{"size": [5, 5]}':
            watcher.socket.send(message)
            assert "lets you only watch" in watcher.refusal()
        run.do("share", user="ann", access="drive")
        watcher.socket.send(b"Ann\r")
        watcher.expect("hello Ann")
        run.do("share", user="ann", access="none")
        assert watcher.closed() == 1008
    assert watcher.shown == b"[secret:API_TOKEN]\r\nName: Ann\r\nhello Ann\r\n"
    assert [each["actor"] for each in run.state["execution_history"] if each.get("text") == "to_type"] == ["ann"]
    run.step("close")


def test_removing_a_user_closes_their_terminal_and_the_command_goes_on(server, owner):
    leaver = server.teammate("leaver")
    run = running(owner, ASKS)
    run.do("share", user="leaver", access="drive")
    with attached(run.by(leaver)) as client:
        client.expect("Name: ")
        server.command("user", "remove", "leaver")
        assert client.closed() == 1008
    with attached(run) as client:
        client.socket.send(b"Ada\r")
    assert ended(run)["status"] == "completed"


def test_the_handshake_has_the_checks_of_any_request(server, owner, bob):
    run = running(owner, ASKS)
    path = f"/api/runs/{run.id}/terminal/{terminal(run)['id']}"

    def status(client, path, **options):
        with pytest.raises(InvalidStatus) as refused:
            opened(client, path, **options)
        return refused.value.response.status_code

    assert status(server.client("wrong"), path) == 401
    assert status(server.client("wrong"), f"{path}?token={owner.token}") == 401
    assert status(owner, path, origin="http://elsewhere.example") == 403
    assert status(bob, path) == 404
    assert status(owner, "/static/main.js") == 404

    def by_name(host):
        sock = socket.create_connection(("127.0.0.1", server.port))
        return connect(f"ws://{host}{path}", sock=sock, additional_headers={"Authorization": f"Bearer {owner.token}"})

    with pytest.raises(InvalidStatus, match="403"):
        by_name("rebound.example")
    with by_name("ops.example") as allowed:
        allowed.send(b"\r")
        assert ended(run)["status"] == "completed"


def test_the_server_stops_cleanly_with_a_terminal_open(own_server):
    server = own_server()
    with attached(running(server.owner, ASKS)) as client:
        client.expect("Name: ")
        server.stop()
        assert client.closed() in (1000, 1012)
