"""A spectrogram with long frames, split into its envelope and the partials on top of it."""

from functools import cache

import numpy as np

from mixcore.arrays import Floats
from mixcore.compiled import compiled
from mixcore.features import POWER_FLOOR, SAMPLE_RATE, power_spectrogram
from mixcore.texture.statistics import run_means

FRAME_LENGTH = 2_048
HOP_LENGTH = 512
# Above the last edge, lossy codecs keep the envelope but not the partials.
OCTAVES = 40, 160, 320, 640, 1_280, 2_560, 5_000
FREQUENCIES = np.arange(0, OCTAVES[-1], SAMPLE_RATE / FRAME_LENGTH)
_ENVELOPE_BINS = 15


class FineSpectrum:
    """Arrays of shape (frames, len(FREQUENCIES)) that do not depend on the level."""

    def __init__(self, samples: Floats) -> None:
        self.power = power_spectrogram(
            samples, frame_length=FRAME_LENGTH, hop_length=HOP_LENGTH, bins=len(FREQUENCIES)
        )
        self.power /= self.power.mean() + np.finfo(np.float32).tiny
        self.power += POWER_FLOOR
        self.log_power = np.log(self.power)
        self.ripple = _above_envelope(self.log_power)
        self.peaks = np.maximum(_above_envelope(np.sqrt(np.sqrt(self.power))), 0)


@cache
def bands(edges: tuple[float, ...]) -> Floats:
    """The matrix that averages the bins between each two edges, in Hz."""
    return run_means(tuple(np.searchsorted(FREQUENCIES, edges)), len(FREQUENCIES))


def _above_envelope(spectra: Floats) -> Floats:
    result = np.empty_like(spectra)
    _subtract_moving_average(spectra, result)
    return result


@compiled
def _subtract_moving_average(spectra: Floats, result: Floats) -> None:
    """Along each row, which scipy's filter does without vector instructions."""
    bins, reach = spectra.shape[1], _ENVELOPE_BINS // 2
    mirrored = np.empty(bins + 2 * reach, np.float32)
    for frame in range(len(spectra)):
        spectrum = spectra[frame]
        for i in range(bins):
            mirrored[reach + i] = spectrum[i]
        for i in range(reach):
            mirrored[reach - 1 - i] = spectrum[i]
            mirrored[reach + bins + i] = spectrum[bins - 1 - i]
        for i in range(bins):
            total = np.float32(0)
            for offset in range(_ENVELOPE_BINS):
                total += mirrored[i + offset]
            result[frame, i] = spectrum[i] - total * np.float32(1 / _ENVELOPE_BINS)
