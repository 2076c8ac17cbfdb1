"""How the sound moves in time."""

import numpy as np

from mixcore.arrays import Floats


def block_texture(log_bands: Floats) -> Floats:
    """Spread of each band's level and of its change at two lags."""
    steps = [log_bands, log_bands[1:] - log_bands[:-1], log_bands[8:] - log_bands[:-8]]
    return np.log(np.concatenate([step.std(axis=0) for step in steps]) + 0.01)
