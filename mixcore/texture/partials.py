"""How tones hold, waver and slide, from a spectrogram fine enough to show their partials."""

import numpy as np

from mixcore.arrays import Floats
from mixcore.matrices import log_covariance
from mixcore.texture.fine_spectrum import OCTAVES, FineSpectrum, bands
from mixcore.texture.statistics import average, centered, soft_log, spread, standardized

_SPECTRUM_EDGES = 20, 45, 65, 90, 125, 180, 250, 350, 500, 700, 1000, 1400, 2000, 2800, 4000, 5000
_FLATNESS_EDGES = 30, *np.geomspace(110, 5000, 11)


def describe(spectrum: FineSpectrum) -> dict[str, Floats]:
    ripple = spectrum.ripple
    energy = np.sqrt((ripple * ripple) @ bands(OCTAVES) + 1e-4)
    held = {lag: (ripple[lag:] * ripple[:-lag]) @ bands(OCTAVES) for lag in (2, 6)}
    likeness = [product / (energy[lag:] * energy[:-lag]) for lag, product in held.items()]
    levels = np.log(spectrum.power @ bands(OCTAVES))
    glides = [_glide(ripple, lag) for lag in (1, 2)]
    return {
        "spectrum": average(spectrum.log_power) @ bands(_SPECTRUM_EDGES),
        "flatness": _flatness(spectrum),
        "sustain": _sustain(ripple),
        "steadiness": np.array([_deciles(series) for series in likeness]),
        "glide_depth": soft_log(np.array([spread(glide) for glide in glides]), 0.03),
        "glide_pattern": np.array([_glide_pattern(glide) for glide in glides]),
        "tone_covariance": _tone_covariance(np.column_stack([held[2], levels[1:-1]])),
    }


def _flatness(spectrum: FineSpectrum) -> Floats:
    """How far each band is from noise, and how much that varies."""
    means = bands(_FLATNESS_EDGES)
    peakiness = np.maximum(np.log(spectrum.power @ means) - spectrum.log_power @ means, 0)
    return soft_log(np.array([average(peakiness), spread(peakiness)]))


def _sustain(ripple: Floats) -> Floats:
    """How much of the passing partials is still there after 46 to 325 ms."""
    passing = centered(ripple)
    lagged = [
        np.einsum("tf,tf->f", passing[lag:], passing[: len(passing) - lag]) / (len(passing) - lag)
        for lag in (0, 2, 3, 5, 8, 14)
    ] @ bands(OCTAVES)
    return np.sqrt(np.maximum(lagged[1:] / (lagged[0] + 1e-4) + 0.1, 0))


def _deciles(series: Floats) -> Floats:
    """The first, fifth and ninth of each column."""
    return np.sort(series, axis=0)[[len(series) * tenth // 10 for tenth in (1, 5, 9)]]


def _glide(ripple: Floats, lag: int) -> Floats:
    """Vibrato, bends and speech: a partial that moves changes in step with its slope."""
    means = bands(OCTAVES)[1:-1]
    both = ripple[lag:] + ripple[:-lag]
    slope, step = both[:, 2:] - both[:, :-2], ripple[lag:, 1:-1] - ripple[:-lag, 1:-1]
    scale = np.sqrt(((slope * slope) @ means) * ((step * step) @ means) + 1e-6)
    return (slope * step) @ means / scale


def _glide_pattern(glide: Floats) -> Floats:
    """Which way the partials lean, whether the bands move together, and whether moves last."""
    unit = standardized(glide)
    across_bands, across_time = unit[:, 1:] * unit[:, :-1], unit[2:] * unit[:-2]
    return np.concatenate([5 * average(glide), average(across_bands), average(across_time)])


def _tone_covariance(series: Floats) -> Floats:
    """How tonality and level go together across the bands."""
    unit = standardized(series)
    return log_covariance(unit.T @ unit / len(unit))
