"""A real server, and a real browser tab with the words that a person would use for it."""

import os
import re
import subprocess
from contextlib import contextmanager
from textwrap import dedent
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright

from tests.support import STEPWELL, stepwell

TOKEN = "only-for-these-tests"
PATIENCE_MS = int(os.environ.get("PAGE_PATIENCE_MS", 60_000))
WIDE = {"width": 1280, "height": 720}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu", "--no-proxy-server"]

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium(executable):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable, args=QUIET) as browser:
        yield browser


class Server:
    def __init__(self, root, **variables):
        self.folder = root / "runbooks"
        self.folder.mkdir(exist_ok=True)
        inherited = {name: os.environ[name] for name in ("PATH", "LANG", "TMPDIR") if name in os.environ}
        own = {"HOME": str(root), "STEPWELL_HOME": str(root / "home"), "STEPWELL_TOKEN": TOKEN}
        (config := root / "trusting.toml").write_text("[commands]\ntrust_each_other = true\n")
        config.chmod(0o600)
        own["STEPWELL_CONFIG"] = str(config)
        self.environment = inherited | own | variables

    def start(self, port=0):
        command = [*STEPWELL, "serve", self.folder, "--port", str(port)]
        self.process = subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().strip()
        return self

    def restart(self):
        self.start(self.address.rstrip("/").rpartition(":")[2])

    def crash(self):
        self.process.kill()
        self.process.communicate()

    def command(self, *arguments):
        return stepwell(*arguments, env=self.environment, cwd=self.folder)

    def add_user(self, name):
        return self.command("user", "add", name).stdout.split()[-1]

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate()


class Tab:
    """`faults` collects script errors, breaches of the content policy, and requests to anywhere else."""

    def __init__(self, context, server, token=TOKEN):
        self.server, self.token, self.page, self.faults = server, token, context.new_page(), []
        page = self.page
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", lambda said: "Content Security Policy" in said.text and self.faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(server.address) or self.faults.append(sent.url))
        page.on("dialog", lambda dialog: dialog.accept())
        self.prompt, self.status = page.locator(".prompt"), page.get_by_role("status")
        self.outputs, self.banner = page.locator(".heap-view"), page.locator(".banner")
        self.terminal = page.locator(".xterm-screen")

    def home(self):
        self.page.goto(f"{self.server.address}#token={self.token}")
        expect(self.page.get_by_role("heading", name="Runbooks")).to_be_visible()

    def visit(self, **address):
        if self.page.url == "about:blank":
            self.home()
        self.page.goto(f"{self.server.address}#{urlencode(address)}")

    def write(self, name, text):
        (self.server.folder / name).write_text(dedent(text).lstrip("\n"))

    def start(self, name, text=None, **body):
        if text is not None:
            self.write(name, text)
        self.run = self.post("start", file=name, **{"confirm": "destroy"} | body)["execution_id"]
        self.visit(run=self.run)
        self.stands_at("main:start")

    def post(self, route, **body):
        """As another client."""
        headers = {"Authorization": f"Bearer {self.token}"}
        reply = self.page.request.post(f"{self.server.address}api/execute/{route}", data=body, headers=headers)
        assert reply.ok, reply.text()
        return reply.json()

    def get(self, path):
        headers = {"Authorization": f"Bearer {self.token}"}
        return self.page.request.get(f"{self.server.address}api/{path}", headers=headers).json()

    def delay(self, milliseconds):
        """Of every request."""
        conditions = {"offline": False, "latency": milliseconds, "downloadThroughput": -1, "uploadThroughput": -1}
        self.page.context.new_cdp_session(self.page).send("Network.emulateNetworkConditions", conditions)

    def stored(self):
        return self.page.evaluate("JSON.stringify([{...sessionStorage}, {...localStorage}])")

    def entry(self, text):
        return self.page.locator(".entry", has_text=text)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def line(self, number):
        return self.page.locator(f'.row[data-line="{number}"]')

    def variable(self, name):
        return self.page.locator(".stack-view .variable", has=self.page.locator(f'.name:text-is("{name}")'))

    def set_breakpoint(self, line):
        self.button(f"Breakpoint at line {line}").click()
        expect(self.line(line)).to_contain_class("breakpoint-line")

    def press(self, key, until=None):
        """Once the run can be moved: the page drops a key that comes too early."""
        expect(self.button("Continue (F5)")).to_be_enabled()
        self.page.keyboard.press(key)
        if until:
            self.stands_at(until)

    def stands_at(self, address):
        expect(self.page.locator(".position code")).to_have_text(address)
        expect(self.button("Continue (F5)")).to_be_enabled()

    def type_at(self, prompt, keys):
        """In the terminal, which must have taken the focus by itself."""
        expect(self.terminal).to_contain_text(prompt)
        self.page.keyboard.type(keys)

    def type_in_console(self, text):
        console = self.page.get_by_label("Console")
        expect(console).to_have_attribute("placeholder", re.compile("^An expression"))
        console.fill(text)
        console.press("Enter")
