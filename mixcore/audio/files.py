"""Opening a music file, or saying why that cannot be done."""

import os
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BufferedReader
from pathlib import Path

from mixcore.audio.decoder import Decoder
from mixcore.audio.ffmpeg import FFmpegDecoder
from mixcore.audio.recording import Recording
from mixcore.errors import AudioError, UnavailableError


@contextmanager
def open_recording(path: str | bytes | os.PathLike[str]) -> Iterator[Recording]:
    """Open a local file. Raises AudioError, or UnavailableError if a later try may succeed."""
    file = Path(os.fsdecode(path))
    _check_readable(file)
    try:
        with file.open("rb") as opened, closing(_open_decoder(file, opened)) as decoder:
            yield Recording(decoder)
    except (AudioError, OSError):
        # To a decoder, a disk that goes away looks like a damaged file.
        _check_readable(file)
        raise


def _check_readable(path: Path) -> None:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise AudioError("not a regular file")
        with path.open("rb") as file:
            if not file.read(1):
                raise AudioError("empty file")
    except FileNotFoundError as error:
        raise UnavailableError("missing file") from error
    except OSError as error:
        raise UnavailableError(f"unreadable file: {error.strerror}") from error


def _open_decoder(path: Path, file: BufferedReader) -> Decoder:
    try:
        return FFmpegDecoder(path, file)
    except AudioError as refusal:
        from mixcore.audio.sndfile import SndfileDecoder

        try:
            return SndfileDecoder(file)
        except AudioError:
            raise refusal from None
