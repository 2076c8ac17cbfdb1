"""Nearest neighbours among numbered tracks, by the default distance or by the likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore import neighbors
from mixcore.arrays import Floats, Ints
from mixcore.likelihood import SHORTLIST, Sampled
from mixcore.mixture.gaussian import Mixture
from mixcore.tags import alike

NO_TRACK = -1
MixtureReader = Callable[[Ints], Sequence[Mixture]]
_RERANKED_AT_ONCE = 256
_READ_AT_ONCE = 1_000


@dataclass(frozen=True)
class Search:
    """A track is never its own neighbour, nor that of a track with the same label in `apart`.

    With `mixtures`, which reads the mixtures of the given tracks, `distances` only draws up a
    shortlist, and the likelihood distance ranks it.
    """

    distances: Callable[[Ints, Ints], Floats]
    apart: Ints | None = None
    mixtures: MixtureReader | None = None

    @classmethod
    def of_points(
        cls, points: Floats, *, apart: Ints | None = None, mixtures: MixtureReader | None = None
    ) -> Self:
        """Search the points of a library's space."""
        return cls(lambda a, b: neighbors.distances(points[a], points[b]), apart, mixtures)

    @classmethod
    def of_matrix(cls, matrix: Floats, *, apart: Ints | None = None) -> Self:
        """Search a square matrix of distances."""
        return cls(lambda a, b: matrix[np.ix_(a, b)], apart)

    def nearest(self, queries: Ints, among: Ints, k: int) -> tuple[Ints, Floats]:
        """Each query's min(k, len(among)) nearest and their distances, nearest first.

        Where too few tracks are allowed, rows end in NO_TRACK at an infinite distance.
        """
        width = max(k, SHORTLIST) if self.mixtures else k
        blocks = neighbors.row_blocks(len(queries), len(among))
        found = [self._nearest(queries[block], among, width) for block in blocks]
        tracks, distances = map(np.concatenate, zip(*found, strict=True))
        if self.mixtures:
            for start in range(0, len(queries), _RERANKED_AT_ONCE):
                block = slice(start, start + _RERANKED_AT_ONCE)
                distances[block] = _likelihoods(self.mixtures, queries[block], tracks[block])
            columns, distances = neighbors.smallest(distances, k)
            tracks = np.take_along_axis(tracks, columns, axis=1)
        return tracks, distances

    def _nearest(self, queries: Ints, among: Ints, k: int) -> tuple[Ints, Floats]:
        barred = queries[:, None] == among
        if self.apart is not None:
            barred |= alike(self.apart[queries], self.apart[among])
        allowed = np.where(barred, np.inf, self.distances(queries, among))
        columns, distances = neighbors.smallest(allowed, k)
        return np.where(np.isfinite(distances), among[columns], NO_TRACK), distances


def _likelihoods(read: MixtureReader, queries: Ints, shortlists: Ints) -> Floats:
    """The distance from each query to each of its shortlist. Each candidate is read once."""
    sampled = [Sampled(mixture) for mixture in read(queries)]
    found, width = np.full(shortlists.shape, np.inf), shortlists.shape[1]
    candidates = np.unique(shortlists[shortlists != NO_TRACK])
    for start in range(0, len(candidates), _READ_AT_ONCE):
        batch = candidates[start : start + _READ_AT_ONCE]
        for track, candidate in zip(batch, map(Sampled, read(batch)), strict=True):
            for cell in np.flatnonzero(shortlists == track):
                found.flat[cell] = sampled[cell // width].distance(candidate)
    return found
