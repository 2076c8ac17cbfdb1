"""A track's model, kept in the tags of its file."""

import os

from mediafile import MediaField, MediaFile, MP3DescStorageStyle, MP4StorageStyle, StorageStyle

_FORMATS = frozenset({"mp3", "flac", "aac", "alac", "ogg", "opus"})


# A subclass, because beets reads and writes every field of MediaFile itself, asked or not.
class _TaggedFile(MediaFile):
    model = MediaField(
        MP3DescStorageStyle("TIMBRE_MODEL"),
        MP4StorageStyle("----:com.apple.iTunes:TIMBRE_MODEL"),
        StorageStyle("TIMBRE_MODEL"),
    )


def read_tag(path: str | bytes | os.PathLike[str]) -> str | None:
    """The text in the tag, unchecked. Raises mediafile.UnreadableFileError."""
    return _TaggedFile(os.fsdecode(path)).model


def write_tag(path: str | bytes | os.PathLike[str], text: str, *, id3v23: bool = False) -> bool:
    """Put the text in an MP3, FLAC, MP4 or Ogg file that lacks it, and say whether it did."""
    file = _TaggedFile(os.fsdecode(path), id3v23=id3v23)
    if file.type not in _FORMATS or file.model == text:
        return False
    file.model = text
    file.save()
    return True
