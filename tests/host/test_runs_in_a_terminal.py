"""The whole product in a real pseudo-terminal, on a host with real accounts."""

import os
import re
import shlex
from contextlib import contextmanager

import pexpect

from tests.host.rig import PATIENCE
from tests.host.sshd import PASSWORD
from tests.support import STEPWELL, stepwell

TOKEN = "tok-5f1c9a7e3b2d8046aa17"


@contextmanager
def attended(folder, blocks, *flags):
    (folder / "book.md").write_text("# Book\n\n" + "".join(f"```bash\n{block}\n```\n\n" for block in blocks))
    arguments = [*STEPWELL[1:], "run", str(folder / "book.md"), "--confirm", "never", *flags]
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "1", "API_TOKEN": TOKEN}
    with pexpect.spawn(
        STEPWELL[0], arguments, PATIENCE, env=environment, dimensions=(24, 40), encoding="utf-8"
    ) as child:
        yield child
        child.expect(pexpect.EOF)
    assert child.exitstatus == 0, child.before


def test_a_night_on_call(tmp_path, team_host, own_home):
    prompt = "while read -erp 'db> ' line; do eval \"$line\"; done; true"
    logins = team_host.logins()
    blocks = [
        team_host.login("bob", key=False),
        f"sudo -u postgres bash -c \"trap : INT; $(cat <<'EOF'\n{prompt}\nEOF\n)\"",
        "seq 100 | less",
        "tail -f /etc/group",
        "echo all $((6 * 7))",
    ]
    with attended(tmp_path, blocks) as child:
        for question in ("'s password: ", "password for bob: "):
            child.expect_exact(question)
            child.sendline(PASSWORD)
        child.expect_exact("\x1b[?2004hdb> ")
        waits = "sh -c 'id -un; exec sleep 1000'"  # one process, so that Ctrl-C cannot fall between two
        child.send(f"echo a long line with the token {TOKEN[:-1]}x\x7f{TOKEN[-1]}; {waits}\r")
        child.expect(r"postgres\r\n")
        child.sendintr()
        child.expect_exact("db> ")
        child.sendeof()
        child.expect("23")
        child.send("\x1d")
        child.expect(re.compile("retry.*abort", re.I))
        assert re.search(r"[│|] 23\r", child.before), "the choices come with its text, not with what drew it"
        child.sendline("s")
        child.expect_exact("team:x:")
        child.sendintr()
        child.expect("ended with Ctrl-C")
        child.expect("all 42")
    assert team_host.logins() == logins + 1
    report = stepwell("report", "--full").stdout
    assert f"db> echo a long line with the token [secret:API_TOKEN]; {waits}\n" in report
    assert re.search(r"^ *22\n *23\n", report, re.M)
    stored = b"".join(file.read_bytes() for file in own_home.rglob("*") if file.is_file())
    assert not any(secret.encode() in stored for secret in (PASSWORD, TOKEN[:12], TOKEN[-12:]))


def test_ctrl_c_ends_a_follower_whose_output_is_piped_on(tmp_path):
    (tmp_path / "book.md").write_text("# Book\n\n```bash\ntail -f book.md\necho all $((6 * 7))\n```\n")
    command = f"trap : INT; {shlex.join(STEPWELL)} run book.md --confirm never > >(trap '' INT; cat)"
    with pexpect.spawn("bash", ["-c", command], PATIENCE, cwd=tmp_path) as child:
        child.expect("# Book")
        child.sendintr()
        child.expect("all 42")
        child.expect(pexpect.EOF)
    assert child.exitstatus == 0


def test_hosts_that_ask_at_once_take_turns(tmp_path, team_host):
    hosts = [flag for user in ("ada", "bob") for flag in ("--on", team_host.login(user, key=False))]
    with attended(tmp_path, ["sleep 0.$((UID % 2))", "sudo id -u"], *hosts) as child:
        seen = ""
        for _ in range(4):
            child.expect(r"'s password: |password for \w+: ")
            seen += child.before
            child.sendline(PASSWORD)
        child.expect(r"\] 0\r")
        assert PASSWORD not in seen + child.before
