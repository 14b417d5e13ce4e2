"""Shows a stored run as it looked, and then its variables."""

from stepwell.frontends.terminal.display import Display
from stepwell.frontends.terminal.screen import Screen
from stepwell.service.replaying import Replay
from stepwell.service.text import as_text, visible


def show_replay(replay: Replay) -> None:
    screen, info = Screen(), replay.info
    display, facts = Display(screen), f"run {info.id}, {replay.started}, {info.status}"
    screen.say(f"{screen.style(f'Replay of {info.name}', bold=True)}  {screen.style(facts, dim=True)}")
    for item in replay:
        if isinstance(item, str):
            screen.say(screen.style(f"  {item}", fg="blue"))
        else:
            display(item)
    variables, when = replay.variables(), f"after {replay.until}" if replay.until else "at the end"
    screen.say("\n" + screen.style(f"Variables {when}:" if variables else f"No variables {when}.", bold=True))
    for name, value in variables.items():
        screen.say(visible(f"  {name} = " + as_text(value).replace("\n", "\n" + " " * (len(name) + 5))))
