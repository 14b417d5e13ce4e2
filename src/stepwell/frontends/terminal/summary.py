"""The closing words of a run."""

from stepwell.frontends.terminal.display import Display
from stepwell.service.events import Closed
from stepwell.service.progress import Omissions
from stepwell.service.runs import UsageTotals
from stepwell.service.text import duration

OMISSIONS_SHOWN = 12
COLOURS = {"completed": "green", "success": "green", "failed": "red"}
RESULTS = {"success": "done", "failed": "failed", "skipped": "skipped", "killed": "stopped"}


def summarize(
    display: Display,
    closed: Closed,
    run_id: str,
    seconds: float,
    usage: UsageTotals,
    runbook: bool,
    resume: str = "resume",
    omissions: Omissions | None = None,
) -> None:
    """A script is as quiet as any program, unless there is something to say."""
    screen = display.screen
    if display.hosts:
        screen.say()
        width = max(map(len, display.hosts))
        for host, (result, error) in display.hosts.items():
            verdict = screen.style(RESULTS.get(result, result), fg=COLOURS.get(result, "yellow"))
            screen.say(f"{screen.style(host.ljust(width))}  {verdict}  {screen.style(error)}".rstrip())
    if runbook:
        counts = ", ".join(
            f"{display.results[result]} {word}" for result, word in RESULTS.items() if display.results[result]
        )
        status = screen.style(closed.status.capitalize(), fg=COLOURS.get(closed.status, "yellow"), bold=True)
        screen.say(f"\n{status} after {duration(seconds)}: {counts or 'no steps run'}.")
    if closed.message and closed.message not in (display.last_words, runbook and closed.status):
        screen.say(screen.style(closed.message if runbook else f"stepwell: {closed.message}"))
    if omitted := omissions.listed() if omissions else []:
        screen.say(screen.style("Not done:", fg="yellow", bold=True))
        for line, what, reason in omitted[:OMISSIONS_SHOWN]:
            screen.say(screen.style(f"  {what}: {reason}") + screen.style(f" (line {line})" * bool(line), dim=True))
        if len(omitted) > OMISSIONS_SHOWN:
            screen.say(f"  and {len(omitted) - OMISSIONS_SHOWN} more, which the report lists")
    if usage.calls:
        tokens = f"{usage.total_tokens} tokens ({usage.input_tokens} in, {usage.output_tokens} out)"
        screen.say(screen.style(f"{tokens}, cost {usage.cost}.", dim=True))
    if closed.status != "completed" and (runbook or closed.status != "failed"):
        screen.say(screen.style(f"To go on: stepwell {resume} {run_id}", bold=True))
    elif runbook:
        screen.say(screen.style(f"For the ticket: stepwell report {run_id}", dim=True))
