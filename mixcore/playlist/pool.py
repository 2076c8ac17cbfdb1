"""What a playlist is drawn from. A row is a track, or an album when whole albums are played."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.likelihood import likelihood_distances
from mixcore.playlist.scale import Scale
from mixcore.playlist.songs import Track
from mixcore.search import MixtureReader, smallest
from mixcore.tags import Tags, groups


@dataclass(frozen=True)
class Corpus:
    """The rows of a library. It never changes, so any number of lists and threads can share it."""

    points: Floats
    tags: Tags

    @cached_property
    def scale(self) -> Scale:
        return Scale.fit(self.points, self.tags.artist)

    @cached_property
    def artists(self) -> Ints:
        """Each row's artist, numbered from 0."""
        return groups(self.tags.artist).astype(np.int32)

    @cached_property
    def albums(self) -> Ints:
        """Each row's album, numbered from 0."""
        return groups(self.tags.album).astype(np.int32)


@dataclass(frozen=True)
class Pool:
    """A corpus as one request sees it. Rows that are not `allowed` can still be seeds.

    `tracks` and `deviations` (see `Metric.deviations`) may be slow, and are asked about few rows.
    With `mixtures`, the nearest rows are ordered by the likelihood distance.
    """

    corpus: Corpus
    allowed: Mask
    tracks: Callable[[Ints], Sequence[Sequence[Track]]]
    deviations: Callable[[Ints], Floats]
    mixtures: MixtureReader | None = None

    @property
    def points(self) -> Floats:
        return self.corpus.points

    def by_likelihood(self, sources: Ints, rows: Ints, costs: Floats, count: int) -> Floats:
        """The rows' costs, with the `count` lowest dealt out again by likelihood from `sources`.

        Likelihoods are on another scale than costs, so only their order is used.
        """
        if not self.mixtures:
            return costs
        [best], [lowest] = smallest(costs[None], min(count, int(np.isfinite(costs).sum())))
        found = likelihood_distances(self.mixtures(sources), self.mixtures(rows[best]))
        costs = costs.copy()
        costs[best[np.argsort(found.mean(axis=0), kind="stable")]] = lowest
        return costs
