from stepwell.service.notifying import sending
from stepwell.service.notifying.messages import Message
from tests.alerts.rig import Site, alert, configured, payload
from tests.support import stepwell
from tests.web.rig import until, write


def test_the_command_line_tells_of_its_run(here, site):
    write(here / "DiskFull.md", "# Disk\n\nRun `touch made`.")
    config = configured(here, site.notify_url)
    assert stepwell("run", "--alert", "-", "--config", config, input=payload(alert())).returncode == 3
    assert stepwell("resume", "--yes", "--config", config).returncode == 0
    told = [(each["title"], each["message"].split()[-2]) for each in site.posted]
    assert told == [
        ("Started by an alert: Disk", "report"),
        ("Waiting for a person: Disk", "resume"),
        ("Completed: Disk", "report"),
    ]


def test_a_bad_url_is_refused_and_not_shown(here):
    write(here / "a.md", "Run `touch made`.")
    done = stepwell("run", "a.md", "--yes", "--config", configured(here, "nosuch://hunter2"))
    assert done.returncode == 2 and "URL 1" in done.stderr and "hunter2" not in done.stderr
    assert not (here / "made").exists()


def test_a_service_that_hangs_delays_neither_another_nor_the_exit(site, monkeypatch, caplog):
    monkeypatch.setattr(sending, "LAST_CHANCE", 0)
    with Site() as hanging:
        hanging.answering.clear()
        sender = sending.Sender([f"{hanging.notify_url}?rto=600", site.notify_url])
        for number in range(3):
            sender.send(Message("Title", f"message {number}", "info"))
        until(lambda: len(site.posted) == 3 and hanging.posted)
        sender.close()
        assert len(hanging.posted) == 1 and "URL 1 (json) were not all delivered" in caplog.text
        hanging.answering.set()
        sender.channels[0].join()
