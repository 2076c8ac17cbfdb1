"""A real MPD that plays into nothing, at a free port on loopback."""

import subprocess
from contextlib import suppress
from pathlib import Path

import mpd

from tests.support.servers import free_port
from tests.support.trouble import wait_until

_SCAN_SECONDS = 600


class MpdServer:
    """`server("play", 2)` sends a command. Other keywords are settings of mpd.conf."""

    def __init__(self, home, music, *, password=None, socket=None, **settings):
        self.home, self.password, self.port = Path(home), password, free_port()
        self.home.mkdir(parents=True, exist_ok=True)
        settings |= {
            "music_directory": music,
            "db_file": self.home / "database",
            "state_file": self.home / "state",
            "bind_to_address": "127.0.0.1",
            "port": self.port,
            # With a whole track in its buffer, MPD 0.23 may not pause until that has ended.
            "audio_buffer_size": 128,
            "zeroconf_enabled": "no",
        }
        if password:
            settings["password"] = f"{password}@read,add,control,admin"
        lines = [f'{key} "{value}"' for key, value in settings.items()]
        lines += [f'bind_to_address "{socket}"'] if socket else []
        lines += ["audio_output {", 'type "null"', 'name "nothing"', "}"]
        (self.home / "mpd.conf").write_text("\n".join(lines) + "\n")

    def start(self):
        with (self.home / "log").open("a") as log:
            command = ["mpd", "--no-daemon", "--stderr", self.home / "mpd.conf"]
            self.process = subprocess.Popen(command, stderr=log)
        wait_until(self._is_ready, seconds=_SCAN_SECONDS)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def _is_ready(self):
        assert self.process.poll() is None, (self.home / "log").read_text()
        with suppress(ConnectionRefusedError):
            return "updating_db" not in self("status")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def __call__(self, command, *arguments):
        client = mpd.MPDClient()
        client.connect("127.0.0.1", self.port)
        try:
            if self.password:
                client.password(self.password)
            return getattr(client, command)(*arguments)
        finally:
            client.disconnect()

    def update(self):
        self("update")
        wait_until(self._is_ready)

    def queue(self):
        return [entry["file"] for entry in self("playlistinfo")]

    def playing(self):
        return self("currentsong").get("file")
