"""Time `beet timbre-serve` on a large library, in front of a stand-in for a Subsonic server.

    python -m benchmarks.server LIBRARY

LIBRARY is a folder that `benchmarks.scale --keep` has made. A copy of its database is used.
"""

import argparse
import asyncio
import multiprocessing
import random
import shutil
import threading
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import numpy as np
import psutil

from benchmarks.table import print_table
from tests.support.beet import Beet
from tests.support.servers import PASSWORD, Client, free_port, timbre_serve
from tests.support.stand_in import StandIn, entries_of

TRACKS = 50
CLIENTS = 8
PAUSE_SECONDS = 1  # On average, between a client's requests, where it pauses at all.
REFIT_LIMIT_SECONDS = 600
# A new artist for this share of the tracks makes the index learn its distance again.
RETAGGED = 0.03
RETAGGING = "UPDATE items SET artist = artist || ' II' WHERE id <= ?"
SMALL_WRITE = "UPDATE items SET comments = 'heard' WHERE id = 1"


def _stand_in(home: Path, port: int) -> None:
    with StandIn(entries_of(Beet(home)), PASSWORD).running(port):
        threading.Event().wait()


class Load:
    """Clients that ask for mixes, each from a song drawn at random."""

    def __init__(self, served: Client, songs: list[str]) -> None:
        self.address, self.songs, self.rng = served.address, songs, random.Random(0)
        self.server = psutil.Process(served.process.pid)

    def run(self, clients: int, goes_on: Callable[[int], bool], pause: float = 0) -> dict:
        """The figures of one run, which `goes_on` for as long as that holds of the mixes so far."""
        before, memory = sum(self.server.cpu_times()[:2]), []
        times = asyncio.run(self._ask(clients, goes_on, pause, memory))
        cpu = sum(self.server.cpu_times()[:2]) - before
        return {
            "Mixes": len(times),
            "Median, ms": 1000 * np.median(times),
            "95th percentile, ms": 1000 * np.quantile(times, 0.95),
            "Longest, ms": 1000 * max(times),
            "Server's CPU per mix, ms": 1000 * cpu / len(times),
            "Memory after a tenth, MB": memory[len(memory) // 10],
            "Memory at the end, MB": memory[-1],
            "Most memory, MB": max(memory),
        }

    async def _ask(
        self, clients: int, goes_on: Callable[[int], bool], pause: float, memory: list[float]
    ) -> list[float]:
        times, asked = [], count()
        login = {"u": "ann", "p": PASSWORD, "f": "json", "count": TRACKS}

        async def client(session: aiohttp.ClientSession) -> None:
            while goes_on(next(asked)):
                await asyncio.sleep(pause * self.rng.expovariate(1))
                start, query = time.perf_counter(), login | {"id": self.rng.choice(self.songs)}
                async with session.get("/rest/getSimilarSongs", params=query) as response:
                    answer = (await response.json())["subsonic-response"]
                times.append(time.perf_counter() - start)
                memory.append(self.server.memory_info().rss / 2**20)
                assert "comment" in answer["similarSongs"]["song"][0], answer

        async with aiohttp.ClientSession(self.address) as session:
            await asyncio.gather(*(client(session) for _ in range(clients)))
        return times


def measure(beet: Beet, upstream: str, requests: int, refit: bool) -> None:
    songs = [entry["id"] for entry in entries_of(beet)]
    retagged = round(RETAGGED * len(songs))
    beet("similar", "id:1")
    start = time.perf_counter()
    with timbre_serve(beet, upstream) as served:
        print(served.logged("Matched").strip(), f"Ready in {time.perf_counter() - start:.1f} s.\n")
        load = Load(served, songs[retagged:])
        load.run(CLIENTS, lambda done: done < 50)
        columns = {
            "1 client": load.run(1, lambda done: done < 200),
            "8 that pause": load.run(CLIENTS, lambda done: done < 200, PAUSE_SECONDS),
            "8 that never pause": load.run(CLIENTS, lambda done: done < requests),
        }
        beet.sql(SMALL_WRITE)
        columns["1, after a write"] = load.run(1, lambda done: done < 100, 0.05)
        if refit:
            [points] = beet.home.glob("*.timbre-cache/points.npz")
            written, limit = points.stat().st_mtime_ns, time.monotonic() + REFIT_LIMIT_SECONDS
            beet.sql(RETAGGING, retagged)
            columns["1, during a refit"] = load.run(
                1, lambda _: points.stat().st_mtime_ns == written and time.monotonic() < limit, 0.1
            )
            assert points.stat().st_mtime_ns != written, "there was no refit"
            columns["1, after it"] = load.run(1, lambda done: done < 100, 0.05)
    print_table(columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("library", type=Path)
    parser.add_argument("--requests", type=int, default=10_000, help="in the longest run")
    parser.add_argument("--no-refit", action="store_true", help="leave out the slowest column")
    options = parser.parse_args()
    with TemporaryDirectory(prefix="timbre-benchmark-") as name:
        home, port = Path(name) / "library", free_port()
        shutil.copytree(options.library, home, ignore=shutil.ignore_patterns("music"))
        (home / "music").symlink_to(options.library.resolve() / "music")
        beet = Beet(home)
        upstream = multiprocessing.Process(target=_stand_in, args=(home, port), daemon=True)
        upstream.start()
        try:
            measure(beet, f"http://127.0.0.1:{port}", options.requests, not options.no_refit)
        finally:
            upstream.terminate()


if __name__ == "__main__":
    main()
