"""Decoding Ogg with libsndfile, which forgives headers that FFmpeg refuses."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import soundfile

from mixcore.audio.decoder import Chunk
from mixcore.errors import AudioError


class SndfileDecoder:
    """A Decoder."""

    def __init__(self, path: Path) -> None:
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            # With other formats it rescues next to nothing, and prints its complaints.
            if not file.peek().startswith(b"OggS"):
                raise AudioError("not audio")
            try:
                self._sound = stack.enter_context(soundfile.SoundFile(file))
            except soundfile.SoundFileError as error:
                raise AudioError("not audio") from error
            self.duration = sum(chunk.samples.shape[1] / chunk.rate for chunk in self.read(0, 1))
            if not self.duration:
                raise AudioError("not audio")
            self._resources = stack.pop_all()

    def close(self) -> None:
        self._resources.close()

    def read(self, start: float, chunk_seconds: float) -> Iterator[Chunk]:
        rate = self._sound.samplerate
        with suppress(soundfile.SoundFileError):
            self._sound.seek(round(start * rate))
            size = round(chunk_seconds * rate)
            while len(samples := self._sound.read(size, dtype="float32", always_2d=True)):
                yield Chunk(samples.T, rate)
