"""musicnn's weights, for the tests that need them, and a server that stands in for their host."""

import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from mixcore.network.files import MEMBER, MIRROR_VARIABLE


def wheel():
    """The path of musicnn's wheel. Skips the test unless MUSICNN_WHEEL gives it."""
    if not (path := os.environ.get("MUSICNN_WHEEL")):
        pytest.skip("MUSICNN_WHEEL is not set")
    return Path(path).resolve()


@contextmanager
def mirror(data, *, status=200, length=None):
    """Serve `data` as the weights, on loopback. A greater `length` makes the answer break off.

    The server's `env` sends downloads to it, and its `requests` lists the paths asked for.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(status if self.path == f"/{MEMBER}" else 404)
            self.send_header("Content-Length", str(length or len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.env = {MIRROR_VARIABLE: f"http://127.0.0.1:{server.server_port}", "no_proxy": "*"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
