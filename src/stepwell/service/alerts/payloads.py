"""The JSON that Alertmanager and Grafana send to a webhook, or that `amtool alert -o json` prints."""

import hashlib
import json
import os
from collections.abc import Mapping
from typing import Literal

import msgspec

from stepwell.engine.text import BadInput, decode
from stepwell.runtime.secrets.vault import Vault
from stepwell.store.events import Alerted

LARGEST_PAYLOAD = 4 * 2**20
LONGEST_TEXT = 4096  # of a label or an annotation; the rest is cut
CUT = "…"


class _State(msgspec.Struct):
    """In Alertmanager's API, which lists only alerts that fire."""

    state: str


class _Alert(msgspec.Struct, rename={"starts": "startsAt", "ends": "endsAt", "url": "generatorURL"}):
    labels: dict[str, str]
    annotations: dict[str, str] | None = None
    status: Literal["firing", "resolved"] | _State = "firing"
    starts: str = ""
    ends: str = ""
    url: str = ""


class _Group(msgspec.Struct):
    alerts: list[_Alert]


def read_alerts(payload: bytes, name: str = "") -> list[Alerted]:
    """With secrets masked, so that they can be stored and shown as they are."""
    if len(payload) > LARGEST_PAYLOAD:
        raise BadInput(f"the alert is over the limit of {LARGEST_PAYLOAD // 2**20} MB", name)
    try:
        data = msgspec.json.decode(decode(payload, name))
        if isinstance(data, dict) and "labels" in data:
            data = [data]
        alerts = msgspec.convert(data, _Group | list[_Alert])
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise BadInput(f"this is not an alert from Alertmanager or Grafana: {error}", name) from None
    vault = Vault(lambda secret: None)
    for variable, value in os.environ.items():
        vault.learn(variable, value, "environment")
    return [_masked(alert, vault) for alert in (alerts.alerts if isinstance(alerts, _Group) else alerts)]


def _masked(alert: _Alert, vault: Vault) -> Alerted:
    def text(given: str) -> str:
        hidden = vault.hide(given[: 2 * LONGEST_TEXT])
        return hidden if len(hidden) <= LONGEST_TEXT and len(given) <= LONGEST_TEXT else hidden[:LONGEST_TEXT] + CUT

    def texts(given: Mapping[str, str]) -> dict[str, str]:
        for name, value in given.items():
            if name != "secret":  # in Kubernetes, that is the name of one
                vault.learn(name, value[: 2 * LONGEST_TEXT], "output")
        return {name[:LONGEST_TEXT]: text(value) for name, value in given.items()}

    # Our own, since a sender need not give one, and two senders of one alert must agree.
    fingerprint = hashlib.sha256(json.dumps(sorted(alert.labels.items())).encode()).hexdigest()[:32]
    labels, annotations = texts(alert.labels), texts(alert.annotations or {})
    status = "resolved" if alert.status == "resolved" else "firing"
    times = alert.starts[:64], alert.ends[:64] * (status == "resolved")  # while it fires, the end is only a guess
    return Alerted(labels.get("alertname", ""), status, labels, annotations, *times, text(alert.url), fingerprint)
