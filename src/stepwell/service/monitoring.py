"""A server's health and its metrics. No label holds a name that a user chose, so they tell of nobody's work."""

from collections import Counter as Tally
from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from stepwell.debugger import Debugger
from stepwell.engine.notices import StepEnded
from stepwell.service.server.workspace import Workspace
from stepwell.store import StoreError
from stepwell.store.events import ApprovalDecided, Closed, Record

REQUEST_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


def trouble(workspace: Workspace) -> str:
    """Why requests should go to another server, if there is a reason."""
    try:
        workspace.users.any()
    except StoreError:
        return "the store does not answer"
    return "the server is stopping" if workspace.registry.closing else ""


class Metrics(Collector):
    """Those of this process."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._registry = registry = CollectorRegistry()
        self._requests = Histogram(
            "stepwell_request_seconds",
            "Until a reply begins. A move that waits for its step includes the step.",
            ("route", "status"),
            registry=registry,
            buckets=REQUEST_SECONDS,
        )
        self._steps = Counter("stepwell_steps", "Steps that have ended.", ("result",), registry=registry)
        self._closed = Counter("stepwell_runs_closed", "Runs that were let go.", ("status",), registry=registry)
        self._verdicts = Counter("stepwell_approvals", "Second persons' verdicts.", ("verdict",), registry=registry)
        ProcessCollector(registry=registry)
        registry.register(self)
        workspace.registry.on_admit.append(self._watch)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, f"{status // 100}xx").observe(seconds)

    def collect(self) -> Iterator[Metric]:
        live = GaugeMetricFamily("stepwell_live_runs", "Runs that this process owns.", labels=("status",))
        statuses = Tally(debugger.status for debugger in self._workspace.registry.live.values())
        for status in ("running", "paused", "error"):
            live.add_metric((status,), statuses[status])
        yield live
        pending = None
        with suppress(StoreError):
            pending = len(self._workspace.approvals.all())
        yield GaugeMetricFamily("stepwell_store_up", "Whether the store answers.", pending is not None)
        if pending is not None:
            yield GaugeMetricFamily("stepwell_pending_approvals", "In the whole store.", pending)

    def _watch(self, debugger: Debugger) -> None:
        debugger.run.journal.listeners.append(self._count)

    def _count(self, record: Record) -> None:
        if type(event := record.event) is StepEnded and not event.place.inner:
            self._steps.labels(event.result).inc()
        elif type(event) is Closed:
            self._closed.labels(event.status).inc()
        elif type(event) is ApprovalDecided:
            self._verdicts.labels("approved" if event.approved else "refused").inc()
