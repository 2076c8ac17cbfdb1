"""What every way of judging novelty gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.tags import group_means, groups

DEFAULT_FALSE_ALARMS = 0.05
NEIGHBORS = 5


@dataclass(frozen=True)
class Verdicts:
    """One entry per track. `neighbors` holds rows of the reference, padded with -1.

    `close` marks the neighbours that are near enough to name. `traits.describe` puts a `difference`
    from the reference into words.
    """

    score: Floats
    novelty: Floats
    outside: Mask
    album_score: Floats
    album_novelty: Floats
    album_outside: Mask
    neighbors: Ints
    close: Mask
    difference: Ints
    album_difference: Ints

    @classmethod
    def by_vote(
        cls, score: Floats, novelty: Floats, rejected: Mask, neighbors: Ints, albums: Ints
    ) -> Self:
        """From the tracks' own verdicts. An album is outside when most of its tracks are."""
        members = groups(albums)
        means = group_means(np.column_stack([score, novelty, rejected]), members)[members]
        by_album, none = (means[:, 0], means[:, 1], means[:, 2] > 0.5), np.zeros_like(members)
        return cls(score, novelty, rejected, *by_album, neighbors, neighbors >= 0, none, none)

    @classmethod
    def join(cls, parts: Sequence["Verdicts"], order: Ints) -> Self:
        """The entries of all the parts, in this order."""
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(column)[order] for column in columns))


def outside(novelty: Floats, false_alarms: float) -> Mask:
    """Which novelties are past the threshold."""
    return (novelty >= 1 - false_alarms - 1e-9) & (false_alarms > 0)


def two_decimals(novelty: Floats) -> Floats:
    """Rounded down, so that a novelty stays on its side of the threshold."""
    return np.floor(np.asarray(novelty, dtype=np.float64) * 100 + 1e-6) / 100


def closest(neighbors: Sequence[Sequence[int]]) -> list[int]:
    """The neighbours of an album, from a row for each of its tracks. A vote counts 1 / rank."""
    votes: dict[int, float] = {}
    for row in neighbors:
        for rank, track in enumerate(row, start=1):
            votes[track] = votes.get(track, 0) + 1 / rank
    return sorted(votes, key=votes.__getitem__, reverse=True)
