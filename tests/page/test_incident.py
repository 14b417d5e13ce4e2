"""The page of a blocked database, followed in the browser: ssh, sudo, psql, a picked pid and a log."""

from playwright.sync_api import expect

from tests.consoles.incident import LOGGED, PAGE, incident  # noqa: F401
from tests.host.sshd import PASSWORD, team_host  # noqa: F401
from tests.page.rig import Server, Tab


def test_it_takes_a_password_a_pick_and_one_consent(browser, incident, team_host, tmp_path):  # noqa: F811
    logins = team_host.logins()
    with Server(tmp_path) as server, browser.new_context() as context:
        tab = Tab(context, server)
        tab.start(PAGE.name, PAGE.read_text(), confirm="change")
        tab.press("F5")
        tab.type_at("password for ada:", f"{PASSWORD}\n")
        tab.prompt.locator(".likeliest").get_by_text(incident.blocker).click()
        expect(tab.prompt.locator(".command")).to_contain_text(f"pg_terminate_backend({incident.blocker})")
        tab.button("Run it").click()
        expect(tab.status).to_have_text("Completed")
        expect(tab.outputs).to_contain_text(LOGGED)
        assert (incident.blocked.wait(), team_host.logins(), tab.faults) == (0, logins + 1, [])
        stored = b"".join(path.read_bytes() for path in (tmp_path / "home").rglob("*") if path.is_file())
        assert PASSWORD.encode() not in stored + tab.page.content().encode()
