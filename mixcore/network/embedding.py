"""What the network makes of a track, and its text format, which docs/model-format.md specifies.

Queries read this, so it imports nothing heavier than numpy.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mixcore.arrays import Floats, Mask
from mixcore.envelope import Envelope
from mixcore.errors import ModelError

PREFIX = "te1."
MAX_LENGTH = 400
DIMENSIONS = 200
# The network's outputs, in order: the 50 commonest tags of the Million Song Dataset's listeners.
TAGS = (
    *("rock", "pop", "alternative", "indie", "electronic", "female vocalists", "dance", "00s"),
    *("alternative rock", "jazz", "beautiful", "metal", "chillout", "male vocalists"),
    *("classic rock", "soul", "indie rock", "mellow", "electronica", "80s", "folk", "90s"),
    *("chill", "instrumental", "punk", "oldies", "blues", "hard rock", "ambient", "acoustic"),
    *("experimental", "female vocalist", "guitar", "hip-hop", "70s", "party", "country"),
    *("easy listening", "sexy", "catchy", "funk", "electro", "heavy metal", "progressive rock"),
    *("60s", "rnb", "indie pop", "sad", "house", "happy"),
)
_ENVELOPE = Envelope(PREFIX, "embedding", MAX_LENGTH)
_RECORD = np.dtype(
    [
        ("digest", "V8"),
        ("range", "<i2", 2),
        ("vector", "u1", DIMENSIONS),
        ("tags", "u1", len(TAGS)),
    ]
)
_LEVELS = 255
# The range is stored in whole steps of this size, so that no text holds an impossible number.
_RANGE_STEP = np.float32(1 / 64)


@dataclass(frozen=True, eq=False)
class Embedding:
    """The network's description of a track, averaged over its patches."""

    vector: Floats
    """The first dense layer's output before its ReLU, shape (DIMENSIONS,)."""
    tags: Floats
    """The probability of each of TAGS."""
    digest: bytes
    """That of the audio's Fingerprint."""

    def to_text(self) -> str:
        """The embedding as ASCII, with each number rounded to one of 256 levels."""
        steps = self.vector / _RANGE_STEP
        low, high = np.floor(steps.min()), np.floor(steps.max()) + 1
        levels = np.round(_LEVELS * (steps - low) / (high - low))
        # Most tags are rare, and the root gives small probabilities finer levels.
        tags = np.round(_LEVELS * np.sqrt(self.tags))
        record = np.array((self.digest, (low, high), levels, tags), _RECORD)
        return _ENVELOPE.to_text(record.tobytes())

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Read what `to_text` wrote. Anything else raises ModelError."""
        records = np.frombuffer(_payload(text), _RECORD)
        [record] = records
        return cls(_vectors(records)[0], (record["tags"] / _LEVELS) ** 2, bytes(record["digest"]))


def read_vectors(texts: Iterable[str | None], digests: Iterable[bytes]) -> tuple[Floats, Mask]:
    """Many tracks' vectors, shape (tracks, DIMENSIONS), and which of the tracks have one.

    A text that is missing, damaged or of audio with another digest gives a row of zeros.
    """
    payloads = [_fitting(text, digest) for text, digest in zip(texts, digests, strict=True)]
    blank = bytes(_RECORD.itemsize)
    records = np.frombuffer(b"".join(payload or blank for payload in payloads), _RECORD)
    return _vectors(records), np.array([payload is not None for payload in payloads], bool)


def _fitting(text: str | None, digest: bytes) -> bytes | None:
    with suppress(ModelError):
        if text and (payload := _payload(text)).startswith(digest):
            return payload
    return None


def _payload(text: str) -> bytes:
    payload = _ENVELOPE.from_text(text)
    if len(payload) != _RECORD.itemsize:
        raise ModelError("the embedding has the wrong length")
    return payload


def _vectors(records: NDArray[np.void]) -> Floats:
    low, high = (records["range"] * _RANGE_STEP).T[..., None]
    vectors = records["vector"] * ((high - low) / _LEVELS)
    vectors += low
    return vectors
