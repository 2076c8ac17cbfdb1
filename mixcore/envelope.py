"""Bytes as stored text: a prefix that names the format, a CRC-32, and base64."""

import base64
import zlib
from dataclasses import dataclass

from mixcore.errors import ModelError

CHECKSUM_LENGTH = 8


@dataclass(frozen=True)
class Envelope:
    prefix: str
    noun: str
    """What errors call the contents."""
    max_length: int

    def to_text(self, payload: bytes) -> str:
        return self._head(payload) + base64.b64encode(payload).decode()

    def from_text(self, text: str) -> bytes:
        """The payload that `to_text` was given. Any other text raises ModelError."""
        if len(text) > self.max_length or not text.startswith(self.prefix):
            raise ModelError(f"the {self.noun} is not of this version")
        head_length = len(self.prefix) + CHECKSUM_LENGTH
        try:
            payload = base64.b64decode(text[head_length:], validate=True)
        except ValueError as error:
            raise ModelError(f"the {self.noun} is damaged") from error
        if self._head(payload) != text[:head_length]:
            raise ModelError(f"the {self.noun} is damaged")
        return payload

    def _head(self, payload: bytes) -> str:
        return f"{self.prefix}{zlib.crc32(payload):0{CHECKSUM_LENGTH}x}"
