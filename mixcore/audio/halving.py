"""Resampling from the rate of a CD, which most music has, at a fraction of soxr's cost.

soxr keeps everything up to 10 kHz clean. Nothing above 8 kHz is analysed, so a short filter does.
"""

import numpy as np

from mixcore.arrays import Floats
from mixcore.compiled import compiled

# A half-band filter: every other tap is 0 but for the middle one, which is 1/2. This length and
# window keep it flat up to 8 kHz, and take 90 dB off whatever would fold to below that.
_REACH = 23
_TAPS = (np.sinc(np.arange(-_REACH, _REACH + 1) / 2) / 2 * np.kaiser(2 * _REACH + 1, 9.5))[::2]
_TAPS = _TAPS.astype(np.float32)


class Halver:
    """Halves the rate of a stream without delay, and is called like a soxr.ResampleStream."""

    def __init__(self) -> None:
        self._held = np.zeros(_REACH, np.float32)

    def resample_chunk(self, samples: Floats, last: bool = False) -> Floats:
        joined = np.concatenate([self._held, samples, np.zeros(_REACH if last else 0, np.float32)])
        halved = _filter(joined)
        self._held = joined[2 * len(halved) :]
        return halved


@compiled
def _filter(samples: Floats) -> Floats:
    count = max((len(samples) + 1) // 2 - _REACH, 0)
    even, halved = np.empty((len(samples) + 1) // 2, np.float32), np.empty(count, np.float32)
    for i in range(len(even)):
        even[i] = samples[2 * i]
    for i in range(count):
        total = np.float32(0.5) * samples[2 * i + _REACH]
        for tap in range(len(_TAPS) // 2):
            total += _TAPS[tap] * (even[i + tap] + even[i + _REACH - tap])
        halved[i] = total
    return halved
