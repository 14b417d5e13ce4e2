"""Many processes on one PostgreSQL store: workers own the runs, and servers pass each request to the right one.

The modules here need the extra `team`, and are imported only for such a store. docs/workers.md has the design.
"""

from collections.abc import Collection
from typing import TYPE_CHECKING

from stepwell.service.errors import BadInput
from stepwell.service.server.placement import Placement
from stepwell.service.server.workspace import Workspace
from stepwell.store import database_url, needing_psycopg

if TYPE_CHECKING:
    from stepwell.service.workers.worker import Worker


def place_server(workspace: Workspace, labels: Collection[str]) -> None:
    """On SQLite a server owns its runs, and on PostgreSQL it leaves them to workers."""
    if not workspace.store.url:
        workspace.registry.placement = Placement(labels)
        return
    if labels:
        raise BadInput("on PostgreSQL a server runs nothing itself, so give --label to 'stepwell worker'")
    with needing_psycopg():
        from stepwell.service.workers.front import Front
    workspace.registry.placement = Front(workspace)


def require_shared_store() -> None:
    if not database_url():
        raise BadInput("a worker needs STEPWELL_DATABASE_URL; on SQLite, 'stepwell serve' runs everything itself")


def place_worker(workspace: Workspace, labels: Collection[str], slots: int, drain_seconds: float) -> "Worker":
    with needing_psycopg():
        from stepwell.service.workers.worker import Worker
    workspace.registry.placement = worker = Worker(workspace, labels, slots, drain_seconds)
    return worker
