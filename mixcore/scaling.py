"""Puts features on one scale."""

import numpy as np

from mixcore.arrays import Floats

_MIN_SPREAD = np.float32(0.01)
_MAX_DEVIATIONS = 5


def mean_and_spread(vectors: Floats) -> tuple[Floats, Floats]:
    return vectors.mean(axis=0), vectors.std(axis=0) + _MIN_SPREAD


def standardize(vectors: Floats, mean: Floats, spread: Floats) -> Floats:
    """In standard deviations from the mean, and at most a few, so that no feature decides alone."""
    scaled = vectors - mean
    scaled /= spread
    return scaled.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS, out=scaled)
