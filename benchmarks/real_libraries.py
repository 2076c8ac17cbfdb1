"""Do verdicts and neighbours stay true in libraries as people have them?

Usage: python -m benchmarks.real_libraries FOLDER [--wheel FILE] [--held-out]

It needs `ffmpeg` and `espeak-ng`.
"""

import argparse
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import novelty
from benchmarks.collection import (
    BUILD,
    Collection,
    add_modes,
    load,
    measured_only,
    modes,
    reencoded,
)
from benchmarks.table import print_table
from mixcore.evaluation.retrieval import retrieval
from mixcore.evaluation.trials import Trial
from mixcore.novelty.detector import Detector
from mixcore.search import Search
from mixcore.space import Space
from mixcore.tags import UNKNOWN, Tags, groups, label

COMPILATION_TRACKS = 10
MEASURED_SHARES = 0.1, 0.5, 0.9
PLACEHOLDER, PLACEHOLDER_TRACKS, SMALL_LIBRARY = label("Unbekannter Künstler"), 8, 200
GROWTHS = 0.01, 0.015, 0.02, 0.05
CHAPTERS, VOICES = 300, ("en-us", "en-gb+f3", "de+m2", "fr+f2", "es+m4", "it+f4")
Figures = dict[str, float]


def false_alarms(collection: Collection, copies: np.ndarray, trials: list[Trial]) -> dict:
    """The share of familiar music that is flagged, by what is judged and by kind of library."""
    found = defaultdict(lambda: defaultdict(list))
    for seed, trial in enumerate(trials):
        rng, tags = np.random.default_rng(seed), collection.tags_with_genres
        arriving, albums = collection.vectors[trial.test], tags.album[trial.test]
        arrivals = {"albums": albums, "compilations": _compilations(len(albums), rng) + 10_000}
        for kind, vectors, own in _libraries(collection, copies, trial.train, rng):
            detector = Detector.fit(vectors, own)
            reference = detector.place(vectors), replace(own, album=groups(own.album) + 1)
            rescored = detector.judge(*reference, *reference)
            found["Rescored tracks"][kind].extend(rescored.novelty)
            found["Rescored albums"][kind].extend(_by_album(rescored.album_novelty, own.album))
            for name, album in arrivals.items():
                asked = replace(tags[trial.test], album=album)
                verdicts = detector.judge(detector.place(arriving), asked, *reference)
                found[f"New {name}"][kind].extend(_by_album(verdicts.album_novelty, album))
            found["New singletons"][kind].extend(verdicts.novelty)
    return {
        name: {kind: novelty.flagged(novelties) for kind, novelties in kinds.items()}
        for name, kinds in found.items()
    }


def _libraries(
    collection: Collection, copies: np.ndarray, rows: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[str, np.ndarray, Tags]]:
    vectors, tags = collection.vectors[rows], collection.tags_with_genres[rows]
    unknown, mixed = np.full(len(rows), UNKNOWN), _compilations(len(rows), rng)
    yield "as tagged", vectors, tags
    yield "compilations", vectors, replace(tags, album=mixed)
    yield "albums by Various Artists", vectors, replace(tags, artist=unknown)
    yield "compilations by Various Artists", vectors, replace(tags, artist=unknown, album=mixed)
    doubled = Tags(
        *(np.append(labels, unknown) for labels in (tags.artist, tags.album, tags.genre))
    )
    yield "untagged copies", np.vstack([vectors, vectors]), doubled
    yield "untagged, re-encoded copies", np.vstack([vectors, copies[rows]]), doubled


def _compilations(count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(count) // COMPILATION_TRACKS + 1


def _by_album(values: np.ndarray, albums: np.ndarray) -> np.ndarray:
    return values[np.unique(groups(albums), return_index=True)[1]]


def partly_measured(collection: Collection, share: float, trials: list[Trial]) -> Figures:
    """In a library where the network has heard only this share of the albums."""
    tags, found = collection.tags, defaultdict(list)
    for seed, trial in enumerate(trials):
        known = tags[trial.train]
        vectors = measured_only(collection.vectors[trial.train], _some_albums(known, share, seed))
        detector = Detector.fit(vectors, known)
        reference = detector.place(vectors), known
        for kind, measured in ("measured", True), ("estimated", False):
            rows = detector.place(measured_only(collection.vectors[trial.queries], measured))
            verdicts = detector.judge(rows, tags[trial.queries], *reference)
            familiar, foreign = np.split(verdicts.novelty, [len(trial.test)])
            found[f"False alarms, {kind} tracks, %"].extend(familiar)
            found[f"Foreign tracks caught, {kind}, %"].extend(foreign)
    figures = {name: novelty.flagged(novelties) for name, novelties in found.items()}
    shares = []
    for seed in range(10):
        measured = _some_albums(tags, share, seed)
        neighbors = _top_ten(
            _search(measured_only(collection.vectors, measured), tags), tags.artist
        )
        shares.append([100 * measured[neighbors[rows]].mean() for rows in (measured, ~measured)])
    names = [f"Measured neighbours of {kind} track, %" for kind in ("a measured", "an estimated")]
    return figures | dict(zip(names, np.mean(shares, axis=0), strict=True))


def _some_albums(tags: Tags, share: float, seed: int) -> np.ndarray:
    """Marks this share of the tracks, album by album."""
    draws = np.random.default_rng(seed).random(len(tags))[groups(tags.album)]
    return np.argsort(np.argsort(draws, kind="stable")) < share * len(tags)


def placeholder(collection: Collection) -> Figures:
    """How many of a few unrelated tracks' 5 nearest are each other, under one name and none."""
    found = defaultdict(list)
    for seed in range(40):
        rows = np.random.default_rng(seed).permutation(len(collection.tags))[:SMALL_LIBRARY]
        for kind, name in ("one placeholder", PLACEHOLDER), ("no artist", UNKNOWN):
            tags = collection.tags[rows]
            tags.artist[:PLACEHOLDER_TRACKS] = name
            nearest = _top_ten(_search(collection.vectors[rows], tags), np.zeros_like(rows))
            found[kind].append(100 * np.mean(nearest[:PLACEHOLDER_TRACKS, :5] < PLACEHOLDER_TRACKS))
    return {f"Neighbours among tracks with {kind}, %": np.mean(found[kind]) for kind in found}


def staleness(collection: Collection) -> Figures:
    """How much of each top ten a space shares with a fresh one, once the library has grown."""
    vectors, tags, figures = collection.vectors, collection.tags, {}
    anyone = np.zeros_like(tags.artist)
    fresh = _top_ten(_search(vectors, tags), anyone)
    for growth in GROWTHS:
        olds = [_some_albums(tags, 1 / (1 + growth), seed) for seed in range(10)]
        stale = np.array([_top_ten(_search(vectors, tags, old), anyone) for old in olds])
        shared = (stale[..., None] == fresh[:, None]).any(axis=-1).mean()
        figures[f"Top tens kept after {growth:.1%} more tracks, %"] = 100 * shared
    return figures


def audiobooks(collection: Collection, speech: Collection) -> Figures:
    """The music's precision at 10 beside as much speech, which is learned from or left out."""
    rows = np.random.default_rng(0).permutation(len(collection.tags))[: len(speech.tags)]
    vectors = np.vstack([collection.vectors[rows], speech.vectors])
    artists = np.append(collection.tags.artist[rows], speech.genres)
    tags, figures = replace(Tags.unknown(len(artists)), artist=artists), {}
    for kind, learned in ("learned from", slice(None)), ("excluded", slice(len(rows))):
        search = replace(_search(vectors, tags, learned), apart=artists)
        found = retrieval(search, [collection.genre_names[row] for row in rows])
        figures[f"Precision at 10 with speech {kind}, %"] = 100 * found.precision
    return figures


def _speak(folder: Path) -> None:
    """Synthetic voices read the manual, in a folder for each."""
    manual = sorted((BUILD.parent / "docs").glob("*.md"))
    words = [word for page in manual for word in page.read_text().split() if word.isalpha()]
    for number, chapter in enumerate(np.resize(words, (CHAPTERS, 90))):
        voice = VOICES[number % len(VOICES)]
        if not (path := folder / voice / f"{number}.wav").exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run(["espeak-ng", "-v", voice, "-w", path, " ".join(chapter)], check=True)


def _search(vectors: np.ndarray, tags: Tags, learned: np.ndarray | slice = slice(None)) -> Search:
    return Search.of_points(Space.fit(vectors[learned], tags[learned]).place(vectors, tags))


def _top_ten(search: Search, apart: np.ndarray) -> np.ndarray:
    everyone = np.arange(len(apart))
    return replace(search, apart=apart).nearest(everyone, everyone, 10)[0]


def make_trials(collection: Collection, count: int) -> list[Trial]:
    """Narrow libraries that are large enough for their threshold to be trusted."""
    trials = (novelty.narrow(collection, seed) for seed in range(count))
    return [trial for trial in trials if len(trial.train) >= novelty.MIN_LIBRARY]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    add_modes(parser)
    options = parser.parse_args()
    mode = {"wheel": options.wheel, "held_out": options.held_out}
    collection = load(options.folder, **mode)
    copies = reencoded(collection.paths, "-b:a 128k copy.mp3", **mode)
    _speak(BUILD / "speech")
    speech, trials = modes(load(BUILD / "speech", wheel=options.wheel)), make_trials(collection, 50)
    columns = {}
    for name, music in modes(collection).items():
        print(f"False alarms, %, {name}")
        print_table(false_alarms(music, measured_only(copies, name == "network"), trials))
        print()
        columns[name] = placeholder(music) | staleness(music) | audiobooks(music, speech[name])
    print_table(columns)
    if options.wheel:
        print()
        print_table({f"{s:.0%}": partly_measured(collection, s, trials) for s in MEASURED_SHARES})


if __name__ == "__main__":
    main()
