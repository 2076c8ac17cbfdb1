"""Flexer's two rules for rejecting a track as novel: ratio-reject and knn-reject."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.errors import TooFewTracksError
from mixcore.genres import Genres, genre_labels, shared_genres
from mixcore.novelty.verdicts import NEIGHBORS, Verdicts
from mixcore.search import NO_TRACK, Search

DEFAULT_S = 2.0
DEFAULT_K = 2
# How many tracks of a large reference give the ratio's mean and deviation.
SAMPLE_SIZE = 1_000
LIKELIHOOD_SAMPLE_SIZE = 150
# A copy is at no distance but rounding, or far nearer than the track's other close neighbours.
_ROUNDING = 1e-4
_COPY_SHARE = 0.05
_CLOSE = 16


@dataclass(frozen=True)
class RatioRule:
    """Rejects a track that is much further from its neighbour than that is from its own.

    Copies within the reference are passed over: they would put a zero under the ratio.
    """

    search: Search
    reference: Ints
    own_ratios: Floats
    usual_spacing: float

    @classmethod
    def fit(cls, search: Search, reference: Ints) -> Self:
        """Take the ratios within the reference, or within a seeded sample of a large one."""
        size = LIKELIHOOD_SAMPLE_SIZE if search.mixtures else SAMPLE_SIZE
        sample = np.random.default_rng(0).permutation(reference)[:size]
        neighbors, spacings = _nearest_distinct(search, sample, reference)
        found = neighbors != NO_TRACK
        if not found.any():
            raise TooFewTracksError("ratio-reject needs more music to compare with")
        usual = float(np.median(spacings[found]))
        ratios = spacings[found] / _spacings(search, neighbors[found], reference, usual)
        return cls(search, reference, np.sort(ratios), usual)

    def judge(self, queries: Ints, albums: Ints, s: float = DEFAULT_S) -> Verdicts:
        """The verdicts on tracks with these album labels."""
        neighbors, distances = self.search.nearest(queries, self.reference, NEIGHBORS)
        ratios = self.ratios_from(neighbors, distances)
        rejected = ratios > self.threshold(s)
        return Verdicts.by_vote(ratios, self.novelty(ratios), rejected, neighbors, albums)

    def ratios(self, queries: Ints) -> Floats:
        """Each query's ratio. One that may have no neighbour has nothing against it: 0."""
        return self.ratios_from(*self.search.nearest(queries, self.reference, 1))

    def ratios_from(self, neighbors: Ints, distances: Floats) -> Floats:
        """The ratios of queries whose nearest in the reference have been found already."""
        found = neighbors[:, 0] != NO_TRACK
        spacings = _spacings(self.search, neighbors[found, 0], self.reference, self.usual_spacing)
        ratios = np.zeros(len(found))
        ratios[found] = distances[found, 0] / spacings  # Equation 4
        return ratios

    def threshold(self, s: float = DEFAULT_S) -> float:
        """The ratio above which a track is rejected."""
        return float(self.own_ratios.mean() + s * self.own_ratios.std())  # Equation 5

    def novelty(self, ratios: Floats) -> Floats:
        """The share of the reference with a lower ratio."""
        return np.searchsorted(self.own_ratios, ratios) / len(self.own_ratios)


class KnnRule:
    """Rejects a track whose k nearest tagged tracks have no genre in common."""

    def __init__(self, search: Search, reference: Ints, genres: Sequence[Genres]) -> None:
        self._search, self._genres = search, genres
        self.reference = reference[[bool(genre_labels(genres[track])) for track in reference]]
        if not len(self.reference):
            raise TooFewTracksError("knn-reject needs tracks with genre tags to compare with")

    def judge(self, queries: Ints, albums: Ints, k: int = DEFAULT_K) -> Verdicts:
        """The verdicts on tracks with these album labels. The score is the `disagreement`."""
        neighbors, _ = self._search.nearest(queries, self.reference, max(k, NEIGHBORS))
        shares = disagreement(neighbors[:, :k], self._genres)
        return Verdicts.by_vote(shares, shares, shares > 0, neighbors, albums)


def disagreement(neighbors: Ints, genres: Sequence[Genres]) -> Floats:
    """For each row of neighbours, the share of it that is left once no genre is common to all."""
    shared = (shared_genres([genres[track] for track in row[row != NO_TRACK]]) for row in neighbors)
    return np.array([row.count(frozenset()) / max(len(row), 1) for row in shared])


def _spacings(search: Search, tracks: Ints, reference: Ints, usual: float) -> Floats:
    """The denominator of equation 4, for tracks of the reference."""
    distinct, places = np.unique(tracks, return_inverse=True)
    neighbors, spacings = _nearest_distinct(search, distinct, reference)
    return np.where(neighbors == NO_TRACK, usual, spacings)[places]


def _nearest_distinct(search: Search, tracks: Ints, reference: Ints) -> tuple[Ints, Floats]:
    """Each track's nearest that is no copy of it, or NO_TRACK, and the distance."""
    if not len(tracks):
        return tracks, np.zeros(0)
    neighbors, distances = search.nearest(tracks, reference, _CLOSE)
    close = np.ma.masked_where((neighbors == NO_TRACK) | (distances < _ROUNDING), distances)
    distinct = (close >= _COPY_SHARE * np.ma.median(close, axis=1)[:, None]).filled(False)
    first = np.arange(len(tracks)), distinct.argmax(axis=1)
    return np.where(distinct[first], neighbors[first], NO_TRACK), distances[first]
