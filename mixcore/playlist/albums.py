"""Albums as points of the same space as their tracks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.mixture.gaussian import Mixture
from mixcore.points import blend
from mixcore.search import MixtureReader
from mixcore.tags import Tags, groups

_BLENDED_AT_ONCE = 48
_SAMPLES = 3


@dataclass(frozen=True)
class Albums:
    """A row per album. A singleton has a row of its own, with an UNKNOWN album label."""

    points: Floats
    tags: Tags
    of_track: Ints
    _tracks: Ints
    _bounds: Ints

    @classmethod
    def gather(cls, points: Floats, tags: Tags) -> Self:
        """Group the tracks by their album label."""
        of_track = groups(tags.album)
        tracks = np.lexsort((tags.artist, of_track))
        bounds = np.append(0, np.cumsum(np.bincount(of_track)))
        centres = []
        for first in range(0, len(bounds) - 1, _BLENDED_AT_ONCE):
            last = min(first + _BLENDED_AT_ONCE, len(bounds) - 1)
            rows = tracks[bounds[first] : bounds[last]]
            membership = of_track[rows] == np.arange(first, last)[:, None]
            centres.append(blend(points[rows], membership.astype(np.float32)))
        # In order of artist, the middle track is by whoever has most of the album.
        middle = tracks[(bounds[:-1] + bounds[1:]) // 2]
        return cls(np.concatenate(centres), tags[middle], of_track, tracks, bounds)

    def holding(self, tracks: Mask) -> Mask:
        """Which albums have any of these tracks."""
        return np.bincount(self.of_track[tracks], minlength=len(self.points)) > 0

    def samples(self, album: int) -> Ints:
        """A few of an album's tracks, to stand for it where all would take too long."""
        tracks = self._tracks[self._bounds[album] : self._bounds[album + 1]]
        return tracks[:: -(-len(tracks) // _SAMPLES)]

    def mixtures(self, read: MixtureReader) -> MixtureReader:
        """A reader of album mixtures, each the union of its samples' mixtures."""
        return lambda albums: [_union(read(self.samples(album))) for album in albums]


def _union(mixtures: Sequence[Mixture]) -> Mixture:
    return Mixture(
        np.concatenate([mixture.weights for mixture in mixtures]) / len(mixtures),
        np.concatenate([mixture.means for mixture in mixtures]),
        np.concatenate([mixture.variances for mixture in mixtures]),
    )
