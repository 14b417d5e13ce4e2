"""A server on loopback that speaks each provider's streaming protocol, and says what a test tells it to."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.models.documented import faults


@dataclass
class Say:
    pieces: tuple = ("Hello", ", world.")
    ending: str | None = "stop"  # or length or refusal; None hangs up early
    tokens: tuple = (1000, 200)
    hold: threading.Event | None = None  # waited for after the first piece
    thinking: tuple = ()
    pings: int = 0  # keep-alive events after each piece, a tenth of a second apart


@dataclass
class Refuse:
    status: int
    message: str = "the provider's own words"
    headers: dict = field(default_factory=dict)


class Received(NamedTuple):
    path: str
    headers: dict
    body: dict


def openai_events(say, model):
    def chunk(**fields):
        return {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": model, **fields}

    for thought in say.thinking:
        yield "", chunk(choices=[{"index": 0, "delta": {"role": "assistant", "reasoning": thought}}])
    for piece in say.pieces:
        yield piece, chunk(choices=[{"index": 0, "delta": {"role": "assistant", "content": piece}}])
    if say.ending:
        reason = {"refusal": "content_filter"}.get(say.ending, say.ending)
        yield "", chunk(choices=[{"index": 0, "delta": {}, "finish_reason": reason}])
        if say.tokens:
            counts = {"prompt_tokens": say.tokens[0], "completion_tokens": say.tokens[1]}
            yield "", chunk(choices=[], usage={**counts, "total_tokens": sum(say.tokens)})
        yield "", "[DONE]"


def responses_events(say, model):
    def response(status, **fields):
        return {"id": "r", "object": "response", "created_at": 1, "model": model, "status": status, **fields}

    yield "", {"type": "response.created", "response": response("in_progress", output=[])}
    where = {"item_id": "t", "output_index": 0, "summary_index": 0}
    if say.thinking:
        yield (
            "",
            {"type": "response.reasoning_summary_part.added", **where, "part": {"type": "summary_text", "text": ""}},
        )
    for thought in say.thinking:
        yield "", {"type": "response.reasoning_summary_text.delta", **where, "delta": thought}
    where = {"item_id": "m", "output_index": 1, "content_index": 0}
    for piece in say.pieces:
        yield piece, {"type": "response.output_text.delta", **where, "delta": piece, "logprobs": []}
    if say.ending:
        usage = {"input_tokens": say.tokens[0], "output_tokens": say.tokens[1], "total_tokens": sum(say.tokens)}
        reason = {"length": "max_output_tokens", "refusal": "content_filter"}.get(say.ending)
        status, details = ("incomplete", {"reason": reason}) if reason else ("completed", None)
        last = response(status, output=[], usage=usage, incomplete_details=details)
        yield "", {"type": f"response.{status}", "response": last}


def anthropic_events(say, model):
    usage = {"input_tokens": say.tokens[0], "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage}
    yield "", {"type": "message_start", "message": message}
    if say.thinking:
        block = {"type": "thinking", "thinking": "", "signature": ""}
        yield "", {"type": "content_block_start", "index": 0, "content_block": block}
        for thought in say.thinking:
            delta = {"type": "thinking_delta", "thinking": thought}
            yield "", {"type": "content_block_delta", "index": 0, "delta": delta}
        yield "", {"type": "content_block_stop", "index": 0}
    index = int(bool(say.thinking))
    yield "", {"type": "content_block_start", "index": index, "content_block": {"type": "text", "text": ""}}
    for piece in say.pieces:
        yield piece, {"type": "content_block_delta", "index": index, "delta": {"type": "text_delta", "text": piece}}
    if say.ending:
        delta = {"stop_reason": {"stop": "end_turn", "length": "max_tokens"}.get(say.ending, say.ending)}
        yield "", {"type": "content_block_stop", "index": index}
        yield "", {"type": "message_delta", "delta": delta, "usage": {"output_tokens": say.tokens[1]}}
        yield "", {"type": "message_stop"}


def gemini_events(say, model):
    def candidate(text, thought=False, **fields):
        content = {"role": "model", "parts": [{"text": text, "thought": thought}]}
        return {"modelVersion": model, "candidates": [{"content": content, **fields}]}

    for thought in say.thinking:
        yield "", candidate(thought, thought=True)
    for piece in say.pieces:
        yield piece, candidate(piece)
    if say.ending:
        reason = {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}.get(say.ending, say.ending)
        counts = {"promptTokenCount": say.tokens[0], "candidatesTokenCount": say.tokens[1]}
        yield "", {**candidate("", finishReason=reason), "usageMetadata": counts}


EVENTS = {"/v1/messages": anthropic_events, "/v1/chat/completions": openai_events, "/v1/responses": responses_events}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.listings.append(dict(self.headers))
        self.send(200, "application/json")
        self.wfile.write(json.dumps({"data": [{"id": name} for name in self.server.models]}).encode())

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append(Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        action = self.server.script.pop(0) if self.server.script else self.server.usual
        if self.server.strict and (found := faults(*self.server.received[-1])):
            action = Refuse(400, "; ".join(found))
        with suppress(ConnectionError):
            if isinstance(action, Say):
                self.stream(action, body)
            elif isinstance(action, Refuse):
                self.send(action.status, "application/json", action.headers)
                error = {"type": "error", "error": {"code": action.status, "message": action.message}}
                self.wfile.write(json.dumps(error).encode())
            else:
                self.send(200, "text/html")
                self.wfile.write(action)

    def stream(self, say, body):
        if "streamGenerateContent" in self.path:
            events = gemini_events(say, self.path.split("/")[-1].split(":")[0])
        else:
            events = EVENTS[self.path.split("?")[0]](say, body["model"])
        self.send(200, "text/event-stream")
        for piece, event in events:
            name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            self.wfile.write(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())
            for _ in range(say.pings if piece else 0):
                time.sleep(0.1)
                self.wfile.write(b'event: ping\ndata: {"type": "ping"}\n\n' if name else b": ping\n\n")
            while piece and say.hold and not say.hold.wait(0.05) and not self.server.closing:
                pass

    def send(self, status, kind, headers=()):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.received, self.models, self.closing = [], [], ["tiny"], False
        self.listings = []  # the headers of each request for the list of models
        self.usual = Say()  # once the script has run out
        self.strict = False  # refuse what the provider would
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing = True
        self.shutdown()
        self.server_close()

    def will_say(self, *texts):
        self.script += [Say((text if isinstance(text, str) else json.dumps(text),)) for text in texts]

    @property
    def as_every_provider(self):
        """An environment in which no provider's client can reach anything but this server."""
        addresses = {"ANTHROPIC_BASE_URL": self.root, "OPENAI_BASE_URL": self.url, "GOOGLE_GEMINI_BASE_URL": self.root}
        return addresses | {f"{name.upper()}_API_KEY": f"key-for-{name}" for name in ("anthropic", "openai", "gemini")}
