"""An open music file: its fingerprint, and which parts of it are analysed."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from hashlib import blake2b
from itertools import islice

import numpy as np

from mixcore.arrays import Floats
from mixcore.audio import silence
from mixcore.audio.decoder import Decoder
from mixcore.audio.mono import regroup, to_mono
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


class Recording:
    """Three short probes give the fingerprint and the level. Few files need a full survey."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        if decoder.duration < MIN_SECONDS:
            raise AudioError("shorter than a second")
        probes = self._probe(PROBES * (decoder.duration - PROBE_SECONDS))
        heard = np.array([silence.levels(probe)[0] for probe in probes])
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
        if not self._is_plain:
            length = len(self._sounding) * silence.CELL_SECONDS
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
        """Blocks spread over the track, or over its `length` of sound if much of it is silent."""
        if length > (1 - MARGIN) * self._decoder.duration:
            starts = _spread(count, self._decoder.duration)
        else:
            starts = self._sounding[(_spread(count, length) / silence.CELL_SECONDS).astype(int)]
        missing = 0
        for start in starts:
            block = next(self._blocks_from(start), np.zeros(0, np.float32))
            if len(block) < _block_length():
                missing += 1
            yield block
        # The sound may run out before the last blocks do.
        yield from islice(self._blocks_from(0), missing)

    def _blocks_from(self, start: float) -> Iterator[Floats]:
        pieces = self._pieces_from(start, _block_length())
        sound = (silence.without_silence(piece, self._threshold) for piece in pieces)
        return regroup(sound, _block_length())

    def _pieces_from(self, start: float, length: int) -> Iterator[Floats]:
        chunks = self._decoder.read(start, (BLOCK_SECONDS + DELAY_SECONDS) / CHUNKS)
        return regroup(to_mono(chunks), length)

    def _probe(self, starts: Floats) -> list[Floats]:
        """One cell of sound from each start, filled up with silence where there is none."""
        probes = []
        for start in starts:
            chunk = islice(self._decoder.read(start, PROBE_SECONDS), 1)
            padded = np.concatenate([*to_mono(chunk), np.zeros(silence.CELL_LENGTH, np.float32)])
            probes.append(padded[: silence.CELL_LENGTH])
        return probes

    @cached_property
    def _sounding(self) -> Floats:
        """Survey the whole file for the start times of its cells of music, and its threshold."""
        pieces = self._pieces_from(0, 40 * silence.CELL_LENGTH)
        levels = np.concatenate([np.zeros(0), *map(silence.levels, pieces)])
        if not len(levels):
            raise AudioError("none of its audio can be decoded")
        self._threshold = silence.threshold(levels)
        sounding = levels > self._threshold
        if not sounding.any():
            raise AudioError("silent")
        if sounding.sum() * silence.CELL_LENGTH < MIN_SECONDS * SAMPLE_RATE:
            raise AudioError("less than a second of sound")
        return np.flatnonzero(silence.with_pauses(sounding)) * silence.CELL_SECONDS


def _block_length() -> int:
    return round(BLOCK_SECONDS * SAMPLE_RATE)


def _spread(count: int, length: float) -> Floats:
    """The starts of blocks in the middles of equal parts of the track within its margins."""
    span = max((1 - 2 * MARGIN) * length, count * BLOCK_SECONDS)
    middles = (length - span) / 2 + (np.arange(count) + 0.5) * span / count
    return middles - BLOCK_SECONDS / 2


def _join_short_end(blocks: Iterable[Floats]) -> Iterator[Floats]:
    held = np.zeros(0, np.float32)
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
