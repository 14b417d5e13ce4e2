"""A real sshd on loopback, with a banner and a noisy profile. It admits the current user, with keys made for it."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support import need

BANNER = "Authorised use only"
PROFILE_NOISE = "Welcome, you have mail"
PASSPHRASE = "open sesame"


class Sshd:
    """`opener` is a command that gives a shell there, in which $FAR is "yes". `locked_opener` asks for PASSPHRASE."""

    def __init__(self, folder):
        self.lister = [need("ps"), "-A", "-opid=", "-oppid=", "-ocomm="]
        self.folder = Path(folder)
        self.home = self.folder / "home"
        self.config = self.folder / "ssh_config"
        self.opener = f"ssh -F {self.config} far"
        self.locked_opener = f"ssh -F {self.config} locked"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._write_files()

    def _write_files(self):
        folder = self.folder
        for name, passphrase in (("host", ""), ("far", ""), ("locked", PASSPHRASE)):
            keygen = [need("ssh-keygen"), "-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", folder / name]
            subprocess.run(keygen, check=True)
        (folder / "known_hosts").write_text(f"[127.0.0.1]:{self.port} {(folder / 'host.pub').read_text()}")
        (folder / "banner").write_text(BANNER + "\n")
        self.home.mkdir()
        (self.home / ".profile").write_text(f"echo '{PROFILE_NOISE}'; printf 'no newline' >&2; export PROFILED=yes\n")
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\nPidFile none\nBanner {folder}/banner\n"
            f"AuthorizedKeysFile {folder}/far.pub {folder}/locked.pub\nStrictModes no\nUsePAM no\n"
            f"PasswordAuthentication no\nKbdInteractiveAuthentication no\nSetEnv HOME={self.home} FAR=yes\n"
            "MaxStartups 100\n"
        )
        self.config.write_text(
            f"Host locked\nIdentityFile {folder}/locked\nHost * !locked\nIdentityFile {folder}/far\n"
            f"Host *\nHostName 127.0.0.1\nPort {self.port}\nUserKnownHostsFile {folder}/known_hosts\n"
            "IdentitiesOnly yes\nIdentityAgent none\nKexAlgorithms curve25519-sha256\n"
        )

    def start(self):
        program = shutil.which("sshd") or need("/usr/sbin/sshd")
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)  # made at boot, which a container skips
        log = self.folder / "log"
        log.write_text("")
        self.process = subprocess.Popen([program, "-D", "-f", self.folder / "sshd_config", "-E", log])
        while "Server listening" not in log.read_text():
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.01)

    def logins(self):
        return (self.folder / "log").read_text().count("Accepted publickey")

    def kill_connections(self):
        listing = subprocess.run(self.lister, capture_output=True, text=True).stdout
        servers = [line.split()[:2] for line in listing.splitlines() if "sshd" in line]
        children = [pid for pid, parent in servers if parent == str(self.process.pid)]
        for pid in children + [pid for pid, parent in servers if parent in children]:
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)

    def stop(self):
        self.kill_connections()
        self.process.terminate()
        self.process.wait()


@contextmanager
def running_sshd(folder):
    server = Sshd(folder)
    server.start()
    try:
        yield server
    finally:
        server.stop()


@pytest.fixture(scope="session")
def sshd(tmp_path_factory):
    with running_sshd(tmp_path_factory.mktemp("sshd")) as server:
        yield server
