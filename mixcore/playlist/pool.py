"""What a playlist is drawn from. A row is a track, or an album when whole albums are played."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.likelihood import SHORTLIST, likelihood_distances
from mixcore.points import distances
from mixcore.search import MixtureReader, smallest
from mixcore.tags import Tags

_CONSIDERED = 400


@dataclass(frozen=True)
class Track:
    """Tracks that share a key in `song` are the same song."""

    id: int
    seconds: float
    song: frozenset[Hashable] = frozenset()
    missing: bool = False


@dataclass(frozen=True)
class Pool:
    """Rows that are not `allowed` can still steer.

    `tracks` and `deviation` (see `Metric.deviations`) are only asked about a few rows.
    With `mixtures`, a row's nearest neighbours are ordered by the likelihood distance.
    """

    points: Floats
    tags: Tags
    allowed: Mask
    tracks: Callable[[int], Sequence[Track]]
    deviation: Callable[[int], Floats]
    mixtures: MixtureReader | None = None

    def distances_from(self, row: int, shortlist: int = SHORTLIST) -> Floats:
        """The distance to every row."""
        found = distances(self.points[[row]], self.points)[0]
        if self.mixtures:
            # Likelihoods are on another scale, so they only reorder the nearest rows' distances.
            count = min(shortlist, int(self.allowed.sum()))
            [rows], [values] = smallest(np.where(self.allowed, found, np.inf)[None], count)
            own, *others = self.mixtures(np.append(row, rows))
            found[rows[np.argsort(likelihood_distances([own], others)[0], kind="stable")]] = values
        return found

    def stand_in(self, row: int) -> int:
        """The row itself, or the nearest that is allowed if it is not."""
        if self.allowed[row] or not self.allowed.any():
            return row
        found = distances(self.points[[row]], self.points)[0]
        return int(np.where(self.allowed, found, np.inf).argmin())

    def representatives(self, rows: Ints, count: int) -> list[int]:
        """At most `count` of the rows that cover all their styles, the most central first."""
        if len(rows) > _CONSIDERED:
            rows = np.random.default_rng(0).choice(rows, _CONSIDERED, replace=False)
        between = distances(self.points[rows], self.points[rows])
        uncovered = np.full(len(rows), np.inf)
        chosen: list[int] = []
        for _ in range(min(count, len(rows))):
            left_over = np.minimum(between, uncovered).sum(axis=1)
            left_over[chosen] = np.inf
            chosen.append(int(left_over.argmin()))
            uncovered = np.minimum(uncovered, between[chosen[-1]])
        return rows[chosen].tolist()
