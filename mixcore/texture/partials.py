"""How tones hold, waver and slide, from a spectrogram fine enough to show their partials."""

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.compiled import compiled
from mixcore.matrices import log_covariance
from mixcore.texture.fine_spectrum import (
    OCTAVES,
    FineSpectrum,
    band_means,
    bands,
    edge_bins,
    octave_products,
)
from mixcore.texture.statistics import average, soft_log, spread, standardized

_SPECTRUM_EDGES = 20, 45, 65, 90, 125, 180, 250, 350, 500, 700, 1000, 1400, 2000, 2800, 4000, 5000
_FLATNESS_EDGES = 30, *np.geomspace(110, 5000, 11)
_SUSTAIN_LAGS = np.array([0, 2, 3, 5, 8, 14])


def describe(spectrum: FineSpectrum) -> dict[str, Floats]:
    ripple = spectrum.ripple
    energy = np.sqrt(octave_products(ripple, ripple) + 1e-4)
    held = {lag: octave_products(ripple[lag:], ripple[:-lag]) for lag in (2, 6)}
    likeness = [product / (energy[lag:] * energy[:-lag]) for lag, product in held.items()]
    levels = np.log(band_means(spectrum.power))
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
    log_mean = np.log(band_means(spectrum.power, _FLATNESS_EDGES))
    peakiness = np.maximum(log_mean - band_means(spectrum.log_power, _FLATNESS_EDGES), 0)
    return soft_log(np.array([average(peakiness), spread(peakiness)]))


def _sustain(ripple: Floats) -> Floats:
    """How much of the passing partials is still there after 46 to 325 ms."""
    lagged = _lagged_covariances(ripple, average(ripple), _SUSTAIN_LAGS) @ bands(OCTAVES)
    return np.sqrt(np.maximum(lagged[1:] / (lagged[0] + 1e-4) + 0.1, 0))


def _deciles(series: Floats) -> Floats:
    """The first, fifth and ninth of each column."""
    return np.sort(series, axis=0)[[len(series) * tenth // 10 for tenth in (1, 5, 9)]]


def _glide(ripple: Floats, lag: int) -> Floats:
    """Vibrato, bends and speech: a partial that moves changes in step with its slope."""
    return _slope_correlations(ripple[:-lag], ripple[lag:], edge_bins(OCTAVES))


def _glide_pattern(glide: Floats) -> Floats:
    """Which way the partials lean, whether the bands move together, and whether moves last."""
    unit = standardized(glide)
    across_bands, across_time = unit[:, 1:] * unit[:, :-1], unit[2:] * unit[:-2]
    return np.concatenate([5 * average(glide), average(across_bands), average(across_time)])


def _tone_covariance(series: Floats) -> Floats:
    """How tonality and level go together across the bands."""
    unit = standardized(series)
    return log_covariance(unit.T @ unit / len(unit))


@compiled
def _lagged_covariances(series: Floats, means: Floats, lags: Ints) -> Floats:
    """Of each column with itself, shape (lags, columns)."""
    sums = np.zeros((len(lags), series.shape[1]), np.float32)
    for frame in range(len(series)):
        for row, lag in enumerate(lags):
            if lag <= frame:
                now, then = series[frame], series[frame - lag]
                for i in range(len(means)):
                    sums[row, i] += (now[i] - means[i]) * (then[i] - means[i])
    return sums / (len(series) - lags).reshape(-1, 1)


@compiled
def _slope_correlations(before: Floats, after: Floats, edges: Ints) -> Floats:
    """In each frame and band, how the step in time correlates with the slope in frequency."""
    result = np.empty((len(before), len(edges) - 1), np.float32)
    slopes, steps = np.zeros(before.shape[1], np.float32), np.zeros(before.shape[1], np.float32)
    for frame in range(len(before)):
        old, new = before[frame], after[frame]
        for i in range(len(old) - 2):
            slopes[i + 1] = old[i + 2] + new[i + 2] - old[i] - new[i]
            steps[i + 1] = new[i + 1] - old[i + 1]
        for band in range(len(edges) - 1):
            slope, step = (
                slopes[edges[band] : edges[band + 1]],
                steps[edges[band] : edges[band + 1]],
            )
            both = slope_power = step_power = np.float32(0)
            for i in range(len(slope)):
                both += slope[i] * step[i]
                slope_power += slope[i] * slope[i]
                step_power += step[i] * step[i]
            result[frame, band] = both / np.sqrt(slope_power * step_power + 1e-6 * len(slope) ** 2)
    return result
