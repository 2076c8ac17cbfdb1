"""The row of numbers that is kept for each track, from which it can be scored at any time.

A scorer flatters the tracks that it learned from. So there is also one without each fold of the
artists, and those artists' tracks are scored there: as if they were arriving now.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mixcore.arrays import Floats, Ints, from_fields
from mixcore.descriptors import track_keys, weights_for
from mixcore.descriptors.embedding import used_columns
from mixcore.descriptors.estimator import COORDINATES
from mixcore.metric import AXES, Metric, credible_artists
from mixcore.novelty.calibration import Albums
from mixcore.novelty.folds import FOLDS, originals, split
from mixcore.novelty.scorer import Scorer, View, compare
from mixcore.novelty.traits import TRAITS, traits_of
from mixcore.novelty.verdicts import NEIGHBORS
from mixcore.points import unit
from mixcore.search import NO_TRACK, look_up
from mixcore.tags import UNKNOWN, Tags, group_means

# A track's row has its direction for each scorer, and then these. `_RECORDING` is a number in two
# digits, since float16 holds only small ones. `_OWN` is the scorer that has not met the track.
_EMBEDDING = slice((FOLDS + 1) * AXES, (FOLDS + 1) * AXES + COORDINATES)
TRAIT_COLUMNS = slice(_EMBEDDING.stop, _EMBEDDING.stop + len(TRAITS))
_RECORDING, _REMOTENESS, _OWN = slice(-4, -2), -2, -1
_DIGITS = np.array([2_048, 1])


@dataclass(frozen=True)
class Placer:
    """Makes tracks' rows. `scorers` has one without each fold, then one that learned from all.

    `columns` are those of the embedding. `keys` identifies the tracks that it was given, in order.
    Each has a fold, and in `recordings` a number that it shares with its copies, or else UNKNOWN.
    """

    principal: Metric
    scorers: list[Scorer]
    columns: Ints
    keys: Ints
    folds: Ints
    recordings: Ints

    @classmethod
    def fit(cls, vectors: Floats, tags: Tags) -> Self:
        principal = Metric.principal(vectors, weights_for(vectors))
        scores, columns = principal.project(vectors), np.r_[used_columns(vectors)]
        original = originals(scores, tags)
        distinct, members, sizes = np.unique(original, return_inverse=True, return_counts=True)
        tags = replace(
            tags[distinct], artist=credible_artists(scores[distinct], tags.artist[distinct])
        )
        folds, scorers = split(tags), []
        for fold in range(FOLDS + 1):
            known = distinct[folds != fold]
            views = vectors[known], scores[known], unit(vectors[:, columns][known])
            scorers.append(Scorer.fit(*views, tags[folds != fold], principal.weights))
        recordings = np.where(sizes[members] > 1, members + 1, UNKNOWN)
        keys, first = np.unique(track_keys(vectors), return_index=True)
        return cls(principal, scorers, columns, keys, folds[members[first]], recordings[first])

    def place(self, vectors: Floats) -> Floats:
        keys = track_keys(vectors)
        found = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        seen = self.keys[found] == keys
        own = np.where(seen, self.folds[found], FOLDS)
        recording = np.divmod(np.where(seen, self.recordings[found], UNKNOWN), _DIGITS[0])
        remoteness = np.zeros(len(vectors))
        for fold in np.unique(own):
            remoteness[own == fold] = self.scorers[fold].log_remoteness(vectors[own == fold])
        scores, embeddings = self.principal.project(vectors), vectors[:, self.columns]
        parts = [scorer.directions(scores) for scorer in self.scorers]
        parts += [unit(embeddings), traits_of(vectors), np.c_[*recording, remoteness, own]]
        return np.hstack(parts, dtype=np.float16)

    def compare(
        self, rows: Floats, albums: Ints, reference: Floats, reference_albums: Ints, *, held: bool
    ) -> tuple[Floats, Ints, Floats]:
        """As `scorer.compare`, each by its own scorer. If `held`, its fold is left out too."""
        neighbors = np.full((len(rows), NEIGHBORS), NO_TRACK)
        log_scores, log_distances = np.zeros(len(rows)), np.full(neighbors.shape, np.inf)
        for fold in np.unique(rows[:, _OWN]).astype(int):
            own = rows[:, _OWN] == fold
            among = np.flatnonzero(reference[:, _OWN] != (fold if held else -1))
            tracks = self._view(fold, rows[own], albums[own])
            others = self._view(fold, reference, reference_albums)[among]
            log_scores[own], found, distances = compare(tracks, rows[own, _REMOTENESS], others)
            neighbors[own, : found.shape[1]] = look_up(among, found)
            log_distances[own, : found.shape[1]] = distances
        return log_scores, neighbors, log_distances

    def albums(self, rows: Floats, log_scores: Floats, members: Ints) -> Albums:
        embeddings = self._view(FOLDS, rows, members).embeddings
        offsets = embeddings - group_means(embeddings, members)[members]
        variety = group_means(np.vecdot(offsets, offsets), members)
        return Albums(group_means(log_scores, members), np.bincount(members), variety)

    def to_arrays(self) -> dict[str, Any]:
        arrays = dict(vars(self))
        principal, scorers = arrays.pop("principal"), list(map(vars, arrays.pop("scorers")))
        stacked = {name: np.stack([scorer[name] for scorer in scorers]) for name in scorers[0]}
        return arrays | vars(principal) | stacked

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        parts = zip(*(arrays[name] for name in Scorer.__annotations__), strict=True)
        made = {"principal": from_fields(Metric, arrays), "scorers": [Scorer(*p) for p in parts]}
        return from_fields(cls, {**arrays, **made})

    def _view(self, fold: int, rows: Floats, albums: Ints) -> View:
        embeddings = rows[:, _EMBEDDING].astype(np.float32) @ self.scorers[fold].whitening
        return View(embeddings, rows[:, fold * AXES :][:, :AXES].astype(np.float32), albums)


def recordings_of(rows: Floats) -> Ints:
    """The number that each track shares with its copies, or UNKNOWN."""
    return rows[:, _RECORDING].astype(int) @ _DIGITS
