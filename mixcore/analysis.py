"""From a file to its model, in one pass."""

from collections.abc import Iterable
from os import PathLike

import numpy as np

from mixcore.arrays import Floats
from mixcore.audio import open_recording
from mixcore.features import log_mel, mfcc, power_spectrogram
from mixcore.mixture.learner import MixtureLearner
from mixcore.model import Fingerprint, TrackModel
from mixcore.texture import block_texture


def analyse(path: str | bytes | PathLike[str], *, seconds: float | None = 30) -> TrackModel:
    """Model `seconds` of the file, or all of it for None. Raises AudioError."""
    with open_recording(path) as recording:
        return analyse_blocks(recording.blocks(seconds), recording.fingerprint)


def analyse_blocks(blocks: Iterable[Floats], fingerprint: Fingerprint) -> TrackModel:
    """Model stretches of mono 22,050 Hz sound, holding one at a time."""
    learner = MixtureLearner()
    textures = []
    for block in blocks:
        log_bands = log_mel(power_spectrogram(block))
        learner.add(mfcc(log_bands))
        textures.append(block_texture(log_bands))
    return TrackModel(learner.finish(), np.mean(textures, axis=0), fingerprint)
