"""The real command, with real sockets."""

import re
import socket
import subprocess
import time

from tests.moo.rig import dumped, small_world
from tests.support import STEPWELL


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


class Socket:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")

    def send(self, line):
        self.socket.sendall(line.replace("\n", " ").encode() + b"\r\n")

    def line(self):
        return self.stream.readline().decode().removesuffix("\r\n")

    def eval(self, code):
        self.send(";" + code)
        return self.line()

    def close(self):
        self.stream.close()
        self.socket.close()


class Server:
    def __init__(self, folder, *options):
        self.database, self.out, self._log = folder / "in.db", folder / "out.db", folder / "log"
        if not self.database.exists():
            self.database.write_bytes(dumped(small_world()))
        with self._log.open("wb") as log:
            command = [*STEPWELL, "moo", self.database, self.out, "--port", "0", *options]
            self.process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stderr=log)
        self._sockets = []

    def __enter__(self):
        until(lambda: "LISTENING" in self.log or self.process.poll() is not None)
        self.port = int(re.search(r"LISTENING on 127.0.0.1, port (\d+)", self.log)[1])
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        for each in self._sockets:
            each.close()

    @property
    def log(self):
        return self._log.read_text()

    def connect(self, login="#2"):
        self._sockets.append(client := Socket(self.port))
        client.send(login)
        while (line := client.line()) != "*** Connected ***":
            assert line, self.log
        return client

    def add_player(self, wizard):
        return self.connect(wizard.eval("o = create($root); o.programmer = 1; set_player_flag(o, 1); return o;"))
