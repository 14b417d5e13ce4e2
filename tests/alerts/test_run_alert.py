import json
from pathlib import Path

import pytest

from stepwell.engine.text import BadInput
from stepwell.service.alerts.payloads import read_alerts
from tests.alerts.rig import alert, payload
from tests.support import need, stepwell
from tests.web.rig import write

pytestmark = pytest.mark.usefixtures("here")

HOSTILE = "a'b\" $(touch pwned) `touch pwned`; touch pwned\n\x1b[2J <b>[x](y) ${HOME}"


@pytest.fixture
def fire(here):
    def fire(page, *flags, **labels):
        write(here / "ops/DiskFull.md", page)
        return stepwell("run", "--alert", "-", *flags, input=payload(alert(**labels)))

    return fire


def test_the_shapes_that_senders_use():
    own = alert(host="db1")
    grafana = own | {"values": {"B": 44.2}, "silenceURL": "", "dashboardURL": "", "valueString": "[ ]"}
    listed = own | {"status": {"state": "active", "silencedBy": []}, "endsAt": "2026-01-05T03:04:00Z"}
    texts = [payload(own), json.dumps({"orgId": 1, "alerts": [grafana]}), json.dumps([listed]), json.dumps(own)]
    found = [read_alerts(text.encode(encoding)) for text in texts for encoding in ("utf-8", "utf-8-sig", "utf-16")]
    assert all(each == found[0] for each in found)
    assert found[0][0][:3] == ("DiskFull", "firing", {"alertname": "DiskFull", "host": "db1"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "truncated"),
        ("{}", "missing required field `alerts`"),
        ('{"alerts": [{"labels": {"a": 1}}]}', r"Expected `str`, got `int` - at `\$.alerts\[0\].labels"),
        ('{"labels": {"a": "\\ud800"}}', "not an alert"),
        pytest.param("[" * 100_000, "not an alert", id="deep"),
    ],
)
def test_what_is_no_alert(text, cause):
    with pytest.raises(BadInput, match=cause):
        read_alerts(text.encode())


def test_labels_fill_inputs(fire):
    page = """
        ---
        inputs:
          mount: /
        ---
        ```bash
        echo {{ $labels.host }} <pod name> <value of pod label from alert> $NAMESPACE \\
          $mount {{ $annotations.summary }} <zone> "${severity:-unset}"
        ```
    """
    labels = {"host": "db1", "pod": "web-1", "namespace": "shop", "mount": "/var", "zone": "a", "severity": "page"}
    done = fire(page, "--var", "zone=b", annotations={"summary": "It is full"}, **labels)
    assert done.stdout == "db1 web-1 web-1 shop /var It is full b unset\n"
    assert "DiskFull is firing\n  It is full\n  host=db1 mount=/var" in done.stderr


def test_a_hostile_label_stays_text(fire, here):
    done = fire('```bash\necho {{ $labels.host }}\necho "$host"\necho "<host>" \'<host>\'\n```', host=HOSTILE)
    assert done.stdout == f"{HOSTILE}\n{HOSTILE}\n{HOSTILE} {HOSTILE}\n"
    assert "\x1b" not in done.stderr and not (here / "pwned").exists()


@pytest.mark.parametrize(
    ("page", "value", "why"),
    [
        ("Run `ls <host>`.", "--recursive", "read as an option"),
        ("Run `cat logs/<host>`.", "../../key", "out of a folder"),
        ("Run `ls logs/$host`.", "x /", "does not quote $host"),
        ("```bash\nBOX='<host>'\nls logs/$BOX\n```", "x -R", "does not quote $BOX"),
        ('---\ninputs: [host]\n---\n```ini file=a.conf on="env $host"\na = 1\n```', "touch pwned", "not quote"),
        ("Run `ls ${host%.log}`.", "*", "does not quote $host"),
        ("---\ninputs:\n  host: {default: db1, pattern: 'db\\d'}\n---\nRun `echo $host`.", "web1", "must match"),
    ],
)
def test_a_label_that_a_program_could_misread_needs_a_person(fire, page, value, why):
    done = fire(page, "--confirm", "never", "--yes", host=value)
    assert (done.returncode, done.stdout) == (3, "") and why in done.stderr
    assert stepwell("resume", "--yes").returncode == 3 and not Path("pwned").exists()


@pytest.mark.parametrize(
    "command", ['sh -c "echo <host>"', 'sh -c "echo $host"', 'eval "echo $host"', "echo $((host))"]
)
def test_a_label_is_not_read_again_as_code(fire, here, command):
    done = fire(f"---\ninputs: [host]\n---\n```bash\n{command}\n```", "--confirm", "never", host="a[$(touch pwned)]")
    assert done.returncode == 3 and not (here / "pwned").exists()


def test_a_label_stays_text_in_sql(fire):
    need("sqlite3")
    page = "```bash\nsqlite3\n```\n\n```sql\nSELECT '{{ $labels.host }}';\n```"
    assert "x'; SELECT 6 * 7; --" in fire(page, "--yes", host="x'; SELECT 6 * 7; --").stdout


def test_the_report_has_the_warning_once(fire):
    fire("Run `ls <host>`.", "--assume", "no", host="-R")
    assert stepwell("report").stdout.count("could be read as an option") == 1


def test_a_label_sets_no_secret_and_picks_no_program(fire, monkeypatch, own_home):
    monkeypatch.setenv("API_TOKEN", "very-s3cret-value")
    page = '---\ninputs:\n  GIT_SSH: ssh\n  pin: {secret: true, default: "0000"}\n---\n'
    page += 'Run `test "$GIT_SSH $pin" = "ssh 0000"`.'
    done = fire(page, git_ssh="/evil", pin="1", dsn="postgres://me:hunter2hunter2@db/x", seen="very-s3cret-value")
    assert done.returncode == 0, done.stderr
    stored = b"".join(file.read_bytes() for file in own_home.rglob("*") if file.is_file()) + done.stderr.encode()
    assert b"hunter2" not in stored and b"s3cret" not in stored
    assert fire("Run `echo <host>`.", "--assume", "no", host="[secret:API_TOKEN]").stdout == ""


def test_the_folder_comes_before_the_url(site, here):
    url = site.page("/o/r/-/raw/main/ops/disk.md", "Run `echo remote`.")
    write(
        here / "a.json", payload(alert(status="resolved", host="db1"), alert(annotations={"runbook_url": f"{url}#b"}))
    )
    fetched = stepwell("run", "--alert", "a.json", "--yes")
    assert (fetched.returncode, fetched.stdout, len(site.asked)) == (3, "", 1)
    assert stepwell("run", "--alert", "a.json", "--trust").returncode == 2
    write(here / "ops/disk.md", "# Disk\n\n## A\n\nRun `echo a`.\n\n## B\n\nRun `echo b`.\n")
    assert (stepwell("run", "--alert", "a.json").stdout, len(site.asked)) == ("b\n", 1)


def test_an_alert_without_a_page_gets_suggestions(here):
    write(here / "storage.md", "# When a disk is full\n\nRun `echo <host>`.\n")
    write(here / "a.json", payload(alert(host="db1"), alert(host="db2")))
    done = stepwell("run", "--alert", "a.json")
    assert done.returncode == 2 and "The nearest pages here are storage.md" in done.stderr
    done = stepwell("run", "storage.md", "--alert", "a.json")
    assert done.stdout == "db1\n" and "the first of 2 alerts" in done.stderr


def test_the_person_can_answer_when_the_alert_is_piped_in(here, terminal):
    write(here / "DiskFull.md", "Run `touch <host>`.")
    write(here / "a.json", payload(alert(host="db1")))
    child = terminal("cat a.json | {} run --alert -")
    child.expect(r"change: run it\?")
    child.sendline("y")
    child.expect("1 done")
    assert (here / "db1").exists()
