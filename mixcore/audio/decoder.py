"""What the rest of the package needs from a decoding library."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray


class Chunk(NamedTuple):
    """Decoded sound of shape (channels, samples), in the number format of its source."""

    samples: NDArray[Any]
    rate: int


class Decoder(Protocol):
    """An open file. `duration` is in seconds, and need not be what the header says."""

    duration: float

    def read(self, start: float, chunk_seconds: float) -> Iterator[Chunk]:
        """The sound from `start` to the end. Beginning another read ends this one."""

    def close(self) -> None: ...
