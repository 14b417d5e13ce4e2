"""The builtins that reach files, SQLite and sockets, on the real server."""

import http.server
import socket
import threading

import pytest

from tests.moo.live import Server, Socket, until
from tests.moo.rig import define, dumped, loaded, small_world
from tests.moo.test_textdumps import SUSPENDED
from tests.support import stepwell

FOR_EVER = "WITH RECURSIVE n(x) AS (VALUES(1) UNION ALL SELECT x + 1 FROM n) SELECT count(*) FROM n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("world"), "--outbound") as running:
        yield running
        assert "internal error" not in running.log


@pytest.fixture(scope="module")
def wizard(server):
    return server.connect()


def test_a_file_is_written_and_read(server, wizard):
    code = """file_mkdir("d"); f = file_open("/d/a", "w+bn"); file_writeline(f, "one~FF"); file_write(f, "Two");
        file_seek(f, 0, "SEEK_SET"); got = {file_readline(f), file_read(f, 9), file_eof(f), `file_read(f, 1) ! ANY'};
        got = {@got, file_grep(f, "two"), file_count_lines(f), file_readlines(f, 2, 9)}; file_close(f);
        file_rename("d/a", "d/b"); file_chmod("d/b", "640"); return {@got, file_list("d", 1), file_handles()};"""
    assert wizard.eval(code) == (
        '{"one~FF~0A", "Two", 1, E_FILE, {{"Two", 2}}, 2, {"Two"}, {{"b", "reg", "640", 8}}, {}}'
    )
    assert (server.out.parent / "files/d/b").read_bytes() == b"one\xff\nTwo"


def test_files_and_databases_stay_in_their_folder(server, wizard):
    home = server.out.parent
    wizard.eval('file_list("");')
    (home / "files" / "link").symlink_to("..")
    for name in ("../made", "x/../../made", "link/made", "/../made"):
        for call in (f'file_open("{name}", "w-tn")', f'sqlite_open("{name}")', f'file_mkdir("{name}")'):
            assert wizard.eval(f"return {call};") == "raised E_INVARG"
    for sql in ("ATTACH 'made' AS m", "VACUUM INTO 'made'", "ATTACH 'files/' || '../made' AS m"):
        assert "authoriz" in wizard.eval(f'return sqlite_query(sqlite_open(":memory:"), "{sql}");')
    assert not (home / "made").exists()


def test_they_are_for_wizards(server, wizard):
    other = server.add_player(wizard)
    calls = [
        'file_list("")',
        'sqlite_open("")',
        "listen(#0, 0)",
        f'open_network_connection("127.0.0.1", {server.port})',
    ]
    for call in (*calls, f'curl("http://127.0.0.1:{server.port}/")'):
        assert other.eval(f"return {call};") == "raised E_PERM"


def test_sqlite_keeps_values_as_values(wizard):
    code = """h = sqlite_open("a.sqlite"); sqlite_query(h, "CREATE TABLE t(a, b); INSERT INTO t VALUES (';', NULL);");
        sqlite_execute(h, "INSERT INTO t VALUES (?, ?)", {"'); DROP TABLE t; --", #5});
        got = {sqlite_last_insert_row_id(h), sqlite_query(h, "SELECT * FROM t"), sqlite_query(h, "VACUUM; SELECT x")};
        sqlite_close(h); return got;"""
    assert wizard.eval(code) == """{2, {{";", "NULL"}, {"'); DROP TABLE t; --", #5}}, "no such column: x"}"""


def test_a_long_query_holds_no_one_up_and_ends_with_its_task(wizard):
    code = f"""h = sqlite_open(":memory:"); fork t (0) sqlite_query(h, "{FOR_EVER}"); endfork suspend(0);
        busy = `sqlite_close(h) ! ANY'; kill_task(t); return {{busy, sqlite_query(h, "SELECT 1"), sqlite_close(h)}};"""
    assert wizard.eval(code) == "{E_PERM, {{1}}, 0}"


def test_a_slow_hash_holds_no_one_up(tmp_path):
    with Server(tmp_path) as server:
        wizard = server.connect()
        other = server.add_player(wizard)
        assert wizard.eval(f'notify(player, "going"); crypt("x", "$2a$25${"C" * 22}");') == "going"
        assert other.eval("return 1;") == "1"
        server.process.terminate()
        assert server.process.wait(60) == 0


def test_another_port_belongs_to_another_object(wizard):
    greet = define("do_login_command", 'notify(player, tostr("at ", this));', holder="#3")
    port = int(wizard.eval(greet + "return listen(#3, 0);"))
    assert wizard.eval('return listeners(#3)[1]["interface"];') == '"127.0.0.1"'
    client = Socket(port)
    assert client.line() == "at #3"
    client.close()
    assert (
        wizard.eval(f"return {{`listen(#3, {port}) ! ANY', unlisten({port}), listeners(#3)}};") == "{E_INVARG, 0, {}}"
    )


def test_an_outbound_connection_is_read_and_written(wizard):
    with socket.create_server(("127.0.0.1", 0)) as far:
        wizard.send(f""";c = open_network_connection("127.0.0.1", {far.getsockname()[1]}); notify(c, "hello");
            return {{read(c), connection_info(c)["outbound"], boot_player(c)}};""")
        with far.accept()[0] as link:
            link.sendall(b"first\r\n")
            assert (wizard.line(), link.makefile().read()) == ('{"first", 1, 0}', "hello\n")


def test_curl_speaks_only_http(server, wizard):
    class Hello(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nhi\n")

    with http.server.HTTPServer(("127.0.0.1", 0), Hello) as far:
        threading.Thread(target=far.handle_request).start()
        assert wizard.eval(f'return curl("http://127.0.0.1:{far.server_port}/");') == '"hi~0A"'
    assert wizard.eval(f'return curl("file://{server.database}")["error"];') == "E_INVARG"


def test_nothing_goes_out_unless_that_was_asked_for(tmp_path):
    with Server(tmp_path) as server:
        calls = f'open_network_connection("127.0.0.1", {server.port})', f'curl("http://127.0.0.1:{server.port}/")'
        wizard = server.connect()
        assert [wizard.eval(f"return {call};") for call in calls] == ["raised E_PERM"] * 2


def test_the_server_knows_its_own_size(server, wizard):
    code = "return {db_disk_size(), memory_usage()[2] > 0.0, length(usage()), object_bytes(#0) > object_bytes(#2)};"
    assert wizard.eval(code) == f"{{{server.database.stat().st_size}, 1, 10, 1}}"


def test_a_task_outlives_the_server(tmp_path):
    with Server(tmp_path) as server:
        number = server.connect().eval(
            'fork t (0) try #1.name = suspend(); finally #0.name = "z"; endtry endfork return t;'
        )
        server.process.terminate()
        server.process.wait(60)
    server.out.replace(server.database)
    with Server(tmp_path) as server:
        assert server.connect().eval(f'resume({number}, "y"); suspend(0.01); return #1.name + #0.name;') == '"yz"'


def test_a_file_with_another_servers_tasks_is_never_overwritten(tmp_path):
    database = tmp_path / "in.db"
    database.write_bytes(raw := dumped(small_world()).replace(b"0 suspended tasks\n", SUSPENDED))
    (tmp_path / "out.db").symlink_to("in.db")
    with Server(tmp_path) as server:
        server.connect().eval('#1.name = "later"; shutdown();')
        assert (server.process.wait(60), "CANNOT CONTINUE task 99 of #2 in #1:accept" in server.log) == (0, True)
    assert database.read_bytes() == raw
    assert loaded((tmp_path / "out.db.new").read_bytes()).world.objects[1].name == "later"
    again = stepwell("moo", "in.db", "out.db", "--port", "0", cwd=tmp_path)
    assert (again.returncode, "out.db.new exists already" in again.stderr) == (2, True)
    with Server(tmp_path, "--drop-suspended") as server:
        server.connect().eval("dump_database();")
        until(lambda: database.read_bytes() != raw)
