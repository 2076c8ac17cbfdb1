"""What tells one recording from another, and its text format, which docs/model-format.md specifies.

A model cannot do that: an instrumental has nearly the model of its song. A signature keeps the
order of events, as contours that follow the level and the shape of the spectrum through each block.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.envelope import Envelope
from mixcore.errors import ModelError
from mixcore.model import Fingerprint

PREFIX = "ts1."
MAX_BLOCKS = 3
CONTOURS = 8
STEP_SECONDS = 0.5
# The deviation of the Gaussian that smooths the contours, in steps. With less, the values between
# the steps could not be restored, and a copy's steps seldom fall on those of its original.
SMOOTHING = 0.8
# In fewer steps, different music could agree by chance.
MIN_STEPS = 6
SUMMARY_LENGTH = 32

_ENVELOPE = Envelope(PREFIX, "signature", max_length=1_000)
_HEADER = struct.Struct(f"<I8s{SUMMARY_LENGTH}s{MAX_BLOCKS}s")
_LEVELS = 15
_SPAN_CODES_PER_OCTAVE = 16
_LEAST_SPAN = 2**-8


@dataclass(frozen=True, slots=True)
class Signature:
    """It stays packed, since most comparisons get no further than the duration and the summary."""

    fingerprint: Fingerprint
    summary: bytes
    """Signed bytes that hardly change when the blocks fall a little elsewhere."""
    blocks: tuple[bytes, ...]

    @classmethod
    def pack(cls, fingerprint: Fingerprint, summary: Floats, contours: Sequence[Floats]) -> Self:
        """`contours` has an array of shape (steps, CONTOURS) for each block."""
        rounded = summary.round().clip(-128, 127).astype(np.int8)
        return cls(fingerprint, rounded.tobytes(), tuple(map(_pack_contours, contours)))

    def contours(self, block: int) -> Floats:
        """Shape (steps, CONTOURS), each about a mean of 0."""
        rows = np.frombuffer(self.blocks[block], np.uint8).reshape(-1, CONTOURS // 2)
        levels = np.hstack([rows[2:] >> 4, rows[2:] & _LEVELS])
        return (levels - levels.mean(axis=0)) * _spans(rows[:2].ravel()) / _LEVELS

    def to_text(self) -> str:
        sizes = bytes(map(len, self.blocks))
        centiseconds = round(100 * self.fingerprint.duration)
        header = _HEADER.pack(centiseconds, self.fingerprint.digest, self.summary, sizes)
        return _ENVELOPE.to_text(header + b"".join(self.blocks))

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Read what `to_text` wrote. Anything else raises ModelError."""
        payload = _ENVELOPE.from_text(text)
        if len(payload) < _HEADER.size:
            raise ModelError("the signature has the wrong length")
        centiseconds, digest, summary, sizes = _HEADER.unpack_from(payload)
        blocks, start = [], _HEADER.size
        for size in sizes.rstrip(b"\0"):
            steps, rest = divmod(size - CONTOURS, CONTOURS // 2)
            if rest or steps < MIN_STEPS:
                raise ModelError("the signature has a block of an impossible size")
            blocks.append(payload[start : start + size])
            start += size
        if start != len(payload):
            raise ModelError("the signature has the wrong length")
        return cls(Fingerprint(centiseconds / 100, digest), summary, tuple(blocks))


def _pack_contours(contours: Floats) -> bytes:
    """A byte for each contour's span, then four bits for each of its values."""
    heights = contours - contours.min(axis=0)
    octaves = np.log2(np.maximum(heights.max(axis=0) / _LEAST_SPAN, 1))
    codes = np.ceil(_SPAN_CODES_PER_OCTAVE * octaves).astype(np.uint8)
    high, low = np.hsplit(np.round(_LEVELS * heights / _spans(codes)).astype(np.uint8), 2)
    return codes.tobytes() + (high << 4 | low).tobytes()


def _spans(codes: Ints) -> Floats:
    return _LEAST_SPAN * 2 ** (codes / _SPAN_CODES_PER_OCTAVE)
