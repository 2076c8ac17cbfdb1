"""Checks on full-length music: how many seconds to sample, and whether the encoding is heard.

Usage: python -m benchmarks.full_length FULL_LENGTH_FOLDER COLLECTION [--wheel FILE] [--held-out]

The first folder has a subfolder for each soundtrack or album. It needs the `peers` extra and
`ffmpeg`, which must be able to read every file.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from beetsplug.timbre.settings import DEFAULTS
from benchmarks import novelty, similarity
from benchmarks.collection import (
    Collection,
    add_modes,
    for_each_file,
    load,
    measured_only,
    modes,
    reencoded,
    stored_texts,
)
from benchmarks.table import print_table
from mixcore.evaluation.retrieval import retrieval
from mixcore.evaluation.trials import Trial
from mixcore.novelty.detector import Detector
from mixcore.novelty.verdicts import outside
from mixcore.points import cosine_distances, distances, unit
from mixcore.sampling import assign_folds
from mixcore.search import Search
from mixcore.space import Space
from mixcore.tags import Tags, groups

ENCODINGS = {
    "FLAC": "copy.flac",
    "MP3 128k": "-b:a 128k copy.mp3",
    "Opus": "-c:a libopus copy.opus",
    "96 kHz": "-ar 96000 copy.wav",
    "-12 dB": "-af volume=-12dB -c:a pcm_s16le copy.wav",
}
ALBUM_TRACKS = 4


def by_mode(full: Collection) -> dict[str, dict[str, float]]:
    """With no tags at all: the neighbours, and novelty in libraries of three subfolders."""
    full, columns = replace(full, tags=Tags.unknown(len(full.paths))), {}
    trials = {"narrow": [novelty.narrow(full, seed) for seed in range(50)]}
    for name, music in modes(full).items():
        columns[name] = _figures(similarity.learned(music.vectors, music.tags), music)
        columns[name] |= novelty.separation(trials, partial(_scores, music))
    if full.embeddings is not None:
        matrix = cosine_distances(unit(full.embeddings), unit(full.embeddings))
        columns["musicnn"] = _figures(Search.of_matrix(matrix), full)
        columns["musicnn"] |= novelty.separation(trials, partial(novelty.peer_scores, matrix))
    return columns


def _scores(music: Collection, trial: Trial) -> np.ndarray:
    return novelty.judge(music.vectors, music.tags, trial).score


def by_seconds(folder: Path, *, held_out: bool) -> dict[str, dict[str, float]]:
    """With no tags at all: how many of the nearest tracks share the track's subfolder."""
    from benchmarks import peers

    columns = {}
    for seconds in 30, 60, 120, None:
        collection = load(folder, seconds=seconds, held_out=held_out)
        search = similarity.learned(collection.vectors, Tags.unknown(len(collection.paths)))
        cost = {"CPU ms a track": _cost(collection, seconds)}
        columns[f"{seconds} s" if seconds else "all"] = _figures(search, collection) | cost
    musly = for_each_file(peers.musly_track, collection.paths, ours=False)
    return columns | {"Musly": _figures(Search.of_matrix(peers.musly_distances(musly)), collection)}


def _figures(search: Search, collection: Collection) -> dict[str, float]:
    found = retrieval(search, collection.genre_names)
    return {
        "Precision at 10, %": 100 * found.precision,
        "Nearest track, %": 100 * found.first_precision,
        "Hubness": found.hubness,
    }


def _cost(collection: Collection, seconds: float | None) -> float:
    paths = collection.paths[::10]
    stored_texts(paths[0])
    start = time.thread_time()
    for path in paths:
        stored_texts(path, seconds)
    return 1000 * (time.thread_time() - start) / len(paths)


def by_encoding(
    clips: Collection, full: Collection, step: int, copy: Callable[[list[Path], str], np.ndarray]
) -> dict[str, dict[str, float]]:
    """Re-encode every `step`th album of both collections, and compare with the originals."""
    vectors, paths = np.vstack([clips.vectors, full.vectors]), clips.paths + full.paths
    full_albums = full.genres // 2**10 + np.arange(len(full.paths)) // ALBUM_TRACKS
    tags = Tags(
        np.append(clips.tags.artist, full.tags.artist),
        np.append(clips.tags.album, full_albums),
        np.append(clips.genres, full.genres),
    )
    copied = np.flatnonzero(groups(tags.album) % step == 0)
    space = Space.fit(vectors, tags)
    points = space.place(vectors, tags)
    copies = {name: copy([paths[row] for row in copied], how) for name, how in ENCODINGS.items()}
    original, *verdicts = _verdicts(vectors, tags, copied, [vectors[copied], *copies.values()])
    columns = {}
    for (name, version), flagged in zip(copies.items(), verdicts, strict=True):
        to_others = distances(points[copied], points)
        to_others[np.arange(len(copied)), copied] = np.inf
        to_copy = distances(points[copied], space.place(version, tags[copied])).diagonal()
        columns[name] = {
            f"Nearest is its own copy, % of {len(copied)}": 100
            * np.mean(to_copy < to_others.min(1)),
            f"Verdict kept, % of {len(original)}": 100 * np.mean(flagged == original),
            "Albums flagged, %": 100 * np.mean(flagged),
        }
    return columns


def _verdicts(
    vectors: np.ndarray, tags: Tags, copied: np.ndarray, versions: list[np.ndarray]
) -> np.ndarray:
    """Each version's flag for each album, in libraries of a third of the genres each."""
    flags, thirds = [], assign_folds(tags.genre, 3)
    _, first = np.unique(groups(tags.album[copied]), return_index=True)
    for third in range(3):
        known = np.setdiff1d(np.flatnonzero(thirds == third), copied)
        detector = Detector.fit(vectors[known], tags[known])
        reference = detector.place(vectors[known]), tags[known]
        judged = [detector.judge(detector.place(v), tags[copied], *reference) for v in versions]
        flags.append([outside(j.album_novelty[first], DEFAULTS["false_alarms"]) for j in judged])
    return np.hstack(flags)


def _copy(options: argparse.Namespace, mode: str, paths: list[Path], arguments: str) -> np.ndarray:
    vectors = reencoded(paths, arguments, wheel=options.wheel, held_out=options.held_out)
    return measured_only(vectors, mode == "network")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("full_length", type=Path)
    parser.add_argument("collection", type=Path)
    parser.add_argument("--step", type=int, default=3, help="re-encode one album in so many")
    add_modes(parser)
    options = parser.parse_args()
    folders = options.collection, options.full_length
    clips, full = (load(path, wheel=options.wheel, held_out=options.held_out) for path in folders)
    print_table(by_mode(full))
    for mode, music in modes(full).items():
        print(f"\n{mode}")
        copy = partial(_copy, options, mode)
        print_table(by_encoding(modes(clips)[mode], music, options.step, copy))
    print()
    print_table(by_seconds(options.full_length, held_out=options.held_out))


if __name__ == "__main__":
    main()
