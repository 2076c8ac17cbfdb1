"""A spectrogram with long frames, split into its envelope and the partials on top of it."""

from functools import cache

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.compiled import compiled, compiled_part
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
        self.ripple = _ripple(self.log_power)
        self.peaks = _peaks(self.power)


@cache
def bands(edges: tuple[float, ...]) -> Floats:
    """The matrix that averages the bins between each two edges, in Hz."""
    return run_means(tuple(edge_bins(edges)), len(FREQUENCIES))


@cache
def edge_bins(edges: tuple[float, ...]) -> Ints:
    return np.searchsorted(FREQUENCIES, edges)


def band_means(spectra: Floats, edges: tuple[float, ...] = OCTAVES) -> Floats:
    """`spectra @ bands(edges)`, which BLAS is slow at for so few bands."""
    return _band_products(spectra, None, edge_bins(edges))


def octave_products(a: Floats, b: Floats) -> Floats:
    """The mean of a * b in each frame and octave."""
    return _band_products(a, b, edge_bins(OCTAVES))


@compiled
def _band_products(a: Floats, b: Floats | None, edges: Ints) -> Floats:
    result = np.empty((len(a), len(edges) - 1), np.float32)
    for frame in range(len(a)):
        for band in range(len(edges) - 1):
            low, high = np.uint64(edges[band]), np.uint64(edges[band + 1])
            total = np.float32(0)
            for i in range(low, high):
                total += a[frame, i] if b is None else a[frame, i] * b[frame, i]
            result[frame, band] = total / np.float32(high - low)
    return result


@compiled
def _ripple(log_power: Floats) -> Floats:
    ripple = np.empty_like(log_power)
    mirrored = np.empty(log_power.shape[1] + _ENVELOPE_BINS - 1, np.float32)
    for frame in range(len(ripple)):
        _subtract_envelope(log_power[frame], mirrored, ripple[frame])
    return ripple


@compiled
def _peaks(power: Floats) -> Floats:
    """How far the fourth root of the power is above its envelope."""
    peaks = np.empty_like(power)
    mirrored = np.empty(power.shape[1] + _ENVELOPE_BINS - 1, np.float32)
    for frame in range(len(peaks)):
        row = peaks[frame]
        for i in range(len(row)):
            row[i] = np.sqrt(np.sqrt(power[frame, i]))
        _subtract_envelope(row, mirrored, row)
        for i in range(len(row)):
            row[i] = max(row[i], np.float32(0))
    return peaks


@compiled_part
def _subtract_envelope(spectrum: Floats, mirrored: Floats, result: Floats) -> None:
    """The envelope is a moving average, which scipy's filter takes without vector instructions."""
    bins, reach = len(spectrum), _ENVELOPE_BINS // 2
    for i in range(bins):
        mirrored[reach + i] = spectrum[i]
    for i in range(reach):
        mirrored[reach - 1 - i] = spectrum[i]
        mirrored[reach + bins + i] = spectrum[bins - 1 - i]
    for i in range(bins):
        total = np.float32(0)
        for offset in range(_ENVELOPE_BINS):
            total += mirrored[i + offset]
        result[i] = mirrored[reach + i] - total * np.float32(1 / _ENVELOPE_BINS)
