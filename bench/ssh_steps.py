"""200 steps over one ssh connection beside one ssh call per step, against a real sshd on loopback."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from run_overhead import runbook, seconds

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.host.sshd import running_sshd

STEPS = 200
BAR = 5


def main(folder):
    os.environ["STEPWELL_HOME"] = str(folder / "runs")
    with running_sshd(folder) as sshd:
        steps = [f"printenv FAR >/dev/null && echo {number}" for number in range(STEPS)]
        run = runbook(folder / "far.md", [sshd.opener, *steps, "exit"])
        shown = subprocess.run(run, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True).stdout
        assert shown.split() == [str(number) for number in range(STEPS)], "the steps did not all run there"
        ours = seconds(run)
        theirs = seconds(["bash", "-ec", "\n".join(f"{sshd.opener} '{step}'" for step in steps)])
    ratio = theirs / ours
    verdict = "ok" if ratio >= BAR else "MISSED"
    print(f"an ssh each / {STEPS} steps: {ratio:.1f} (at least {BAR}) {verdict}; {theirs:.2f} s and {ours:.2f} s")
    return ratio >= BAR


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
