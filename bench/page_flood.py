"""The server's memory while a step prints 1 GB, with the page open in Chromium and its terminal shown. Linux only.

python bench/page_flood.py [MEGABYTES]
"""

import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect
from run_overhead import report

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.page.rig import WIDE, Server, Tab, chromium

LINE = r"\033[32mok\033[0m a line of ordinary length, as a log would have it"
LONGEST_MS = 1_800_000


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def main(megabytes=1024):
    flood = f"read -p 'go? '; yes \"$(printf '{LINE}')\" | head -c {int(megabytes) * 2**20}; read -p 'over? '"
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        chromium(shutil.which("chromium")) as browser,
    ):
        tab = Tab(browser.new_context(viewport=WIDE), server)
        tab.start("flood.md", f"# Flood\n\n```bash\n{flood}\n```\n")
        tab.press("F5")
        tab.type_at("go?", "\n")
        before, began = peak_megabytes(server.process.pid), time.monotonic()
        expect(tab.terminal).to_contain_text("over?", timeout=LONGEST_MS)
        took = time.monotonic() - began
        heap = tab.page.context.new_cdp_session(tab.page).send("Runtime.getHeapUsage")
        tab.type_at("over?", "\n")
        expect(tab.status).to_have_text("Completed")
        assert tab.faults == []
        peak = peak_megabytes(server.process.pid)
    page = (heap["usedSize"] + heap["backingStorageSize"]) / 2**20
    met = report("the server's peak memory, MB", peak, 150, f"{before:.0f} MB before; {megabytes} MB in {took:.0f} s")
    return report("the page's heap at the end, MB", page, 150, "with its buffers") and met


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
