"""A small job queue on loopback, for the pages in pages/ to act on."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

STUCK = "worker-5c8b7f9d66-m9t7w"


class Queue:
    def __init__(self, folder):
        self.folder = folder
        self.workers = {"worker-5c8b7f9d66-b4n8r": "busy", STUCK: "stuck", "worker-5c8b7f9d66-z6p2h": "idle"}
        self.dropped, self.limit, self.backlog = {"4711": "send-invoice"}, 100, 214

    def get(self, name):
        rows = {
            "workers": ["STATE   NAME                      ZONE"]
            + [f"{state:8}{worker}   eu-{n}" for n, (worker, state) in enumerate(self.workers.items(), 1)],
            "dropped": ["KIND           ID", *(f"{kind:15}{job}" for job, kind in self.dropped.items())],
        }
        return "\n".join(rows[name]) if name in rows else f"{name}: {getattr(self, name)}"

    def post(self, action, name=""):
        if action == "restart" and self.workers[name]:
            self.workers[name], self.backlog = "busy", 3
        elif action == "requeue":
            del self.dropped[name]
        elif action == "reload":
            self.limit = json.loads((self.folder / "limits.json").read_text())["limit"]
        elif action == "drain":
            self.backlog = 0
        return f"{action}: ok"


@contextmanager
def serving(queue):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = getattr(queue, self.command.lower())(*self.path.strip("/").split("/")).encode() + b"\n"
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = answer

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()
