"""One track's model and its text format."""

import base64
import struct
import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Floats
from mixcore.errors import ModelError
from mixcore.mixture.gaussian import Mixture

PREFIX = "tm1."
HEAD_LENGTH = len(PREFIX) + 8
MAX_LENGTH = 4_000
_HEADER = struct.Struct("<d8sB")


@dataclass(frozen=True)
class Fingerprint:
    """Enough of a recording to tell whether its audio has been replaced."""

    duration: float
    digest: bytes


@dataclass(frozen=True, eq=False)
class TrackModel:
    """How one track sounds."""

    mixture: Mixture
    texture: Floats
    fingerprint: Fingerprint

    def to_text(self) -> str:
        m = self.mixture
        values = np.concatenate([m.weights, m.means.ravel(), m.variances.ravel(), self.texture])
        header = _HEADER.pack(self.fingerprint.duration, self.fingerprint.digest, len(m.weights))
        payload = header + values.astype("<f2").tobytes()
        return f"{PREFIX}{zlib.crc32(payload):08x}{base64.b64encode(payload).decode()}"

    @classmethod
    def from_text(cls, text: str) -> Self:
        if len(text) > MAX_LENGTH or not text.startswith(PREFIX):
            raise ModelError("not a model")
        try:
            payload = base64.b64decode(text[HEAD_LENGTH:], validate=True)
            duration, digest, k = _HEADER.unpack_from(payload)
        except (ValueError, struct.error) as error:
            raise ModelError("damaged model") from error
        if f"{zlib.crc32(payload):08x}" != text[len(PREFIX) : HEAD_LENGTH]:
            raise ModelError("damaged model")
        values = np.frombuffer(payload, "<f2", offset=_HEADER.size).astype(np.float32)
        weights, means, variances, texture = np.split(values, [k, 21 * k, 41 * k])
        mixture = Mixture(weights / weights.sum(), means.reshape(k, 20), variances.reshape(k, 20))
        return cls(mixture, texture, Fingerprint(duration, digest))
