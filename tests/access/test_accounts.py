"""Commands as other accounts. The server runs as the manual's unit has it: as no root, with a few capabilities."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.access.rig import configured, manual, member
from tests.support import need, stepwell
from tests.web import rig
from tests.web.rig import book, outputs, until, write
from tests.web.test_terminal import attached

SERVER, FIRST, SECOND, NAMED = range(61800, 61804)
COMMANDS = f'[commands]\npool = [{FIRST}, {SECOND}]\naccounts = {{ cy = {NAMED} }}\nenvironment = ["REGION"]\n'
KEY = "the-servers-own-key"


def as_the_unit_does():
    """In a mount namespace, which also opens the way to an interpreter that is installed in root's home."""
    wanted = re.search(r"AmbientCapabilities=(.*)", manual("ini"))[1].lower().split()
    capabilities = ",".join(name.replace("cap_", "+") for name in wanted)
    needed = sorted(Path(each).resolve() for each in (sys.base_prefix, sys.prefix, Path(rig.__file__).parents[2]))
    closed = {path: top for path in needed for top in path.parents if not top.stat().st_mode & 1}  # the outermost
    numbered = list(enumerate(closed, 7))
    steps = ["mount -t proc -o hidepid=2 proc /proc", *(f"exec {number}<{path}" for number, path in numbered)]
    steps += [f"mount -t tmpfs -o mode=755 none {top}" for top in sorted(set(closed.values()))]
    for number, path in numbered:
        steps += (
            f"mkdir -p {path}",
            f"mount --no-canonicalize --bind /proc/self/fd/{number} {path}",
            f"exec {number}<&-",
        )
    script = " && ".join(steps)
    ids = f"--reuid={SERVER}", f"--regid={SERVER}", "--clear-groups"
    privileges = [need("setpriv"), *ids, f"--inh-caps={capabilities}", f"--ambient-caps={capabilities}"]
    return [need("unshare"), "--mount", "sh", "-c", f'{script} && exec "$@"', "sh", *privileges]


@pytest.fixture(scope="module")
def server():
    if os.geteuid() or subprocess.run([*as_the_unit_does(), "true"], capture_output=True).returncode:
        pytest.skip("only root can make a mount namespace and act as other accounts")
    base = Path(tempfile.mkdtemp(dir="/tmp"))
    base.chmod(0o755)
    (base / "home").mkdir(0o755)
    (base / "shared").mkdir()
    (base / "shared").chmod(0o1777)
    for path in base / "home", (config := configured(base, COMMANDS)):
        os.chown(path, SERVER, SERVER)
    variables = {"DEPLOY_KEY": KEY, "REGION": "south", "STEPWELL_DATABASE_URL": ""}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rig, "STEPWELL", [*as_the_unit_does(), *rig.STEPWELL])
        server = rig.Server(base, "--config", config, **variables)
    server.base, server.shared = base, base / "shared"
    yield server
    server.close()
    shutil.rmtree(base)


@pytest.fixture(scope="module")
def ada(server):
    (client := member(server, "ada")).start(book("ls"))
    return client


@pytest.fixture(scope="module")
def ben(server, ada):
    return member(server, "ben")


def said(run, code):
    outcome = run.do("evaluate", expression=code)
    return outcome["output"] + outcome["error"]


def test_each_user_keeps_an_account_whoever_drives(server, ada, ben):
    runs = [client.start(book("id -u")) for client in (ada, ben, member(server, "cy"))]
    runs[0].do("share", user="ben", access="drive")
    (driven := runs[0].by(ben)).step("reset")
    printed = [outputs(run.step("continue")) for run in (driven, *runs[1:])]
    assert printed == [[f"{uid}\n"] for uid in (FIRST, SECOND, NAMED)]
    assert "no account for dee" in member(server, "dee").send_json("start", markdown=book("ls")).text


def test_a_command_has_no_capability_and_nothing_of_the_servers(server, ada):
    run, pid = ada.start(book("ls")), server.process.pid
    assert set(re.findall(r"Cap(?:Prm|Eff|Amb):\s(\w+)", said(run, "!cat /proc/self/status"))) == {"0" * 16}
    names = set(re.findall(r"(?m)^\w+(?==)", said(run, "!env"))) - {"STEPWELL_SHELL"}
    assert "REGION" in names and not any(name.startswith(("STEPWELL", "DEPLOY")) for name in names)
    asking = {"markdown": "---\ninputs: [DEPLOY_KEY, STEPWELL_HOME]\n---\n" + book("ls")}
    assert [each["origin"] for each in ada.post("/api/runbook", json=asking).json()["inputs"]] == [None, None]
    for path in server.home / "stepwell.db", server.base / "stepwell.toml", f"/proc/{pid}/environ":
        for code in f"!cat {path}", f"\\cat {path}", f"\\bash cat {path}", f"\\write[file={path}] x":
            assert re.search("(?i)denied|no such|cannot write", said(run, code)), code
    assert KEY not in said(run, "\\cat /proc/self/environ") + said(run, "\\bash env")


def test_a_link_does_not_lend_a_command_the_servers_rights(server, ada):
    private = write(server.home / "keys", f"OPENAI_API_KEY={KEY}\n")
    os.chown(private, SERVER, SERVER)
    (server.folder / ".env").symlink_to(private)
    run = ada.start(book("ls"))
    assert run.ask("reveal", secret="local.OPENAI_API_KEY").status_code == 422
    assert KEY not in said(run, "\\cat .env")


def test_one_users_secrets_are_closed_to_another(server, ada, ben):
    steps = f"echo $api_token > {server.shared}/note", "export api_token", "sh -c 'echo $$; sleep 60; :' $api_token"
    run = ada.start(book(*steps), confirm="never", inputs={"api_token": "hunter2-of-ada"})
    run.step("continue", wait=False)
    pid = until(lambda: "".join(outputs(run.state)).strip())
    assert b"hunter2" in Path(f"/proc/{pid}/cmdline").read_bytes()
    other = ben.start(book("ls"))
    for path in f"{server.shared}/note", f"/proc/{pid}/environ", f"/proc/{pid}/cmdline":
        assert re.search("denied|No such", said(other, f"!cat {path}"))
    assert run.step("interrupt")["status"] == "error"
    until(lambda: not Path(f"/proc/{pid}").exists())


def test_a_command_lacks_nothing_of_its_own(server, ada):
    steps = "echo loud >/dev/stderr", "Run `echo kept` and save as **word**.", "read -p 'Name: ' name </dev/tty"
    run = ada.start(book(*steps, "echo $word $name >$(tty)"), confirm="never")
    run.step("continue", wait=False, terminal=True)
    run.printed("Name: ")
    with attached(run) as screen:
        screen.socket.send(b"ada\r")
    run.printed("kept ada")
    assert outputs(run.state)[0] == "loud\n"
    run = ada.start(book("ls"))
    said(run, f"\\write[file={server.shared}/new/file] text")
    assert (said(run, f"\\cat {server.shared}/new/file").strip(), (server.shared / "new/file").stat().st_uid) == (
        "text",
        FIRST,
    )


def test_a_console_runs_as_the_account(server, ada):
    opening = f"```bash\n{need('sqlite3')} {server.shared}/shop.db\n```\n\n"
    run = ada.start(opening + "In that console, run:\n\n```sql\nCREATE TABLE orders (id);\n```\n", confirm="never")
    assert (run.step("continue")["status"], (server.shared / "shop.db").stat().st_uid) == ("completed", FIRST)


def test_a_repair_runs_as_the_account(server, ada):
    need("git")
    tree = server.shared / "tree"
    commit = "git add . && git -c user.name=t -c user.email=t@t commit -qm all"
    steps = f"mkdir {tree} && cd {tree} && git init -q && echo 42 >answer && {commit} && rm answer", "cat answer"
    run = ada.start(book(*steps), confirm="never")
    run.step("continue")
    state = run.do("answer", action="repair")["state"]
    state = run.do("answer", action="yes")["state"] if state["question"] else state
    assert (outputs(state)[-1], (tree / "answer").stat().st_uid) == ("42\n", FIRST)


@pytest.mark.parametrize(
    ("commands", "said"),
    [
        (f"pool = [{os.geteuid()}]", "is root or the server's own"),
        ("pool = ['no-such-account']", "has no account no-such-account"),
        (f"pool = [{FIRST}]\naccounts = {{ ada = {FIRST} }}", "only once"),
    ],
)
def test_an_account_that_would_not_keep_users_apart_is_refused(tmp_path, commands, said):
    done = stepwell("serve", tmp_path, "--port", "0", "--config", configured(tmp_path, f"[commands]\n{commands}\n"))
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr
