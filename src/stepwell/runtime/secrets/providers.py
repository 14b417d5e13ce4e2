"""Tokens that their issuers gave a recognisable form. Most of the rules are those of detect-secrets."""

import re
from functools import cache
from typing import Any

# detect-secrets takes 0.15 s to import and scans slowly, so it sees only what begins in one of these ways.
PREFILTER = (
    r"\b(?:A3T|ABIA|ACCA|AKIA|ASIA|gh[pousr]_|gl[a-z]{2,5}-|GR1348941|eyJ|[rs]k_live_|SG\.|pypi-Ag|xox[a-z]-|sq0csp-"
    r"|sk-|github_pat_|AIza|ya29\.|hv[sbr]\.|npm_|hf_|do[por]_v1_|dckr_pat_|xapp-|whsec_|AGE-SECRET-KEY-)[\w.-]{16}"
    r"|https://hooks\.slack\.com/|\b\d{8,10}:AA"
)
PLUGINS = ("aws", "github_token", "gitlab_token", "jwt", "pypi_token", "sendgrid", "slack", "square_oauth", "stripe")
# Forms that its release 1.5 lacks, or knows only in an older length.
NEWER = {
    "github_token": r"github_pat_\w{40}",
    "api_key": r"sk-(?:[a-z]+\d*-){0,2}(?=[\w-]{0,40}[A-Z])[\w-]{32}",
    "google_api_key": r"AIza[\w-]{35}",
    "google_token": r"ya29\.[\w.-]{30}",
    "vault_token": r"hv[sbr]\.[\w-]{24}",
    "npm_token": r"npm_[A-Za-z\d]{36}",
    "hugging_face_token": r"hf_[A-Za-z\d]{34}",
    "digitalocean_token": r"do[por]_v1_[A-Za-z\d]{64}",
    "docker_token": r"dckr_pat_[\w-]{27}",
    "gitlab_token": r"gl(?:pat|dt|rt|sa)-[\w.-]{20}",
    "slack_token": r"(?:xapp|xox[a-z])-\d[\w-]{20}",
    "stripe_webhook_secret": r"whsec_[A-Za-z\d]{32}",
    "age_key": r"AGE-SECRET-KEY-1[A-Z\d]{58}",
    "telegram_token": r"\d{8,10}:AA[\w-]{33}",
}
REST = re.compile(r"[\w-]*(?:\.[\w-]{6,})*", re.ASCII)  # tokens outgrow their rules, and no tail may be left in view


def match_token(text: str, start: int, limit: int) -> tuple[str, int] | None:
    """The kind and the end of the token that begins here."""
    for name, pattern in _rules():
        if (found := pattern.match(text, start, limit)) and (rest := REST.match(text, found.end(), limit)):
            return name, rest.end()
    return None


@cache
def _rules() -> tuple[tuple[str, re.Pattern[str]], ...]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    plugins: dict[str, Any] = get_mapping_from_secret_type_to_class()
    rules = [
        (title.lower().replace(" ", "_"), pattern)
        for title, plugin in plugins.items()
        if plugin.__module__.rpartition(".")[2] in PLUGINS
        for pattern in plugin.denylist
    ]
    return (*rules, *((name, re.compile(pattern)) for name, pattern in NEWER.items()))
