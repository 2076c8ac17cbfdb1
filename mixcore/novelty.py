"""How far music lies outside a library, and how unusual that is."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.errors import TooFewTracksError
from mixcore.neighbors import distances, row_blocks, smallest
from mixcore.sampling import spread_sample
from mixcore.space import Space
from mixcore.tags import UNKNOWN, Tags, groups


@dataclass(frozen=True)
class Verdicts:
    """One entry per track. `neighbors` holds rows of the reference, padded with -1."""

    score: Floats
    novelty: Floats
    album_score: Floats
    album_novelty: Floats
    neighbors: Ints


def outside(novelty: Floats, false_alarms: float) -> Mask:
    """Which novelties are past the threshold."""
    return novelty > 1 - false_alarms


@dataclass(frozen=True)
class Detector:
    space: Space
    calibration: Floats

    @classmethod
    def fit(cls, vectors: Floats, tags: Tags, calibrating: Mask | None = None) -> Self:
        if len(vectors) < 5:
            raise TooFewTracksError("there are too few tracks to compare with")
        draft = cls(Space.fit(vectors, tags), np.zeros(1))
        rows = draft.place(vectors, tags)
        apart = Tags(tags.artist, groups(tags.artist) + 1, tags.genre)
        return cls(draft.space, np.sort(draft.judge(rows, apart, rows, apart).score))

    def place(self, vectors: Floats, tags: Tags) -> Floats:
        return self.space.place(vectors)

    def judge(
        self,
        rows: Floats,
        tags: Tags,
        reference_rows: Floats,
        reference_tags: Tags,
        *,
        always: Mask | None = None,
    ) -> Verdicts:
        kept = spread_sample(reference_tags)
        if always is not None:
            kept = np.union1d(kept, np.flatnonzero(always))
        neighbors, score = np.full((len(rows), 5), -1), np.zeros(len(rows))
        for b in row_blocks(len(rows), len(kept)):
            d = distances(rows[b], reference_rows[kept])
            album = tags.album[b, None]
            d[(album == reference_tags.album[kept]) & (album != UNKNOWN)] = 99
            columns, near = smallest(d, 5)
            neighbors[b, : near.shape[1]] = np.where(near < 99, kept[columns], -1)
            score[b] = near.mean(axis=1)
        g = groups(tags.album)
        album_score = (np.bincount(g, score) / np.bincount(g))[g]
        share = [
            np.searchsorted(self.calibration, s) / len(self.calibration)
            for s in (score, album_score)
        ]
        return Verdicts(score, share[0], album_score, share[1], neighbors)

    def to_arrays(self) -> dict[str, Floats]:
        return {**self.space.to_arrays(), "calibration": self.calibration}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        return cls(Space.from_arrays(arrays), arrays["calibration"])
