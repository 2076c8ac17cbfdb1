"""The texture vector of one stretch of sound."""

import numpy as np

from mixcore.arrays import Floats
from mixcore.texture import dynamics, harmony, partials, rhythm
from mixcore.texture.fine_spectrum import FineSpectrum
from mixcore.texture.groups import GROUP_SIZES


def block_texture(samples: Floats, log_bands: Floats) -> Floats:
    """Describe a second or more of sound, given with its log mel bands."""
    spectrum = FineSpectrum(samples)
    found = (
        dynamics.describe(log_bands)
        | rhythm.describe(log_bands)
        | partials.describe(spectrum)
        | harmony.describe(spectrum)
    )
    return np.concatenate([found[name].reshape(size) for name, size in GROUP_SIZES.items()])
