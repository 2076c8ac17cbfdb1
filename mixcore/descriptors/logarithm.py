"""The logarithms of many covariances at once, three times as fast as by their eigenvalues.

The sum of 1 - exp(-2^k y) over all k up to K is log2(y) + K + 1/2 + euler_gamma / ln(2), to six
digits once 2^K y is large. Each term takes only one matrix product more than the last.
"""

import math

import numpy as np

from mixcore.arrays import Floats

# As in `matrices.log_covariance`, and a share of the norm that keeps rounding from reaching zero.
_FLOOR, _RELATIVE_FLOOR = 0.01, 1e-5
# With y under the inverse of this, three powers are enough for the series.
_SCALE = 8
_MAX_DOUBLINGS = 25


def log_covariances(covariances: Floats) -> Floats:
    """As `matrices.log_covariance`, for shape (n, d, d). It is rougher if nearly singular."""
    size = covariances.shape[-1]
    identity = np.eye(size, dtype=np.float32)
    covariances = covariances.astype(np.float32)
    norms = np.linalg.norm(covariances, axis=(1, 2), keepdims=True) + _FLOOR
    y = (covariances + (_FLOOR + _RELATIVE_FLOOR * norms) * identity) / (_SCALE * norms)
    square = y @ y
    cube = square @ y
    term = y - square / 2 + cube / 6  # For k = 0.
    total = y - square / 6 + cube / 42 + (term - identity / 2)  # For all k up to 0.
    for _ in range(_MAX_DOUBLINGS):
        if np.all(np.trace(term, axis1=1, axis2=2) > size - 1e-3):
            break
        term += term - term @ term
        total += term - identity
    logs = math.log(2) * total + (np.log(_SCALE * norms) - np.euler_gamma) * identity
    return logs[:, ~np.tri(size, k=-1, dtype=bool)]
