"""Where a fetched page comes from, and the user's list of the sources that they trust."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from stepwell.engine.text import BadInput
from stepwell.runtime.launch.loading import load_text, settings_folder

# With its ref: a forge serves a fork's commits and a stranger's pull request under the repository's own name.
BRANCH = (
    r"https?://(?:raw\.githubusercontent\.com/[^/]+/[^/]+|[^/]+/(?:[^/?]+/)+?-/raw)/"
    r"(?:refs/[^/?]+/)?[^/?]+/"
)


def source_of(url: str) -> str:
    """A branch of a repository on GitHub or GitLab, and elsewhere the one page."""
    return found[0] if (found := re.match(BRANCH, url)) else url


def is_trusted(url: str) -> bool:
    """A line that ends in a slash stands for all that is below it."""
    if ".." in re.split(r"[/\\;]", unquote(url)):  # the server may read it as a way out
        return False
    lines = map(str.strip, load_text(_file()).splitlines()) if os.path.exists(_file()) else ()  # noqa: PTH110
    return any(url == line or (re.fullmatch(r"https?://.+/", line) and url.startswith(line)) for line in lines)


def trust(url: str) -> None:
    if is_trusted(url):
        return
    try:
        _file().parent.mkdir(parents=True, exist_ok=True)
        earlier = load_text(_file()).splitlines() if _file().exists() else []
        _file().write_text("".join(f"{line}\n" for line in (*earlier, source_of(url))), "utf-8")
    except OSError as error:
        raise BadInput(f"cannot write it: {error.strerror}", str(_file())) from None


def _file() -> Path:
    return settings_folder() / "trusted.txt"
