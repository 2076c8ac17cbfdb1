"""Turns a novelty score into the share of familiar music that scores lower."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.tags import group_means

_SHARES = np.linspace(0, 1, 201)
_SIZES = np.array([1, 2, 4, 8, 16])


@dataclass(frozen=True)
class Calibration:
    """A track's log score is its album's level plus noise of its own, which albums average out.

    `moments` holds the mean and those two variances, which put albums of any size on one scale.
    `quantiles` describes the familiar music on that scale, with a row for each of several album
    sizes in which music of about that size counts most.
    """

    moments: Floats
    quantiles: Floats

    @classmethod
    def fit(cls, log_scores: Floats, albums: Ints) -> Self:
        """Take the scores of familiar music that the metric has not seen; albums count from 0."""
        sizes, levels = np.bincount(albums), group_means(log_scores, albums)
        weights = 1 / sizes[albums]
        mean = levels.mean()
        total = np.average((log_scores - mean) ** 2, weights=weights) + 1e-6
        # One imagined pair of tracks keeps this defined in a library of singletons.
        squares = np.sum((log_scores - levels[albums]) ** 2) + total / 2
        within = min(squares / (len(albums) - len(sizes) + 1), total)
        moments = np.array([mean, total - within, within])
        # Each track is a sample of a singleton, but an album's tracks are not independent.
        whole = sizes > 1
        sample_sizes = np.append(np.ones_like(albums), sizes[whole])
        scaled = _scale(np.append(log_scores, levels[whole]), sample_sizes, moments)
        evidence = np.append(np.sqrt(weights), np.ones(whole.sum()))
        kinship = np.minimum(sample_sizes / _SIZES[:, None], _SIZES[:, None] / sample_sizes)
        quantiles = [
            np.quantile(scaled, _SHARES, weights=evidence * near, method="inverted_cdf")
            for near in kinship
        ]
        return cls(moments, np.array(quantiles))

    def novelty(self, mean_log_scores: Floats, sizes: Ints) -> Floats:
        """From 0 to 1, for albums of the given sizes."""
        scaled = _scale(mean_log_scores, sizes, self.moments)
        nearest_size = np.abs(np.log(sizes / _SIZES[:, None])).argmin(axis=0)
        return np.choose(nearest_size, [np.interp(scaled, row, _SHARES) for row in self.quantiles])


def _scale(levels: Floats, sizes: Ints, moments: Floats) -> Floats:
    mean, between, within = moments
    return (levels - mean) / np.sqrt(between + within / sizes)
