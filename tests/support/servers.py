"""Real servers for a test, on loopback: Supysonic, nginx and `beet timbre-serve`."""

import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest
import requests

from tests.support.trouble import wait_until

LOOPBACK = "127.0.0.1"
PASSWORD = "open sesame&="
TOKEN = "a-long-ticket"
_PATIENCE_SECONDS = 60

_SUPYSONIC = """
import logging, sys
from supysonic import config, db, scanner, web
from supysonic.managers.folder import FolderManager
from supysonic.managers.user import UserManager

home, music, port, password = sys.argv[1:]
settings = config.DefaultConfig()
settings.BASE["database_uri"] = f"sqlite:///{home}/supysonic.db"
settings.WEBAPP["cache_dir"] = f"{home}/cache"
settings.DAEMON["socket"] = f"{home}/daemon"
config.current_config = settings
application = web.create_application(settings)
UserManager.add("ann", password)
FolderManager.add("music", music)
db.close_connection()
scan = scanner.Scanner()
scan.queue_folder("music")
scan.run()
logging.getLogger("werkzeug").disabled = True
application.run("127.0.0.1", int(port))
"""


def need(found, name):
    """Skip the test if a program is missing. In CI, which installs them all, fail."""
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is missing")
    return found


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def listening(command, port, **options):
    """Run a server. Gives its address once it takes connections."""

    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, port)) == 0

    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            wait_until(is_up, process)
            yield f"http://{LOOPBACK}:{port}"
        finally:
            process.terminate()


def supysonic(home, music):
    """Supysonic with this music, and the user ann."""
    port = free_port()
    return listening([sys.executable, "-c", _SUPYSONIC, home, music, port, PASSWORD], port)


@dataclass
class Client:
    address: str
    log: list = field(default_factory=list)
    process: subprocess.Popen | None = None

    def send(self, path, method="GET", **options):
        with requests.Session() as session:
            session.trust_env = False
            url = self.address + path
            return session.request(method, url, allow_redirects=False, timeout=60, **options)

    def raw(self, name, method="GET", headers=None, **parameters):
        """The response to a Subsonic call by ann."""
        parameters = {"u": "ann", "p": PASSWORD, "v": "1.16.1", "c": "test", **parameters}
        where = {"data" if method == "POST" else "params": parameters}
        return self.send(f"/rest/{name}", method, headers=headers, **where)

    def call(self, name, method="GET", **parameters):
        return self.raw(name, method, f="json", **parameters).json()["subsonic-response"]

    def mix(self, id_, **parameters):
        return self.call("getSimilarSongs", id=id_, **parameters)["similarSongs"]["song"]

    def api(self, name, token=TOKEN, **parameters):
        headers = {"Authorization": f"Bearer {token}"} if token is not None else {}
        return self.send(f"/api/{name}", params=parameters, headers=headers)

    def logged(self, pattern):
        """The first line of the log that has the pattern, once there is one."""

        def search():
            return next((line for line in self.log if re.search(pattern, line)), None)

        wait_until(lambda: search() or (self.process and self.process.poll() is not None))
        assert search(), self.log
        return search()


def serve_settings(upstream, **more):
    account = {"user": "ann", "password": PASSWORD, "token": TOKEN}
    return {"host": LOOPBACK, "port": free_port(), "upstream": upstream, **account, **more}


@contextmanager
def timbre_serve(beet, upstream, *options, **settings):
    """A Client of the real command. It must end cleanly, and log no secret and no bug."""
    settings = serve_settings(upstream, **settings)
    beet.configure(timbre={"serve": settings})
    with beet.start(*options, "timbre-serve", stdout=subprocess.DEVNULL) as process:
        client = Client(f"http://{LOOPBACK}:{settings['port']}", process=process)
        reader = threading.Thread(target=lambda: [client.log.append(s) for s in process.stderr])
        reader.start()
        try:
            client.logged(f"Listening on {client.address}")
            yield client
        finally:
            process.terminate()
            reader.join(_PATIENCE_SECONDS)
    log = "".join(client.log)
    assert process.returncode == 0, log
    secrets = "sesame", PASSWORD.encode().hex(), TOKEN
    assert not [word for word in (*secrets, "Traceback", "unexpected") if word in log], log
