"""The probability that the genre with the best score is right, by logistic regression."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.logistic import logistic

# A weak prior, so that a small library in which every guess is right gives finite slopes.
_RIDGE = 0.03
_NEWTON_STEPS = 15


@dataclass(frozen=True)
class Confidence:
    slopes: Floats

    @classmethod
    def fit(cls, scores: Floats, sizes: Ints, right: Mask) -> Self:
        """Take held-out scores, shape (n, genres), that are means over `sizes` tracks each."""
        evidence = _evidence(scores, sizes)
        slopes = np.zeros(evidence.shape[1])
        for _ in range(_NEWTON_STEPS):
            chances = logistic(evidence @ slopes)
            gradient = (right - chances) @ evidence - _RIDGE * slopes
            curvature = (evidence.T * (chances * (1 - chances))) @ evidence
            slopes += np.linalg.solve(curvature + _RIDGE * np.eye(len(slopes)), gradient)
        return cls(slopes)

    def of(self, scores: Floats, sizes: Ints) -> Floats:
        return logistic(_evidence(scores, sizes) @ self.slopes)


def _evidence(scores: Floats, sizes: Ints) -> Floats:
    """The best score and its lead, which is surer if it is the mean of many tracks."""
    second, best = np.partition(np.pad(scores, [(0, 0), (1, 0)]), -2)[:, -2:].T
    lead = best - second
    return np.column_stack([np.ones(len(best)), best - 0.5, lead, lead * (1 - 1 / sizes)])
