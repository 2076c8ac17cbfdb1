"""From a file to its model, in one pass."""

from collections.abc import Iterable
from os import PathLike

import numpy as np
from threadpoolctl import ThreadpoolController

from mixcore.arrays import Floats
from mixcore.audio import open_recording
from mixcore.features import log_mel, mfcc, power_spectrogram
from mixcore.mixture.learner import MixtureLearner
from mixcore.model import Fingerprint, TrackModel
from mixcore.texture.block import block_texture
from mixcore.texture.groups import TEXTURE_LENGTH

DEFAULT_SECONDS = 30


def analyse(
    path: str | bytes | PathLike[str], *, seconds: float | None = DEFAULT_SECONDS
) -> TrackModel:
    """Model `seconds` of the file, or all of it for None. Raises AudioError."""
    with open_recording(path) as recording:
        return analyse_blocks(recording.blocks(seconds), recording.fingerprint)


# Threads add sums up in another order, and the same file must always give the same model.
@ThreadpoolController().wrap(limits=1)
def analyse_blocks(blocks: Iterable[Floats], fingerprint: Fingerprint) -> TrackModel:
    """Model stretches of 1 to 15 s of mono 22,050 Hz sound, holding one at a time."""
    learner = MixtureLearner()
    texture, heard = np.zeros(TEXTURE_LENGTH), 0
    for block in blocks:
        log_bands = log_mel(power_spectrogram(block))
        learner.add(mfcc(log_bands))
        texture += len(block) * block_texture(block, log_bands)
        heard += len(block)
    return TrackModel(learner.finish(), texture / heard, fingerprint)
