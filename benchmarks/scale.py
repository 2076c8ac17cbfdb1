"""Time every command on large libraries, through the real `beet`.

    python -m benchmarks.scale FOLDER --tracks 10000 100000

FOLDER holds real music with a subfolder per genre. Its models are perturbed into the libraries.
"""

import argparse
import shlex
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import beets.library
import numpy as np

from beetsplug.timbre.reporting import Reporter
from beetsplug.timbre.service import Service
from beetsplug.timbre.settings import Settings
from benchmarks import big_library, collection
from benchmarks.harness import Cost, Library, median_cost
from mixcore.model import PREFIX
from mixcore.search import nearest

ALBUM_TRACKS = 12
MUSLY_MODELS = 100
BASELINE = "ls id:1"
# In braces: files of the run.
QUERIES = (
    "similar id:1",
    "similar id:1 --other-artists",
    "similar -a id:1",
    "similar --artists id:1",
    "similar id:1 --distance likelihood",
    "simplaylist id:1",
    "simplaylist album_id:1",
    "simplaylist id:1 , id:500 , id:900",
    "simplaylist id:1..100 -n 200",
    "simplaylist id:1..100 -n 2000",
    "simplaylist id:1 --walk",
    "simplaylist id:1 --to id:900",
    "simplaylist -a id:1",
    "simplaylist id:1 --time 90",
    "simplaylist id:1 --unlike id:900",
    "simplaylist id:1 --from year:1990..",
    "simplaylist id:1 --variety",
    "simplaylist id:1 --keep-outliers",
    "simplaylist id:1 --explain",
    "simplaylist id:1 --rule ratio",
    "simplaylist id:1 --distance likelihood",
    "simplaylist id:1 -o {output}.m3u",
    "simplaylist --seeds {playlist}",
    "simplaylist --prune {playlist}",
    "simplaylist --reorder {playlist}",
    "ls sounds_like:id:1",
    "ls sounds_like:id:1 similarity-",
    "ls -a sounds_like:id:1",
    "ls -l 20 novelty:0.9..",
    "novel",
    "novel --all -l 20",
    "novel --all -a -l 20",
    "novel --all album_id:1",
    "novel --files {album}",
    "novel --rule ratio album_id:1",
    "novel --rule knn album_id:1",
    "novel --distance likelihood album_id:1",
    "timbre --status",
    "timbre",
)
# These go through the whole library, and are run once.
SWEEPS = (
    "novel --all --json",
    "novel --against year:1990..",
    "novel --rule ratio",
    "novel --rule knn",
    "timbre-eval",
    "timbre-map -o {output}.html",
)


@dataclass
class Trial:
    library: Library
    files: dict[str, Path]
    repeats: int
    only: list[str]

    def rows(self) -> Iterator[tuple[str, Callable[[], Cost]]]:
        yield "rebuilding the index", self.rebuild
        yield "novel --rescan, nothing cached or stored", self.first_rescan
        yield "novel --rescan", partial(self.run, "novel --rescan")
        yield "what the plugin adds to importing an album", self.repeated(self.import_overhead)
        for command in "similar id:1", "simplaylist id:1":
            yield f"{command}, after an import", self.repeated(self.after_import, command)
            for field in "comments", "genres", "artist":
                name = f"{command}, after a modify of {field}"
                yield name, self.repeated(self.after_modify, command, field)
        for command in QUERIES:
            yield command, self.repeated(self.run, command)
        for command in SWEEPS:
            yield command, partial(self.run, command)

    def report(self) -> None:
        baseline = self.repeated(self.run, BASELINE)
        print(f"| What | Seconds | Times `{BASELINE}` | CPU seconds | Peak MB |")
        print("| --- | ---: | ---: | ---: | ---: |")
        self.run("similar id:1")
        alone = baseline()
        _print_row(BASELINE, alone, alone)
        for name, measure in self.rows():
            if not self.only or any(words in name for words in self.only):
                # Taken anew for each row, since a machine's speed drifts.
                _print_row(name, measure(), baseline())

    def run(self, command: str) -> Cost:
        return self.library.beet(*(word.format(**self.files) for word in shlex.split(command)))

    def repeated(self, measure: Callable[..., Cost], *arguments: str) -> Callable[[], Cost]:
        return lambda: median_cost(measure(*arguments) for _ in range(self.repeats))

    def rebuild(self) -> Cost:
        shutil.rmtree(f"{self.library.database}.timbre-cache")
        return self.run("similar id:1")

    def first_rescan(self) -> Cost:
        Path(f"{self.library.database}.timbre-cache", "novelty.npz").unlink(missing_ok=True)
        big_library.forget_scores(self.library)
        return self.run("novel --rescan")

    def import_overhead(self) -> Cost:
        self.run("novel --all id:1")  # So that no fit is due.
        on = self._with_album()
        self.library.configure(plugin=False, **self.library.settings)
        off = self._with_album()
        self.library.configure(**self.library.settings)
        return Cost(on.cpu - off.cpu, on.wall - off.wall, on.memory)

    def after_import(self, command: str) -> Cost:
        return self._with_album(command)

    def after_modify(self, command: str, field: str) -> Cost:
        self.run(f"modify -y -W -M id:2 {field}={time.time_ns()}")
        return self.run(command)

    def _with_album(self, command: str | None = None) -> Cost:
        """The cost of importing the album, or of the command after that. Removes it again."""
        cost = self.run("import {album}")
        if command:
            cost = self.run(command)
        self.run("remove -f path:{album}")
        return cost


def _print_row(name: str, cost: Cost, baseline: Cost) -> None:
    ratio = cost.wall / baseline.wall
    name = name.format(output="FILE", playlist="FILE.m3u", album="FOLDER")
    print(
        f"| {name} | {cost.wall:.2f} | {ratio:.1f} | {cost.cpu:.2f} | {cost.memory:.0f} |",
        flush=True,
    )


def compare_search(library: Library, music: list[Path]) -> None:
    """One query against all tracks. Musly's cost does not depend on what its models hold."""
    from benchmarks import peers

    opened = beets.library.Library(library.database)
    points = Service(opened, Settings(), Reporter()).index.space().rows
    opened._close()
    models = [peers.musly_track(path) for path in music[:: -(-len(music) // MUSLY_MODELS)]]
    tracks = list(islice(cycle(models), len(points)))
    jukebox, entries = peers.musly_jukebox(tracks, np.arange(len(models)))
    ours = _median_seconds(lambda row: nearest(points[row : row + 1], points, 10))
    theirs = _median_seconds(lambda row: jukebox.compute_similarity(entries[row], entries))
    print(
        f"\nOne nearest-neighbour search: {1000 * ours:.2f} ms in mixcore and "
        f"{1000 * theirs:.0f} ms in Musly, which is {theirs / ours:.0f} times as long."
    )


def _median_seconds(search: Callable[[int], object]) -> float:
    seconds = []
    for row in range(15):
        start = time.perf_counter()
        search(row)
        seconds.append(time.perf_counter() - start)
    return median(seconds)


def kept_library(parent: Path, folder: Path, size: int, wheel: Path | None) -> Library:
    """The library that an earlier run kept, if its models are of today's format, or a new one."""
    home = parent / f"{size}-tracks{'-network' if wheel else ''}"
    finished = home / f"built-{PREFIX}txt"
    if not finished.exists():
        shutil.rmtree(home, ignore_errors=True)
        big_library.build(home, collection.load(folder, wheel=wheel), size)
        finished.touch()
    return Library(home, pretrained=str(wheel.resolve()) if wheel else False)


def _files(scratch: Path, library: Library, album: list[Path]) -> dict[str, Path]:
    files = {"album": scratch / "album", "playlist": scratch / "in.m3u", "output": scratch / "out"}
    files["album"].mkdir(exist_ok=True)
    for number, path in enumerate(album[:ALBUM_TRACKS]):
        shutil.copyfile(path, files["album"] / f"{number}{path.suffix}")
    tracks = (path for n in range(1, 21) for path in library.home.glob(f"music/Artist {n}/*/*"))
    files["playlist"].write_text("".join(f"{path}\n" for path in sorted(tracks)[:20]))
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("folder", type=Path, help="real music, with a subfolder per genre")
    add("--tracks", type=int, nargs="+", default=[10_000, 100_000], help="1,000 or more each")
    add("--album", type=Path, help="where to take the imported album from (default: FOLDER)")
    add("--keep", type=Path, help="a folder to keep the libraries in, and to reuse them from")
    add("--wheel", type=Path, help="musicnn's wheel, to turn the network on")
    add("--repeats", type=int, default=5, help="runs of each quick command")
    add("--only", nargs="+", default=[], metavar="WORDS", help="rows whose name has any of these")
    options = parser.parse_args()
    album = collection.audio_files(options.album or options.folder)
    with TemporaryDirectory(prefix="timbre-benchmark-") as name:
        scratch = Path(name)
        for size in options.tracks:
            library = kept_library(
                (options.keep or scratch).resolve(), options.folder, size, options.wheel
            )
            print(f"\n## {size:,} tracks\n")
            files = _files(scratch, library, album)
            Trial(library, files, options.repeats, options.only).report()
            if not options.only or "search" in options.only:
                compare_search(library, collection.audio_files(options.folder))


if __name__ == "__main__":
    main()
