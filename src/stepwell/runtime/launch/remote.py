"""From a URL to all that a run starts with."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from stepwell.engine.notices import Remarked
from stepwell.runtime.launch.launching import Launch, Part, from_program, within
from stepwell.runtime.launch.sources import source_of


def from_url(url: str, directory: Path | None, part: Part, trust: bool = False) -> Launch:
    """The run keeps the text, and its `path` is the URL, which the page's links go by."""
    from stepwell.runtime.launch.fetching import fetch  # slow to import, and an alert's page is often here

    origin, markdown, program, trusted = fetch(url, trust)
    launch = from_program(program, directory, part)
    options = {**launch.source.options, "path": origin, "origin": origin, "markdown": markdown}
    said = Remarked(0, f"Fetched from {origin}, which you trust.")
    if not trusted:
        advice = f"To trust {source_of(origin)} from now on, run the page's URL with --trust."
        said = Remarked(0, f"Fetched from {origin}, which is not trusted, so every step asks. {advice}", "warning")
    launch = launch._replace(source=replace(launch.source, options=options), events=(said,))
    return within(launch, unquote(url.partition("#")[2]))
