"""Per-frame features of mono sound: MFCCs, zero-crossing rate and spectral centroid."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from mixcore.arrays import Floats
from mixcore.fourier import frame_powers

SAMPLE_RATE = 22_050
FRAME_LENGTH = 512
HOP_LENGTH = 256
N_MELS = 36
N_MFCC = 20
# Encoders cut the spectrum somewhere above this, and that is not music.
MAX_FREQUENCY = 7_600.0
MEL_BINS = int(MAX_FREQUENCY / SAMPLE_RATE * FRAME_LENGTH) + 1
# Bands this far below the block's mean power hold more of the codec than of the music.
POWER_FLOOR = 1e-6


def power_spectrogram(
    samples: Floats,
    *,
    frame_length: int = FRAME_LENGTH,
    hop_length: int = HOP_LENGTH,
    bins: int | None = None,
) -> Floats:
    """Hann-windowed power spectra, shape (frames, bins), by default up to half the sample rate."""
    return frame_powers(samples, _hann(frame_length), hop_length, bins or frame_length // 2 + 1)


def log_mel(power: Floats) -> Floats:
    """Natural log of mel-band power, shape (frames, N_MELS)."""
    bands = power[:, :MEL_BINS] @ mel_filters()[:MEL_BINS]
    return np.log(bands + POWER_FLOOR * bands.mean() + np.finfo(np.float32).tiny)


def cepstrum(log_bands: Floats) -> Floats:
    """The orthonormal cosine transform of each frame, shape (frames, N_MELS)."""
    return log_bands @ _cosine_basis()


def mfcc(log_bands: Floats) -> Floats:
    """Cepstral coefficients 1 to 20, shape (frames, N_MFCC). Coefficient 0 is the level."""
    return cepstrum(log_bands)[:, 1 : N_MFCC + 1]


def zero_crossing_rate(samples: Floats) -> Floats:
    """Balkema's equation 1, per frame."""
    steps = np.abs(np.diff(np.sign(samples)))
    frames = sliding_window_view(steps, FRAME_LENGTH - 1)[::HOP_LENGTH]
    return frames.sum(axis=1) * (SAMPLE_RATE / FRAME_LENGTH)


def spectral_centroid(power: Floats) -> Floats:
    """Balkema's equation 2, per frame, in bins."""
    total = np.maximum(power.sum(axis=1), np.finfo(np.float32).tiny)
    return power @ np.arange(power.shape[1], dtype=np.float32) / total


@cache
def mel_filters() -> Floats:
    """Triangles of height 1, even on the scale of Balkema's equation 3; shape (bins, N_MELS)."""
    top = 2595 * np.log10(1 + MAX_FREQUENCY / 700)
    corners = 700 * (10 ** (np.linspace(0, top, N_MELS + 2) / 2595) - 1)
    frequencies = fft.rfftfreq(FRAME_LENGTH, 1 / SAMPLE_RATE)
    triangles = [np.interp(frequencies, at, [0, 1, 0]) for at in sliding_window_view(corners, 3)]
    return np.stack(triangles, axis=1).astype(np.float32)


@cache
def _hann(length: int) -> Floats:
    return np.hanning(length + 1)[:-1].astype(np.float32)


@cache
def _cosine_basis() -> Floats:
    return fft.dct(np.eye(N_MELS, dtype=np.float32), norm="ortho")
