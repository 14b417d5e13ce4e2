"""Payloads, and a web server on loopback that serves pages and keeps what is posted to it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from textwrap import dedent

from tests.web.rig import HOOK_TOKEN


def configured(folder, *notify, more=""):
    """The path of a configuration with the webhook open."""
    text = f'notify = {json.dumps(notify)}\ncommands.trust_each_other = true\nalerts.token = "{HOOK_TOKEN}"\n'
    (path := folder / "alerts.toml").write_text(text + more)
    path.chmod(0o600)
    return str(path)


def alert(name="DiskFull", status="firing", starts="2026-01-05T03:00:00.123Z", annotations=None, **labels):
    ends = "2026-01-05T03:20:00Z" if status == "resolved" else "0001-01-01T00:00:00Z"
    about = {"labels": {"alertname": name, **labels}, "annotations": annotations or {}}
    return {"status": status, **about, "startsAt": starts, "endsAt": ends, "generatorURL": "", "fingerprint": "0f"}


def payload(*alerts):
    return json.dumps({"version": "4", "receiver": "stepwell", "status": "firing", "alerts": alerts})


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.notify_url = f"json://127.0.0.1:{self.server_port}/"
        self.pages, self.asked, self.posted = {}, [], []
        self.answering = threading.Event()
        self.answering.set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def page(self, path, text="", status=200, **headers):
        self.pages[path] = status, {"Content-Type": "text/plain"} | headers, dedent(text).lstrip("\n").encode()
        return self.url + path

    def told(self, about):
        """The notifications that mention this."""
        return [each for each in self.posted if about in each["message"]]

    def handle_error(self, request, address):
        """A client may hang up."""

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self._reply(*self.server.pages.get(self.path, (404, {}, b"")))

    def do_POST(self):
        self.server.posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.answering.wait()
        self._reply(200, {}, b"")

    def _reply(self, status, headers, body):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
