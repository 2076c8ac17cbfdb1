"""The figures of docs/papers.md that concern the mixtures.

fit          held-out log-likelihood against scikit-learn's EM, component counts and time
calibration  Balkema's correlations, and BSAS's two settings against Figueiredo's count
hubs         do per-song component counts reduce hubs? The folder holds GENRE/.../FILE
"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from mediafile import MediaFile
from sklearn.mixture import GaussianMixture

from benchmarks.collection import audio_files
from mixcore import features
from mixcore.audio import open_recording
from mixcore.errors import AudioError
from mixcore.evaluation import complexity
from mixcore.evaluation.excerpt import BALKEMA_FRAMES, middle
from mixcore.evaluation.retrieval import retrieval
from mixcore.likelihood import likelihood_distances
from mixcore.mixture import bsas, em, figueiredo
from mixcore.mixture.gaussian import Mixture
from mixcore.mixture.learner import MixtureLearner
from mixcore.search import Search
from mixcore.tags import labels

FULL_LENGTH_SECONDS = 90
STEPS = 1.5, 1.6, 1.7, 1.8, 1.85, 1.9, 2.0, 2.1, 2.2, 2.4
FIXED_THRESHOLDS = 4, 5, 6, 6.5, 7, 8, 9, 10, 12
SMALLEST = 20, 30, 40, 60, 80, 120
HALVINGS = 100


def fit(paths: list[Path], options: argparse.Namespace) -> None:
    rows = _each(partial(_fit_one, seconds=options.seconds), _full_length(paths), options)
    print(f"{len(rows)} full-length tracks{'5%':>22}{'median':>8}{'95%':>8}{'max':>8}")
    names = "nats a frame behind EM", "components", "CPU ms, learner", "CPU ms, EM on 4/5"
    for name, column in zip(names, np.transpose(list(rows.values())), strict=True):
        print(f"{name:36}", *(f"{x:7.2f}" for x in np.percentile(column, [5, 50, 95, 100])))


def _fit_one(path: Path, seconds: float | None) -> tuple[float, ...]:
    frames = _mfccs(path, seconds)
    held_out = np.random.default_rng(0).random(len(frames)) < 0.2
    train, test = frames[~held_out].astype(float), frames[held_out].astype(float)
    ours = _learn(train)
    oracle = GaussianMixture(len(ours), covariance_type="diag", random_state=0)
    start = time.process_time()
    whole = _learn(frames)
    between = time.process_time()
    oracle.fit(train)
    end = time.process_time()
    behind = oracle.score(test) - ours.log_likelihood(test).mean()
    return behind, len(whole), 1000 * (between - start), 1000 * (end - between)


def calibration(paths: list[Path], options: argparse.Namespace) -> None:
    rows = _each(_calibrate_one, _full_length(paths), options)
    counts, relative, fixed = zip(*rows.values(), strict=True)
    print(complexity.study(counts))
    best = np.array([song.mfcc for song in counts])
    for name, thresholds, grid in ("steps", STEPS, relative), ("fixed", FIXED_THRESHOLDS, fixed):
        found = np.array(grid).T
        print(f"\nr with Figueiredo's count; smallest cluster in 9,000 frames\n{name:8}", end="")
        print(*(f"{smallest:5}" for smallest in SMALLEST))
        table = _correlations(found, best).reshape(len(thresholds), -1)
        for threshold, row in zip(thresholds, table, strict=True):
            print(f"{threshold:<8}" + " ".join(f"{r:5.2f}" for r in row))
        unseen = []
        for chosen, other in _halvings(len(best)):
            setting = _correlations(found[:, chosen], best[chosen]).argmax()
            unseen.append(_correlations(found[:, other], best[other])[setting])
        print(f"Chosen on half, r on the other half: {np.mean(unseen):.2f} ± {np.std(unseen):.2f}")


def _calibrate_one(path: Path) -> tuple[complexity.Counts, list[int], list[int]]:
    excerpt = middle(path, BALKEMA_FRAMES)

    def grid(thresholds: list[float]) -> list[int]:
        clusterings = [bsas.cluster(excerpt.mfccs, threshold) for threshold in thresholds]
        return [
            len(bsas.large_clusters(clusters, smallest_share=smallest / BALKEMA_FRAMES))
            for clusters, smallest in product(clusterings, SMALLEST)
        ]

    relative = [bsas.threshold(excerpt.mfccs, steps=steps) for steps in STEPS]
    return complexity.count(excerpt), grid(relative), grid(list(FIXED_THRESHOLDS))


def hubs(paths: list[Path], options: argparse.Namespace) -> None:
    own = _each(_own_counts, paths, options)
    stored, optimal = zip(*own.values(), strict=True)
    sizes = np.array([len(mixture) for mixture in stored])
    variants = {
        "EM, 30 for all": np.full(len(own), em.COMPONENTS),
        "EM, BSAS's count": sizes,
        "EM, those counts shuffled": np.random.default_rng(0).permutation(sizes),
        "EM, their mean for all": np.full(len(own), round(sizes.mean())),
        "EM, Figueiredo's count": np.array(optimal),
    }
    counts = dict(zip(own, np.transpose(list(variants.values())), strict=True))
    fitted = _each(partial(_em_mixtures, counts), list(own), options)
    mixtures = dict(zip(variants, zip(*fitted.values(), strict=True), strict=True))
    genres = [[path.relative_to(options.folder.resolve()).parts[0]] for path in own]
    artists = labels(MediaFile(path).artist or "" for path in own)
    print(f"{len(own)} tracks{'components':>28}  precision at 10  hubness  in random halves")
    for name, some in {**mixtures, "BSAS + Zivkovic": stored}.items():
        matrix = likelihood_distances(some, some)
        whole = retrieval(Search.of_matrix(matrix, apart=artists), genres)
        halves = [
            retrieval(
                Search.of_matrix(matrix[np.ix_(half, half)], apart=artists[half]),
                [genres[track] for track in half],
            ).hubness
            for half, _ in _halvings(len(own))
        ]
        print(
            f"{name:28}{np.mean(list(map(len, some))):10.1f}{100 * whole.precision:17.1f}"
            f"{whole.hubness:9.2f}{np.mean(halves):11.2f} ± {np.std(halves):.2f}"
        )


def _own_counts(path: Path) -> tuple[Mixture, int]:
    frames = _mfccs(path, 30)
    return _learn(frames), len(figueiredo.fit(frames))


def _em_mixtures(counts: dict[Path, np.ndarray], path: Path) -> list[Mixture]:
    frames = _mfccs(path, 30)
    return [em.fit(frames, int(count)) for count in counts[path]]


def _correlations(rows: np.ndarray, target: np.ndarray) -> np.ndarray:
    return np.array([complexity.correlation(row, target) or 0 for row in rows])


def _halvings(count: int) -> list[list[np.ndarray]]:
    rng = np.random.default_rng(0)
    return [np.array_split(rng.permutation(count), 2) for _ in range(HALVINGS)]


def _full_length(paths: list[Path]) -> list[Path]:
    return [path for path in paths if MediaFile(path).length >= FULL_LENGTH_SECONDS]


def _mfccs(path: Path, seconds: float | None) -> np.ndarray:
    with open_recording(path) as recording:
        spectra = map(features.power_spectrogram, recording.blocks(seconds))
        return np.concatenate([features.mfcc(features.log_mel(power)) for power in spectra])


def _learn(frames: np.ndarray) -> Mixture:
    learner = MixtureLearner()
    learner.add(frames)
    return learner.finish()


def _each(work: Callable, paths: list[Path], options: argparse.Namespace) -> dict[Path, Any]:
    """The result for each file that can be read."""
    with ProcessPoolExecutor(options.jobs if options.jobs > 0 else None) as pool:
        futures = {path: pool.submit(work, path) for path in paths}
    readable = (path for path in paths if not isinstance(futures[path].exception(), AudioError))
    return {path: futures[path].result() for path in readable}


def main() -> None:
    studies = {study.__name__: study for study in (fit, calibration, hubs)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("study", choices=studies)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    parser.add_argument("--jobs", type=int, default=-1, help="processes (default: all cores)")
    parser.add_argument(
        "--seconds",
        type=lambda text: None if text == "all" else float(text),
        default=30,
        help="for fit: how much of each track, or all",
    )
    options = parser.parse_args()
    paths = audio_files(options.folder)[:: options.every]
    if not paths:
        parser.error(f"there is no music in {options.folder}")
    studies[options.study](paths, options)


if __name__ == "__main__":
    main()
