import signal
import socket
import struct
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.moo.live import Server, Socket, until
from tests.moo.rig import define, dumped, loaded, small_world
from tests.support import stepwell

PROGRAMS = {
    "sleep": 'echo $$ > pid; exec sleep "$1"',
    "show": 'cat; printf "%s|" "$@" "$PATH" "$HOME" "$EXTRA" >&2; exit 3',
}
START = 'fork go (0) exec({"sleep", "600"}); endfork suspend(0);'
TASKS_ALIKE = {
    f"task_id = 0; {START} result = kill_task(go); return result;": "0",
    f"task_id = 0; {START} kill_task(go); return kill_task(go);": "raised E_INVARG",
    f"task_id = 0; {START} return resume(go);": "raised E_INVARG",
    f"""task_id1 = 0; task_id2 = 0; fork go1 (0) suspend(600); endfork {START.replace("go", "go2")}
    stack1 = task_stack(go1); stack2 = task_stack(go2); return stack1 == stack2;""": "1",
}


@pytest.fixture
def server(tmp_path):
    (tmp_path / "bin").mkdir()
    for name, script in PROGRAMS.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    with Server(tmp_path, "--exec-dir", "bin") as running:
        yield running
        assert "Traceback" not in running.log


def test_tasks_behave_alike_in_an_eval_and_in_a_verb(server):
    wizard = server.connect()
    for number, (code, expected) in enumerate(TASKS_ALIKE.items()):
        assert wizard.eval(code) == expected
        assert wizard.eval(define(f"case{number}", code) + f"return $root:case{number}();") == expected
    server.process.terminate()  # which ends the programs that are left
    assert server.process.wait(30) == 0


def test_a_fork_goes_before_its_parent_who_then_waits_as_long(server):
    code = 'fork (0.05) $root.name = "child"; endfork suspend(0.05); return $root.name;'
    assert server.connect().eval(code) == '"child"'


def test_sigusr2_asks_for_a_dump(server):
    server.connect()
    server.process.send_signal(signal.SIGUSR2)
    until(server.out.exists)


def test_exec_passes_text_as_text_and_no_environment(server):
    answer = server.connect().eval('return exec({"show", "$(id); *", ""}, "a~0A~FF~7E", {"EXTRA=x=y"});')
    assert answer == '{3, "a~0A~FF~7E", "$(id); *||/bin:/usr/bin||x=y|"}'


def test_exec_never_leaves_its_folder(server, tmp_path):
    (tmp_path / "outside").write_text("#!/bin/sh\ntouch ran\n")
    (tmp_path / "outside").chmod(0o755)
    (tmp_path / "bin" / "link").symlink_to("../outside")
    wizard = server.connect()
    for name in ("../outside", tmp_path / "outside", "x/../../outside", "link", "true", "", "x" * 5000):
        assert wizard.eval(f'return exec({{"{name}"}});') == "raised E_INVARG"
    assert not (tmp_path / "ran").exists()


def test_killing_a_task_ends_its_process(server, tmp_path):
    wizard, file = server.connect(), tmp_path / "pid"
    number = wizard.eval('fork t (0) exec({"sleep", "600"}); endfork return t;')
    process = Path("/proc", until(lambda: file.exists() and file.read_text().strip()))
    assert process.exists()
    assert wizard.eval(f"return kill_task({number});") == "0"
    until(lambda: not process.exists())


@pytest.mark.parametrize("runaway", ["while (1) endwhile", f'match("{"a" * 60}", "%(a*%)*b");'])
def test_a_runaway_is_stopped_by_its_seconds(server, runaway):
    wizard = server.connect()
    other = server.add_player(wizard)
    wizard.eval("$server_options.fg_ticks = 2 ^ 60; $server_options.fg_seconds = 1;")
    assert wizard.eval(runaway).endswith("Task ran out of seconds")
    assert other.eval("return 1;") == "1"


def test_busy_tasks_do_not_starve_typed_input(server):
    wizard = server.connect()
    wizard.eval("for i in [1..20] fork (0) while (1) suspend(0); endwhile endfork endfor")
    assert wizard.eval("return length(queued_tasks());") == "20"


def test_a_client_that_does_not_read_loses_output_and_holds_no_one_up(server):
    wizard = server.connect()
    stalled = server.add_player(wizard)
    flood = 's = "x"; for i in [1..15] s = s + s; endfor for i in [1..2000] notify(#4, s); endfor notify(#4, "end");'
    assert int(wizard.eval(flood + "return buffered_output_length(#4);")) < 2**21
    assert any("have been lost" in line for line in list(iter(stalled.line, "end")))


def test_flooding_and_vanishing_clients_hold_no_one_up(server):
    wizard = server.connect()
    flooder, vanisher = server.add_player(wizard), server.add_player(wizard)

    def flood():
        with suppress(OSError):
            while True:
                flooder.socket.sendall(b";return 1;\n" * 1000)

    thread = threading.Thread(target=flood)
    thread.start()
    try:
        vanisher.send(';while (1) notify(player, "x"); suspend(0.01); endwhile')
        vanisher.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        vanisher.close()
        assert [wizard.eval(f"return {n};") for n in range(20)] == [str(n) for n in range(20)]
        until(lambda: wizard.eval("return #5 in connected_players();") == "0")
    finally:
        flooder.socket.shutdown(socket.SHUT_RDWR)
        thread.join()


def test_what_a_client_sent_before_its_end_is_answered(server):
    client = Socket(server.port)
    client.socket.sendall(b"#2\n;return 1;\n;return 2;\n")
    client.socket.shutdown(socket.SHUT_WR)
    assert client.stream.read() == b"*** Connected ***\r\n1\r\n2\r\n"
    client.close()


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 0), (signal.SIGINT, 130)])
def test_a_signal_saves_the_world_even_past_a_runaway(server, number, status):
    wizard = server.connect()
    wizard.eval('#1.name = "kept"; $server_options.fg_ticks = 2 ^ 60; $server_options.fg_seconds = 600;')
    assert wizard.eval('notify(player, "going"); while (1) endwhile') == "going"
    server.process.send_signal(number)
    assert server.process.wait(60) == status
    assert b"\nkept\n" in server.out.read_bytes()


def test_a_server_that_cannot_save_does_not_stop(server):
    wizard = server.connect()
    server.out.mkdir()
    server.process.terminate()
    until(lambda: "the server goes on" in server.log)
    server.out.rmdir()
    wizard.send(";shutdown();")
    assert server.process.wait(60) == 0
    assert server.out.is_file()


def test_a_kill_in_the_middle_of_a_dump_leaves_the_last_good_one(tmp_path):
    with Server(tmp_path, "--checkpoint", "0.01") as server:
        server.connect().eval('s = "x"; for i in [1..23] s = s + s; endfor #1.name = s;')
        until(server.out.exists)

        def frozen_while_writing():
            server.process.send_signal(signal.SIGSTOP)
            until(lambda: Path(f"/proc/{server.process.pid}/stat").read_text().split()[2] == "T")
            return list(tmp_path.glob(".*.part")) or server.process.send_signal(signal.SIGCONT)

        until(frozen_while_writing)
    assert len(loaded(server.out.read_bytes()).world.objects) == 4
    with Server(tmp_path):
        assert not list(tmp_path.glob(".*.part"))


def test_a_new_world_can_be_logged_in_to_and_is_never_replaced(tmp_path):
    made = stepwell("moo", "--new", tmp_path / "in.db")
    raw = (tmp_path / "in.db").read_bytes()
    assert made.stdout.split()[-1].encode() not in raw
    assert (tmp_path / "in.db").stat().st_mode & 0o077 == 0
    again = stepwell("moo", "--new", tmp_path / "in.db")
    assert (again.returncode, (tmp_path / "in.db").read_bytes()) == (2, raw)
    with Server(tmp_path) as server:
        assert server.connect(made.stdout.strip()).line() == "The Well (#7)"


def test_a_server_that_cannot_start_says_why(tmp_path):
    (tmp_path / "good.db").write_bytes(raw := dumped(small_world()))
    (tmp_path / "cut.db").write_bytes(b"".join(raw.splitlines(keepends=True)[:40]))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        cases = {
            ("missing.db", "out.db"): "missing.db: no such file",
            ("cut.db", "out.db"): "cut.db:40: the file is truncated",
            ("good.db", "nowhere/out.db"): "dumps cannot be written here",
            ("good.db", "out.db", "--port", taken.getsockname()[1]): "Address already in use",
        }
        for arguments, complaint in cases.items():
            result = stepwell("moo", *arguments, cwd=tmp_path)
            assert (result.returncode, complaint in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "out.db").exists()
