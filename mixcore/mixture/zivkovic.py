"""Zivkovic and van der Heijden's recursive learning of a mixture, which also prunes it."""

import math

import numpy as np

from mixcore.arrays import Floats
from mixcore.compiled import LANES, compiled, compiled_part, fixed_size
from mixcore.mixture.gaussian import VARIANCE_FLOOR, Mixture

# Components lie side by side, so that a frame meets all of them at once.
_SLOTS = 2 * LANES
# Variances move slowly, so their reciprocals and logarithms are redone only every so many frames.
_REFRESH = 32
_MAX_STEP = np.float32(0.2)
_FLOOR = np.float32(VARIANCE_FLOOR)
_ZERO, _ONE, _TINY, _NEVER = np.array([0, 1, 1e-20, -1e30], dtype=np.float32)


def refine(mixture: Mixture, frames: Floats, *, memory: float, penalty: float) -> Mixture:
    """Update the mixture with each frame in turn. Shuffle the frames first.

    The mixture counts for `memory` frames, so the learning rate decays from 1 / memory.
    A component that owns less than the share `penalty` of the frames, c, is pruned.
    """
    count, dimensions = mixture.means.shape
    weights = np.zeros(LANES if count <= LANES else _SLOTS, dtype=np.float32)
    moments = np.ones((2, dimensions, _SLOTS), dtype=np.float32)
    weights[:count] = mixture.weights
    moments[:, :, :count] = mixture.means.T, mixture.variances.T
    frames = np.ascontiguousarray(frames, dtype=np.float32)
    penalty = min(penalty, 0.5 / count)  # The update needs Mc < 1.
    _recurse(frames, fixed_size(dimensions), weights, moments, float(memory), np.float32(penalty))
    live = np.flatnonzero(weights)
    means, variances = moments[0].T[live], np.maximum(moments[1].T[live], _FLOOR)
    return Mixture(weights[live] / weights[live].sum(), means, variances)


@compiled
def _recurse(
    frames: Floats,
    axes: tuple[int, ...],
    weights: Floats,
    moments: Floats,
    memory: float,
    penalty: np.float32,
) -> None:
    slots, dimensions = len(weights), len(axes)
    # Local arrays of a known shape cannot overlap, which the compiler must know to vectorise.
    means = np.empty((dimensions, _SLOTS), dtype=np.float32)
    variances = np.empty((dimensions, _SLOTS), dtype=np.float32)
    precisions = np.empty((dimensions, _SLOTS), dtype=np.float32)
    peaks = np.empty(_SLOTS, dtype=np.float32)
    logs = np.empty(_SLOTS, dtype=np.float32)
    steps = np.empty(_SLOTS, dtype=np.float32)
    for axis in range(dimensions):
        for m in range(slots):
            means[axis, m], variances[axis, m] = moments[0, axis, m], moments[1, axis, m]

    for t in range(len(frames)):
        if t % _REFRESH == 0:
            _refresh(weights, variances, precisions, peaks)

        best, live = _NEVER, _ZERO
        for m in range(slots):
            log = peaks[m]
            for axis in range(dimensions):
                gap = frames[t, axis] - means[axis, m]
                log -= gap * gap * precisions[axis, m]
            logs[m] = log if weights[m] > 0 else _NEVER
        for m in range(slots):
            best = max(best, logs[m])
            live += _ONE if weights[m] > 0 else _ZERO

        density = _ZERO
        for m in range(slots):
            steps[m] = weights[m] * _exp(logs[m] - best)
            density += steps[m]

        rate = np.float32(1 / (memory + t + 1))  # a
        gain = _ONE / (_ONE - live * penalty)  # 1 / (1 - Mc)
        for m in range(slots):
            ownership = steps[m] / density  # o = π p(x|m) / p(x)
            # π ← π + a (o / (1 - Mc) - π) - ac / (1 - Mc), and at 0 the component is gone
            weight = weights[m] + rate * ((ownership - penalty) * gain - weights[m])
            weights[m] = max(weight, _ZERO)
            steps[m] = min(rate * ownership / max(weight, _TINY), _MAX_STEP)  # w = ao / π

        for axis in range(dimensions):
            for m in range(slots):
                gap = frames[t, axis] - means[axis, m]  # δ
                means[axis, m] += steps[m] * gap  # μ ← μ + wδ
                variances[axis, m] += steps[m] * (gap * gap - variances[axis, m])

    for axis in range(dimensions):
        for m in range(slots):
            moments[0, axis, m], moments[1, axis, m] = means[axis, m], variances[axis, m]


@compiled_part
def _refresh(weights: Floats, variances: Floats, precisions: Floats, peaks: Floats) -> None:
    """Work out half the precisions, and the log densities at the means but for a constant."""
    for axis in range(len(variances)):
        for m in range(len(weights)):
            variances[axis, m] = max(variances[axis, m], _FLOOR)
            precisions[axis, m] = np.float32(0.5) / variances[axis, m]
    for m in range(len(weights)):
        determinant = 1.0
        for axis in range(len(variances)):
            determinant *= variances[axis, m]
        peaks[m] = -0.5 * math.log(determinant)


@compiled_part
def _exp(x: np.float32) -> np.float32:
    """(1 + x/256)^256 for x <= 0: within 0.002 of exp(x), and unlike math.exp it vectorises."""
    power = _ONE + max(x, np.float32(-30)) * np.float32(1 / 256)
    for _ in range(8):
        power *= power
    return power
