"""Makes a recording's signature from the blocks that are decoded for its model."""

from functools import lru_cache

import numpy as np
from scipy import fft

from mixcore.arrays import Floats
from mixcore.block import Block
from mixcore.features import HOP_LENGTH, SAMPLE_RATE
from mixcore.model import Fingerprint
from mixcore.signature import (
    CONTOURS,
    MAX_BLOCKS,
    MIN_STEPS,
    SMOOTHING,
    STEP_SECONDS,
    SUMMARY_LENGTH,
    Signature,
)

# Encoders keep the mel bands from 0.1 to 5 kHz, and down to 40 dB below their mean power.
_BANDS = range(2, 30)
_FLOOR = 1e-4
_STEP_FRAMES = round(STEP_SECONDS * SAMPLE_RATE / HOP_LENGTH)
# Half of the summary is the mean of each cepstral coefficient but the level. The other half is
# the log of how much each changes in this many frames.
_COEFFICIENTS = SUMMARY_LENGTH // 2
_CHANGE_FRAMES = 8
_LEAST_CHANGE = 1e-3
# The summary's units: about what each entry differs by between a track and its padded copy.
_UNITS = np.r_[0.15 / np.sqrt(1 + np.arange(_COEFFICIENTS)), np.full(_COEFFICIENTS, 0.016)]
_COSINES = fft.dct(np.eye(len(_BANDS), dtype=np.float32), norm="ortho")[:, : _COEFFICIENTS + 1]


class SignatureListener:
    """A Listener. Of many blocks, it keeps the contours of MAX_BLOCKS at even intervals."""

    def __init__(self, fingerprint: Fingerprint) -> None:
        self._fingerprint = fingerprint
        self._contours: list[Floats] = []
        self._summary = np.zeros(SUMMARY_LENGTH)
        self._frames = 0

    def add(self, block: Block) -> None:
        power = np.exp(block.log_bands[:, _BANDS])
        cepstra = np.log(power + _FLOOR * power.mean()) @ _COSINES
        self._summary += len(cepstra) * _summarise(cepstra)
        self._frames += len(cepstra)
        contours = _smoother(len(cepstra)) @ cepstra[:, :CONTOURS]
        if len(contours) >= MIN_STEPS:
            self._contours.append(contours)

    def finish(self) -> Signature:
        stride = max(len(self._contours) // MAX_BLOCKS, 1)
        kept = self._contours[stride // 2 :: stride][:MAX_BLOCKS]
        return Signature.pack(self._fingerprint, self._summary / self._frames / _UNITS, kept)


def _summarise(cepstra: Floats) -> Floats:
    changes = np.abs(cepstra[_CHANGE_FRAMES:] - cepstra[:-_CHANGE_FRAMES]).mean(axis=0)
    return np.append(cepstra.mean(axis=0)[1:], np.log(changes[:-1] + _LEAST_CHANGE))


@lru_cache(maxsize=4)
def _smoother(frames: int) -> Floats:
    """The weights of the frames for each step, shape (steps, frames). No step is near an end."""
    width = SMOOTHING * _STEP_FRAMES
    centres = np.arange(2 * width, frames - 2 * width, _STEP_FRAMES)
    # Distant frames get a small weight in place of a subnormal one, which is slow to multiply.
    deviations = ((np.arange(frames) - centres[:, None]) / width).clip(-6, 6)
    weights = np.exp(-0.5 * deviations**2, dtype=np.float32)
    return weights / weights.sum(axis=1, keepdims=True)
