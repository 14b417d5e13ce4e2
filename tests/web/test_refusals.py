"""What the server turns away, and how it says so."""

import http.client
import json
import os
import socket

import pytest

from tests.web.rig import BOOK, TOKEN, accepted, book, outputs, refused, write

LIMIT = 4 * 2**20


def routes(client):
    for path, methods in accepted(client.get("/openapi.json"))["paths"].items():
        yield from ((method, path) for method in methods)


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer wrong", f"Basic {TOKEN}", TOKEN, f"Bearer {TOKEN[:-1]}"])
def test_every_route_needs_the_token(server, header):
    stranger, headers = server.client(None), {"Authorization": header} if header else {}
    replies = [stranger.request(method, f"{path}?token={TOKEN}", headers=headers) for method, path in routes(stranger)]
    assert len(replies) > 15
    assert {(*refused(reply), reply.headers["www-authenticate"]) for reply in replies} == {
        (401, "Authorization", "Bearer")
    }


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "other.example@localhost", "", "[::1"])
@pytest.mark.parametrize("path", ["/", "/api/runs"])
def test_a_foreign_host(owner, host, path):
    assert refused(owner.get(path, headers={"Host": host})) == (403, "Host")


@pytest.mark.parametrize("host", ["localhost:9000", "[::1]:8400", "OPS.example"])
def test_its_own_names_on_any_port(owner, host):
    accepted(owner.get("/api/runs", headers={"Host": host, "Origin": f"http://{host}"}))


@pytest.mark.parametrize("origin", ["http://other.example", "null", "http://127.0.0.1:1", ""])
def test_a_foreign_origin(owner, origin):
    for method in "POST", "OPTIONS":
        reply = owner.request(method, "/api/execute/start", json={"markdown": BOOK}, headers={"Origin": origin})
        assert (*refused(reply), "access-control-allow-origin" in reply.headers) == (403, "Origin", False)


def test_replies_cannot_be_framed_sniffed_or_cached(owner):
    for path in "/api/runs", "/api/none", "/static/vendor/htm.js":
        headers = owner.get(path).headers
        assert "frame-ancestors 'none'" in headers["content-security-policy"]
        assert (headers["x-content-type-options"], headers["cache-control"]) == ("nosniff", "no-store")


@pytest.fixture(scope="module")
def outside(server):
    path = write(server.folder.parent / "outside" / "private.md", book("echo private"))
    (server.folder / "link.md").symlink_to(path)
    (server.folder / "door").symlink_to(path.parent)
    return path


@pytest.mark.parametrize("name", ["../outside/private.md", "link.md", "door/private.md", "../outside/none.md", None])
def test_no_path_leaves_the_folder(server, owner, outside, name):
    name, run = name or str(outside), owner.start(BOOK)
    assert refused(owner.send_json("start", file=name)) == (403, "file")
    assert refused(owner.get("/api/runbook", params={"file": name})) == (403, "file")
    assert refused(owner.get(f"/api/runs/{run.id}/source", params={"file": name})) == (403, "file")
    assert refused(run.ask("breakpoint", step_id=f"{name}:5", action="set")) == (403, "step_id")
    assert refused(run.ask("jump", step_id=f"{name}:5")) == (403, "step_id")
    link = os.path.relpath(server.folder / name, server.folder)
    assert refused(owner.send_json("start", markdown=book(f"Follow [it]({link})."))) == (422, "markdown")
    assert name not in owner.read("runbooks")["files"]


def test_nor_does_a_directory_a_chain_of_links_or_a_static_path(server, owner, outside):
    assert refused(owner.send_json("start", markdown="---\ncwd: ../outside\n---\n" + book("pwd"))) == (422, "markdown")
    write(server.folder / "chain.md", book("Follow [it](../outside/private.md)."))
    assert refused(owner.send_json("start", markdown=book("Follow [it](chain.md)."))) == (422, "markdown")
    assert owner.get("/static/%2e%2e/app.py").status_code == 404


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize(
    "body, status, field",
    [
        ({}, 422, "program"),
        ({"markdown": "a", "file": "a.md"}, 422, "file"),
        ({"markdown": 5}, 422, "markdown"),
        ({"markdown": "\ud800"}, 422, "markdown"),
        ({"markdown": book("echo a\0b")}, 422, "markdown"),
        ({"markdown": book("Expect `1 +`.")}, 422, "markdown"),
        ({"markdown": "---\ncwd: nowhere\n---\n" + book("pwd")}, 422, "markdown"),
        ({"markdown": "a", "confirm": "always"}, 422, "confirm"),
        ({"markdown": "a", "confrim": "change"}, 422, "confrim"),
        ({"markdown": "a", "inputs": []}, 422, "inputs"),
        ({"markdown": "a", "inputs": {"n": float("nan")}}, 422, "inputs.n"),
        ({"markdown": "a", "inputs": {"n": nested(60)}}, 422, "inputs.n"),
        ({"program": "a"}, 422, "program"),
        ({"program": {}}, 422, "program"),
        ({"program": {"procedures": [{"id": "a", "steps": [{"id": "s", "type": "dance"}]}]}}, 422, "program"),
        ({"file": "none.md"}, 404, "file"),
        ({"file": "."}, 404, "file"),
        ({"file": "a" * 900}, 404, "file"),
        ({"file": "a\0.md"}, 403, "file"),
    ],
)
def test_a_bad_start_names_its_field_and_makes_no_run(bob, body, status, field):
    before = bob.read("runs")
    assert (refused(bob.send_json("start", **body)), bob.read("runs")) == ((status, field), before)


@pytest.fixture(scope="module")
def paused(owner):
    run = owner.start(BOOK)
    run.step()
    return run


@pytest.mark.parametrize(
    "route, body, field",
    [
        ("step", {}, "command"),
        ("step", {"command": "dance"}, "command"),
        ("step", {"command": "continue", "wait": "no"}, "wait"),
        ("step", {"command": "continue", "task": 10**30}, "task"),
        ("breakpoint", {"step_id": "check", "action": "toggle"}, "action"),
        ("breakpoint", {"action": "set"}, "step_id"),
        ("breakpoint", {"step_id": "check:step_9", "action": "set"}, "step_id"),
        ("breakpoint", {"step_id": "none.md:3", "action": "set"}, "step_id"),
        ("breakpoint", {"step_id": "a\0.md:3", "action": "set"}, "step_id"),
        ("breakpoint", {"step_id": "a" * 900 + ".md:3", "action": "set"}, "step_id"),
        ("breakpoint", {"step_id": "check", "action": "set", "condition": "1 +"}, "condition"),
        ("breakpoint", {"step_id": "check", "action": "set", "condition": "(" * 1500}, "condition"),
        ("jump", {"step_id": "nowhere"}, "step_id"),
        ("variable", {"name": " a", "value": 1}, "name"),
        ("variable", {"name": "a"}, "value"),
        ("variable", {"name": "a", "value": 1, "frame": 99}, "frame"),
        ("evaluate", {"expression": ""}, "expression"),
        ("evaluate", {"expression": "1", "frame": 99}, "frame"),
        ("share", {"user": "nobody", "access": "watch"}, "user"),
    ],
)
def test_a_bad_request_names_its_field_and_changes_nothing(paused, route, body, field):
    before = paused.state
    status, named = refused(paused.ask(route, **body))
    assert (status // 100, named, paused.state) == (4, field, before)


@pytest.mark.parametrize(
    "path, field",
    [("history?limit=0", "limit"), ("history?after=x", "after"), ("output/x", "output_id"), ("state?at=0", "at")],
)
def test_a_bad_query(owner, paused, path, field):
    assert refused(owner.get(f"/api/runs/{paused.id}/{path}")) == (422, field)


def test_a_run_that_does_not_exist(owner, paused):
    for run_id in "none", paused.id[:5], "%00":
        assert refused(owner.get(f"/api/execute/state/{run_id}")) == (404, "execution_id")
    assert refused(owner.send_json("step", command="continue")) == (422, "execution_id")


@pytest.mark.parametrize("raw", [b"", b"{", b"[]", b"null", b'"\xff"', b"[" * 100_000, b"9" * 5000], ids=range(7))
def test_a_body_that_is_no_object(owner, raw):
    status, field = refused(owner.post("/api/execute/start", content=raw))
    assert (status // 100, field) == (4, "body")


@pytest.mark.parametrize("send", [bytes, lambda body: iter([body[:LIMIT], body[LIMIT:]])], ids=["whole", "chunked"])
def test_the_limit_on_a_body_from_both_sides(owner, send):
    body = json.dumps({"markdown": book("echo a")}).encode()
    accepted(owner.post("/api/execute/start", content=send(body.ljust(LIMIT))))
    assert refused(owner.post("/api/execute/start", content=send(body.ljust(LIMIT + 1)))) == (413, "body")


def test_a_client_that_sends_far_too_much_still_hears_why(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    headers = {"Authorization": f"Bearer {TOKEN}", "Connection": "close"}
    connection.request("POST", "/api/execute/start", bytes(8 * LIMIT), headers)
    assert connection.getresponse().status == 413
    connection.close()


@pytest.mark.parametrize(("size", "status"), [(64 * 2**10, b"401"), (64 * 2**10 + 1, b"400")])
def test_headers_that_do_not_end_are_cut_off(server, size, status):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(b"GET /api/runs HTTP/1.1\r\nHost: localhost\r\nPadding: ".ljust(size, b"x"))
        if status == b"401":
            connection.sendall(b"\r\n\r\n")
        assert connection.recv(100).split()[1] == status


def test_a_client_that_hangs_up_halfway(server, owner):
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        head = f"Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: 100"
        connection.sendall(f"POST /api/execute/start HTTP/1.1\r\n{head}\r\n\r\n{{".encode())
    assert outputs(owner.start(book("echo a")).step("continue")) == ["a\n"]


def test_live_runs_are_limited_for_each_user(own_server):
    server = own_server("--max-runs", "2")
    owner, text = server.owner, book("echo a")
    first, second = owner.start(text), owner.start(text)
    assert refused(owner.send_json("start", markdown=text)) == (429, None)
    server.teammate("ann").start(text)
    first.step("reset")
    first.step("close")
    owner.start(text)
    assert refused(first.ask("step", command="step_over")) == (429, None)
    assert second.step("continue")["status"] == first.step("continue")["status"] == "completed"
