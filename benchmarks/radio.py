"""What `beet simradio` plays through a real MPD, and what it costs on a large library.

    python -m benchmarks.radio FOLDER

FOLDER holds real music with a subfolder per genre. `mpd` must be on the PATH.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import beets.library
import numpy as np
import psutil
import soundfile

from beetsplug.timbre.reporting import Reporter
from beetsplug.timbre.service import Service
from beetsplug.timbre.service.radio import MAX_REMEMBERED, Music, Radio
from beetsplug.timbre.settings import Settings
from benchmarks import collection
from benchmarks.harness import Library
from benchmarks.scale import kept_library
from benchmarks.table import print_table
from tests.support.mpd_server import MpdServer
from tests.support.trouble import wait_until

PLAYED = 200
FIRST = 60
AHEAD = 3
IDLE_SECONDS = 30


@contextmanager
def radio(library: Library, player: MpdServer) -> Iterator[psutil.Process]:
    """A radio that has filled the queue."""
    address = "--host", "127.0.0.1", "--port", str(player.port)
    with psutil.Popen(
        [sys.executable, "-m", "beets", "simradio", *address],
        env=os.environ | {"BEETSDIR": str(library.home)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            wait_until(lambda: is_filled(player))
            yield process
        finally:
            process.terminate()


def set_memory(library: Library, tracks: int) -> None:
    """Have the radio remember this many random tracks as played, and no others."""
    lib = beets.library.Library(str(library.database), str(library.home / "music"))
    service = Service(lib, Settings(), Reporter())
    memory, ids = Radio(service, lambda: Music(None)), service.index.tracks().ids
    memory.forget(set(ids.tolist()))
    memory.remember(np.random.default_rng(0).permutation(ids)[:tracks].tolist())
    memory.marks = []
    memory.save()


def is_filled(player: MpdServer) -> bool:
    status = player("status")
    return int(status["playlistlength"]) - int(status["song"]) > AHEAD


def put_on(player: MpdServer, file: str) -> None:
    player("clear")
    player("playid", player("addid", file))
    wait_until(lambda: float(player("status")["elapsed"]) > 0)
    player("pause", 1)


def advance(player: MpdServer, *, skip: bool) -> None:
    """Leave the current track at its start or near its end, and wait for the radio to add one."""
    status = player("status")
    if not skip:
        player("seekcur", 0.9 * float(status["duration"]))
        time.sleep(0.1)  # For the radio to see how far the track has got.
    player("seekid", status["nextsongid"], 0)
    wait_until(lambda: is_filled(player))


def listen(library: Library, player: MpdServer, seed: str, *, skip: bool) -> dict[str, float]:
    set_memory(library, 0)
    put_on(player, seed)
    with radio(library, player):
        for _ in range(PLAYED - AHEAD):
            advance(player, skip=skip)
    files = player.queue()
    in_genre = [file.split("/")[0] == seed.split("/")[0] for file in files[1:]]
    first_repeat = next((at for at, file in enumerate(files) if file in files[:at]), len(files))
    return {
        f"In the seed's genre, first {FIRST}, %": 100 * np.mean(in_genre[:FIRST]),
        f"In the seed's genre, all {PLAYED}, %": 100 * np.mean(in_genre),
        "Tracks before the first repeat": first_repeat,
        "New tracks after it": len(set(files)) - first_repeat,
    }


def report_music(folder: Path, scratch: Path, genres: list[str], seeds: int) -> None:
    library, rng = Library(scratch / "real"), np.random.default_rng(0)
    library.beet("import", folder)
    columns = {}
    with MpdServer(scratch / "real-mpd", folder) as player:
        for genre in genres:
            files = [path.relative_to(folder) for path in collection.audio_files(folder / genre)]
            drawn = [files[at].as_posix() for at in rng.choice(len(files), seeds, replace=False)]
            for name, skip in ("heard", False), ("skipped", True):
                runs = [listen(library, player, seed, skip=skip) for seed in drawn]
                means = {figure: np.mean([run[figure] for run in runs]) for figure in runs[0]}
                columns[f"{genre}, {name}"] = means
    print_table(columns)


def playable_copy(library: Library, scratch: Path) -> Path:
    """A folder for MPD, with silence under the name of each of the empty files."""
    music, silence = scratch / "playable", scratch / "silence.mp3"
    soundfile.write(silence, np.zeros(8_000 * 30), 8_000)
    shutil.copytree(
        library.home / "music", music, copy_function=lambda _, to: Path(to).symlink_to(silence)
    )
    return music


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def costs(library: Library, scratch: Path) -> dict[str, float]:
    set_memory(library, MAX_REMEMBERED)
    with MpdServer(scratch / "large-mpd", playable_copy(library, scratch)) as player:
        put_on(player, player("find", "modified-since", 0, "window", "0:1")[0]["file"])
        with radio(library, player) as process:
            time.sleep(1)
            figures = {"CPU to start and fill the queue, s": cpu_seconds(process)}
            spent = [cpu_seconds(process)]
            for _ in range(PLAYED):
                advance(player, skip=True)
                spent.append(cpu_seconds(process))
            figures |= {
                "CPU per track, median, ms": 1000 * np.median(np.diff(spent)),
                "CPU per track, 95th percentile, ms": 1000 * np.percentile(np.diff(spent), 95),
                "Memory, MB": process.memory_info().rss / 2**20,
            }
            time.sleep(1)
            before = cpu_seconds(process), sum(process.num_ctx_switches())
            time.sleep(IDLE_SECONDS)
            return figures | {
                f"CPU in {IDLE_SECONDS} idle seconds, ms": 1000
                * (cpu_seconds(process) - before[0]),
                "Times that it woke in them": sum(process.num_ctx_switches()) - before[1],
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("folder", type=Path, help="real music, with a subfolder per genre")
    add("--genres", nargs="*", default=["classical", "metal"], help="where the seeds come from")
    add("--seeds", type=int, default=3, help="random seed tracks in each genre")
    add("--tracks", type=int, default=100_000, help="in the large library; 0 leaves it out")
    add("--keep", type=Path, help="a folder to keep the large library in, and to reuse it from")
    options = parser.parse_args()
    with TemporaryDirectory(prefix="timbre-benchmark-") as name:
        scratch, folder = Path(name), options.folder.resolve()
        if options.genres:
            report_music(folder, scratch, options.genres, options.seeds)
        if options.tracks:
            library = kept_library(
                (options.keep or scratch).resolve(), folder, options.tracks, None
            )
            print_table({f"{options.tracks:,} tracks": costs(library, scratch)})


if __name__ == "__main__":
    main()
