"""The small tools that the texture statistics share. Time runs along the first axis."""

from functools import cache, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from mixcore.arrays import Floats
from mixcore.features import HOP_LENGTH, SAMPLE_RATE

FRAME_RATE = SAMPLE_RATE / HOP_LENGTH
_MODULATION_LENGTH = 1_024


def soft_log(values: Floats, floor: float = 1e-3) -> Floats:
    """A logarithm that levels off at `floor`, where only noise is left."""
    return np.log(values + floor)


def change(series: Floats, lag: int) -> Floats:
    return series[lag:] - series[:-lag]


def average(series: Floats) -> Floats:
    """Each column's mean. BLAS takes it several times faster than `mean` does."""
    return _equal_weights(len(series)) @ series


def centered(series: Floats) -> Floats:
    return series - average(series)


def spread(series: Floats) -> Floats:
    """Each column's standard deviation."""
    return np.sqrt(average(centered(series) ** 2))


def standardized(series: Floats) -> Floats:
    return centered(series) / (spread(series) + 1e-4)


def pooled(series: Floats, count: int) -> Floats:
    """The means of `count` equal runs of columns."""
    width = series.shape[1]
    return series @ run_means(tuple(range(0, width + 1, width // count)), width)


@cache
def run_means(edges: tuple[int, ...], width: int) -> Floats:
    """The matrix that averages `width` columns between each two edges."""
    columns = np.arange(width)[:, None]
    inside = (columns >= edges[:-1]) & (columns < edges[1:])
    return (inside / inside.sum(axis=0)).astype(np.float32)


def at_lags(recurrence: Floats, lags: Floats) -> Floats:
    """Interpolate along the last axis, far quicker than np.interp, which searches."""
    whole = lags.astype(int)
    return recurrence.take(whole, -1) + np.diff(recurrence).take(whole, -1) * (lags - whole)


def modulation_power(series: Floats) -> Floats:
    """The power spectrum of each column's movement, shape (rates, columns)."""
    tapered = centered(series).T * _taper(len(series))
    return np.abs(fft.rfft(tapered, _MODULATION_LENGTH)).T ** 2


@cache
def rate_filters(lowest: float, highest: float, count: int) -> Floats:
    """Averages over `modulation_power` at rates spaced geometrically, in Hz."""
    step = (highest / lowest) ** (1 / (count - 1))
    corners = sliding_window_view(lowest * step ** np.arange(-1, count + 1), 3)
    rates = fft.rfftfreq(_MODULATION_LENGTH, 1 / FRAME_RATE)
    triangles = np.stack([np.interp(rates, at, [0, 1, 0]) for at in corners])
    return (triangles / triangles.sum(axis=1, keepdims=True)).astype(np.float32)


@lru_cache
def _equal_weights(length: int) -> Floats:
    return np.full(length, 1 / length, np.float32)


@lru_cache
def _taper(length: int) -> Floats:
    return np.sqrt(np.hanning(length) / length).astype(np.float32)
