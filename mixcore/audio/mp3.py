"""Quick seeking in an intact MP3.

An MP3 has no exact index, so to seek in one, FFmpeg copies and parses every frame on the way.
Hopping from header to header finds the same places in a tenth of the time.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain, repeat

import av
import numpy as np
from numpy.typing import NDArray

from mixcore.arrays import Ints
from mixcore.compiled import compiled

_READ_BYTES = 1 << 18
_HEADER_BYTES = 4
_ID3V1_BYTES = 128
# Fewer packets are less work for Python, but one bad frame can cost its whole packet. So a read
# starts with single frames, as FFmpeg's own would, for as long as a fingerprint's probe lasts.
_SINGLE_FRAMES, _PACKET_FRAMES = 32, 12
# From ISO 11172-3 and 13818-3: the bit rates of Layer III in kbit/s, and MPEG-1's sample rates.
_MPEG1_KBITS = 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320
_MPEG2_KBITS = 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160
_MPEG1_RATES = 44_100, 48_000, 32_000
# By a header's second byte, less the bit for a checksum: the bit rates, what the sample rate is
# divided by, and the samples in a frame.
_VERSIONS = {
    0xFA: (_MPEG1_KBITS, 1, 1_152),
    0xF2: (_MPEG2_KBITS, 2, 576),
    0xE2: (_MPEG2_KBITS, 4, 576),
}


@dataclass(frozen=True)
class Mp3Frames:
    """An open file, its `frame_bounds`, and the length of a frame in the ticks of its stream."""

    file: BufferedReader
    bounds: Ints
    ticks: int

    def packets(self, start: int, stream: av.AudioStream) -> Iterator[av.Packet]:
        """The sound from the frame that holds the tick `start`."""
        frame, last = start // self.ticks, len(self.bounds) - 1
        for count in chain(repeat(1, _SINGLE_FRAMES), repeat(_PACKET_FRAMES)):
            end = min(frame + count, last)
            if end <= frame:
                return
            self.file.seek(self.bounds[frame])
            packet = av.Packet(int(self.bounds[end] - self.bounds[frame]))
            if self.file.readinto(packet) < packet.size:
                return
            packet.stream = stream
            packet.pts, packet.duration = frame * self.ticks, (end - frame) * self.ticks
            yield packet
            frame = end


def frame_bounds(file: BufferedReader, first: int) -> Ints:
    """The byte offsets of the frames from the one at `first`, and last the end of them.

    Empty unless they are Layer III of one sample rate, and run unbroken to the end of the file or
    to its ID3v1 tag. What to make of anything else is left to FFmpeg.
    """
    file.seek(first)
    header = file.read(_HEADER_BYTES).ljust(_HEADER_BYTES, b"\0")
    version, lengths = header[1] & 0xFE, _frame_lengths(header)
    bounds = [np.array([first])]
    while len(ends := _hop(_read(file, bounds[-1][-1]), version, lengths)):
        bounds.append(bounds[-1][-1] + ends)
    left = file.seek(0, os.SEEK_END) - bounds[-1][-1]
    is_tag = left == _ID3V1_BYTES and _read(file, bounds[-1][-1])[:3].tobytes() == b"TAG"
    return np.concatenate(bounds) if is_tag or not left else np.zeros(0, np.int64)


def _read(file: BufferedReader, offset: int) -> NDArray[np.uint8]:
    file.seek(offset)
    return np.frombuffer(file.read(_READ_BYTES), np.uint8)


def _frame_lengths(header: bytes) -> Ints:
    """In bytes, by a header's third byte. It is 0 for what cannot follow this header."""
    lengths = np.zeros(256, np.int64)
    version, rate_code = _VERSIONS.get(header[1] & 0xFE), header[2] >> 2 & 3
    if version and rate_code < len(_MPEG1_RATES):
        kbits, divisor, samples = version
        unpadded = 125 * samples * np.array(kbits) // (_MPEG1_RATES[rate_code] // divisor)
        # The byte has four bits for the bit rate, two for the sample rate, padding and a spare.
        lengths.reshape(16, 4, 2, 2)[1:15, rate_code] = unpadded[:, None, None] + [[0], [1]]
    return lengths


@compiled
def _hop(data: NDArray[np.uint8], version: int, lengths: Ints) -> Ints:
    """Where the frames that begin in `data` end."""
    ends = []
    at = 0
    while at + _HEADER_BYTES <= len(data):
        if data[at] != 0xFF or data[at + 1] & 0xFE != version or not lengths[data[at + 2]]:
            break
        at += lengths[data[at + 2]]
        ends.append(at)
    return np.array(ends, np.int64)
