"""Flexer's distance between two mixtures: how unlikely each finds the other's samples."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from mixcore.arrays import Floats
from mixcore.mixture.gaussian import Mixture, log_sum_exp, quadratic_terms

SAMPLES = 400
# How many neighbours by the default distance are ranked again by this slow one.
SHORTLIST = 100


class Sampled:
    """A mixture with its samples drawn, ready for many comparisons."""

    def __init__(self, mixture: Mixture) -> None:
        # With one seed for all, equal mixtures draw equal samples and are at distance 0.
        frames = mixture.sample(SAMPLES, np.random.default_rng(0))
        self._terms = np.ascontiguousarray(quadratic_terms(frames).T, dtype=np.float32)
        self._coefficients = mixture.coefficients().astype(np.float32)
        self._own = self._likelihood(self)

    def distance(self, other: "Sampled") -> float:
        """Equation 3, negated because as printed it is a similarity."""
        lost = (self._own - self._likelihood(other)) + (other._own - other._likelihood(self))
        return max(lost, 0.0)  # Sampling can leave nearly equal mixtures just below 0.

    def _likelihood(self, model: "Sampled") -> float:
        """L(S|model) for this mixture's samples S: equation 2."""
        return float(log_sum_exp(model._coefficients @ self._terms).sum()) / SAMPLES


def likelihood_distances(
    a: Sequence[Mixture], b: Sequence[Mixture], *, watch: Callable[[range], Iterable[int]] = iter
) -> Floats:
    """Shape (len(a), len(b)). Pass the same sequence twice, and each pair is compared once.

    `watch` wraps the outer loop, for a progress bar.
    """
    if len(a) > len(b):
        return likelihood_distances(b, a, watch=watch).T
    rows = [Sampled(mixture) for mixture in a]
    found = np.zeros((len(a), len(b)), dtype=np.float32)
    for j in watch(range(len(b))):
        if a is b:
            # Going half-way round the circle of tracks makes every step as long as the next.
            for i in range(j - len(a) // 2, j):
                found[i, j] = found[j, i] = rows[i].distance(rows[j])
        else:
            column = Sampled(b[j])
            found[:, j] = [row.distance(column) for row in rows]
    return found
