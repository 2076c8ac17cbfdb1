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
from mixcore.metric import AXES, Metric, credible
from mixcore.novelty.folds import FOLDS, originals, split
from mixcore.novelty.scorer import Scorer, View, compare
from mixcore.novelty.traits import TRAITS, traits_of
from mixcore.novelty.verdicts import NEIGHBORS
from mixcore.points import unit
from mixcore.search import NO_TRACK, look_up
from mixcore.tags import UNKNOWN, Tags, group_means

# A track's row has its direction for each scorer, and then these. `_RECORDING` is a number in two
# digits, since float16 holds only small ones.
_EMBEDDING = slice((FOLDS + 1) * AXES, (FOLDS + 1) * AXES + COORDINATES)
TRAIT_COLUMNS = slice(_EMBEDDING.stop, _EMBEDDING.stop + len(TRAITS))
_RECORDING, _REMOTENESS, _PART = slice(-4, -2), -2, -1
_DIGITS = np.array([2_048, 1])
_UNSEEN = -1
# The embedding's later coordinates tell close styles apart, and an estimate understates them.
_DETAIL = np.linspace(1, 1.6, COORDINATES, dtype=np.float32)
# The mean of varied tracks lies nearer to everything. To make up for that, an album's log score
# gains this share of its variety: its variance over the library's, up to a limit. Both numbers were
# set so that familiar albums and compilations are flagged as often as single tracks.
_VARIETY, _MAX_VARIETY = 0.3, 0.65

# The rows of the tracks to compare with, as float32, and their albums.
Reference = tuple[Floats, Ints]


@dataclass(frozen=True)
class Placer:
    """Makes tracks' rows. `scorers` has one without each fold, then one that learned from all.

    `columns` are those of the embedding. `keys` identifies the tracks that it was given, in order.
    Each has a part, and in `recordings` a number that it shares with its copies, or else UNKNOWN.
    """

    principal: Metric
    scorers: list[Scorer]
    columns: Ints
    keys: Ints
    parts: Ints
    recordings: Ints

    @classmethod
    def fit(cls, vectors: Floats, tags: Tags) -> Self:
        principal = Metric.principal(vectors, weights_for(vectors))
        scores, columns = principal.project(vectors), np.r_[used_columns(vectors)]
        original = originals(scores, tags)
        distinct, members, sizes = np.unique(original, return_inverse=True, return_counts=True)
        tags = replace(tags[distinct], artist=credible(scores[distinct], tags.artist[distinct]))
        parts, scorers = split(scores[distinct], tags), []
        embeddings = unit(vectors[:, columns] * _DETAIL)
        for fold in range(FOLDS + 1):
            known, own = distinct[_folds(parts) != fold], tags[_folds(parts) != fold]
            views = vectors[known], scores[known], embeddings[known]
            scorers.append(Scorer.fit(*views, own, principal.weights))
        recordings = np.where(sizes[members] > 1, members + 1, UNKNOWN)
        keys, first = np.unique(track_keys(vectors), return_index=True)
        return cls(principal, scorers, columns, keys, parts[members[first]], recordings[first])

    def place(self, vectors: Floats) -> Floats:
        keys = track_keys(vectors)
        found = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        seen = self.keys[found] == keys
        parts = np.where(seen, self.parts[found], _UNSEEN)
        recording = np.divmod(np.where(seen, self.recordings[found], UNKNOWN), _DIGITS[0])
        folds, remoteness = _folds(parts), np.zeros(len(vectors))
        for fold in np.unique(folds):
            remoteness[folds == fold] = self.scorers[fold].log_remoteness(vectors[folds == fold])
        scores, embeddings = (
            self.principal.project(vectors),
            unit(vectors[:, self.columns] * _DETAIL),
        )
        directions = [scorer.directions(scores) for scorer in self.scorers]
        numbers = np.column_stack([*recording, remoteness, parts])
        return np.hstack([*directions, embeddings, traits_of(vectors), numbers], dtype=np.float16)

    def compare(
        self, rows: Floats, albums: Ints, reference: Reference, *, held: bool = False
    ) -> tuple[Floats, Ints, Floats]:
        """As `scorer.compare`, each by its own scorer. If `held`, its part is left out too."""
        neighbors = np.full((len(rows), NEIGHBORS), NO_TRACK)
        log_scores, log_distances = np.zeros(len(rows)), np.full(neighbors.shape, np.inf)
        parts = rows[:, _PART].astype(int)
        batches = parts if held else _folds(parts)
        for batch in np.unique(batches):
            own = batches == batch
            fold = _folds(parts[own])[0]
            among = np.flatnonzero((reference[0][:, _PART] != batch) | (not held))
            tracks, others = self._view(fold, rows[own], albums[own]), self._view(fold, *reference)
            log_scores[own], found, distances = compare(
                tracks, rows[own, _REMOTENESS], others[among]
            )
            neighbors[own, : found.shape[1]] = look_up(among, found)
            log_distances[own, : found.shape[1]] = distances
        return log_scores, neighbors, log_distances

    def compare_albums(
        self,
        rows: Floats,
        albums: Ints,
        members: Ints,
        reference: Reference,
        log_scores: Floats,
        *,
        held: bool = False,
    ) -> Floats:
        """The log score of each group of `members`, taken as one track: the mean of its own."""
        means = group_means(rows, members)
        offsets = (rows[:, _EMBEDDING] - means[members, _EMBEDDING]) @ self.scorers[-1].whitening
        variety = np.minimum(group_means(np.vecdot(offsets, offsets), members), _MAX_VARIETY)
        for columns in _EMBEDDING, *map(_directions, range(FOLDS + 1)):
            means[:, columns] = unit(means[:, columns])
        _, first, sizes = np.unique(members, return_index=True, return_counts=True)
        means[:, _PART], levels, whole = rows[first, _PART], log_scores[first], sizes > 1
        levels[whole] = self.compare(means[whole], albums[first[whole]], reference, held=held)[0]
        return levels + _VARIETY * variety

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
        embeddings = rows[:, _EMBEDDING] @ self.scorers[fold].whitening
        return View(embeddings, rows[:, _directions(fold)], albums)


def recordings_of(rows: Floats) -> Ints:
    """The number that each track shares with its copies, or UNKNOWN."""
    return rows[:, _RECORDING].astype(int) @ _DIGITS


def _folds(parts: Ints) -> Ints:
    """The number of the scorer that has not met the tracks of each part."""
    return np.where(parts == _UNSEEN, FOLDS, parts % FOLDS)


def _directions(fold: int) -> slice:
    return slice(fold * AXES, (fold + 1) * AXES)
