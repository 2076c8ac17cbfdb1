"""One track's model and its text format, which docs/model-format.md specifies."""

import base64
import string
import struct
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.envelope import Envelope
from mixcore.errors import ModelError
from mixcore.mixture.gaussian import MAX_COMPONENTS, Mixture
from mixcore.texture.groups import GROUP_SIZES

PREFIX = "tm1."
MAX_LENGTH = 4_000
DIMENSIONS = 20
_ENVELOPE = Envelope(PREFIX, "model", MAX_LENGTH)
_HEADER = struct.Struct("<I8sB")
_BITS = 6
_LEVELS = 2**_BITS - 1
# Base64 has a letter for every 6 bits, so encoding to it is the quickest way to unpack levels.
_LETTERS = (string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/").encode()
_LEVEL_OF_LETTER = bytes.maketrans(_LETTERS, bytes(range(len(_LETTERS))))
# No sound comes near these, and larger values would overflow a distance.
_MAX_VALUE = 500
_MAX_LOG = 30


@dataclass(frozen=True)
class Fingerprint:
    """Enough of a recording to tell whether its audio has been replaced."""

    duration: float
    """In seconds, to two decimals."""
    digest: bytes
    """Eight bytes."""


@dataclass(frozen=True, eq=False)
class TrackModel:
    """How one track sounds: a mixture over its MFCC frames, and how the sound moves in time."""

    mixture: Mixture
    texture: Floats
    fingerprint: Fingerprint

    def to_text(self) -> str:
        """The model as ASCII, with each number rounded to one of 64 levels."""
        mixture, fingerprint = self.mixture, self.fingerprint
        logs = np.log(np.append(mixture.weights, mixture.variances)).clip(-_MAX_LOG, _MAX_LOG)
        values = np.concatenate([logs, mixture.means.T.ravel(), self.texture])
        header = _HEADER.pack(round(100 * fingerprint.duration), fingerprint.digest, len(mixture))
        payload = header + _quantize(values, _run_lengths(len(mixture)))
        return _ENVELOPE.to_text(payload)

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Read what `to_text` wrote. Anything else raises ModelError."""
        payload = _ENVELOPE.from_text(text)
        if len(payload) < _HEADER.size:
            raise ModelError("the model has the wrong length")
        centiseconds, digest, count = _HEADER.unpack_from(payload)
        if not 1 <= count <= MAX_COMPONENTS:
            raise ModelError("the model has an impossible number of components")
        values = _dequantize(payload[_HEADER.size :], _run_lengths(count))
        means_at, texture_at = count * (1 + DIMENSIONS), count * (1 + 2 * DIMENSIONS)
        if np.abs(values[:means_at]).max() > _MAX_LOG:
            raise ModelError("the model has an impossible weight or variance")
        sizes = np.exp(values[:means_at])
        mixture = Mixture(
            weights=sizes[:count] / sizes[:count].sum(),
            means=values[means_at:texture_at].reshape(DIMENSIONS, count).T,
            variances=sizes[count:].reshape(count, DIMENSIONS),
        )
        return cls(mixture, values[texture_at:], Fingerprint(centiseconds / 100, digest))


def read_fingerprint(text: str) -> Fingerprint:
    """That of a stored model, without the time that reading the rest takes. Raises ModelError."""
    centiseconds, digest, _ = _HEADER.unpack_from(_ENVELOPE.from_text(text).ljust(_HEADER.size))
    return Fingerprint(centiseconds / 100, digest)


@cache
def _run_lengths(count: int) -> Ints:
    """The values come in runs that share a range: see `to_text` for their order."""
    return np.array([count, count * DIMENSIONS, *[count] * DIMENSIONS, *GROUP_SIZES.values()])


def _quantize(values: Floats, runs: Ints) -> bytes:
    starts = np.cumsum(runs) - runs
    low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    shares = (values - low.repeat(runs)) / np.maximum(high - low, 1e-9).repeat(runs)
    levels = np.round(_LEVELS * shares).astype(np.uint8)
    bits = np.unpackbits(levels[:, None], axis=1)[:, -_BITS:]
    return np.array([low, high], "<f2").tobytes() + np.packbits(bits).tobytes()


def _dequantize(data: bytes, runs: Ints) -> Floats:
    levels_at, count = 4 * len(runs), sum(runs.tolist())
    if len(data) != levels_at + (_BITS * count + 7) // 8:
        raise ModelError("the model has the wrong length")
    ranges = np.frombuffer(data, "<f2", 2 * len(runs)).astype(np.float32)
    if not np.abs(ranges).max() <= _MAX_VALUE:
        raise ModelError("the model holds an impossible number")
    low, high = ranges.reshape(2, -1).repeat(runs, axis=1)
    levels = base64.b64encode(data[levels_at:]).translate(_LEVEL_OF_LETTER)
    return low + (high - low) * (np.frombuffer(levels, np.uint8, count) / np.float32(_LEVELS))
