"""How wide a style is in a library, so that "far" means the same in every library."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.points import cosine_distances, directions, unit
from mixcore.tags import UNKNOWN, alike

_SAMPLE = 2_000
_WIDTH_SAMPLE = 400
# A style reaches this many times as far as the usual nearest track by another artist.
_REACH = 2.0
# Copies, or albums without an artist, would make that distance nearly nothing.
_LEAST_WIDTH = 0.5


@dataclass(frozen=True)
class Scale:
    """Measures how far apart points are, in widths of a style.

    The space favours the library's common styles, and its hub factors suit ranking. To show the
    emptiness around a rare style, the axes are whitened halfway and the factors are left off.
    `sample` has some of the library's whitened directions.
    """

    whitening: Floats
    sample: Floats
    width: float

    @classmethod
    def fit(cls, points: Floats, artists: Ints) -> Self:
        """Measure a seeded sample, so that a style has the same width in a library of any size."""
        rows = np.random.default_rng(0).choice(len(points), min(len(points), _SAMPLE), False)
        sample = directions(points[rows])
        powers, axes = np.linalg.eigh(sample.T @ sample)
        whitening = axes * (powers + 1e-3 * powers.mean()) ** -0.25
        sample = unit(sample @ whitening)
        usual = _usual_nearest(sample[:_WIDTH_SAMPLE], artists[rows[:_WIDTH_SAMPLE]])
        return cls(whitening, sample, max(_REACH * usual, _LEAST_WIDTH))

    def whitened(self, points: Floats) -> Floats:
        """The points' directions, as unit rows."""
        return unit(directions(points) @ self.whitening)

    def between(self, a: Floats, b: Floats) -> Floats:
        """Shape (len(a), len(b)). Points more than 1 apart are of different styles."""
        return cosine_distances(self.whitened(a), self.whitened(b)) / self.width

    def steps(self, points: Floats) -> Floats:
        """The same, from each point to the next."""
        whitened = self.whitened(points)
        return (1 - np.vecdot(whitened[:-1], whitened[1:])) / self.width


def _usual_nearest(whitened: Floats, artists: Ints) -> float:
    """The median distance to the nearest track by another artist, or by the only one."""
    if np.all(artists == artists[0]):
        artists = np.full_like(artists, UNKNOWN)
    between = np.where(alike(artists, artists), np.inf, cosine_distances(whitened, whitened))
    np.fill_diagonal(between, np.inf)
    return min(float(np.median(between.min(axis=1))), 1)
