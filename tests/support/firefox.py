"""An ordinary Firefox, driven through WebDriver BiDi. Playwright needs its own patched build."""

import json
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Escape": "\ue00c", "Right": "\ue014", "Down": "\ue015"}
_WAIT_SECONDS = 60


@contextmanager
def opened(file, profile):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("Firefox is not on the PATH")
    # Offline mode keeps Firefox's own services from calling home.
    options = ["--headless", "--offline", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen([program, *options], stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if "ws://" in line).split()[-1]
            with connect(f"{address}/session", proxy=None) as socket:
                yield Tab(socket, file)
        finally:
            process.terminate()


class Tab:
    def __init__(self, socket, file):
        self._socket = socket
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]
        self._send(
            "browsingContext.navigate", context=self._context, url=file.as_uri(), wait="complete"
        )

    def evaluate(self, expression):
        """The value of a JavaScript expression, which may use `await`."""
        script = f"(async () => JSON.stringify({expression}))()"
        target = {"context": self._context}
        answer = self._send("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def press(self, *keys):
        strokes = [(kind, KEYS.get(key, key)) for key in keys for kind in ("keyDown", "keyUp")]
        self._act("key", [{"type": kind, "value": value} for kind, value in strokes])

    def drag(self, *places):
        """Hold the mouse's button from the first place to the last. One place is a click."""
        first, *rest = [{"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in places]
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", [first, down, *rest, up])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])

    def _send(self, method, **parameters):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        answer = json.loads(self._socket.recv(_WAIT_SECONDS))
        assert answer["type"] == "success", answer
        return answer["result"]
