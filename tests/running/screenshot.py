"""Takes docs/images/run.svg from a run in tmux: `python -m tests.running.screenshot`, from the repository's root."""

import io
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tests.running.queue_service import Queue, serving
from tests.support import STEPWELL

COLUMNS = 100
KEYS = [("  >", "!curl -s $QUEUE/backlog"), ("  >", "1"), ("x2k4q:", "#2"), ("  >", "y"), ("The timeline", "")]


def _shows(screen, awaited, seen):
    return screen.count("\n") > seen.count("\n") and awaited in screen.rpartition("\n")[2]


def main():
    with tempfile.TemporaryDirectory() as root, serving(Queue(Path(root))) as address:
        shutil.copytree(Path(__file__).with_name("pages"), root, dirs_exist_ok=True)
        env = os.environ | {"QUEUE": address, "no_proxy": "127.0.0.1", "STEPWELL_HOME": f"{root}/home", "NO_COLOR": ""}

        def tmux(*words):
            return subprocess.check_output(["tmux", "-u", "-S", f"{root}/tmux", *words], env=env, cwd=root, text=True)

        tmux("new", "-d", "-x", str(COLUMNS), "-y", "120", f"{' '.join(STEPWELL)} run queue-backlog.md; cat")
        try:
            seen = ""
            for awaited, keys in KEYS:
                while not _shows(screen := tmux("capture-pane", "-p").rstrip(), awaited, seen):
                    time.sleep(0.2)
                seen = screen
                tmux("send", "-l", f"{keys}\r")
            shown = tmux("capture-pane", "-p", "-e").rstrip()
        finally:
            tmux("kill-server")
    console = Console(file=io.StringIO(), width=COLUMNS, record=True)
    console.print(Text.from_ansi(shown))
    svg = console.export_svg(title="stepwell run queue-backlog.md", theme=MONOKAI)
    Path("docs/images/run.svg").write_text(re.sub(r"@font-face \{.*?\}|<!--.*?-->", "", svg, flags=re.DOTALL))


if __name__ == "__main__":
    main()
