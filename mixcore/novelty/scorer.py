"""A track's raw novelty score, by what has been learned from one set of reference tracks."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.metric import direction, discriminant
from mixcore.novelty.verdicts import NEIGHBORS
from mixcore.points import squared_distances
from mixcore.scaling import mean_and_spread
from mixcore.search import nearest
from mixcore.tags import Tags

_EMPHASIS = 0.15
_EMBEDDING_NEIGHBORS = 10
# The share of the mean variance that each axis of the embeddings keeps when they are whitened.
_SHRINKAGE = 0.4
# The powers in the score, where the embedding's distance has 1.
_GAP_POWER, _REMOTENESS_POWER = 0.25, 0.15
_LEAST = 0.01


@dataclass(frozen=True)
class Scorer:
    """Three views of a track, each fitted on the reference.

    `whitening` widens the directions of the embedding in which the reference varies little, since
    other music lies that way. `centre` and `axes` are the reference's own discriminant, which tells
    close styles apart. The last two give the remoteness, for what neither of those can hear.
    """

    whitening: Floats
    centre: Floats
    axes: Floats
    feature_mean: Floats
    scale: Floats

    @classmethod
    def fit(
        cls, vectors: Floats, scores: Floats, embeddings: Floats, tags: Tags, weights: Floats
    ) -> Self:
        """From the same tracks' vectors, principal scores and unit embeddings."""
        variances, turn = np.linalg.eigh(np.cov(embeddings.T, bias=True))
        shrunk = variances + _SHRINKAGE * variances.mean() + 1e-6
        whitening = turn / np.sqrt(shrunk * max(np.sum(variances / shrunk), 1))
        centre = scores.mean(axis=0)
        axes = discriminant(scores - centre, tags, emphasis=_EMPHASIS)
        mean, spread = mean_and_spread(vectors)
        scale = weights / spread / np.linalg.norm(weights)
        return cls(whitening.astype(np.float32), centre, axes, mean, scale)

    def directions(self, scores: Floats) -> Floats:
        return direction((scores - self.centre) @ self.axes)

    def log_remoteness(self, vectors: Floats) -> Floats:
        """The log of the features' mean squared deviation from the reference: about 0 within it."""
        deviations = (vectors - self.feature_mean) * self.scale
        return np.log(np.vecdot(deviations, deviations) + _LEAST)


@dataclass(frozen=True)
class View:
    """Tracks as one Scorer sees them. The reference's embeddings have a total variance of 1."""

    embeddings: Floats
    directions: Floats
    albums: Ints

    def __getitem__(self, rows: Ints) -> "View":
        return View(self.embeddings[rows], self.directions[rows], self.albums[rows])


def compare(tracks: View, log_remoteness: Floats, reference: View) -> tuple[Floats, Ints, Floats]:
    """The log scores, then the nearest on other albums and the log distance to each of them."""
    search = partial(nearest, measure=squared_distances, apart=(tracks.albums, reference.albums))
    _, squares = search(tracks.embeddings, reference.embeddings, _EMBEDDING_NEIGHBORS)
    neighbors, gaps = search(tracks.directions, reference.directions, NEIGHBORS)
    log_scores = _combined(_mean(squares), _mean(gaps)) + _REMOTENESS_POWER * log_remoteness
    offsets = tracks.embeddings[:, None] - reference.embeddings[neighbors]
    return log_scores, neighbors, _combined(np.vecdot(offsets, offsets), gaps)


def _combined(squares: Floats, gaps: Floats) -> Floats:
    return np.log(np.maximum(squares, _LEAST)) + _GAP_POWER * np.log(np.maximum(gaps, _LEAST))


def _mean(distances: Floats) -> Floats:
    """Of each row's finite ones, or 1 if it has none."""
    return np.ma.masked_invalid(distances).mean(axis=1).filled(1)
