"""Decoding Ogg with libsndfile, which forgives headers that FFmpeg refuses."""

from collections.abc import Iterator
from contextlib import suppress
from io import BufferedReader

import soundfile

from mixcore.audio.decoder import Chunk
from mixcore.errors import AudioError


class SndfileDecoder:
    """A Decoder."""

    def __init__(self, file: BufferedReader) -> None:
        file.seek(0)
        # With other formats it rescues next to nothing, and prints its complaints.
        if file.read(4) != b"OggS":
            raise AudioError("not audio")
        file.seek(0)
        try:
            self._sound = soundfile.SoundFile(file)
        except soundfile.SoundFileError as error:
            raise AudioError("not audio") from error
        self.duration = sum(chunk.samples.shape[1] / chunk.rate for chunk in self.read(0, 1))
        if not self.duration:
            self.close()
            raise AudioError("not audio")

    def close(self) -> None:
        self._sound.close()

    def read(self, start: float, chunk_seconds: float) -> Iterator[Chunk]:
        rate = self._sound.samplerate
        with suppress(soundfile.SoundFileError):
            self._sound.seek(round(start * rate))
            size = round(chunk_seconds * rate)
            while len(samples := self._sound.read(size, dtype="float32", always_2d=True)):
                yield Chunk(samples.T, rate)
