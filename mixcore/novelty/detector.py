"""How far music lies outside a library, and how unusual that is.

A metric flatters the tracks that it learned from. So the detector also fits one without each fold
of the artists, and scores those artists' tracks there: as if they were arriving now.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mixcore.arrays import Floats, Ints, Mask, from_fields
from mixcore.descriptors import WEIGHTS, track_keys
from mixcore.errors import TooFewTracksError
from mixcore.metric import AXES, Metric
from mixcore.novelty.calibration import Calibration
from mixcore.novelty.verdicts import DEFAULT_FALSE_ALARMS, NEIGHBORS, Verdicts, outside
from mixcore.points import cosine_distances
from mixcore.sampling import assign_folds, spread_sample
from mixcore.search import NO_TRACK, look_up, nearest
from mixcore.tags import Tags, group_means, groups

FOLDS = 5
_EMPHASIS = 0.15
# The power of the remoteness in the score: up to the library's own average, and past it.
_POWER_WITHIN, _POWER_BEYOND = 0.2, 0.85

KeysOf = Callable[[Floats], Ints]


@dataclass(frozen=True)
class Detector:
    """`metrics` has one without each fold, then one that learned from all.

    `keys` identifies the tracks that it learned from, and `folds` holds their folds.
    """

    metrics: list[Metric]
    keys: Ints
    folds: Ints
    calibration: Calibration

    @classmethod
    def fit(
        cls,
        vectors: Floats,
        tags: Tags,
        calibrating: Mask | None = None,
        *,
        weights: Floats = WEIGHTS,
        keys_of: KeysOf = track_keys,
    ) -> Self:
        """Learn from a `spread_sample` of the reference, and calibrate on the tracks marked."""
        calibrating = np.ones(len(vectors), bool) if calibrating is None else calibrating
        if calibrating.sum() < FOLDS:
            raise TooFewTracksError(f"novelty needs at least {FOLDS} tracks to compare with")
        folds = assign_folds(_independent_groups(tags), FOLDS)
        metrics, log_scores = [], np.zeros(len(vectors))
        for fold in range(FOLDS + 1):
            held, known = folds == fold, folds != fold
            metric = Metric.fit(vectors[known], tags[known], weights, emphasis=_EMPHASIS)
            directions = metric.directions(vectors)
            _, gaps = _nearest(directions[held], directions[known])
            log_scores[held] = _log_scores(gaps, _log_remoteness(metric, vectors[held]))
            metrics.append(metric)
        calibration = Calibration.fit(log_scores[calibrating], groups(tags.album[calibrating]))
        keys, first = np.unique(keys_of(vectors), return_index=True)
        return cls(metrics, keys, folds[first], calibration)

    def place(self, vectors: Floats, *, keys_of: KeysOf = track_keys) -> Floats:
        """A row per track: its direction in each metric, its remoteness, and its own metric."""
        keys = keys_of(vectors)
        found = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        own = np.where(self.keys[found] == keys, self.folds[found], FOLDS)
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
        false_alarms: float = DEFAULT_FALSE_ALARMS,
    ) -> Verdicts:
        """Score placed tracks against placed reference tracks of other albums.

        A large reference is sampled, as it was for the calibration, but keeps the rows `always`.
        """
        kept = spread_sample(reference_tags)
        if always is not None:
            kept = np.union1d(kept, np.flatnonzero(always))
        neighbors, gaps = np.full((len(rows), NEIGHBORS), NO_TRACK), np.ones(len(rows))
        for fold in np.unique(rows[:, -1]).astype(int):
            own, axes = rows[:, -1] == fold, slice(fold * AXES, (fold + 1) * AXES)
            albums = tags.album[own], reference_tags.album[kept]
            columns, gaps[own] = _nearest(rows[own, axes], reference_rows[kept, axes], albums)
            neighbors[own, : columns.shape[1]] = look_up(kept, columns)
        log_scores, members = _log_scores(gaps, rows[:, -2]), groups(tags.album)
        levels = group_means(log_scores, members)
        novelty = self.calibration.novelty(log_scores, np.ones_like(members))
        album_novelty = self.calibration.novelty(levels, np.bincount(members))[members]
        return Verdicts(
            score=np.exp(log_scores),
            novelty=novelty,
            outside=outside(novelty, false_alarms),
            album_score=np.exp(levels)[members],
            album_novelty=album_novelty,
            album_outside=outside(album_novelty, false_alarms),
            neighbors=neighbors,
        )

    def to_arrays(self) -> dict[str, Any]:
        metrics = {
            name: np.stack([vars(metric)[name] for metric in self.metrics])
            for name in vars(self.metrics[0])
        }
        return metrics | vars(self.calibration) | {"keys": self.keys, "folds": self.folds}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        parts = zip(*(arrays[name] for name in Metric.__annotations__), strict=True)
        metrics = [Metric(*part) for part in parts]
        return cls(metrics, arrays["keys"], arrays["folds"], from_fields(Calibration, arrays))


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
    queries, reference = queries.astype(np.float32), reference.astype(np.float32)
    rows, gaps = nearest(queries, reference, NEIGHBORS, measure=cosine_distances, apart=albums)
    return rows, np.ma.masked_invalid(gaps).mean(axis=1).filled(1)


def _log_remoteness(metric: Metric, vectors: Floats) -> Floats:
    return np.log(metric.remoteness(vectors) + 0.01)


def _log_scores(gaps: Floats, log_remoteness: Floats) -> Floats:
    """Directions tell styles apart, and remoteness catches what the metric never learned to see."""
    powers = np.where(log_remoteness > 0, _POWER_BEYOND, _POWER_WITHIN)
    return np.log(np.maximum(gaps, 0.01)) + powers * log_remoteness
