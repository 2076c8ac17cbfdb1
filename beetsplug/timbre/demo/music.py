"""Tagged audio files of synthetic music."""

from pathlib import Path
from typing import Any

import soundfile
from mediafile import MediaFile

from mixcore.arrays import Floats
from mixcore.features import SAMPLE_RATE
from mixcore.synth import STYLES, synthesise

FOREIGN_STYLE = "ambient"
KNOWN_STYLES = tuple(style for style in STYLES if style != FOREIGN_STYLE)
# Together just enough for an import to trust its verdicts.
ARTISTS_PER_STYLE = 7
ALBUMS_PER_ARTIST = 2
TRACKS_PER_ALBUM = 4


def write_track(path: Path, samples: Floats, **tags: Any) -> Path:
    """Write the samples in the format of the path's suffix, with MediaFile's tags."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        soundfile.write(file, samples, SAMPLE_RATE, format=path.suffix[1:])
    tagged = MediaFile(path)
    tagged.update(tags)
    tagged.save()
    return path


def write_album(
    parent: Path,
    style: str,
    artist: int = 1,
    album: int = 1,
    *,
    tracks: int = TRACKS_PER_ALBUM,
    seconds: float = 5.0,
    **tags: Any,
) -> Path:
    """Write an album, such as "Rock 3.1" by "Rock Band 3", in a new folder under `parent`."""
    genre = style.title()
    name = f"{genre} {artist}.{album}"
    for track in range(1, tracks + 1):
        usual = {
            "artist": f"{genre} Band {artist}",
            "album": name,
            "title": f"{genre} Song {artist}.{album}.{track}",
            "track": track,
            "genres": [genre],
        }
        samples = synthesise(style, artist, 1000 * album + track, seconds=seconds)
        write_track(parent / name / f"{track:02}.flac", samples, **usual | tags)
    return parent / name


def write_collection(parent: Path) -> Path:
    """Write a collection of all the known styles."""
    for style in KNOWN_STYLES:
        for artist in range(1, ARTISTS_PER_STYLE + 1):
            for album in range(1, ALBUMS_PER_ARTIST + 1):
                write_album(parent, style, artist, album)
    return parent
