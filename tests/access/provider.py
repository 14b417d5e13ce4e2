"""oidc-provider-mock on loopback."""

import logging
import threading
from contextlib import contextmanager

import flask
import httpx
import oidc_provider_mock
from werkzeug.serving import make_server


class Provider:
    def __init__(self):
        app = oidc_provider_mock.app(require_nonce=True)
        app.after_request(self._note)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.server = make_server("127.0.0.1", 0, app, threaded=True)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.exchanges = []  # the forms in which codes were traded for tokens

    def _note(self, response):
        if flask.request.path == "/oauth2/token":
            self.exchanges.append(flask.request.form.to_dict())
        response.headers["Content-Security-Policy"] = "default-src 'none'"  # its pages name a style sheet on a CDN
        return response

    def person(self, subject, **claims):
        httpx.put(f"{self.url}/users/{subject}", json=claims, trust_env=False).raise_for_status()


@contextmanager
def providing():
    provider = Provider()
    threading.Thread(target=provider.server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield provider
    finally:
        provider.server.shutdown()
