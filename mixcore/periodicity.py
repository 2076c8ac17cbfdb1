"""How a track's onsets recur: the autocorrelations from which its tempo is read."""

import numpy as np
from scipy import fft, ndimage

from mixcore.arrays import Floats
from mixcore.block import Block
from mixcore.compiled import compiled
from mixcore.features import N_MELS, cepstrum
from mixcore.texture.fine_spectrum import band_means
from mixcore.texture.statistics import FRAME_RATE, average, change, run_means, spread, standardized

# In frames: a little over four of the slowest beats.
LAGS = np.arange(440)
# A block of up to 15 s fits, with room for the lags.
_TRANSFORM_LENGTH = 1_800
# Bass drum; bass and low chords; voices and snare; cymbals.
_REGISTERS = 0, 3, 10, 22, N_MELS
# Onsets are measured against their mean over the first time, and their spread over the second.
_TREND_FRAMES, _SPREAD_FRAMES = round(2.3 * FRAME_RATE), round(1.2 * FRAME_RATE)
# The onsets of tones vary by 0.09 or more in the softest music, and by half of that where the
# partials of a drone beat against each other.
_FAINT_ONSETS = 0.06
# The last two rows of the result.
TONES, ALL_ONSETS = -2, -1


class Periodicity:
    """A Listener for autocorrelations of shape (7, len(LAGS)), which are about 1 at lag 0.

    They are those of the onsets in four registers, of the spectrum's colour, which alternates
    with bass drum and snare, of the onsets of tones, and of all onsets together.
    """

    def __init__(self) -> None:
        self._power = np.zeros((7, _TRANSFORM_LENGTH // 2 + 1))
        self._pairs = np.zeros(len(LAGS))

    def add(self, block: Block) -> None:
        frames = len(block.log_bands) - 2
        # The few pairs at the longest lags of a short block must not count for much.
        self._pairs += np.maximum(frames - LAGS, frames / 2)
        # Strings and winds hardly move a mel band when they change their note.
        tone_onsets = band_means(_rises(block.fine_spectrum.log_power))
        if spread(tone_onsets).mean() < _FAINT_ONSETS:
            return
        tones = _at_band_frames(_accents(tone_onsets, hop=2).sum(axis=1), frames)
        registers = _accents(_register_onsets(block.log_bands))
        colour = _accents(cepstrum(block.log_bands)[2:, 1:6])
        together = standardized(registers.sum(axis=1)) + tones
        self._power[:4] += _power(registers)
        self._power[4] += _power(colour).mean(axis=0)
        self._power[TONES] += _power(tones)
        self._power[ALL_ONSETS] += _power(standardized(together))

    def finish(self) -> Floats:
        return fft.irfft(self._power)[:, : len(LAGS)] / self._pairs


def _register_onsets(log_bands: Floats) -> Floats:
    loudness = np.exp(0.3 * (log_bands - log_bands.mean()))
    return np.maximum(change(loudness, 2), 0) @ run_means(_REGISTERS, N_MELS)


def _at_band_frames(series: Floats, frames: int) -> Floats:
    """The fine spectrum's frames are twice as far apart as the mel bands', and centred later."""
    positions = (np.arange(frames) - 3) / 2
    return standardized(np.interp(positions, np.arange(len(series)), series).astype(np.float32))


def _accents(series: Floats, hop: int = 1) -> Floats:
    """Each column at an even strength, so that one loud passage does not drown the others."""
    swings = series - ndimage.uniform_filter1d(series, _TREND_FRAMES // hop, axis=0)
    power = swings * swings
    nearby = ndimage.uniform_filter1d(power, _SPREAD_FRAMES // hop, axis=0)
    return swings / np.sqrt(np.maximum(nearby, 0) + 0.05 * average(power) + 1e-10)


def _power(series: Floats) -> Floats:
    return np.abs(fft.rfft(series.T, _TRANSFORM_LENGTH)) ** 2


@compiled
def _rises(log_power: Floats) -> Floats:
    """How far each bin is above itself and its neighbours two frames ago. Vibrato is no rise."""
    rises = np.zeros((len(log_power) - 2, log_power.shape[1]), np.float32)
    for frame in range(len(rises)):
        old, new, rise = log_power[frame], log_power[frame + 2], rises[frame]
        for i in range(len(old) - 2):
            rise[i + 1] = max(new[i + 1] - max(old[i], old[i + 1], old[i + 2]), np.float32(0))
    return rises
