"""An open music file: its fingerprint, and which parts of it are analysed."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from hashlib import blake2b
from itertools import chain, islice

import numpy as np

from mixcore.arrays import Floats
from mixcore.audio import hiss, silence
from mixcore.audio.decoder import Decoder
from mixcore.audio.mono import first_samples, regroup, to_mono
from mixcore.errors import AudioError
from mixcore.features import SAMPLE_RATE
from mixcore.model import Fingerprint

BLOCK_SECONDS = 10.0
MIN_SECONDS = 1.0
# This share of a track at each end is left out where possible, as it holds the fades.
MARGIN = 0.1
# Where the fingerprint listens, as shares of the track. Changing them makes every model stale.
PROBES = np.array([0.15, 0.5, 0.85])
PROBE_SECONDS = 0.3
# A block is decoded in this many chunks, with a little extra for the resampler's delay.
CHUNKS = 8
DELAY_SECONDS = 0.1
# A hidden track fits on a CD, and it would take long to search a night of recorded rain.
MAX_HISS_SEARCH_SECONDS = 80 * 60
# In a longer track, minutes of hiss could lie between the probes.
WELL_PROBED_SECONDS = 6 * 60
_NO_SOUND = np.zeros(0, np.float32)


class Recording:
    """Three short probes give the fingerprint and the level. Few files need a full survey."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        if decoder.duration < MIN_SECONDS:
            raise AudioError("shorter than a second")
        starts = PROBES * (decoder.duration - PROBE_SECONDS)
        probes = self._probe(starts)
        heard = _levels(probes)
        self._faint_starts = starts[heard < hiss.LOUDEST]
        self._threshold = float(np.median(heard)) + silence.SILENT
        self._is_plain = np.median(heard) > silence.QUIET and heard.min() > self._threshold
        if heard.max() < silence.QUIET:
            probes = self._probe(self._sounding[(PROBES * len(self._sounding)).astype(int)])
        self.fingerprint = Fingerprint(round(decoder.duration, 2), _digest(probes))

    def blocks(self, seconds: float | None) -> Iterator[Floats]:
        """Blocks of mono sound that are spread over the track and total `seconds` or more.

        None, or a track with no more sound than that, gives all the sound in order.
        """
        length = self._decoder.duration
        if not self._is_plain or self._spans != hiss.WHOLE_TRACK:
            length = len(self._music) * silence.CELL_SECONDS
        count = math.ceil(min(seconds or length, length) / BLOCK_SECONDS)
        if length < count * BLOCK_SECONDS + MIN_SECONDS:
            # The limit ends a decoder that goes round in circles, which no timeout would catch.
            blocks = _join_short_end(islice(self._blocks_from(0), 2 * count + 1))
        else:
            blocks = self._spread_blocks(count, length)
        found = False
        for block in blocks:
            if len(block) >= MIN_SECONDS * SAMPLE_RATE:
                found = True
                yield block
        if not found:
            raise AudioError("less than a second of sound")

    def _spread_blocks(self, count: int, length: float) -> Iterator[Floats]:
        """Blocks spread over the track, or over its `length` of sound if much of it has none."""
        if length > (1 - MARGIN) * self._decoder.duration:
            starts = _spread(count, self._decoder.duration)
        else:
            starts = self._music[(_spread(count, length) / silence.CELL_SECONDS).astype(int)]
        missing = 0
        for start in starts:
            block = next(self._blocks_from(start), _NO_SOUND)
            if len(block) < _block_length():
                missing += 1
            yield block
        # The sound may run out before the last blocks do.
        yield from islice(self._blocks_from(0), missing)

    def _blocks_from(self, start: float) -> Iterator[Floats]:
        spans = (self._read(max(first, start), end) for first, end in self._spans if end > start)
        pieces = regroup(chain.from_iterable(spans), _block_length())
        sound = (silence.without_silence(piece, self._threshold) for piece in pieces)
        return regroup(sound, _block_length())

    def _read(self, start: float, end: float, *, exact: bool = False) -> Iterator[Floats]:
        chunks = self._decoder.read(start, (BLOCK_SECONDS + DELAY_SECONDS) / CHUNKS)
        return first_samples(to_mono(chunks, exact=exact), (end - start) * SAMPLE_RATE)

    def _probe(self, starts: Floats) -> list[Floats]:
        """One cell of sound from each start, filled up with silence where there is none."""
        probes = []
        for start in starts:
            chunk = islice(self._decoder.read(start, PROBE_SECONDS), 1)
            sound = to_mono(chunk, exact=True)
            padded = np.concatenate([*sound, np.zeros(silence.CELL_LENGTH, np.float32)])
            probes.append(padded[: silence.CELL_LENGTH])
        return probes

    @cached_property
    def _spans(self) -> list[hiss.Span]:
        """The track without its long runs of hiss. Only a probe that hits hiss starts a survey."""
        duration, starts = self._decoder.duration, self._faint_starts
        if not hiss.MIN_HISS_SECONDS + hiss.MIN_MUSIC_SECONDS < duration < MAX_HISS_SEARCH_SECONDS:
            return hiss.WHOLE_TRACK
        if duration > WELL_PROBED_SECONDS:
            more = _spread(len(PROBES), duration)[[0, -1]] + BLOCK_SECONDS / 2
            starts = np.append(starts, more[_levels(self._probe(more)) < hiss.LOUDEST])
        for start in starts:
            sample = np.concatenate([_NO_SOUND, *self._read(start, start + hiss.SAMPLE_SECONDS)])
            if hiss.is_hiss(sample):
                return hiss.spans_between(self._survey, sample)
        return hiss.WHOLE_TRACK

    @cached_property
    def _music(self) -> Floats:
        """The start times of the cells that are neither silence nor hiss."""
        times = self._sounding
        return np.concatenate(
            [times[(first <= times) & (times < end)] for first, end in self._spans]
        )

    @cached_property
    def _survey(self) -> Floats:
        """The level of every cell, for which the whole file is decoded."""
        pieces = regroup(self._read(0, math.inf, exact=True), 40 * silence.CELL_LENGTH)
        return np.concatenate([np.zeros(0), *map(silence.levels, pieces)])

    @cached_property
    def _sounding(self) -> Floats:
        """The start times of the cells that are not silence. This also settles the threshold."""
        levels = self._survey
        if not len(levels):
            raise AudioError("none of its audio can be decoded")
        self._threshold = silence.threshold(levels)
        sounding = levels > self._threshold
        if not sounding.any():
            raise AudioError("silent")
        if sounding.sum() * silence.CELL_LENGTH < MIN_SECONDS * SAMPLE_RATE:
            raise AudioError("less than a second of sound")
        return np.flatnonzero(silence.with_pauses(sounding)) * silence.CELL_SECONDS


def _levels(probes: list[Floats]) -> Floats:
    return np.array([silence.levels(probe)[0] for probe in probes])


def _block_length() -> int:
    return round(BLOCK_SECONDS * SAMPLE_RATE)


def _spread(count: int, length: float) -> Floats:
    """The starts of blocks in the middles of equal parts of the track within its margins."""
    span = max((1 - 2 * MARGIN) * length, count * BLOCK_SECONDS)
    middles = (length - span) / 2 + (np.arange(count) + 0.5) * span / count
    return middles - BLOCK_SECONDS / 2


def _join_short_end(blocks: Iterable[Floats]) -> Iterator[Floats]:
    held = _NO_SOUND
    for block in blocks:
        if len(block) < len(held) / 2:
            held = np.concatenate([held, block])
        else:
            yield held
            held = block
    yield held


def _digest(probes: list[Floats]) -> bytes:
    """Hash loudness and brightness over time, coarsely enough for all processors to agree."""
    parts = np.reshape(probes, (-1, silence.CELL_LENGTH // 4)).astype(np.float64)
    powers = np.stack([parts.var(axis=1), np.diff(parts).var(axis=1)])
    steps = np.round(10 * silence.decibels(powers)).astype("<i2")
    return blake2b(steps.tobytes(), digest_size=8).digest()
