"""What analysis costs through the real `beet`, beside Musly and bliss.

Usage: python -m benchmarks.analysis FOLDER, for a folder with full-length tracks.
It needs the `peers` extra, and `ffmpeg` on the PATH. To compare with another version, install that
in a virtual environment of its own, and give its Python as --baseline.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from mediafile import MediaFile

from benchmarks import peers
from benchmarks.collection import audio_files
from benchmarks.harness import measure, median_cost, throwaway_library
from benchmarks.table import print_table

ENCODINGS = {
    "MP3": ("mp3", "-c:a libmp3lame -q:a 2"),
    "FLAC": ("flac", "-sample_fmt s16"),
    "AAC": ("m4a", "-c:a aac -aac_coder fast -b:a 256k"),
    "Vorbis": ("ogg", "-c:a libvorbis -q:a 5"),
    "Opus": ("opus", "-c:a libopus -b:a 128k -ar 48000"),
}
TRACK_SECONDS = 240
ALBUM_TRACKS = 6
FEW_ALBUMS, MANY_ALBUMS = 1, 21
# Enough work that starting beets and the workers is a small part of it.
SCALING_ALBUMS = 150
PARTS = "cpu", "cores", "memory", "startup"
RATIOS = ("timbre", "baseline"), ("timbre", "pymusly"), ("timbre", "bliss"), ("network", "pymusly")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="each figure is their median")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--baseline", type=Path, metavar="PYTHON", help="also time that version")
    parser.add_argument("--pretrained", type=Path, metavar="PATH", help="also time the network")
    parser.add_argument("--quick", action="store_true", help="only CPU time, for MP3, and no bliss")
    arguments = parser.parse_args()
    sources = typical_tracks(arguments.folder)
    if len(sources) < ALBUM_TRACKS:
        parser.error(f"the folder needs {ALBUM_TRACKS} tracks of 3 to 5 minutes")
    cpu = partial(
        cpu_per_track,
        encodings=["MP3"] if arguments.quick else ENCODINGS,
        timers=timers(arguments.baseline, arguments.pretrained, bliss=not arguments.quick),
    )
    parts = dict(zip(PARTS, [cpu, two_cores, memory, startup], strict=True))
    with TemporaryDirectory(prefix="timbre-benchmark-") as scratch:
        for name in arguments.only or (["cpu"] if arguments.quick else PARTS):
            parts[name](Music(sources, Path(scratch)), arguments.runs)
            print(flush=True)


def typical_tracks(folder: Path) -> list[Path]:
    """An album's worth of tracks of about four minutes, from all over the folder."""
    paths = [p for p in audio_files(folder) if abs(MediaFile(p).length - TRACK_SECONDS) < 60]
    return paths[:: max(len(paths) // ALBUM_TRACKS, 1)][:ALBUM_TRACKS]


class Music:
    """The source tracks as 44.1 kHz stereo in any of the encodings, made when first needed."""

    def __init__(self, sources: Sequence[Path], scratch: Path) -> None:
        self.sources = sources
        self.scratch = scratch

    def tracks(self, encoding: str) -> list[Path]:
        suffix, options = ENCODINGS[encoding]
        return [
            self._make(f"{n}.{suffix}", "-i", source, "-ac", 2, "-ar", 44100, *options.split())
            for n, source in enumerate(self.sources)
        ]

    def albums(self, encoding: str, count: int) -> Path:
        """A folder of that many albums, each with links to the same tracks."""
        folder = self.scratch / f"{encoding}-{count}"
        if not folder.exists():
            for number in range(count):
                album = folder / f"album {number}"
                album.mkdir(parents=True)
                for track in self.tracks(encoding):
                    (album / track.name).hardlink_to(track)
        return folder

    def looped(self, seconds: int) -> Path:
        """The first track as MP3, repeated to this length."""
        source = self.tracks("MP3")[0]
        options = "-stream_loop", -1, "-i", source, "-t", seconds, "-c", "copy"
        return self._make(f"looped-{seconds}.mp3", *options)

    def _make(self, name: str, *options: object) -> Path:
        path = self.scratch / name
        if not path.exists():
            command = ["ffmpeg", "-v", "error", "-nostdin", *map(str, options), "-vn", str(path)]
            subprocess.run(command, check=True)
        return path


# Gives the CPU seconds for one track in an encoding.
Timer = Callable[[Music, str], float]


def timers(baseline: Path | None, pretrained: Path | None, *, bliss: bool) -> dict[str, Timer]:
    found: dict[str, Timer] = {"timbre": partial(_import_cpu, pretrained=False)}
    if baseline:
        # Without -P it would import this checkout's plugin, from the current folder.
        found["baseline"] = partial(_import_cpu, python=[baseline, "-P"])
    if pretrained:
        found["network"] = partial(_import_cpu, pretrained=str(pretrained.resolve()))
    found["beets alone"] = partial(_import_cpu, plugin=False)
    found["pymusly"] = partial(_peer_cpu, analyse=peers.musly_track)
    if bliss:
        found["bliss"] = partial(_peer_cpu, analyse=peers.bliss_track)
    return found


def cpu_per_track(
    music: Music, runs: int, *, encodings: Iterable[str], timers: Mapping[str, Timer]
) -> None:
    columns = {}
    for encoding in encodings:
        # All take turns, and a ratio is of one round's times, as the machine's speed drifts.
        rounds = [
            {name: time(music, encoding) for name, time in timers.items()} for _ in range(runs)
        ]
        times = {f"{name}, ms": 1000 * median(one[name] for one in rounds) for name in timers}
        columns[encoding] = times | {
            f"{ours} / {theirs}": median(one[ours] / one[theirs] for one in rounds)
            for ours, theirs in RATIOS
            if ours in timers and theirs in timers
        }
    length = median(MediaFile(path).length for path in music.sources)
    print(f"CPU time that one more track adds (median length {length:.0f} s)\n")
    print_table(columns)


def _import_cpu(
    music: Music,
    encoding: str,
    *,
    python: Sequence[object] = (sys.executable,),
    plugin: bool = True,
    **settings: object,
) -> float:
    """A large import less a small one, which takes out the cost of starting."""

    def cpu(albums: int) -> float:
        with throwaway_library(plugin=plugin, **settings) as library:
            command = [*python, "-m", "beets", "import", music.albums(encoding, albums)]
            cost = measure(command, BEETSDIR=str(library.home))
            if library.models() != (albums * ALBUM_TRACKS if plugin else 0):
                raise RuntimeError(f"the import modelled {library.models()} {encoding} tracks")
        return cost.cpu

    # The very first import also compiles.
    few = min(cpu(FEW_ALBUMS), cpu(FEW_ALBUMS))
    return (cpu(MANY_ALBUMS) - few) / ((MANY_ALBUMS - FEW_ALBUMS) * ALBUM_TRACKS)


def _peer_cpu(music: Music, encoding: str, *, analyse: Callable[[Path], object]) -> float:
    paths = music.tracks(encoding)
    analyse(paths[0])
    before = sum(os.times()[:4])  # This process and its children.
    for path in paths:
        analyse(path)
    return (sum(os.times()[:4]) - before) / len(paths)


def two_cores(music: Music, runs: int) -> None:
    with throwaway_library(auto=False) as library:
        library.beet("import", music.albums("MP3", SCALING_ALBUMS))
        rounds = [
            [library.beet("timbre", "--force", "--threads", threads).wall for threads in (1, 2)]
            for _ in range(runs)
        ]
    one, two = map(median, zip(*rounds, strict=True))
    print(
        f"`beet timbre` on {SCALING_ALBUMS * ALBUM_TRACKS} MP3s: {one:.1f} s with one worker, "
        f"{two:.1f} s with two, {one / two:.2f} times as fast"
    )


def memory(music: Music, runs: int) -> None:
    print("Peak memory of the largest process of `beet timbre`, in MB\n")
    print("| `seconds` | 4 minutes | 3 hours | Ratio |")
    print("| --- | --- | --- | --- |")
    for seconds in 30, "all":
        peaks = []
        for length in TRACK_SECONDS, 3 * 3600:
            with throwaway_library(auto=False, seconds=seconds) as library:
                library.beet("import", music.looped(length))
                costs = (library.beet("timbre", "--force") for _ in range(runs))
                peaks.append(median_cost(costs).memory)
        print(f"| {seconds} | {peaks[0]:.0f} | {peaks[1]:.0f} | {peaks[1] / peaks[0]:.2f} |")


def startup(music: Music, runs: int) -> None:
    with throwaway_library(plugin=False) as without, throwaway_library() as with_plugin:
        libraries = without, with_plugin
        rounds = [[one.beet("version").wall for one in libraries] for _ in range(10 * runs)]
    off, on = map(median, zip(*rounds, strict=True))
    print(f"`beet version`: {off:.3f} s without the plugin, {on:.3f} s with ({on / off - 1:+.1%})")


if __name__ == "__main__":
    main()
