"""Takes docs/images/debugger.png: `python -m tests.page.screenshot`, from the repository's root."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.page.rig import Server, Tab, chromium

KILOBYTES = {
    "logs/app.log": 9100,
    "logs/app.log.1": 4200,
    "logs/access.log": 1800,
    "cache/index.db": 5300,
    "cache/sessions.db": 960,
    "cache/thumbnails.db": 310,
    "uploads/export.csv": 2100,
}


def main():
    with (
        tempfile.TemporaryDirectory() as root,
        Server(Path(root)) as server,
        chromium(shutil.which("chromium")) as browser,
    ):
        shutil.copy("examples/disk-triage.md", server.folder)
        for name, size in KILOBYTES.items():
            (server.folder / name).parent.mkdir(exist_ok=True)
            (server.folder / name).write_bytes(b"x" * 1024 * size)
        context = browser.new_context(viewport={"width": 1320, "height": 800}, device_scale_factor=1.5)
        tab = Tab(context, server, server.add_user("oncall"))
        tab.start("disk-triage.md")
        tab.set_breakpoint(36)
        tab.set_breakpoint(44)
        tab.press("F5", until="look_inside:step_1")
        for done in ("app.log", "index.db"):
            tab.press("F5")
            expect(tab.outputs).to_contain_text(done)
        tab.type_in_console("used > limit")
        expect(tab.page.locator(".entry").last).to_contain_text("used > limit")
        expect(tab.page.locator(".output.typed")).to_be_visible()
        tab.page.evaluate("document.activeElement.blur()")
        tab.page.mouse.move(0, 0)
        # What `df` printed names this machine's devices.
        expect(tab.page.locator(".output", has_text="Filesystem")).not_to_be_in_viewport()
        tab.page.screenshot(path="docs/images/debugger.png")


if __name__ == "__main__":
    main()
