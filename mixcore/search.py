"""Nearest-neighbour search, by the default distance or by the likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.likelihood import SHORTLIST, Sampled
from mixcore.mixture.gaussian import Mixture
from mixcore.points import distances
from mixcore.tags import UNKNOWN, alike

NO_TRACK = -1
MixtureReader = Callable[[Ints], Sequence[Mixture]]
_CELLS_AT_ONCE = 2_000_000
_RERANKED_AT_ONCE = 256
_READ_AT_ONCE = 1_000
# Taking minima is far faster than partitioning, so long rows are first cut down in groups.
_GROUP = 16


def nearest(
    queries: Any,
    points: Any,
    k: int,
    *,
    measure: Callable[[Any, Any], Floats] = distances,
    apart: tuple[Ints, Ints] | None = None,
) -> tuple[Ints, Floats]:
    """The rows and distances of each query's min(k, len(points)) nearest, nearest first.

    `apart` labels the queries and the points, and pairs with one label are passed over. Where too
    few points are left, a query's row ends in NO_TRACK at an infinite distance.
    """
    found = []
    for batch in row_batches(len(queries), len(points)):
        between = measure(queries[batch], points)
        if apart:
            between[pairs_alike(apart[0][batch], apart[1])] = np.inf
        found.append(smallest(between, k))
    rows, values = map(np.concatenate, zip(*found, strict=True))
    return np.where(np.isfinite(values), rows, NO_TRACK), values


def smallest(values: Floats, k: int) -> tuple[Ints, Floats]:
    """The columns and values of each row's k smallest, in rising order."""
    k = min(k, values.shape[1])
    if 0 < k * _GROUP**2 <= 2 * values.shape[1] and len(values):
        candidates = _candidates(values, k)
        columns, found = _smallest(np.take_along_axis(values, candidates, axis=1), k)
        return np.take_along_axis(candidates, columns, axis=1), found
    return _smallest(values, k)


def _smallest(values: Floats, k: int) -> tuple[Ints, Floats]:
    columns = np.argpartition(values, max(k - 1, 0), axis=1)[:, :k]
    found = np.take_along_axis(values, columns, axis=1)
    order = np.argsort(found, axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1), np.take_along_axis(found, order, axis=1)


def _candidates(values: Floats, k: int) -> Ints:
    """A few columns of each row that include its k smallest: the k groups with the least minima."""
    rows, (count, left_over) = len(values), divmod(values.shape[1], _GROUP)
    minima = values[:, : count * _GROUP].reshape(rows, _GROUP, count).min(axis=1)
    best = np.argpartition(minima, k - 1, axis=1)[:, :k, None]
    members = (best + count * np.arange(_GROUP)).reshape(rows, -1)
    return np.hstack([members, np.tile(count * _GROUP + np.arange(left_over), (rows, 1))])


def pairs_alike(a: Ints, b: Ints) -> tuple[Ints, Ints]:
    """The rows and columns at which `alike` is true, found faster where they are few."""
    shared = np.flatnonzero(np.isin(b, a[a != UNKNOWN]))
    rows, columns = np.divmod(np.flatnonzero(alike(a, b[shared])), max(len(shared), 1))
    return rows, shared[columns]


def row_batches(rows: int, columns: int) -> list[slice]:
    """Slices of a rows-by-columns matrix that each fit in little memory; at least one."""
    step = max(1, _CELLS_AT_ONCE // max(columns, 1))
    return [slice(start, start + step) for start in range(0, max(rows, 1), step)]


def look_up(values: Ints, neighbors: Ints) -> Ints:
    """The value at each neighbour's row, with NO_TRACK kept."""
    return np.append(values, NO_TRACK)[neighbors]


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
        return cls(lambda a, b: distances(points[a], points[b]), apart, mixtures)

    @classmethod
    def of_matrix(cls, matrix: Floats, *, apart: Ints | None = None) -> Self:
        """Search a square matrix of distances."""
        return cls(lambda a, b: matrix[np.ix_(a, b)], apart)

    def nearest(self, queries: Ints, among: Ints, k: int) -> tuple[Ints, Floats]:
        """As the function `nearest`, but from track numbers to track numbers."""

        def to_others(a: Ints, b: Ints) -> Floats:
            return np.where(a[:, None] == b, np.inf, self.distances(a, b))

        width = max(k, SHORTLIST) if self.mixtures else k
        apart = None if self.apart is None else (self.apart[queries], self.apart[among])
        columns, found = nearest(queries, among, width, measure=to_others, apart=apart)
        tracks = look_up(among, columns)
        if self.mixtures:
            for start in range(0, len(queries), _RERANKED_AT_ONCE):
                batch = slice(start, start + _RERANKED_AT_ONCE)
                found[batch] = _likelihoods(self.mixtures, queries[batch], tracks[batch])
            columns, found = smallest(found, k)
            tracks = np.take_along_axis(tracks, columns, axis=1)
        return tracks, found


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
