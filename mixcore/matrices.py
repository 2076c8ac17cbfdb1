"""Linear algebra that the texture and the embedding share."""

import numpy as np

from mixcore.arrays import Floats


def log_covariance(covariances: Floats) -> Floats:
    """The upper triangle of each matrix logarithm, where covariances compare as plain vectors."""
    values, axes = np.linalg.eigh(covariances)
    logs = (axes * np.log(np.maximum(values, 0) + 0.01)[..., None, :]) @ axes.mT
    return logs[..., ~np.tri(covariances.shape[-1], k=-1, dtype=bool)]
