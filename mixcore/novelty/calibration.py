"""Turns a novelty score into the share of familiar music that scores lower."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints

_SHARES = np.linspace(0, 1, 201)
_SIZES = np.array([1, 2, 4, 8, 16])


@dataclass(frozen=True)
class Albums:
    """Each one's mean log score, its number of tracks, and how varied it sounds.

    `variety` is its tracks' variance as a share of the library's. It is 0 for a singleton, and
    near 1 for a compilation.
    """

    levels: Floats
    sizes: Ints
    variety: Floats

    @classmethod
    def singletons(cls, log_scores: Floats) -> Self:
        return cls(log_scores, np.ones(len(log_scores), int), np.zeros(len(log_scores)))

    def standing(self, mean: Floats) -> Floats:
        """The levels on one scale. Whatever varies within an album averages out of its level."""
        return (self.levels - mean) / np.sqrt(np.maximum(1 - self.variety, 1 / self.sizes))


@dataclass(frozen=True)
class Calibration:
    """The mean log score of familiar music, and the quantiles of its `standing`.

    Those have a row for each of several album sizes, in which music of about that size counts most.
    """

    mean_score: Floats
    quantiles: Floats

    @classmethod
    def fit(cls, log_scores: Floats, members: Ints, albums: Albums) -> Self:
        """Take familiar music that the metric has not seen. `members` has each track's album."""
        weights, whole = 1 / albums.sizes[members], albums.sizes > 1
        mean = np.array(np.average(log_scores, weights=weights))
        # Each track is a sample of a singleton, but an album's tracks are not independent.
        sizes = np.append(np.ones_like(members), albums.sizes[whole])
        standing = np.append(log_scores - mean, albums.standing(mean)[whole])
        evidence = np.append(np.sqrt(weights), np.ones(whole.sum()))
        kinship = np.minimum(sizes / _SIZES[:, None], _SIZES[:, None] / sizes)
        quantiles = [
            np.quantile(standing, _SHARES, weights=evidence * near, method="inverted_cdf")
            for near in kinship
        ]
        return cls(mean, np.array(quantiles))

    def novelty(self, albums: Albums) -> Floats:
        """From 0 to 1."""
        standing = albums.standing(self.mean_score)
        nearest_size = np.abs(np.log(albums.sizes / _SIZES[:, None])).argmin(axis=0)
        shares = [np.interp(standing, row, _SHARES) for row in self.quantiles]
        return np.choose(nearest_size, shares)
