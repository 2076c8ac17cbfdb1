"""Figueiredo and Jain's choice of a mixture's size by minimum message length (MML)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.spatial.distance import cdist

from mixcore.arrays import Floats
from mixcore.mixture.gaussian import MAX_COMPONENTS

# Added to each variance, as a share of that feature's variance over all frames.
_RIDGE = 1e-3
# Convergence, in nats a frame gained by a sweep.
_TOLERANCE = 5e-4
_MAX_SWEEPS = 100
_NEGLIGIBLE_OWNERSHIP = 1e-4
_LEAST_LOG_DENSITY = -600.0


@dataclass(frozen=True, eq=False)
class FullMixture:
    """Weights of shape (K,), means of shape (K, d) and covariances of shape (K, d, d)."""

    weights: Floats
    means: Floats
    covariances: Floats

    def __len__(self) -> int:
        return len(self.weights)


def fit(frames: Floats, *, max_components: int = MAX_COMPONENTS, seed: int = 0) -> FullMixture:
    """The mixture with the shortest message for frames of shape (n, d), or (n,) for one feature."""
    frames = frames.reshape(len(frames), -1).astype(np.float64)
    centre, spread = frames.mean(axis=0), frames.std(axis=0)
    spread[spread == 0] = 1
    state = _ComponentwiseEM((frames - centre) / spread, max_components, seed)
    candidates = [state.converge()]
    while len(state.weights) > 1:
        state.remove(int(state.weights.argmin()))
        candidates.append(state.converge())
    _, best = min(candidates, key=lambda candidate: candidate[0])  # Balkema's equation 7
    return FullMixture(
        best.weights, best.means * spread + centre, best.covariances * np.outer(spread, spread)
    )


def message_length(log_likelihood: float, weights: Floats, frames: int, dimensions: int) -> float:
    """The cost in Balkema's equation 7: the nats that encode the mixture, and then the frames."""
    size = _parameter_count(dimensions)
    components = size / 2 * np.log(frames * weights / 12) + np.log(frames / 12) / 2 + (size + 1) / 2
    return float(components.sum() - log_likelihood)


def _parameter_count(dimensions: int) -> int:
    return dimensions + dimensions * (dimensions + 1) // 2


class _ComponentwiseEM:
    """Updates one component at a time, so that the frames of one that dies can save the next."""

    def __init__(self, frames: Floats, count: int, seed: int) -> None:
        self.frames = frames
        self.columns = np.ascontiguousarray(frames.T, dtype=np.float32)
        self.identity = np.eye(frames.shape[1])
        # The paper starts from small spheres. In 20 dimensions the first of those to be updated
        # swallows the rest, so each component starts from the frames nearest to a random one.
        picks = np.random.default_rng(seed).permutation(frames)[:count]
        _, cells = np.unique(cdist(frames, picks).argmin(axis=1), return_inverse=True)
        self.weights = np.bincount(cells) / len(frames)
        self.means = np.empty((len(self.weights), frames.shape[1]))
        self.covariances = np.empty((len(self.weights), *self.identity.shape))
        self.densities = np.empty((len(self.weights), len(frames)))
        for m in range(len(self.weights)):
            self._estimate(m, (cells == m).astype(np.float64))

    def converge(self) -> tuple[float, FullMixture]:
        """Sweep until the message stops shrinking, and return its length and the mixture."""
        length = np.inf
        for _ in range(_MAX_SWEEPS):
            count, before = len(self.weights), length
            for m in reversed(range(count)):
                self._update(m)
            log_likelihood = np.log(self.weights @ self.densities).sum()
            length = message_length(log_likelihood, self.weights, *self.frames.shape)
            if len(self.weights) == count and before - length < _TOLERANCE * len(self.frames):
                break
        return length, FullMixture(self.weights.copy(), self.means.copy(), self.covariances.copy())

    def remove(self, m: int) -> None:
        self.weights, self.means, self.covariances, self.densities = (
            np.delete(array, m, axis=0)
            for array in (self.weights, self.means, self.covariances, self.densities)
        )
        self.weights /= self.weights.sum()

    def _update(self, m: int) -> None:
        ownership = self.weights[m] * self.densities[m] / (self.weights @ self.densities)
        # The M-step's prior: a component pays one frame for every two of its parameters.
        support = ownership.sum() - _parameter_count(len(self.identity)) / 2
        if len(self.weights) > 1:
            if support <= 0:
                self.remove(m)
                return
            self.weights[m] = support / len(self.frames)
            self.weights /= self.weights.sum()
        self._estimate(m, ownership)

    def _estimate(self, m: int, ownership: Floats) -> None:
        owned = np.flatnonzero(ownership > _NEGLIGIBLE_OWNERSHIP)
        shares, frames = ownership[owned] / ownership[owned].sum(), self.frames.take(owned, axis=0)
        self.means[m] = shares @ frames
        gaps = (frames - self.means[m]) * np.sqrt(shares)[:, None]
        self.covariances[m] = gaps.T @ gaps + _RIDGE * self.identity
        self.densities[m] = self._density(m)

    def _density(self, m: int) -> Floats:
        """Balkema's equation 5, for every frame."""
        whitener = dtrtri(np.linalg.cholesky(self.covariances[m]), lower=True)[0]
        white = np.dot(whitener.astype(np.float32), self.columns)
        white -= (whitener @ self.means[m]).astype(np.float32)[:, None]
        peak = np.log(np.diag(whitener) / np.sqrt(2 * np.pi)).sum()
        logs = peak - 0.5 * np.einsum("dn,dn->n", white, white)
        return np.exp(np.maximum(logs, _LEAST_LOG_DENSITY))
