"""Running the real `beet` in a throwaway library, and measuring what it costs."""

import os
import sqlite3
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import yaml

# A child's peak memory starts at its parent's size, so a small process does the starting.
_METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, megabytes)
sys.exit(status)
"""
_IMPORT = {
    "autotag": False,
    "copy": False,
    "duplicate_action": "keep",
    "resume": False,
    "write": False,
}


@dataclass(frozen=True)
class Cost:
    """Seconds of CPU in a process and all its children, seconds elapsed, and the largest in MB."""

    cpu: float
    wall: float
    memory: float


def median_cost(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(median, zip(*map(astuple, costs), strict=True)))


def measure(command: Sequence[object], **environment: str) -> Cost:
    """Run a command, which must succeed, and discard its output."""
    result = subprocess.run(
        [sys.executable, "-S", "-c", _METER, *map(str, command)],
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        raise RuntimeError(f"{command} failed:\n{result.stderr}")
    return Cost(*map(float, result.stdout.split()))


class Library:
    """A beets configuration and database in `home`. Imports leave the music files untouched."""

    def __init__(self, home: Path, *, plugin: bool = True, **settings: Any) -> None:
        self.home = home
        self.database = home / "library.db"
        self.configure(plugin=plugin, **settings)

    def configure(self, *, plugin: bool = True, **settings: Any) -> None:
        """Turn the plugin on or off, and replace its settings."""
        self.settings = settings
        config = {
            "directory": str(self.home / "music"),
            "library": str(self.database),
            "plugins": ["timbre"] if plugin else [],
            "create_backup_before_migrations": False,
            "import": _IMPORT,
            "timbre": {"pretrained": False, **settings},
        }
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / "config.yaml").write_text(yaml.safe_dump(config))

    def beet(self, *arguments: object) -> Cost:
        return measure([sys.executable, "-m", "beets", *arguments], BEETSDIR=str(self.home))

    def models(self) -> int:
        """How many tracks have a model."""
        with closing(sqlite3.connect(self.database)) as connection:
            sql = "SELECT count(*) FROM item_attributes WHERE key = 'timbre_model'"
            return connection.execute(sql).fetchone()[0]


@contextmanager
def throwaway_library(*, plugin: bool = True, **settings: Any) -> Iterator[Library]:
    with TemporaryDirectory(prefix="timbre-benchmark-") as home:
        yield Library(Path(home), plugin=plugin, **settings)
