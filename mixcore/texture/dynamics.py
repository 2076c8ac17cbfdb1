"""How levels and spectral shape change, from log mel bands of shape (frames, N_MELS)."""

import numpy as np

from mixcore.arrays import Floats
from mixcore.features import N_MELS, cepstrum
from mixcore.matrices import log_covariance
from mixcore.texture.statistics import (
    average,
    centered,
    change,
    modulation_power,
    pooled,
    rate_filters,
    soft_log,
    standardized,
)


def describe(log_bands: Floats) -> dict[str, Floats]:
    coefficients = cepstrum(log_bands)
    power = modulation_power(np.column_stack([log_bands, coefficients]))
    steps = centered(change(pooled(log_bands, 12), 3))
    return {
        "band_modulation": soft_log(pooled(rate_filters(0.5, 32, 11) @ power[:, :N_MELS], 6), 1e-4),
        "cepstral_modulation": _cepstral_modulation(power[:, N_MELS:]),
        "burstiness": _burstiness(coefficients),
        "change_covariance": log_covariance(steps.T @ steps / len(steps)),
        "change_skew": _change_skew(pooled(log_bands, 9)),
    }


def _cepstral_modulation(power: Floats) -> Floats:
    """How fast coarse and fine ripples of the spectrum move."""
    by_scale = np.add.reduceat(rate_filters(0.5, 32, 8) @ power, [0, 1, 2, 3, 5, 8, 12, 18, 26], 1)
    return soft_log(by_scale, 1e-4)


def _burstiness(coefficients: Floats) -> Floats:
    """The rates at which the amount of change itself comes and goes."""
    steps = change(coefficients[:, :16], 2) ** 2
    activity = np.sqrt(np.add.reduceat(steps, [0, 1, 3, 7], axis=1))
    relative = activity / (average(activity) + 1e-4)
    return soft_log(rate_filters(0.5, 16, 8) @ modulation_power(relative), 1e-4)


def _change_skew(bands: Floats) -> Floats:
    """Positive where sounds start suddenly and fade slowly."""
    steps = [standardized(change(bands, lag)) for lag in (1, 4, 16)]
    return np.arcsinh([2 * average(step * step * step) for step in steps])
