"""Listening sockets, and the builtins that reach other hosts."""

import asyncio
import errno
import os
import resource
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from stepwell.engine.entries import Work
from stepwell.moo.builtins.declare import builtin, wizard_builtin
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.builtin import Builtin
from stepwell.moo.runtime.connections import Listener
from stepwell.moo.server.effects import in_background
from stepwell.moo.server.realm import ServerRealm
from stepwell.moo.values import SYSTEM, Err, MooError, MooMap, Obj, Value, adopt
from stepwell.moo.values.text import to_binary
from stepwell.service.moo.sockets import Client

T = TypeVar("T")
BACKLOG = 1024
ACCEPTS_AT_ONCE = 16
SPARE_FILES = 64  # that connections may not take, so that a dump can always be opened
CONNECT_SECONDS, CURL_SECONDS = 5, 60
PORTS = range(2**16)


class Network:
    def __init__(self, server: ServerRealm, host: str, *, outbound: bool) -> None:
        self._server = server
        self._host = host
        self._outbound = outbound
        self._loop = asyncio.get_running_loop()
        self._sockets: dict[Listener, socket.socket] = {}
        self._most_connections = resource.getrlimit(resource.RLIMIT_NOFILE)[0] - SPARE_FILES

    def builtins(self) -> list[Builtin]:
        ports = [wizard_builtin(self.listen), wizard_builtin(self.open_network_connection)]
        if self._server.world.is_lambdamoo:  # there the last argument is a flag or an object, and no map
            ports = [each._replace(types=(*each.types[:2], ())) for each in ports]
        return [*ports, wizard_builtin(self.unlisten), wizard_builtin(self.curl), builtin(self.connection_name_lookup)]

    def open(self, wanted: Listener, family: int = socket.AF_UNSPEC) -> int:
        """On each address that the interface's name has. Gives the port, or raises OSError."""
        found = socket.getaddrinfo(
            wanted.interface or None, wanted.port, family, socket.SOCK_STREAM, 0, socket.AI_PASSIVE
        )
        port, addresses, missing = wanted.port, dict.fromkeys((each[0], each[4]) for each in found), 0
        for kind, address in addresses:
            try:
                link = socket.create_server((address[0], port, *address[2:]), family=kind, backlog=BACKLOG)
            except OSError as error:  # "localhost" has an IPv6 address even on a machine without IPv6
                missing += 1
                if missing == len(addresses) or error.errno not in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
                    raise
                continue
            link.setblocking(False)
            interface, port = link.getsockname()[:2]
            self._sockets[listener := wanted._replace(port=port, interface=interface)] = link
            self._server.listeners.append(listener)
            self._watch(listener)
            self._server.log(f"LISTENING on {interface}, port {port}")
        return port

    def close(self) -> None:
        for listener in list(self._sockets):
            self._close(listener)

    def listen(self, act: Activation, handler: Obj, port: Value, options: MooMap | None = None) -> int:
        options = _plain_text(options if type(options) is MooMap else adopt({"print-messages": options}))
        ipv6, interface = bool(options.get("ipv6")), options.get("interface")
        if type(port) is not int:
            raise MooError(Err.TYPE)
        if handler not in act.world.objects or port not in PORTS or self._listeners(port, ipv6):
            raise MooError(Err.INVARG)
        family = socket.AF_INET6 if ipv6 else socket.AF_INET
        if type(interface) is not str:  # the server's own, and never a wider one unasked
            interface = self._host if ipv6 == (":" in self._host) else _alike(self._host, ipv6)
        try:
            return self.open(Listener(handler, port, interface, bool(options.get("print-messages"))), family)
        except (OSError, ValueError) as error:
            raise MooError(Err.PERM if isinstance(error, PermissionError) else Err.QUOTA, reason(error)) from None

    def unlisten(self, act: Activation, port: Value, ipv6: Value = 0) -> None:
        if type(port) is not int or not (found := self._listeners(port, bool(ipv6))):
            raise MooError(Err.INVARG)
        for listener in found:
            self._close(listener)

    def open_network_connection(
        self, act: Activation, host: str, port: int, options: MooMap | None = None
    ) -> Work[Obj]:
        self._need_outbound()
        options = _plain_text(
            options if type(options) is MooMap else adopt({} if options is None else {"listener": options})
        )
        if (handler := options.get("listener")) is not None and type(handler) is not Obj:
            raise MooError(Err.TYPE, "listener should be an object", handler)
        if port not in PORTS:
            raise MooError(Err.INVARG)
        if len(self._server.connections) >= self._most_connections:
            raise MooError(Err.QUOTA)
        seconds = max(act.realm.options.count("outbound_connect_timeout", CONNECT_SECONDS), 1)
        link = yield from _held(act, "open_network_connection", partial(_dial, host, port, seconds))
        # Only now is it a connection, so none of its input is run before this task can ask for that to be held.
        client = Client(self._server, link)
        listener = Listener(SYSTEM if handler is None else handler, print_messages=False)
        client.connection = connection = self._server.connect(client, listener, outbound=True)
        connection.host_name = host
        if handler is not None:
            connection.queue("")
        return connection.player

    def connection_name_lookup(self, act: Activation, player: Obj, remember: Value = 0) -> Work[str]:
        act.require(player == act.programmer)
        if (connection := act.realm.connection(player)) is None:
            raise MooError(Err.INVARG)
        name = yield from _held(
            act, "connection_name_lookup", partial(_name_of, connection.transport.endpoints.remote_host)
        )
        if remember:
            connection.host_name = name
        return name

    def curl(self, act: Activation, url: str, with_headers: Value = 0, seconds: int = CURL_SECONDS) -> Work[Value]:
        self._need_outbound()
        if type(with_headers) is MooMap:
            raise MooError(Err.INVARG, "curl() takes no map of options here")
        job = partial(_fetch, url, bool(with_headers), min(max(seconds, 1), 3600), act.realm.limits.string)
        if not act.uses_threads:
            return job()
        return (yield from act.task.wait(act, "executing", "curl", in_background(job)))

    def _need_outbound(self) -> None:
        if not self._outbound:
            raise MooError(Err.PERM, "Outbound network connections are off; start the server with --outbound")

    def _listeners(self, port: int, ipv6: bool) -> list[Listener]:
        return [each for each in self._sockets if each.port == port and (":" in each.interface) == ipv6]

    def _watch(self, listener: Listener) -> None:
        if listener in self._sockets:
            self._loop.add_reader(self._sockets[listener], self._accept, listener)

    def _accept(self, listener: Listener) -> None:
        for _ in range(ACCEPTS_AT_ONCE):
            try:
                link, _ = self._sockets[listener].accept()
            except (BlockingIOError, ConnectionAbortedError):
                return
            except OSError as error:  # out of files, most likely; the socket stays ready, so asking again would spin
                self._server.log(f"*** cannot accept a connection: {reason(error)}")
                self._loop.remove_reader(self._sockets[listener])
                self._loop.call_later(1, self._watch, listener)
                return
            client = Client(self._server, link)
            client.connection = self._server.accept(client, listener, self._most_connections)

    def _close(self, listener: Listener) -> None:
        self._loop.remove_reader(link := self._sockets.pop(listener))
        link.close()
        self._server.listeners.remove(listener)


def reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno is not None:
        return os.strerror(error.errno) if error.errno > 0 else str(error.strerror)
    return str(error)


def _plain_text(options: MooMap) -> MooMap:
    if options.get("TLS"):
        raise MooError(Err.INVARG, "TLS is not supported")
    return options


def _alike(host: str, ipv6: bool) -> str:
    """In the other family of addresses: all of them if the server listens on all, and else only the loopback."""
    return "" if host in ("", "0.0.0.0", "::") else "::1" if ipv6 else "127.0.0.1"


def _held(act: Activation, name: str, job: Callable[[], T]) -> Work[T]:
    result: T = (yield from act.task.hold(act, "executing", name, in_background(job))) if act.uses_threads else job()
    return result


def _dial(host: str, port: int, seconds: int) -> socket.socket:
    try:
        return socket.create_connection((host, port), min(seconds, 3600))
    except (OSError, ValueError) as error:
        raise MooError(Err.INVARG, reason(error)) from None


def _name_of(address: str) -> str:
    """Whoever owns an address can claim any name for it, so the name must lead back to the address."""
    with suppress(OSError, ValueError):
        name = socket.gethostbyaddr(address)[0]
        if any(each[4][0] == address for each in socket.getaddrinfo(name, None)):
            return name
    return address


def _fetch(url: str, with_headers: bool, seconds: int, most_bytes: int) -> Value:
    from http.client import HTTPException
    from urllib import request  # slow to import

    opener = request.OpenerDirector()  # with no handler for files, and none that follows a redirection
    for handler in (request.HTTPHandler, request.HTTPSHandler, request.UnknownHandler):
        opener.add_handler(handler())
    try:
        with opener.open(url, timeout=seconds) as response:
            head = f"HTTP/1.1 {response.status} {response.reason}\r\n"
            head += "".join(f"{name}: {value}\r\n" for name, value in response.getheaders()) + "\r\n"
            body = response.read(min(most_bytes, 2**30) + 1)
    except (OSError, ValueError, HTTPException) as error:
        return {"error": Err.INVARG, "message": reason(error)}
    return to_binary(head.encode("latin-1") * with_headers + body)
