"""Watching real worker processes, and making them fail."""

import time

import psutil
import pytest

from tests.support.beet import SUPPORT


def wait_until(condition, process=None, seconds=120):
    """The first true value of the condition. Fails early if the process ends first."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        assert process is None or process.poll() is None, process.communicate()
        time.sleep(0.05)
    return value


class Trouble:
    """The workers of one `Beet`."""

    def __init__(self, beet):
        self.folder = beet.home / "trouble"
        self.folder.mkdir()
        beet.env |= {"PYTHONPATH": str(SUPPORT / "troubled"), "TROUBLE": str(self.folder)}
        self.plan()

    def plan(self, **files):
        """Start a new log. `hang`, `crash`, `bus`, `kill` and `bug` take the end of a path."""
        lines = [f"{fault} {ending}\n" for fault, ending in files.items()]
        (self.folder / "faults").write_text("".join(lines))
        (self.folder / "log").write_text("")

    def _events(self, kind):
        lines = (line.split(maxsplit=2) for line in (self.folder / "log").read_text().splitlines())
        return [line for line in lines if line[1:2] == [kind]]

    def pids(self, kind="start"):
        return [int(pid) for pid, *_ in self._events(kind)]

    def opened(self):
        """The names of the files that workers have opened."""
        return {path.rsplit("/", 1)[1] for _, _, path in self._events("open")}

    def survivors(self):
        return [pid for pid in self.pids() if _is_running(pid)]


def _is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def trouble(beet):
    return Trouble(beet)
