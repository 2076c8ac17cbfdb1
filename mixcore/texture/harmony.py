"""Tuning and pitch classes, in terms that do not depend on the key."""

from functools import cache

import numpy as np
from scipy import fft

from mixcore.arrays import Floats
from mixcore.texture.fine_spectrum import FREQUENCIES, OCTAVES, FineSpectrum, bands
from mixcore.texture.statistics import average, centered, soft_log

_SEMITONES = 12 * np.log2(np.maximum(FREQUENCIES, 1) / 440)


def describe(spectrum: FineSpectrum) -> dict[str, Floats]:
    return {"tuning": _tuning(spectrum), "harmony": _harmony(spectrum.peaks @ _pitch_classes())}


def _tuning(spectrum: FineSpectrum) -> Floats:
    """How closely the partials keep to one grid of semitones, and how much of them is a drone."""
    energy, resolved = average(spectrum.peaks**2), bands(OCTAVES[2:])
    on_grid = np.abs(energy * np.exp(2j * np.pi * _SEMITONES) @ resolved)
    drone = soft_log(average(spectrum.ripple) ** 2 @ bands(OCTAVES))
    return np.concatenate([on_grid / (energy @ resolved + 1e-9), drone / 4])


def _harmony(chroma: Floats) -> Floats:
    """How strongly each interval shapes the changing chords, and for how long."""
    chords = centered(chroma / (np.linalg.norm(chroma, axis=1, keepdims=True) + 1e-6))
    # A change of key only turns the phases of this transform.
    intervals = fft.rfft(chords)
    strength = average(np.abs(intervals) ** 2) + 1e-6
    lasting = [average((intervals[n:] * intervals[:-n].conj()).real) for n in (3, 8, 16, 32)]
    return np.vstack([soft_log(strength) / 4, lasting / strength])


@cache
def _pitch_classes() -> Floats:
    offsets = (_SEMITONES[:, None] - np.arange(12) + 6) % 12 - 6
    melodic = (FREQUENCIES[:, None] > 130) & (FREQUENCIES[:, None] < 3_000)
    return (np.maximum(1 - np.abs(offsets), 0) * melodic).astype(np.float32)
