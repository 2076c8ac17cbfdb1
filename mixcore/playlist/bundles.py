"""Albums or artists as points of the same space as their tracks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.mixture.gaussian import Mixture
from mixcore.playlist.pool import Corpus
from mixcore.points import directions, unit
from mixcore.search import MixtureReader
from mixcore.tags import group_means, groups

_SAMPLES = 3


@dataclass(frozen=True)
class Bundles:
    """A row for the tracks of each label, in order of label. An UNKNOWN track is alone in its row.

    `centrality` is each track's cosine to its bundle.
    """

    corpus: Corpus
    of_track: Ints
    centrality: Floats
    _tracks: Ints
    _bounds: Ints

    @classmethod
    def gather(cls, corpus: Corpus, labels: Ints) -> Self:
        of_track = groups(labels)
        points = group_means(corpus.points, of_track)
        points[:, :-1] = unit(directions(points))
        centrality = np.vecdot(directions(corpus.points), directions(points)[of_track])
        tracks = np.lexsort((corpus.tags.artist, of_track))
        bounds = np.append(0, np.cumsum(np.bincount(of_track)))
        # In order of artist, the middle track is by whoever has most of the bundle.
        middle = tracks[(bounds[:-1] + bounds[1:]) // 2]
        return cls(Corpus(points, corpus.tags[middle]), of_track, centrality, tracks, bounds)

    def holding(self, tracks: Mask) -> Mask:
        """Which bundles have any of these tracks."""
        return np.bincount(self.of_track[tracks], minlength=len(self.corpus.points)) > 0

    def typical(self, bundle: int, preferred: Mask) -> Ints:
        """A bundle's preferred tracks, or else all of them, the most central first."""
        tracks = self._members(bundle)
        tracks = tracks[preferred[tracks] | ~preferred[tracks].any()]
        return tracks[np.argsort(-self.centrality[tracks], kind="stable")]

    def samples(self, bundle: int) -> Ints:
        """A few of a bundle's tracks, to stand for it where all would take too long."""
        tracks = self._members(bundle)
        return tracks[:: -(-len(tracks) // _SAMPLES)]

    def mixtures(self, read: MixtureReader) -> MixtureReader:
        """A reader of bundles' mixtures, each the union of its samples' mixtures."""
        return lambda bundles: [_union(read(self.samples(bundle))) for bundle in bundles]

    def _members(self, bundle: int) -> Ints:
        return self._tracks[self._bounds[bundle] : self._bounds[bundle + 1]]


def _union(mixtures: Sequence[Mixture]) -> Mixture:
    return Mixture(
        np.concatenate([mixture.weights for mixture in mixtures]) / len(mixtures),
        np.concatenate([mixture.means for mixture in mixtures]),
        np.concatenate([mixture.variances for mixture in mixtures]),
    )
