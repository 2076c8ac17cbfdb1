"""The network's input: three-second patches of a log mel spectrogram."""

from functools import cache

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from mixcore.arrays import Floats
from mixcore.features import SAMPLE_RATE, power_spectrogram

# From musicnn's configuration.py and extractor.py.
NETWORK_RATE = 16_000
FRAME_LENGTH = 512
HOP_LENGTH = 256
BANDS = 96
PATCH_FRAMES = 187
COMPRESSION = 10_000
# The network hears the level, so each block is brought to this RMS, that of ordinary pop music.
LEVEL = 0.14
# Slaney's mel scale is linear up to KNEE_HERTZ, which is KNEE_MELS, and logarithmic above.
KNEE_HERTZ = 1_000
KNEE_MELS = 15
MELS_PER_LOG = 27 / np.log(6.4)


def patches(samples: Floats) -> Floats:
    """Patches spread evenly over a block, shape (patches, PATCH_FRAMES, BANDS).

    Ten seconds give three. A block that is shorter than a patch is repeated.
    """
    bands = log_bands(samples)
    count = max(1, round(len(bands) / PATCH_FRAMES))
    starts = np.linspace(0, max(0, len(bands) - PATCH_FRAMES), count).astype(int)
    return bands.take(starts[:, None] + np.arange(PATCH_FRAMES), axis=0, mode="wrap")


def log_bands(samples: Floats) -> Floats:
    """The spectrogram of mono sound at SAMPLE_RATE, whatever its level; shape (frames, BANDS)."""
    sound = soxr.resample(samples - samples.mean(), SAMPLE_RATE, NETWORK_RATE)
    sound *= LEVEL / (float(sound.std()) or LEVEL)
    power = power_spectrogram(sound, frame_length=FRAME_LENGTH, hop_length=HOP_LENGTH)
    return np.log10(1 + COMPRESSION * (power @ _mel_filters()))


@cache
def _mel_filters() -> Floats:
    """Triangles of equal area, even on Slaney's scale; shape (bins, BANDS)."""
    top = KNEE_MELS + MELS_PER_LOG * np.log(NETWORK_RATE / 2 / KNEE_HERTZ)
    mels = np.linspace(0, top, BANDS + 2)
    ratios = np.where(mels < KNEE_MELS, mels / KNEE_MELS, np.exp((mels - KNEE_MELS) / MELS_PER_LOG))
    frequencies = np.fft.rfftfreq(FRAME_LENGTH, 1 / NETWORK_RATE)
    triangles = [
        np.interp(frequencies, corners, [0, 2 / np.ptp(corners), 0])
        for corners in sliding_window_view(KNEE_HERTZ * ratios, 3)
    ]
    return np.stack(triangles, axis=1).astype(np.float32)
