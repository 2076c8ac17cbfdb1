"""Scores each genre by kernel ridge regression, with or without the track's own fold."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.classifier.vocabulary import Vocabulary
from mixcore.points import cosine_distances
from mixcore.search import row_batches

FOLDS = 20
# The fold of a track without a genre. Its scores come from all the tracks that have one.
NO_FOLD = FOLDS
# The kernel is approximated by its values at this many tracks (Nyström's method).
_LANDMARKS = 400
# The kernel is exp(-_SHARPNESS * cosine distance). Both were chosen on GTZAN, from a wide plateau.
_SHARPNESS = 3.0
_RIDGE = 2.0


@dataclass(frozen=True)
class Kernel:
    landmarks: Floats
    whitening: Floats

    @classmethod
    def fit(cls, directions: Floats) -> Self:
        landmarks = directions[np.random.default_rng(0).permutation(len(directions))[:_LANDMARKS]]
        powers, axes = np.linalg.eigh(_kernel(landmarks, landmarks).astype(float))
        kept = powers > 1e-3  # Copies among the landmarks add nothing but rounding.
        return cls(landmarks, (axes[:, kept] / np.sqrt(powers[kept])).astype(np.float32))

    def features(self, directions: Floats) -> Floats:
        """Rows whose products approximate the kernel, after a first column of ones."""
        features = _kernel(directions, self.landmarks) @ self.whitening
        return np.pad(features, [(0, 0), (1, 0)], constant_values=1)


@dataclass(frozen=True)
class Regression:
    """`coefficients` has a matrix of shape (features, genres) for each fold and for NO_FOLD."""

    kernel: Kernel
    coefficients: list[Floats]

    @classmethod
    def fit(cls, directions: Floats, vocabulary: Vocabulary, folds: Ints, weights: Floats) -> Self:
        kernel = Kernel.fit(directions)
        size = 1 + kernel.whitening.shape[1]
        grams = np.zeros((FOLDS + 1, size, size))
        moments = np.zeros((FOLDS + 1, size, len(vocabulary.names)))
        for fold in range(FOLDS):
            rows = np.flatnonzero(folds == fold)
            for batch in row_batches(len(rows), size + len(vocabulary.names)):
                features = kernel.features(directions[rows[batch]]).astype(float)
                weighted = features.T * weights[rows[batch]]
                grams[fold] += weighted @ features
                moments[fold] += weighted @ vocabulary.marks(rows[batch])
        gram, moment = grams.sum(axis=0), moments.sum(axis=0)
        gram[1:, 1:] += _RIDGE * np.eye(size - 1)  # The intercept is not shrunk.
        solved = (
            np.linalg.solve(gram - g, moment - m) for g, m in zip(grams, moments, strict=True)
        )
        return cls(kernel, [matrix.astype(np.float32) for matrix in solved])

    def scores(self, directions: Floats, folds: Ints) -> Floats:
        """Shape (tracks, genres): about the share of the tracks like each that have the genre."""
        features = self.kernel.features(directions)
        scores = np.empty((len(directions), self.coefficients[0].shape[1]), np.float32)
        for fold in np.unique(folds):
            scores[folds == fold] = features[folds == fold] @ self.coefficients[fold]
        return scores


def _kernel(a: Floats, b: Floats) -> Floats:
    return np.exp(-_SHARPNESS * cosine_distances(a, b))
