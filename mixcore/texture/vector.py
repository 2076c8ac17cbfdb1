"""The texture vector of one block of sound."""

import numpy as np

from mixcore.arrays import Floats
from mixcore.block import Block
from mixcore.texture import dynamics, harmony, partials, rhythm
from mixcore.texture.groups import GROUP_SIZES


def block_texture(block: Block) -> Floats:
    found = (
        dynamics.describe(block.log_bands)
        | rhythm.describe(block.log_bands)
        | partials.describe(block.fine_spectrum)
        | harmony.describe(block.fine_spectrum)
    )
    return np.concatenate([found[name].reshape(size) for name, size in GROUP_SIZES.items()])
