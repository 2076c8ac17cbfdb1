"""What the network makes of a track, and its text format, which docs/model-format.md specifies.

Queries read this, so it imports nothing heavier than numpy.
"""

import struct
from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats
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
# The digest, the range, and a level for each number of the vector and for each tag.
_RECORD = struct.Struct(f"<8s2h{DIMENSIONS}s{len(TAGS)}s")
_LEVELS = 255
# The range is stored in whole steps of this size, so that no text holds an impossible number.
_RANGE_STEP = 1 / 64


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
        packed = (part.astype(np.uint8).tobytes() for part in (levels, tags))
        return _ENVELOPE.to_text(_RECORD.pack(self.digest, int(low), int(high), *packed))

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Read what `to_text` wrote. Anything else raises ModelError."""
        payload = _ENVELOPE.from_text(text)
        if len(payload) != _RECORD.size:
            raise ModelError("the embedding has the wrong length")
        digest, low, high, levels, tags = _RECORD.unpack(payload)
        step = np.float32((high - low) * _RANGE_STEP / _LEVELS)
        vector = np.frombuffer(levels, np.uint8) * step + low * _RANGE_STEP
        return cls(vector, (np.frombuffer(tags, np.uint8) / _LEVELS) ** 2, digest)
