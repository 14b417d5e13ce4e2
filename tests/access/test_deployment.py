"""The deployment page as it is written: its unit, and its configuration behind its proxy, in two browsers."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from selenium import webdriver
from selenium.common.exceptions import ElementNotInteractableException, StaleElementReferenceException, TimeoutException
from selenium.webdriver import Keys
from selenium.webdriver.support.ui import WebDriverWait

from tests.access.provider import providing
from tests.access.rig import TRUSTING, manual, serving
from tests.support import need
from tests.web.rig import book, until, write

pytestmark = pytest.mark.timeout(300)  # the first test also waits for two browsers to start

SITE = "127.0.0.2"  # to a browser, another site than the provider's 127.0.0.1
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
    access_log off; client_body_temp_path temp; proxy_temp_path temp;
    fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    {}
}}
"""


def replaced(text, *pairs):
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


def test_systemd_accepts_the_unit(tmp_path):
    unit = replaced(manual("ini"), ("/opt/stepwell/bin", str(Path(sys.executable).parent)))
    command = [need("systemd-analyze"), "verify", write(tmp_path / "stepwell.service", unit)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "stepwell.service" in done.stdout + done.stderr) == (0, False), done.stderr


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((SITE, port)) == 0


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    nginx, base = need("/usr/sbin/nginx"), tmp_path_factory.mktemp("site")
    making = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem"
    naming = ["-subj", f"/CN={SITE}", "-addext", f"subjectAltName=IP:{SITE}"]
    subprocess.run([need("openssl"), *making.split(), *naming], cwd=base, check=True, capture_output=True)
    with socket.create_server((SITE, 0)) as free:
        port = free.getsockname()[1]
    with providing() as provider:
        addresses = ("https://stepwell.example.com", f"https://{SITE}:{port}"), ("https://id.example.com", provider.url)
        config = re.sub(r"(?s)\[commands\].*", TRUSTING, replaced(manual("toml"), *addresses))
        for name in "firefox", "chromium":
            provider.person(name, email=f"{name}@example.com", groups=["oncall"])
        with serving(base, config) as server:
            places = ("443", f"{SITE}:{port}"), ("8400", str(server.port)), ("/etc/stepwell/tls", str(base))
            path = write(base / "nginx.conf", NGINX.format(replaced(manual("nginx"), *places)))
            with subprocess.Popen([nginx, "-p", base, "-c", path, "-e", "stderr"]) as proxy:
                until(lambda: listens(port))
                server.public_url = f"https://{SITE}:{port}"
                yield server
                proxy.terminate()


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = need("firefox-esr")
    options.add_argument("--headless")
    for name, value in {"network.dns.disabled": True, "network.proxy.type": 0}.items():
        options.set_preference(name, value)
    options.accept_insecure_certs = True
    return webdriver.Firefox(options, webdriver.FirefoxService(need("geckodriver")))


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = need("chromium")
    for flag in "--headless", "--no-sandbox", "--no-proxy-server", "--disable-background-networking", "--disable-gpu":
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*")
    options.accept_insecure_certs = True
    return webdriver.Chrome(options, webdriver.ChromeService(need("chromedriver")))


class Person:
    def __init__(self, name, driver):
        self.name, self.driver = name, driver
        driver.set_window_size(1280, 800)

    def wait(self, condition):
        passing = StaleElementReferenceException, ElementNotInteractableException
        try:
            return WebDriverWait(self.driver, 45, 0.05, passing).until(lambda _: condition())
        except TimeoutException:
            pytest.fail(f"{self.name} shows:\n{self.driver.find_element('css selector', 'body').text}")

    def find(self, selector):
        return self.wait(lambda: self.driver.find_element("css selector", selector))

    def sees(self, text, selector="body"):
        self.wait(lambda: text in self.driver.find_element("css selector", selector).text)

    def press(self, text):
        def pressed():
            found = self.driver.find_element("xpath", f'//*[self::button or self::a][contains(., "{text}")]')
            return found.is_enabled() and not found.click()

        self.wait(pressed)

    def show(self, name):
        """Saves a picture, if SCREENSHOTS names a folder."""
        if folder := os.environ.get("SCREENSHOTS"):
            self.driver.save_screenshot(f"{folder}/{self.name}-{name}.png")


@pytest.fixture(scope="module")
def people(site):
    """Each has signed in, on the way to a link that they were sent."""
    write(site.folder / "linked.md", book("echo linked"))
    with firefox() as first, chromium() as second:
        people = {"firefox": Person("firefox", first), "chromium": Person("chromium", second)}
        for name, person in people.items():
            person.driver.get(f"{site.public_url}/#file=linked.md")
            person.sees("Use a token")
            person.show("sign-in")
            person.press("team's account")
            person.find("input[name=sub]").send_keys(name, Keys.ENTER)
            person.sees("echo linked")
            assert person.driver.current_url == f"{site.public_url}/#file=linked.md"
        yield people


@pytest.mark.parametrize(("first", "second"), [("firefox", "chromium"), ("chromium", "firefox")])
def test_one_drives_a_run_with_a_terminal_and_the_other_approves(site, people, tmp_path, first, second):
    driver, approver, data = people[first], people[second], write(tmp_path / "old.log", "")
    write(site.folder / f"{first}.md", book("export STAGE=live", f"name={data}", "rm -iv $name"))
    driver.driver.get(f"{site.public_url}/#file={first}.md")
    driver.sees(str(data))
    for button in "Start paused", "Continue", "Run it":
        driver.press(button)
    driver.sees("Waiting for a second person")
    driver.sees("not run yet")
    driver.show("waiting")

    approver.driver.get(f"{site.public_url}/#")
    approver.sees("Awaiting your approval")
    approver.show("home")
    approver.press("rm -iv $name")
    approver.sees(f"{first}@example.com asks you to approve this")
    approver.sees(str(data), ".approval")
    approver.wait(approver.find("input[aria-label=Comment]").is_enabled)
    approver.show("approval")
    approver.press("Approve and run")

    driver.sees("remove regular empty file", ".xterm-rows")
    assert data.exists()
    driver.find(".xterm-helper-textarea").send_keys("y", Keys.ENTER)
    for person in driver, approver:
        person.sees("The run has completed")
        person.sees(f"{second}@example.com approved it")
    assert not data.exists()


def test_a_token_from_the_page_works_through_the_proxy_until_it_is_revoked(site, people):
    person = people["firefox"]
    person.press("firefox@example.com")
    person.find("input[placeholder='What it is for']").send_keys("laptop", Keys.ENTER)
    headers = {"Authorization": f"Bearer {person.find('.made').text}"}
    person.sees("laptop", "ul")
    person.show("tokens")
    with httpx.Client(base_url=site.public_url, headers=headers, verify=False, trust_env=False) as client:
        assert [client.get(path).status_code for path in ("/api/server", "/healthz", "/metrics")] == [200, 200, 404]
        person.find("li:last-child button").click()
        until(lambda: client.get("/api/server").status_code == 401)
