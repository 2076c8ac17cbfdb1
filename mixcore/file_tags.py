"""Our tags in a music file: those named TIMBRE_*.

A file is never changed in place. A changed copy takes its place, unless another program has
touched the file meanwhile.
"""

import ctypes
import os
import shutil
import signal
import struct
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from operator import attrgetter
from pathlib import Path

import mutagen
from mutagen.flac import FLAC
from mutagen.mp3 import MP3
from mutagen.mp4 import MP4
from mutagen.oggopus import OggOpus
from mutagen.oggvorbis import OggVorbis

from mixcore.atomic import locked, replacing
from mixcore.errors import TagError
from mixcore.tag_formats import Changes, copy_flac, copy_mp3, copy_mp4, copy_ogg

if sys.platform == "linux":
    import fcntl

# For each format: what precedes a tag's name in mutagen's keys, and how to write.
_FORMATS: dict[type, tuple[str, Callable[..., None]]] = {
    MP3: ("TXXX:", copy_mp3),
    MP4: ("----:COM.APPLE.ITUNES:", copy_mp4),
    FLAC: ("", copy_flac),
    OggVorbis: ("", copy_ogg),
    OggOpus: ("", copy_ogg),
}
_DAMAGE = (mutagen.MutagenError, struct.error, EOFError, LookupError, OverflowError, ValueError)
_ATTEMPTS = 20
_PAUSE_SECONDS = 0.05
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2  # Linux's <fcntl.h> and <stdio.h>
_COPYFILE_ACL_AND_XATTR = 5  # macOS's <copyfile.h>

_state = attrgetter("st_ino", "st_size", "st_mtime_ns", "st_nlink", "st_mode")


class _BusyError(Exception):
    """Another program got in between."""


def read_tags(path: str | bytes | os.PathLike[str]) -> dict[str, str]:
    """Our tags by upper-case name, with their text unchecked. Raises TagError."""
    with _as_tag_errors():
        return _our_tags(mutagen.File(os.fsdecode(path)))


def write_tags(path: str | bytes | os.PathLike[str], tags: Mapping[str, str | None]) -> bool:
    """Set tags in an MP3, FLAC, MP4 or Ogg file, and say whether it changed. None removes a tag.

    Raises TagError, and leaves the file as it was, if that cannot be done safely.
    """
    changes = {name.upper(): text for name, text in tags.items()}
    with _as_tag_errors():
        for _ in range(_ATTEMPTS):
            with suppress(_BusyError):
                return _write(Path(os.fsdecode(path)), changes)
            time.sleep(_PAUSE_SECONDS)
    raise TagError("another program is writing to it")


@contextmanager
def _as_tag_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, *_DAMAGE) as error:
        cause = error if isinstance(error, OSError) else error.__context__
        raise TagError(getattr(cause, "strerror", None) or "its tags are damaged") from error


def _our_tags(music: mutagen.FileType | None) -> dict[str, str]:
    if music is None or type(music) not in _FORMATS:
        return {}
    prefix, _ = _FORMATS[type(music)]
    tags = {}
    for key, values in music.items():
        if key.upper().startswith(prefix + "TIMBRE_"):
            text = next(iter(values), "")
            name = key.upper().removeprefix(prefix)
            tags[name] = text.decode(errors="replace") if isinstance(text, bytes) else text
    return tags


def _write(path: Path, changes: Changes) -> bool:
    with locked(path) as descriptor:
        before = os.stat(path if descriptor is None else descriptor)  # noqa: PTH116
        has_writer = _watch_for_writers(descriptor)

        def is_touched(file: Path) -> bool:
            return _state(file.stat()) != _state(before) or has_writer()

        if is_touched(path):
            raise _BusyError
        music = mutagen.File(path)
        old = _our_tags(music)
        new = {name: text for name, text in {**old, **changes}.items() if text is not None}
        if type(music) not in _FORMATS or new == old:
            return False
        if before.st_nlink > 1:
            raise TagError("it has another hard link, which writing would break")
        if not before.st_mode & 0o222 or not os.access(path, os.W_OK):
            raise TagError("it is read-only")

        _, copy = _FORMATS[type(music)]
        with replacing(path, rename=partial(_put_in_place, before, is_touched)) as draft:
            with path.open("rb") as source, draft.open("r+b") as file:
                copy(source, file, changes)
            if _our_tags(type(music)(draft)) != new:
                raise TagError("the new tags could not be read back")
            _copy_attributes(path, draft)
        return True


def _watch_for_writers(descriptor: int | None) -> Callable[[], bool]:
    """A test of whether any program has the file open for writing. Only Linux can tell.

    Taggers take no locks, but a lease makes their `open` wait until the descriptor is closed.
    """
    if sys.platform == "linux" and descriptor is not None:
        with suppress(OSError):  # Only the owner gets a lease, and not on every file system.
            # The default signal for a waiting writer would end this process. SIGURG is ignored.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            with suppress(BlockingIOError):  # There is a writer already.
                fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            return lambda: fcntl.fcntl(descriptor, fcntl.F_GETLEASE) != fcntl.F_RDLCK
    return lambda: False


def _copy_attributes(path: Path, draft: Path) -> None:
    if sys.platform == "darwin":  # There, shutil leaves out the extended attributes.
        ctypes.CDLL(None).copyfile(bytes(path), bytes(draft), None, _COPYFILE_ACL_AND_XATTR)
    shutil.copystat(path, draft)


def _put_in_place(
    before: os.stat_result, is_touched: Callable[[Path], bool], draft: Path, target: Path
) -> None:
    if (draft.stat().st_uid, draft.stat().st_gid) != (before.st_uid, before.st_gid):
        raise TagError("its owner or group could not be kept")
    if target.stat().st_ctime_ns != before.st_ctime_ns or is_touched(target):
        raise _BusyError
    # An exchange fails if the target has just gone, and can be undone if it was just touched.
    if not _exchange(draft, target):
        target.stat()  # Raises if that was the cause.
        draft.replace(target)
    elif is_touched(draft):
        _exchange(draft, target)
        raise _BusyError


def _exchange(one: Path, other: Path) -> bool:
    """Swap two files in one step, where the system can."""
    rename = sys.platform == "linux" and getattr(ctypes.CDLL(None), "renameat2", None)
    if not rename:
        return False
    return rename(_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _RENAME_EXCHANGE) == 0
