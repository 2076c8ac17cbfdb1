"""Zivkovic and van der Heijden's recursive learning of a mixture, which also prunes it."""

import math

import numpy as np

from mixcore.arrays import Floats
from mixcore.mixture.compiled import compiled
from mixcore.mixture.gaussian import VARIANCE_FLOOR, Mixture

# Room for MAX_COMPONENTS in a whole number of vector registers.
_LANES = 32
# A component this many nats behind the best one owns too little of a frame to be moved by it.
_NEGLIGIBLE = 5.0
_MAX_STEP = 0.2
_PRUNED = -1e30


def refine(mixture: Mixture, frames: Floats, *, memory: float, total: int) -> Mixture:
    """Update the mixture with each frame in turn. Shuffle the frames first.

    The mixture counts for `memory` frames, so the learning rate decays from 1 / memory. Of
    `total` frames a component must own one for every two of its parameters, or it is pruned.
    """
    count, dimensions = mixture.means.shape
    weights = np.zeros(_LANES, dtype=np.float32)
    means = np.zeros((_LANES, dimensions), dtype=np.float32)
    variances = np.ones_like(means)
    weights[:count] = mixture.weights
    means[:count] = mixture.means
    variances[:count] = mixture.variances
    # c = αN/2 for N = 2d parameters, with α = 1 / total. The update needs Mc < 1.
    penalty = min(dimensions / total, 0.5 / count)
    frames = np.ascontiguousarray(frames, dtype=np.float32)
    _recurse(frames, weights, means, variances, float(memory), penalty)
    live = weights > 0
    return Mixture(weights[live] / weights[live].sum(), means[live], variances[live])


@compiled
def _recurse(
    frames: Floats, weights: Floats, means: Floats, variances: Floats, memory: float, penalty: float
) -> None:
    dimensions = frames.shape[1]
    # Copies with the components side by side, so that a frame meets all of them at once.
    centres = np.empty((dimensions, _LANES), dtype=np.float32)
    precisions = np.empty((dimensions, _LANES), dtype=np.float32)
    heights = np.empty(_LANES, dtype=np.float32)
    ownerships = np.empty(_LANES, dtype=np.float32)

    def publish(m: int) -> None:
        determinant = 1.0
        for axis in range(dimensions):
            centres[axis, m] = means[m, axis]
            precisions[axis, m] = np.float32(0.5) / variances[m, axis]
            determinant *= variances[m, axis]
        heights[m] = -0.5 * math.log(determinant) if weights[m] > 0 else _PRUNED

    live = 0
    for m in range(_LANES):
        publish(m)
        live += weights[m] > 0

    for t in range(len(frames)):
        for m in range(_LANES):
            ownerships[m] = heights[m]
        for axis in range(dimensions):
            value = frames[t, axis]
            for m in range(_LANES):
                gap = value - centres[axis, m]
                ownerships[m] -= gap * gap * precisions[axis, m]

        # o = π p(x|m) / p(x), from log densities
        best = ownerships[0]
        for m in range(_LANES):
            best = max(best, ownerships[m])
        density = np.float32(0)
        for m in range(_LANES):
            behind = ownerships[m] - best
            ownerships[m] = weights[m] * math.exp(behind) if behind > -_NEGLIGIBLE else 0
            density += ownerships[m]

        # π ← π + α (o / (1 - Mc) - π) - αc / (1 - Mc)
        rate = np.float32(1 / (memory + t + 1))
        gain = np.float32(1 / (1 - live * penalty))
        for m in range(_LANES):
            ownerships[m] /= density
            change = rate * ((ownerships[m] - np.float32(penalty)) * gain - weights[m])
            weights[m] += change if weights[m] > 0 else np.float32(0)

        for m in range(_LANES):
            if weights[m] <= 0:
                live -= heights[m] > np.float32(_PRUNED)
                heights[m] = _PRUNED
            elif ownerships[m] > 0:
                # w = αo / π;  μ ← μ + wδ;  σ² ← σ² + w (δ² - σ²)
                step = min(rate * ownerships[m] / weights[m], np.float32(_MAX_STEP))
                for axis in range(dimensions):
                    gap = frames[t, axis] - means[m, axis]
                    means[m, axis] += step * gap
                    variance = variances[m, axis] + step * (gap * gap - variances[m, axis])
                    variances[m, axis] = max(variance, np.float32(VARIANCE_FLOOR))
                publish(m)
