"""Track models as vectors of one length."""

from collections.abc import Sequence

import numpy as np

from mixcore.arrays import Floats
from mixcore.model import TrackModel


def embed(models: Sequence[TrackModel]) -> Floats:
    """One vector per model, shape (len(models), D)."""
    rows = [np.concatenate([m.mixture.weights @ m.mixture.means, m.texture]) for m in models]
    return np.array(rows, dtype=np.float32).reshape(len(models), 128)
