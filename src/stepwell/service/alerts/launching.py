"""`stepwell run --alert`: which alert of a payload is meant, and which page."""

from contextlib import suppress
from pathlib import Path

from stepwell.engine.notices import Remarked
from stepwell.engine.places import is_url
from stepwell.engine.text import BadInput
from stepwell.host.system import read_bytes
from stepwell.runtime.launch.launching import Launch, Part, from_file, within
from stepwell.runtime.launch.remote import from_url
from stepwell.service.alerts.filling import filled
from stepwell.service.alerts.payloads import LARGEST_PAYLOAD, read_alerts
from stepwell.service.finding import Index
from stepwell.service.finding.lookup import page_for, runbook_url
from stepwell.store.events import Alerted
from stepwell.store.options import Options

__all__ = ["LARGEST_PAYLOAD", "launch_for", "read_alerts", "read_file", "with_alerts"]

SUGGESTIONS = 3


def read_file(path: Path) -> list[Alerted]:
    return read_alerts(read_bytes(path, str(path), LARGEST_PAYLOAD), str(path))


def launch_for(alerts: list[Alerted], directory: Path | None, part: Part) -> Launch:
    """A page of the current folder if there is one, and else the one at the alert's URL."""
    alert, page, near = _meant(alerts), None, []
    url = runbook_url(alert.annotations)
    with suppress(BadInput), Index(Path()) as index:  # too large a folder is no folder of runbooks
        page = page_for(index, alert.name, url)
        near = [] if page else [each.file for each in index.search(alert.name, SUGGESTIONS)]
    if page is not None:
        return within(from_file(Path(page.file), directory, part), page.section)
    hint = f"\nThe nearest pages here are {', '.join(near)}. To take one: stepwell run PAGE --alert ..." * bool(near)
    if not is_url(url):
        raise BadInput(f"no one page of this folder is for the alert {alert.name}, and it gives no runbook_url{hint}")
    try:
        return from_url(url, directory, part)
    except BadInput as error:
        raise BadInput(f"no one page of this folder is for the alert {alert.name}. {error}{hint}") from None


def with_alerts(launch: Launch, options: Options, alerts: list[Alerted]) -> tuple[Launch, Options]:
    if launch.program is None:
        raise BadInput("--alert is for runbooks", launch.source.file)
    if firing := sum(each.status == "firing" for each in alerts if each is not _meant(alerts)):
        others = Remarked(0, f"This run is for the first of {firing + 1} alerts that fire together.", "warning")
        launch = launch._replace(events=(others, *launch.events))
    return filled(launch, options, _meant(alerts))


def _meant(alerts: list[Alerted]) -> Alerted:
    if not alerts:
        raise BadInput("the payload holds no alert")
    return next((each for each in alerts if each.status == "firing"), alerts[0])
