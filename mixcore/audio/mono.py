"""From decoded chunks of any kind to finite mono sound at the analysis rate."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from mixcore.arrays import Floats
from mixcore.audio.decoder import Chunk
from mixcore.errors import AudioError
from mixcore.features import SAMPLE_RATE

MIN_RATE = 1_000
# Floating-point files may go over full scale. A sample this far over is a spike, unless it is
# within MAX_CREST of the typical one: some files hold floats on the scale of 16-bit integers.
MAX_AMPLITUDE = 16.0
MAX_CREST = 100.0
# A mix with less than this share of its channels' power has cancelled out.
CANCELLED = 0.01


def to_mono(chunks: Iterable[Chunk]) -> Iterator[Floats]:
    """Mix and resample, in that order, which halves the resampler's work."""
    for rate, run in groupby(chunks, key=lambda chunk: chunk.rate):
        if rate < MIN_RATE:
            raise AudioError(f"a sample rate of {rate} Hz is too low for music")
        resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
        for chunk in run:
            yield resampler.resample_chunk(_mix(_to_float(chunk.samples)))
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def regroup(pieces: Iterable[Floats], length: int) -> Iterator[Floats]:
    """The same samples in pieces of `length`, of which only the last may be shorter."""
    held: list[Floats] = []
    count = 0
    for piece in pieces:
        held.append(piece)
        count += len(piece)
        while count >= length:
            joined = np.concatenate(held)
            yield joined[:length]
            held, count = [joined[length:]], count - length
    if count:
        yield np.concatenate(held)


def first_samples(pieces: Iterable[Floats], count: float) -> Iterator[Floats]:
    """The pieces up to a total of `count` samples, which may be infinite."""
    for piece in pieces:
        if len(piece) >= count:
            yield piece[: round(count)]
            return
        count -= len(piece)
        yield piece


def _to_float(samples: NDArray[Any]) -> Floats:
    """Scale integers to between -1 and 1. In floats, cut spikes and what is not a number."""
    if samples.dtype.kind == "f":
        if not -MAX_AMPLITUDE <= samples.min() <= samples.max() <= MAX_AMPLITUDE:
            samples = np.where(np.isfinite(samples), samples, 0)
            typical = float(np.median(np.abs(samples).clip(max=2**15)))
            limit = max(MAX_AMPLITUDE, MAX_CREST * typical)
            samples = samples.clip(-limit, limit)
        return samples.astype(np.float32, order="C", copy=False)
    scaled = samples.astype(np.float32, order="C")
    scaled *= 2.0 ** (1 - 8 * samples.itemsize)
    return scaled - 1 if samples.dtype.kind == "u" else scaled


def _mix(channels: Floats) -> Floats:
    """The mean of the channels, or the loudest one where they cancel."""
    if len(channels) == 1:
        return channels[0]
    mean = np.full(len(channels), 1 / len(channels), np.float32) @ channels
    powers = np.vecdot(channels, channels)
    return channels[powers.argmax()] if mean @ mean < CANCELLED * powers.mean() else mean
