"""Keeps any track from being everyone's neighbour.

Each track gets a hub factor of at least 1 that multiplies its distances. It is just large enough
that only a few tracks of a sample, the anchors, have it among their nearest: both among all tracks
and among those of other artists.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.points import cosine_distances
from mixcore.search import pairs_alike, row_batches, smallest

MAX_ANCHORS = 2_000
_NEAREST = 5
_MAX_OCCURRENCES = 8
_ROUNDS = 4
# Below this cosine distance, two tracks are the same recording.
_SAME = 2e-3
_OUT_OF_REACH = np.float32(1e6)


@dataclass(frozen=True)
class Anchors:
    """`reach`, shape (2, n), is how far each anchor's nearest lie: of all, and of other artists."""

    directions: Floats
    artists: Ints
    reach: Floats

    @classmethod
    def fit(cls, directions: Floats, artists: Ints) -> Self:
        distances = _distances(directions, artists, directions, artists)
        factors, reach = np.ones(len(directions), np.float32), np.zeros((2, len(directions)))
        # Pushing one hub away lets the next one in, so repeat.
        for _ in range(_ROUNDS if len(directions) > _MAX_OCCURRENCES else 0):
            reach = np.partition(distances * factors, _NEAREST)[..., _NEAREST]
            reach[reach >= _OUT_OF_REACH] = 0
            factors = _factors(distances, reach)
        return cls(directions, artists, reach.astype(np.float32))

    def hub_factors(self, directions: Floats, artists: Ints) -> Floats:
        """The factor for each track, shape (n,)."""
        parts = [
            _factors(
                _distances(directions[b], artists[b], self.directions, self.artists), self.reach
            )
            for b in row_batches(len(directions), 4 * len(self.directions))
        ]
        return np.concatenate(parts)


def _distances(directions: Floats, artists: Ints, anchors: Floats, anchor_artists: Ints) -> Floats:
    """Cosine distances to all anchors and to other artists' anchors, shape (2, n, anchors)."""
    between = cosine_distances(directions, anchors)
    between[between < _SAME] = _OUT_OF_REACH
    distances = np.stack([between, between])
    distances[1][pairs_alike(artists, anchor_artists)] = _OUT_OF_REACH
    return distances


def _factors(distances: Floats, reach: Floats) -> Floats:
    """Enough to take each track out of the reach of all but _MAX_OCCURRENCES anchors."""
    ratios = (-reach[:, None] / distances).reshape(-1, reach.shape[1])
    needed = -smallest(ratios, _MAX_OCCURRENCES + 1)[1][:, -1]
    return needed.reshape(2, -1).max(axis=0, initial=1)
