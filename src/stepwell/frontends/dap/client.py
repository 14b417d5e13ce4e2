"""The editor, as the adapter sends to it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from stepwell.frontends.dap.framing import framed

Body = dict[str, Any]


class Client:
    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write
        self._seq = 0
        self._held: list[Body] | None = None

    def event(self, name: str, **body: Any) -> None:
        message = {"type": "event", "event": name, "body": body}
        if self._held is None:
            self._send(message)
        else:
            self._held.append(message)

    @contextmanager
    def holding_events(self) -> Iterator[None]:
        """A response goes ahead of the events that its request caused."""
        self._held = held = list[Body]()
        try:
            yield
        finally:
            self._held = None
            for message in held:
                self._send(message)

    def respond(self, request: Body, body: Body | None) -> None:
        self._send(_response(request) | {"success": True, "body": body or {}})

    def refuse(self, request: Body, reason: str, show: bool = False) -> None:
        error = {"id": 1, "format": reason, "showUser": show}
        self._send(_response(request) | {"success": False, "message": reason, "body": {"error": error}})

    def _send(self, message: Body) -> None:
        self._seq += 1
        self._write(framed({"seq": self._seq} | message))


def _response(request: Body) -> Body:
    seq, command = request.get("seq"), request.get("command")
    return {
        "type": "response",
        "request_seq": seq if type(seq) is int else 0,
        "command": command if isinstance(command, str) else "",
    }
