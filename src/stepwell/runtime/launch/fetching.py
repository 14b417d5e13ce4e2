"""Runbooks from a URL: a page on GitHub or GitLab, or raw Markdown. It blocks."""

import re
import time
from typing import NamedTuple
from urllib.parse import urlsplit

import requests

from stepwell.engine.text import BadInput, decode
from stepwell.runbook.program import Program
from stepwell.runbook.reader import read
from stepwell.runbook.untrusted import guarded
from stepwell.runtime.launch import sources
from stepwell.runtime.launch.loading import user_risks
from stepwell.runtime.secrets.names import kind_of

LARGEST_PAGE = 2 * 2**20
PATIENCE = 20.0  # seconds
FORGES = (
    (r"(?i)^https?://(?:www\.)?github\.com/([^/]+/[^/]+)/(?:blob|raw|tree)/", r"https://raw.githubusercontent.com/\1/"),
    (r"/-/(?:blob|tree)/", "/-/raw/"),
    (r"^(https?://[^/]+/[^/]+/[^/]+)/blob/", r"\1/raw/"),  # GitHub Enterprise, and GitLab's older links
)
ADVICE = "If it is private, put a token in ~/.netrc, or run it from a clone"


class Fetched(NamedTuple):
    origin: str  # after any redirect, and without credentials
    markdown: str
    program: Program
    trusted: bool


def fetch(url: str, trust: bool = False) -> Fetched:
    """With `trust`, its source is trusted from now on."""
    try:
        origin, content = _download(raw_url(url))
    except (requests.RequestException, ValueError) as error:  # their own messages would repeat a token
        raise BadInput(f"cannot fetch it: {_cause(error)}", public(url)) from None
    text = decode(content, origin)
    # Its `cwd` is relative to a folder that is not here.
    program = read(text, origin, user_risks())._replace(cwd="")
    if trust:
        sources.trust(origin)
    trusted = sources.is_trusted(origin)
    return Fetched(origin, text, program if trusted else guarded(program, user_risks()), trusted)


def raw_url(url: str) -> str:
    """The address of the Markdown itself, given that of a forge's page about it or about its folder."""
    page, mark, query = url.partition("#")[0].partition("?")
    for pattern, replacement in FORGES:
        if found := re.search(pattern, page):
            page = re.sub(pattern, replacement, page, count=1)
            page = f"{page.rstrip('/')}/README.md" if found[0].endswith("/tree/") else page
            query = "&".join(each for each in query.split("&") if not each.startswith(("plain=", "ref_type=")))
            break
    return page + mark * bool(query) + query


def public(url: str) -> str:
    """Without a password, a token or a signature."""
    page, _, query = re.sub(r"(?<=://)[^/?#]*@", "", url.partition("#")[0], count=1).partition("?")
    names = {each: each.partition("=")[0] for each in query.split("&") if each}
    kept = [each for each, name in names.items() if not kind_of(name) and not re.search(r"(?i)sig(nature)?$", name)]
    return f"{page}?{'&'.join(kept)}" if kept else page


def _download(url: str) -> tuple[str, bytes]:
    deadline, content = time.monotonic() + PATIENCE, bytearray()
    with requests.get(url, timeout=PATIENCE, stream=True, hooks={"response": _check_redirect}) as response:
        origin = public(response.url)
        if response.status_code != 200:
            advice = f". {ADVICE}" * (response.status_code in (401, 403, 404))
            raise BadInput(f"the server answers {response.status_code} {response.reason}{advice}", origin)
        if "html" in response.headers.get("content-type", ""):
            raise BadInput(f"this is a web page; give the address of its Markdown. {ADVICE}", origin)
        for chunk in response.iter_content(2**12):
            content += chunk
            if len(content) > LARGEST_PAGE:
                raise BadInput(f"it is over the limit of {LARGEST_PAGE // 2**20} MB", origin)
            if time.monotonic() > deadline:
                raise requests.Timeout
    return origin, bytes(content)


def _check_redirect(response: requests.Response, **_: object) -> None:
    if response.is_redirect:
        response.close()  # or its body would be read, however long
        if [urlsplit(url).scheme for url in (response.url, response.headers["location"])] == ["https", "http"]:
            raise BadInput("it redirects to an address without TLS", public(response.url))


def _cause(error: BaseException) -> str:
    if isinstance(error, requests.Timeout):
        return f"it took over {PATIENCE:g} seconds"
    if isinstance(error, requests.TooManyRedirects):
        return "it redirects too often"
    if isinstance(error, ValueError):
        return "it is not a valid http or https address, or redirects to one that is not"
    while error.__context__ is not None:
        error = error.__context__
    return str(getattr(error, "strerror", None) or "the connection failed")
