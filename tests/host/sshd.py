"""A real sshd on loopback, with a banner and a noisy profile. It admits the current user, with keys made for it."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import legacycrypt
import pytest

from tests.support import free_port, need

BANNER = "Authorised use only"
PROFILE_NOISE = "Welcome, you have mail"
PASSPHRASE = "open sesame"
PASSWORD = "it's me"


class Sshd:
    """`opener` is a command that gives a shell there, in which $FAR is "yes". `locked_opener` asks for PASSPHRASE."""

    def __init__(self, folder):
        self.lister = [need("ps"), "-A", "-opid=", "-oppid=", "-ocomm="]
        self.folder = Path(folder)
        self.home = self.folder / "home"
        self.config = self.folder / "ssh_config"
        self.opener = f"ssh -F {self.config} far"
        self.locked_opener = f"ssh -F {self.config} locked"
        self.port = free_port()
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

    def _launcher(self):
        return []

    def start(self):
        program = shutil.which("sshd") or need("/usr/sbin/sshd")
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)  # made at boot, which a container skips
        log = self.folder / "log"
        log.write_text("")
        self.process = subprocess.Popen(
            [*self._launcher(), program, "-D", "-f", self.folder / "sshd_config", "-E", log]
        )
        while "Server listening" not in log.read_text():
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.01)

    def logins(self):
        return (self.folder / "log").read_text().count("Accepted ")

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


class TeamHost(Sshd):
    """An sshd in a mount namespace with accounts of its own, which all have PASSWORD. It needs root.

    `login(name)` opens a shell with a key, and `login(name, key=False)` with the password. All may use sudo: bob has
    `use_pty` and `requiretty`. `kiosk` gets a shell only on a terminal, and `robot` is refused a terminal.
    """

    USERS = ("ada", "bob", "kiosk", "robot", "postgres")

    def _write_files(self):
        super()._write_files()
        need("sudo")
        secret = legacycrypt.crypt(PASSWORD, "$5$rounds=1000$throwaway")
        others = [line for line in Path("/etc/passwd").read_text().splitlines() if line.startswith(("root:", "sshd:"))]
        accounts = [f"{name}:x:{61000 + n}:61000::/home/{name}:/bin/bash" for n, name in enumerate(self.USERS)]
        pam = "auth sufficient pam_rootok.so\n{}auth required pam_unix.so nodelay\n"
        rest = "account required pam_permit.so\nsession required pam_permit.so\n"
        files = {
            "passwd": "\n".join([*others, *accounts, ""]),
            "group": "root:x:0:\nteam:x:61000:\n",
            "shadow": "".join(f"{name}:{secret}:19000::::::\n" for name in ("root", *self.USERS)),
            "sudoers": "Defaults !lecture, !fqdn, !use_pty\nDefaults:bob use_pty, requiretty\n"
            "root ALL=(ALL) ALL\n%team ALL=(ALL) ALL\n",
            "pam.d/other": pam.partition("{}")[2] + rest,
            "pam.d/su": pam.format("") + rest,
        }
        (self.folder / "etc/pam.d").mkdir(parents=True)
        for name, text in files.items():
            (self.folder / "etc" / name).write_text(text)
            (self.folder / "etc" / name).chmod(0o440 if name in ("sudoers", "shadow") else 0o644)
        (self.folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {self.folder}/host\nPidFile none\nUsePAM no\n"
            "AuthorizedKeysFile /home/key.pub\nStrictModes no\nMaxStartups 100\nSetEnv FAR=yes\n"
            "Match User kiosk\nForceCommand tty -s && exec bash -l; echo 'A terminal is required' >&2; exit 1\n"
            "Match User robot\nPermitTTY no\n"
        )

    def _launcher(self):
        homes = "".join(f"install -d -o {name} /home/{name}; " for name in self.USERS)
        script = (
            f"cd {self.folder}; "
            "for each in passwd group shadow sudoers pam.d; do mount --bind etc/$each /etc/$each; done; "
            "for each in /home /run /var/log; do mount -t tmpfs -o mode=755 none $each; done; "
            f'mkdir /run/sshd; {homes}install -m 644 far.pub /home/key.pub; exec "$@"'
        )
        return [need("unshare"), "--mount", "--propagation", "private", "sh", "-ec", script, "sh"]

    def login(self, name, key=True):
        return f"ssh -F {self.config} {'' if key else '-o PubkeyAuthentication=no '}{name}@far"


@contextmanager
def running_sshd(folder, kind=Sshd):
    server = kind(folder)
    server.start()
    try:
        yield server
    finally:
        server.stop()


@pytest.fixture(scope="session")
def sshd(tmp_path_factory):
    with running_sshd(tmp_path_factory.mktemp("sshd")) as server:
        yield server


@pytest.fixture(scope="session")
def team_host(tmp_path_factory):
    if os.geteuid() != 0 or subprocess.run([need("unshare"), "--mount", "true"], capture_output=True).returncode:
        pytest.skip("throwaway accounts need root, and a mount namespace")
    with running_sshd(tmp_path_factory.mktemp("team"), TeamHost) as server:
        yield server
