"""The server's process: its socket, its start and its stop."""

import asyncio
import resource
import signal
import socket
import ssl
import sys
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address
from types import FrameType

import uvicorn
import uvloop
from starlette.middleware import Middleware

from stepwell.frontends.web.app import create_app
from stepwell.frontends.web.connection import Connection
from stepwell.service.errors import BadInput
from stepwell.service.schedules.scheduler import Scheduler
from stepwell.service.server.garbage import collect_in_lulls
from stepwell.service.server.placement import Placement
from stepwell.service.server.workspace import Workspace

DESCRIPTORS = 16_384  # a live run holds a lock and its shell's pipes, and the usual 1,024 would run out
MOST_THREADS = 32  # with the usual six on two cores, a few slow reports or patterns would hold up every start
LONGEST_MESSAGE = 2**20  # on a WebSocket
IDLE_SECONDS = 75  # longer than proxies and servers keep a connection to us, so that it is they who close it
LAST_WORDS = 1.0  # seconds that clients get to take their replies when the server stops
TURN = 0.0002  # seconds for which a thread that reads a long file may keep the loop waiting, at each system call


def listen(host: str, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=1024)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise BadInput(f"cannot listen on {host}, port {port}: {cause}") from None
    # Only where it is told that a socket is TCP does asyncio send small replies without delay.
    return socket.socket(family, kind, protocol, listener.detach())


def is_private(listener: socket.socket) -> bool:
    return ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket) -> str:
    """Its host and port, as in a URL."""
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if ip_address(host).is_unspecified else f"[{host}]" if ":" in host else host
    return f"{host}:{port}"


def serve(workspace: Workspace, listener: socket.socket, hosts: Collection[str], on_ready: Callable[[], None]) -> None:
    """Until Ctrl-C, SIGTERM or SIGHUP."""
    middleware, tls = _for_team(workspace.registry.placement)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, DESCRIPTORS)), hard))
    app = create_app(workspace, hosts if is_private(listener) else [*hosts, socket.gethostname()], middleware)
    config = uvicorn.Config(
        app,
        http=Connection,
        ws="websockets-sansio",
        ws_max_size=LONGEST_MESSAGE,
        ws_per_message_deflate=False,
        log_level="error",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=IDLE_SECONDS,
    )
    config.load()
    config.ssl = tls
    sys.setswitchinterval(TURN)
    uvloop.run(_Server(config, workspace, on_ready).serve([listener]))


def _for_team(placement: Placement) -> tuple[list[Middleware], ssl.SSLContext | None]:
    if type(placement) is Placement:
        return [], None
    from stepwell.frontends.web.forwarding import Forwarding, Receiving  # these need the extra `team`
    from stepwell.service.workers.front import Front
    from stepwell.service.workers.worker import Worker

    if isinstance(placement, Worker):
        return [Middleware(Receiving, worker=placement)], placement.tls
    assert isinstance(placement, Front)
    return [Middleware(Forwarding, front=placement)], None


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, workspace: Workspace, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._workspace = workspace
        self._on_ready = on_ready
        self._hurried = False
        self._chores: list[asyncio.Task[None]] = []

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._hurried = self.should_exit
        super().handle_exit(sig, frame)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MOST_THREADS))
        await self._workspace.registry.placement.start()
        if self._workspace.registry.placement.owns_runs:
            self._chores.append(asyncio.create_task(Scheduler(self._workspace).run()))
        self._chores.append(asyncio.create_task(collect_in_lulls(self._workspace.registry.pacer.is_lull)))
        await super().startup(sockets)
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
            signal.signal(signal.SIGHUP, lambda _, frame: self.handle_exit(signal.SIGTERM, frame))
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """The runs first: that ends the streams, and the requests that wait for a stop."""
        for chore in self._chores:
            chore.cancel()
        await self._workspace.registry.placement.drain(lambda: self._hurried)
        await self._workspace.close()
        asyncio.get_running_loop().call_later(LAST_WORDS, self._hang_up)
        await super().shutdown(sockets)

    def _hang_up(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()
