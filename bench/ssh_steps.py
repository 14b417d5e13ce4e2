"""stepwell over a real sshd on loopback, beside ssh alone: 200 steps, a keystroke's echo, and memory under a flood."""

import os
import select
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pexpect
from run_overhead import peak_megabytes, report, runbook, seconds

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.host.sshd import running_sshd

STEPS = 200
FASTER = 10
KEYS = 2000
FLOOD = "yes 'a line of output' | head -c 1073741824"
ECHOER = "printf '\\033[?2004hready.'; cat >/dev/null"  # the far terminal echoes; the sequence says that it reads keys


def in_a_terminal(command):
    child = pexpect.spawn(command[0], command[1:], env={**os.environ, "TERM": "xterm"}, timeout=60)
    child.delaybeforesend = None
    return child


def attended(command):
    """Its seconds and its peak in megabytes, on a terminal that is read as fast as can be."""
    began, child = time.perf_counter(), in_a_terminal(command)
    try:
        while os.read(child.child_fd, 2**16):
            pass
    except OSError:  # how Linux says that the terminal has closed
        pass
    _, status, usage = os.wait4(child.pid, 0)
    child.ptyproc.terminated = True
    assert status == 0, "the run failed"
    return time.perf_counter() - began, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def steps(folder, sshd):
    commands = [f"printenv FAR >/dev/null && echo {number}" for number in range(STEPS)]
    run = runbook(folder / "far.md", [sshd.opener, *commands, "exit"])
    shown = subprocess.run(run, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True).stdout
    assert shown.split() == [str(number) for number in range(STEPS)], "the steps did not all run there"
    timings = {"unattended": seconds(run), "in a terminal": attended(run)[0]}
    theirs = seconds(["bash", "-ec", "\n".join(f"{sshd.opener} '{command}'" for command in commands)])
    for how, ours in timings.items():
        verdict = "ok" if theirs / ours >= FASTER else "MISSED"
        figure = f"{theirs / ours:.1f} (at least {FASTER}) {verdict}"
        print(f"an ssh each / {STEPS} steps, {how}: {figure}; {theirs:.2f} s and {ours:.2f} s")
    return theirs / max(timings.values()) >= FASTER


def echo(descriptor, key):
    began = time.perf_counter()
    os.write(descriptor, key)
    while True:
        assert select.select([descriptor], [], [], 10)[0], "no echo"
        if key in os.read(descriptor, 4096):
            return (time.perf_counter() - began) * 1000


def keystrokes(folder, sshd):
    ours = in_a_terminal(runbook(folder / "keys.md", [sshd.opener, ECHOER.replace("ready.", "ready%s' '.")]))
    theirs = in_a_terminal([*sshd.opener.split(), "-t", ECHOER])
    for child in (ours, theirs):
        child.expect_exact("ready.")
    time.sleep(0.5)
    rounds = []
    for number in range(KEYS):
        key = b"\n" if number % 60 == 59 else b"abcdefgh"[number % 8 :][:1]
        rounds.append([echo(child.child_fd, key) for child in (ours, theirs)])
        time.sleep(0.005)
    for child in (ours, theirs):
        child.close(force=True)
    (median, slowest), (ssh_median, ssh_slowest) = (
        (times[KEYS // 2], times[KEYS * 99 // 100]) for times in map(sorted, zip(*rounds, strict=True))
    )
    detail = f"{slowest:.2f} and {ssh_slowest:.2f} ms; medians {median:.2f} and {ssh_median:.2f} ms"
    return report("ms added to a key's echo, 99th percentile", slowest - ssh_slowest, 5, detail)


def flood(folder, sshd):
    run = runbook(folder / "flood.md", [sshd.opener, FLOOD, "echo after"])
    met = [report("megabytes while a far step prints 1 GB, unattended", peak_megabytes(run), 150, "peak resident size")]
    drawn = runbook(folder / "drawn.md", [sshd.opener, f"{{ printf '\\033[?2004h'; {FLOOD}; }}"])
    for how, command in (("in a terminal", run), ("from an interactive program", drawn)):
        took, peak = attended(command)
        met.append(report(f"the same {how}", peak, 150, f"in {took:.0f} s"))
    return all(met)


def main(folder, names):
    """Each of `steps`, `keystrokes` and `flood`, or those that are named."""
    os.environ["STEPWELL_HOME"] = str(folder / "runs")
    with running_sshd(folder) as sshd:
        met = [part(folder, sshd) for part in (steps, keystrokes, flood) if part.__name__ in names or not names]
    return all(met)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch), sys.argv[1:]))
