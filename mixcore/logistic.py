"""The logistic function, for queries, which cannot afford to import scipy."""

import numpy as np

from mixcore.arrays import Floats


def logistic(logits: Floats) -> Floats:
    """Written with tanh, which cannot overflow."""
    return (1 + np.tanh(logits / 2)) / 2
