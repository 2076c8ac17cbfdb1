"""From decoded chunks of any kind to finite mono sound at the analysis rate."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from mixcore.arrays import Floats
from mixcore.audio.decoder import Chunk
from mixcore.audio.halving import Halver
from mixcore.compiled import compiled
from mixcore.errors import AudioError
from mixcore.features import SAMPLE_RATE

MIN_RATE = 1_000
# Floating-point files may go over full scale. A sample this far over is a spike, unless it is
# within MAX_CREST of the typical one: some files hold floats on the scale of 16-bit integers.
MAX_AMPLITUDE = 16.0
MAX_CREST = 100.0
# A mix with less than this share of its channels' power has cancelled out.
CANCELLED = 0.01


def to_mono(chunks: Iterable[Chunk], *, exact: bool) -> Iterator[Floats]:
    """Mix and resample, in that order, which halves the resampler's work.

    Whatever decides a fingerprint must be `exact`. Other sound need only be right up to 8 kHz.
    """
    for rate, run in groupby(chunks, key=lambda chunk: chunk.rate):
        if rate < MIN_RATE:
            raise AudioError(f"a sample rate of {rate} Hz is too low for music")
        halves = rate == 2 * SAMPLE_RATE and not exact
        resampler = Halver() if halves else soxr.ResampleStream(rate, SAMPLE_RATE, 1)
        for chunk in run:
            yield resampler.resample_chunk(_mono(chunk.samples))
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


def _mono(samples: NDArray[Any]) -> Floats:
    """Ordinary stereo is checked and mixed in one pass, in place of six."""
    if samples.dtype.kind != "f":
        samples = _to_float(samples)
    if len(samples) == 2 and samples.dtype == np.float32 and samples.flags.c_contiguous:
        mean, power, channel_power, spikes = _mix_stereo(samples)
        # A sample that is not a number spreads to the powers, and then fails the comparison.
        if not spikes and power >= CANCELLED * channel_power:
            return mean
    return _mix(_to_float(samples))


@compiled
def _mix_stereo(channels: Floats) -> tuple[Floats, np.float32, np.float32, np.float32]:
    """The mean, its power, the channels' mean power and how often they go past MAX_AMPLITUDE."""
    mean = np.empty(channels.shape[1], np.float32)
    limit = np.float32(MAX_AMPLITUDE)
    power = channel_power = spikes = np.float32(0)
    for i in range(len(mean)):
        left, right = channels[0, i], channels[1, i]
        mean[i] = np.float32(0.5) * (left + right)
        power += mean[i] * mean[i]
        channel_power += np.float32(0.5) * (left * left + right * right)
        spikes += np.float32((abs(left) > limit) | (abs(right) > limit))
    return mean, power, channel_power, spikes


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
