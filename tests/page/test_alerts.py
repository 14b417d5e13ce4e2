"""From the alert to the patch, with Prometheus and Alertmanager themselves; and the ways to a run on the page."""

import json
import re
import signal
import subprocess
from contextlib import ExitStack, contextmanager

from playwright.sync_api import expect

from tests.alerts.rig import Site, configured
from tests.page.rig import Server, Tab
from tests.support import need
from tests.web.rig import HOOK_TOKEN, until, write

PAGE = """
    # The spool is filling

    ## Diagnosis

    ```bash
    ls spool/{{ $labels.queue }}
    echo "reported by {{ $labels.origin }}"
    ```

    ## Mitigation

    ```bash
    mv spool/{{ $labels.queue }}/*.old archiv/
    ```
"""
HOSTILE = "<img src=x onerror=alert(1)> <!channel> $(touch pwned) `touch pwned`"


@contextmanager
def running(log, program, *flags):
    with log.open("w") as file:
        process = subprocess.Popen([program, "--web.listen-address=127.0.0.1:0", *flags], stderr=file)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def save(path, settings):
    """JSON is YAML."""
    return write(path, json.dumps(settings))


def alertmanager(folder, webhook):
    hook = {"url": webhook, "http_config": {"authorization": {"credentials": HOOK_TOKEN}}}
    route = {"receiver": "stepwell", "group_wait": "0s", "group_interval": "200ms", "repeat_interval": "400ms"}
    settings = save(folder / "am.yml", {"route": route, "receivers": [{"name": "stepwell", "webhook_configs": [hook]}]})
    flags = f"--config.file={settings}", f"--storage.path={folder / 'am'}", "--cluster.listen-address="
    return running(folder / "am.log", need("prometheus-alertmanager"), *flags)


def prometheus(folder):
    address = until(lambda: re.search(r'Listening on" address=(\S+)', (folder / "am.log").read_text()))[1]
    settings = {"global": {"evaluation_interval": "200ms"}, "rule_files": [str(folder / "rules.yml")]}
    settings["alerting"] = {"alertmanagers": [{"static_configs": [{"targets": [address]}]}]}
    flags = f"--config.file={save(folder / 'p.yml', settings)}", f"--storage.tsdb.path={folder / 'p'}"
    return running(folder / "p.log", need("prometheus"), *flags, "--rules.alert.resend-delay=3s")


def set_rule(folder, expression):
    about = {"summary": "{{ $value }} files wait", "runbook_url": "https://books.example/mail/spool/"}
    rule = {"alert": "SpoolFilling", "expr": expression, "labels": {"queue": "mail", "origin": HOSTILE}}
    save(folder / "rules.yml", {"groups": [{"name": "spool", "rules": [rule | {"annotations": about}]}]})


def test_from_the_alert_to_the_patch(browser, tmp_path):
    with ExitStack() as stack:
        sink = stack.enter_context(Site())
        server = Server(tmp_path, STEPWELL_CONFIG=configured(tmp_path, sink.notify_url))
        folder, book = server.folder, write(server.folder / "mail/spool.md", PAGE)
        write(folder / "spool/mail/1.old", "")
        (folder / "archive").mkdir()
        subprocess.run([need("git"), "init", "-q", folder], check=True)
        stack.enter_context(server)
        set_rule(tmp_path, "vector(93) > 90")
        stack.enter_context(alertmanager(tmp_path, f"{server.address}hooks/alerts"))
        monitor = stack.enter_context(prometheus(tmp_path))
        tab = Tab(stack.enter_context(browser.new_context(reduced_motion="reduce")), server)
        page, token = tab.page, server.add_user("ann")

        [waits] = until(lambda: sink.told("needs consent"))
        assert "93 files wait" in waits["message"] and "<" not in waits["message"]
        assert (folder / "spool/mail/1.old").exists()
        page.goto(link := waits["message"].split()[-1])
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator(".output pre")).to_contain_text(["1.old", f"reported by {HOSTILE}"])
        expect(page.get_by_label("Alerts")).to_contain_text(f"origin={HOSTILE}")
        expect(tab.prompt).to_contain_text("mv spool/mail/*.old archiv/")
        tab.button("Edit…").click()
        field = tab.prompt.get_by_role("textbox")
        field.fill(field.input_value().replace("archiv/", "archive/"))
        field.press("Control+Enter")
        expect(tab.banner).to_have_text("The run has completed.")
        assert (folder / "archive/1.old").exists()

        set_rule(tmp_path, "vector(10) > 90")
        monitor.send_signal(signal.SIGHUP)
        expect(page.get_by_label("Alerts")).to_contain_text("SpoolFilling is resolved")
        until(lambda: len(sink.posted) >= 3)
        news = [each["title"].removesuffix(": The spool is filling") for each in sink.posted]
        assert news == ["Started by an alert", "Waiting for a person", "Completed"]
        assert all(each["message"].endswith(link) for each in sink.posted)
        assert tab.faults == [] and page.locator("main img").count() == 0 and not (folder / "pwned").exists()

        assert len(json.loads(server.command("runs", "--json").stdout)) == 1
        report = server.command("report").stdout
        assert all(
            part in report for part in ("SpoolFilling", "resolved at", "an alert, ann", "mv spool/mail/*.old archive/")
        )
        assert "<img" not in server.command("report", "--format", "html").stdout
        before = book.read_text()
        subprocess.run(["git", "apply"], input=server.command("suggest").stdout, text=True, cwd=folder, check=True)
        assert book.read_text() == before.replace("archiv/", "archive/")


def test_the_search_and_who_has_a_page(tab):
    tab.write("zoo.md", "# Feeding time\n\nGive the <b>giraffe</b> leaves: run `touch fed`.\n")
    run = tab.post("start", file="zoo.md")["execution_id"]
    tab.home()
    tab.page.get_by_label("Find a runbook").fill("giraffes")
    expect(tab.page.locator(".files li")).to_have_text([re.compile("zoo.md.*Feeding time.*<b>giraffe")])
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator(".caution")).to_contain_text(f"has a live run of this runbook: {run}")
    tab.page.get_by_role("link", name="Open it").click()
    tab.stands_at("main:start")
    tab.home()
    tab.page.get_by_label("Find a runbook").fill("")
