"""Fixtures for `beet simradio` beside a real MPD. Without one they skip, except in CI."""

import shutil
from contextlib import ExitStack

import pytest

from tests.support.mpd_server import MpdServer
from tests.support.servers import need
from tests.support.trouble import wait_until


class RunningRadio:
    """`beet simradio` in the background. It has connected once this exists."""

    def __init__(self, beet, *arguments):
        self._log = beet.home / "radio.log"
        with self._log.open("w") as log:
            self.process = beet.start("simradio", *arguments, stdin=None, stdout=log, stderr=log)
        try:
            self.wait_until_it_says("Keeping the queue")
        except BaseException:
            self.close()
            raise

    @property
    def said(self):
        return self._log.read_text(encoding="utf-8", errors="replace")

    def wait_until_it_says(self, text, times=1):
        wait_until(lambda: self.said.count(text) >= times or self.process.poll() is not None)
        assert self.said.count(text) >= times, self.said

    def close(self):
        self.process.kill()
        self.process.wait()
        assert "Traceback" not in self.said, self.said


@pytest.fixture
def start_mpd(stocked, tmp_path):
    """Starts an MPD, by default on the stocked library's folder, and configures beets for it."""
    need(shutil.which("mpd"), "mpd")
    with ExitStack() as stack:

        def start(music=stocked.directory, **settings):
            server = stack.enter_context(MpdServer(tmp_path / "mpd", music, **settings))
            stocked.configure(mpd={"host": "127.0.0.1", "port": server.port})
            return server

        yield start


@pytest.fixture
def player(start_mpd):
    return start_mpd()


@pytest.fixture
def start_radio(stocked):
    with ExitStack() as stack:

        def start(*arguments):
            assert "port" in stocked.config["mpd"], "start an MPD first"
            radio = RunningRadio(stocked, *arguments)
            stack.callback(radio.close)
            return radio

        yield start
