"""An open music file: its fingerprint, and which parts of it are analysed."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from hashlib import blake2b

import av
import numpy as np

from mixcore.arrays import Floats
from mixcore.errors import AudioError, UnavailableError
from mixcore.features import SAMPLE_RATE
from mixcore.model import Fingerprint

STRETCH_SECONDS = 10.0


@contextmanager
def open_recording(path: "str | bytes | os.PathLike[str]") -> Iterator["Recording"]:
    try:
        with open(path, "rb") as file, av.open(file, container_options={"protocol_whitelist": "none"}) as container:
            if not container.streams.audio:
                raise AudioError("not audio")
            yield Recording(container)
    except av.FFmpegError as error:
        raise AudioError("not audio") from error
    except OSError as error:
        raise UnavailableError(error.strerror) from error


class Recording:
    def __init__(self, container):
        self.container = container
        self.duration = (container.duration or 0) / 1e6

    @cached_property
    def fingerprint(self) -> Fingerprint:
        sound = next(self._read(self.duration / 2, 0.2), np.zeros(0))
        return Fingerprint(self.duration, blake2b(sound.tobytes(), digest_size=8).digest())

    def blocks(self, seconds: float | None) -> Iterator[Floats]:
        if seconds is None or self.duration < seconds + 5:
            blocks = self._read(0, STRETCH_SECONDS)
        else:
            count = math.ceil(seconds / STRETCH_SECONDS)
            starts = (np.arange(count) + 1) / (count + 1) * self.duration - STRETCH_SECONDS / 2
            blocks = (next(self._read(at, STRETCH_SECONDS), np.zeros(0)) for at in starts)
        found = False
        for block in blocks:
            if len(block) >= SAMPLE_RATE and block.any():
                found = True
                yield np.nan_to_num(block)
        if not found:
            raise AudioError("no sound")

    def _read(self, start: float, seconds: float) -> Iterator[Floats]:
        self.container.seek(int(max(start, 0) * 1e6))
        resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE, int(seconds * SAMPLE_RATE))
        try:
            for frame in self.container.decode(audio=0):
                for out in resampler.resample(frame):
                    yield out.to_ndarray()[0]
        except av.InvalidDataError:
            pass
        for out in resampler.resample(None):
            yield out.to_ndarray()[0]
