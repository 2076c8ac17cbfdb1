"""Turns a novelty score into the share of familiar music that scores lower."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints

_SHARES = np.linspace(0, 1, 201)
# Few albums say little about their highest scores, so the tracks' scores count as this many more.
_TRACKS_AS_ALBUMS = 60


@dataclass(frozen=True)
class Calibration:
    """Quantiles of the log scores of familiar music: of single tracks, and of albums."""

    track_quantiles: Floats
    album_quantiles: Floats

    @classmethod
    def fit(cls, log_scores: Floats, members: Ints, album_log_scores: Floats) -> Self:
        """Take music that the scorer has not seen. `members` has each track's album, from 0."""
        sizes = np.bincount(members)
        # An album's tracks are not independent.
        weights = 1 / np.sqrt(sizes[members])
        albums = album_log_scores[sizes > 1]
        both = np.append(weights * _TRACKS_AS_ALBUMS / weights.sum(), np.ones(len(albums)))
        return cls(_quantiles(log_scores, weights), _quantiles(np.append(log_scores, albums), both))

    def novelty(self, log_scores: Floats, sizes: Ints | int = 1) -> Floats:
        """From 0 to 1, for tracks, or for albums of the given sizes."""
        as_track = np.interp(log_scores, self.track_quantiles, _SHARES)
        return np.where(sizes == 1, as_track, np.interp(log_scores, self.album_quantiles, _SHARES))


def _quantiles(values: Floats, weights: Floats) -> Floats:
    return np.quantile(values, _SHARES, weights=weights, method="inverted_cdf")
