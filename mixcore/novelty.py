"""How far music lies outside a library, and how unusual that is.

A metric flatters the tracks that it learned from. So the detector also fits one without each fold
of the artists, and scores those artists' tracks there: as if they were arriving now.
"""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mixcore.arrays import Floats, Ints, Mask, from_fields
from mixcore.calibration import Calibration
from mixcore.errors import TooFewTracksError
from mixcore.metric import AXES, Metric
from mixcore.neighbors import row_blocks, smallest
from mixcore.sampling import assign_folds, spread_sample
from mixcore.tags import Tags, alike, group_means, groups
from mixcore.texture.groups import TEXTURE_LENGTH

FOLDS = 5
NEIGHBORS = 5
_EMPHASIS = 0.15
# The power of the remoteness in the score: up to the library's own average, and past it.
_POWER_WITHIN, _POWER_BEYOND = 0.2, 0.85


@dataclass(frozen=True)
class Verdicts:
    """One entry per track. `neighbors` holds rows of the reference, padded with -1."""

    score: Floats
    novelty: Floats
    album_score: Floats
    album_novelty: Floats
    neighbors: Ints


def outside(novelty: Floats, false_alarms: float) -> Mask:
    """Which novelties are past the threshold. Rounding one down to two decimals keeps its side."""
    return (novelty >= 1 - false_alarms - 1e-9) & (false_alarms > 0)


@dataclass(frozen=True)
class Detector:
    """`metrics` has one without each fold, then one that learned from all.

    `checksums` identifies the tracks that it learned from, and `folds` holds their folds.
    """

    metrics: list[Metric]
    checksums: Ints
    folds: Ints
    calibration: Calibration

    @classmethod
    def fit(cls, vectors: Floats, tags: Tags, calibrating: Mask | None = None) -> Self:
        """Learn from a `spread_sample` of the reference, and calibrate on the tracks marked."""
        calibrating = np.ones(len(vectors), bool) if calibrating is None else calibrating
        if calibrating.sum() < FOLDS:
            raise TooFewTracksError(f"novelty needs at least {FOLDS} tracks to compare with")
        folds = assign_folds(_independent_groups(tags), FOLDS)
        metrics, log_scores = [], np.zeros(len(vectors))
        for fold in range(FOLDS + 1):
            held, known = folds == fold, folds != fold
            metric = Metric.fit(vectors[known], tags[known], emphasis=_EMPHASIS)
            directions = metric.directions(vectors)
            _, gaps = _nearest(directions[held], directions[known])
            log_scores[held] = _log_scores(gaps, _log_remoteness(metric, vectors[held]))
            metrics.append(metric)
        calibration = Calibration.fit(log_scores[calibrating], groups(tags.album[calibrating]))
        checksums, first = np.unique(_checksums(vectors), return_index=True)
        return cls(metrics, checksums, folds[first], calibration)

    def place(self, vectors: Floats) -> Floats:
        """A row per track: its direction in each metric, its remoteness, and its own metric."""
        checksums = _checksums(vectors)
        found = np.searchsorted(self.checksums, checksums).clip(max=len(self.checksums) - 1)
        own = np.where(self.checksums[found] == checksums, self.folds[found], FOLDS)
        remoteness = np.zeros(len(vectors))
        for fold, metric in enumerate(self.metrics):
            remoteness[own == fold] = _log_remoteness(metric, vectors[own == fold])
        directions = [metric.directions(vectors) for metric in self.metrics]
        return np.column_stack([*directions, remoteness, own]).astype(np.float16)

    def judge(
        self,
        rows: Floats,
        tags: Tags,
        reference_rows: Floats,
        reference_tags: Tags,
        *,
        always: Mask | None = None,
    ) -> Verdicts:
        """Score placed tracks against placed reference tracks of other albums.

        A large reference is sampled, as it was for the calibration, but keeps the rows `always`.
        """
        kept = spread_sample(reference_tags)
        if always is not None:
            kept = np.union1d(kept, np.flatnonzero(always))
        neighbors, gaps = np.full((len(rows), NEIGHBORS), -1), np.ones(len(rows))
        for fold in np.unique(rows[:, -1]).astype(int):
            own, axes = rows[:, -1] == fold, slice(fold * AXES, (fold + 1) * AXES)
            albums = tags.album[own], reference_tags.album[kept]
            columns, gaps[own] = _nearest(rows[own, axes], reference_rows[kept, axes], albums)
            neighbors[own, : columns.shape[1]] = np.append(kept, -1)[columns]
        log_scores, members = _log_scores(gaps, rows[:, -2]), groups(tags.album)
        levels = group_means(log_scores, members)
        return Verdicts(
            score=np.exp(log_scores),
            novelty=self.calibration.novelty(log_scores, np.ones_like(members)),
            album_score=np.exp(levels)[members],
            album_novelty=self.calibration.novelty(levels, np.bincount(members))[members],
            neighbors=neighbors,
        )

    def to_arrays(self) -> dict[str, Any]:
        metrics = {
            name: np.stack([vars(metric)[name] for metric in self.metrics])
            for name in vars(self.metrics[0])
        }
        return metrics | vars(self.calibration) | {"checksums": self.checksums, "folds": self.folds}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        parts = zip(arrays["mean"], arrays["spread"], arrays["projection"], strict=True)
        metrics = [Metric(*part) for part in parts]
        return cls(metrics, arrays["checksums"], arrays["folds"], from_fields(Calibration, arrays))


def _independent_groups(tags: Tags) -> Ints:
    """The artists, or else the albums, or else the tracks: whichever can fill every fold."""
    by_album = np.where(tags.artist > 0, tags.artist, tags.album)
    for labels in by_album, tags.album:
        if groups(labels).max() + 1 >= FOLDS:
            return labels
    return np.zeros_like(tags.artist)


def _nearest(
    queries: Floats, reference: Floats, albums: tuple[Ints, Ints] | None = None
) -> tuple[Ints, Floats]:
    """Each query's nearest outside its album, or -1, and its mean cosine distance to them."""
    columns, gaps, negated = [], [], -reference.astype(np.float32).T
    for block in row_blocks(len(queries), len(reference)):
        costs = queries[block].astype(np.float32) @ negated
        if albums:
            costs[alike(albums[0][block], albums[1])] = np.inf
        nearest, costs = smallest(costs, NEIGHBORS)
        found = np.isfinite(costs)
        columns.append(np.where(found, nearest, -1))
        gaps.append(1 + costs.sum(axis=1, where=found) / np.maximum(found.sum(axis=1), 1))
    return np.concatenate(columns), np.concatenate(gaps)


def _log_remoteness(metric: Metric, vectors: Floats) -> Floats:
    return np.log(metric.remoteness(vectors) + 0.01)


def _log_scores(gaps: Floats, log_remoteness: Floats) -> Floats:
    """Directions tell styles apart, and remoteness catches what the metric never learned to see."""
    powers = np.where(log_remoteness > 0, _POWER_BEYOND, _POWER_WITHIN)
    return np.log(np.maximum(gaps, 0.01)) + powers * log_remoteness


def _checksums(vectors: Floats) -> Ints:
    # The texture is copied from the model, so it is the same to the bit in any batch.
    return np.array([zlib.crc32(row[-TEXTURE_LENGTH:].tobytes()) for row in vectors], np.int64)
