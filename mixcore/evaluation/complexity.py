"""Balkema's study: can a song's best component count be predicted by cheaper means?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mixcore.errors import TooFewTracksError
from mixcore.evaluation.excerpt import BALKEMA_FRAMES, Excerpt, Path, middle
from mixcore.features import FRAME_LENGTH, SAMPLE_RATE
from mixcore.mixture import bsas, figueiredo

MIN_TRACKS = 3


@dataclass(frozen=True)
class Counts:
    """Figueiredo's count on each feature, and the number of large BSAS clusters of the MFCCs."""

    zcr: int
    centroid: int
    mfcc: int
    bsas: int


@dataclass(frozen=True)
class Study:
    """Pearson's correlations, and the line mfcc = slope * bsas + intercept; None if undefined."""

    tracks: int
    distribution: dict[int, int]
    median: float
    r_zcr_centroid: float | None
    r_zcr_mfcc: float | None
    r_bsas_mfcc: float | None
    slope: float | None
    intercept: float | None


def count_file(path: Path) -> Counts:
    """The counts for the middle of a file. Raises AudioError."""
    return count(middle(path, BALKEMA_FRAMES))


def count(excerpt: Excerpt) -> Counts:
    """The counts for one song."""
    # Crossings come in whole numbers, and unless they are blurred each number gets a component.
    one_crossing = 2 * SAMPLE_RATE / FRAME_LENGTH
    blur = one_crossing * np.random.default_rng(0).random(len(excerpt.mfccs))
    clusters = bsas.cluster(excerpt.mfccs, bsas.threshold(excerpt.mfccs))
    return Counts(
        zcr=len(figueiredo.fit(excerpt.zero_crossings + blur)),
        centroid=len(figueiredo.fit(excerpt.centroids)),
        mfcc=len(figueiredo.fit(excerpt.mfccs)),
        bsas=len(bsas.large_clusters(clusters)),
    )


def study(songs: Sequence[Counts]) -> Study:
    """Balkema's figures 2 to 4 and equation 8, for these songs."""
    if len(songs) < MIN_TRACKS:
        raise TooFewTracksError(f"the complexity study needs at least {MIN_TRACKS} readable tracks")
    zcr, centroid, mfcc, clusters = np.array([[s.zcr, s.centroid, s.mfcc, s.bsas] for s in songs]).T
    slope, intercept = np.polyfit(clusters, mfcc, 1).tolist() if clusters.std() else (None, None)
    return Study(
        tracks=len(songs),
        distribution={k: n for k, n in enumerate(np.bincount(mfcc).tolist()) if n},
        median=float(np.median(mfcc)),
        r_zcr_centroid=correlation(zcr, centroid),
        r_zcr_mfcc=correlation(zcr, mfcc),
        r_bsas_mfcc=correlation(clusters, mfcc),
        slope=slope,
        intercept=intercept,
    )


def correlation(a: ArrayLike, b: ArrayLike) -> float | None:
    """Pearson's r, or None if either side never varies."""
    pair = np.array([a, b])
    return float(np.corrcoef(pair)[0, 1]) if pair.std(axis=1).all() else None
