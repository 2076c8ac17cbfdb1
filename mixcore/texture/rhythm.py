"""Onsets and how they recur, from log mel bands of shape (frames, N_MELS)."""

import numpy as np
from scipy import fft, ndimage

from mixcore.arrays import Floats
from mixcore.features import N_MELS
from mixcore.texture.statistics import (
    at_lags,
    average,
    change,
    modulation_power,
    pooled,
    rate_filters,
    run_means,
    soft_log,
    standardized,
)

# Bass drum and bass; voices and chords; cymbals.
_REGISTERS = 0, 3, 22, N_MELS
_LAGS = np.arange(400)
# A block of up to 15 s fits, with room for the lags.
_TRANSFORM_LENGTH = 1_728
# Beat lengths in frames, from 172 down to 57 beats a minute, and how readily each is heard.
_BEATS = np.arange(30, 90, 0.25)
_BEAT_PRIOR = np.exp(-0.5 * (np.log2(_BEATS / 45) / 1.2) ** 2)
_BEAT_MULTIPLES = np.array([1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 1, 3 / 2, 2, 3, 4])
# How much recurrence at each multiple speaks for the beat.
_BEAT_VOTES = np.isin(_BEAT_MULTIPLES, [1 / 2, 1, 2, 4]) / 4
_LOG_LAGS = np.geomspace(6, _LAGS[-1] - 1e-6, 256)


def describe(log_bands: Floats) -> dict[str, Floats]:
    loudness = np.exp(0.25 * (log_bands - log_bands.mean()))
    onsets = np.maximum(change(loudness, 2), 0)
    recurrence = _autocorrelation(onsets @ run_means(_REGISTERS, N_MELS))
    return {
        "attack_shape": _attack_shape(pooled(loudness, 6), pooled(onsets, 6)),
        "meter": _meter(recurrence),
        "pulse_spectrum": _pulse_spectrum(pooled(loudness, 3)),
        "rhythm_pattern": _scale_transform(recurrence),
    }


def _autocorrelation(onsets: Floats) -> Floats:
    """Shape (registers, lags), with slow drifts removed."""
    accents = standardized(onsets - ndimage.uniform_filter1d(onsets, 43, axis=0))
    power = np.abs(fft.rfft(accents.T, _TRANSFORM_LENGTH)) ** 2
    return fft.irfft(power)[:, : len(_LAGS)] / np.maximum(len(onsets) - _LAGS, 50)


def _attack_shape(loudness: Floats, onsets: Floats) -> Floats:
    """The mean loudness shortly before and after an onset."""
    strength = onsets[8:-18] ** 2 + 1e-8
    relative = loudness[2:] / average(loudness)
    around = [relative[8 + lag :][: len(strength)] for lag in (-8, -4, 0, 2, 5, 10, 18)]
    return soft_log(np.array([average(strength * part) for part in around]) / average(strength))


def _meter(recurrence: Floats) -> Floats:
    """The beat's length, and how onsets recur at its fractions and multiples."""
    found = at_lags(recurrence, _BEATS[:, None] * _BEAT_MULTIPLES)
    salience = found.mean(axis=0) @ _BEAT_VOTES * _BEAT_PRIOR
    # A soft choice, so that a faint change of the sound cannot flip the beat.
    weights = np.exp(60 * (salience - salience.max()))
    weights /= weights.sum()
    return np.append(weights @ found, weights @ np.log2(_BEATS / 45))


def _pulse_spectrum(loudness: Floats) -> Floats:
    """Which rates between 48 and 720 a minute carry the pulse."""
    power = rate_filters(0.8, 12, 24) @ modulation_power(loudness / average(loudness))
    return soft_log(power / (average(power) + 1e-8), 1e-2)


def _scale_transform(recurrence: Floats) -> Floats:
    """The pattern of recurrences whatever the tempo: on a log axis, tempo is only a shift."""
    warped = at_lags(recurrence, _LOG_LAGS) * np.sqrt(_LOG_LAGS)
    return soft_log(pooled(np.abs(fft.rfft(warped))[:, :64], 16), 0.5)
