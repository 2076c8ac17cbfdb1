"""A mixture of Gaussians with diagonal covariances."""

from dataclasses import dataclass

import numpy as np

from mixcore.arrays import Floats

MAX_COMPONENTS = 30
# Without a floor, a component that settles on identical frames has infinite density.
VARIANCE_FLOOR = 1e-3


@dataclass(frozen=True, eq=False)
class Mixture:
    """Weights of shape (K,) that sum to 1, and means and variances of shape (K, d)."""

    weights: Floats
    means: Floats
    variances: Floats

    def __len__(self) -> int:
        return len(self.weights)

    def log_likelihood(self, frames: Floats) -> Floats:
        """The log density of each frame: Balkema's equation 4, Flexer's equation 1."""
        return log_sum_exp(self.coefficients() @ quadratic_terms(frames).T)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw frames, shape (count, d)."""
        bounds = np.cumsum(self.weights, dtype=np.float64)
        chosen = np.searchsorted(bounds, rng.random(count) * bounds[-1])
        noise = rng.standard_normal((count, self.means.shape[1]))
        return self.means[chosen] + np.sqrt(self.variances[chosen]) * noise

    def coefficients(self) -> Floats:
        """Each weighted component's log density as a row of factors for `quadratic_terms`."""
        precisions = 1 / self.variances.astype(np.float64)
        pulls = self.means * precisions
        # The logarithm of Balkema's equation 5, multiplied out.
        at_zero = -0.5 * (np.log(2 * np.pi / precisions) + self.means * pulls).sum(axis=1)
        weights = np.maximum(self.weights, np.finfo(np.float32).tiny)
        return np.column_stack([-0.5 * precisions, pulls, at_zero + np.log(weights)])


def quadratic_terms(frames: Floats) -> Floats:
    """x², x and 1 for each frame x, shape (n, 2d + 1)."""
    return np.column_stack([np.square(frames, dtype=np.float64), frames, np.ones(len(frames))])


def log_sum_exp(logs: Floats) -> Floats:
    """Sum densities over the first axis. Queries use this, and scipy is slow to import."""
    peak = logs.max(axis=0)
    # Terms below the cut add nothing, and exp is slow where it underflows.
    return peak + np.log(np.exp(np.maximum(logs - peak, -60)).sum(axis=0))
