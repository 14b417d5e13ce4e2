"""Writes an exported run as export-N.run beside this file. Once released, it never changes. As for make.py:

unshare --uts --mount --pid --fork --mount-proc python -m tests.runs.stores.make_export
"""

import os
import shutil
import socket
import subprocess
from pathlib import Path

from stepwell.history.archive import FORMAT
from tests.runs.test_handover import hand_over_page

HERE = Path(__file__).resolve().parent


def main():
    socket.sethostname("host")
    subprocess.run(["mount", "-t", "tmpfs", "none", "/srv"], check=True)
    Path("/srv/runbooks").mkdir()
    os.chdir("/srv/runbooks")
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, STEPWELL_HOME="/srv/store", API_TOKEN="correct-horse")
    hand_over_page()
    shutil.copy("/srv/failover.run", HERE / f"export-{FORMAT}.run")


if __name__ == "__main__":
    main()
