"""Which of beets' tracks each song of another program is. A song in doubt gets none."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from beets.util import syspath

from beetsplug.timbre.service import Service
from mixcore.arrays import Ints
from mixcore.tags import UNKNOWN, fold_name

NO_TRACK = 0  # beets' ids start at 1.

# Servers cut durations to whole seconds, and decoders disagree about a file's padding.
_SECONDS_APART = 2
# What Navidrome, gonic, Airsonic and Supysonic show for an empty tag.
_PLACEHOLDERS = frozenset(
    {"", "[unknown]", "[unknown artist]", "[unknown album]", "[non-album tracks]"}
    | {"unknown artist", "unknown album"}
)
# `path2` stands for the last two parts of the path, and so on: the music may be mounted anywhere.
_PATHS = "path1", "path2", "path3", "path4"
_HASHED = *_PATHS, "title", "artist", "album", "position", "recording"
_KEYS = np.dtype([(name, np.int64) for name in (*_HASHED, "size", "seconds")])


class Song(NamedTuple):
    """A file as one program describes it. What is not known is empty or 0."""

    path: str
    title: str
    artist: str
    album: str
    disc: int
    track: int
    recording: str  # The MusicBrainz id.
    seconds: float
    size: int = 0


class _Rule(NamedTuple):
    """Pairs a song and a track that are alone in agreeing on these keys."""

    known: Sequence[str]
    perhaps_empty: Sequence[str] = ()


_TAGS = "title", "artist", "album", "position"
# This pairs nearly everything, so that few files have to be asked for their size.
_FIRST_RULE = _Rule(_TAGS)
# A path or a size never counts by itself: the path may be made up, and the size a coincidence.
_LATER_RULES = (
    *(_Rule(["size", path]) for path in _PATHS[:0:-1]),
    _Rule(["size"], _TAGS),
    _Rule(["size", "recording"]),
    _Rule(["size", "title", "artist"]),
    _Rule(["size", "title", "album", "position"]),
    _Rule(["size", "path1"], ["artist"]),
    *(_Rule([path, "title"], ["artist"]) for path in _PATHS[:0:-1]),
    _Rule(["recording", "album", "position"]),
    _Rule(["recording"]),
    _Rule(["title", "artist"], ["album", "position"]),
)


def keys_of(songs: Iterable[Song]) -> np.ndarray:
    """A record of numbers for each song, which holds only within this process."""
    return np.fromiter(map(_keys, songs), _KEYS)


def match_songs(service: Service, songs: np.ndarray) -> Ints:
    """The id of each song's track, or NO_TRACK. No track is given to two songs."""
    ids: list[int] = []

    def read_tracks() -> Iterator[Song]:
        names = "path", "title", "artist", "album", "disc", "track", "mb_trackid", "length"
        for id_, path, *tags in service.store.read(service.matching([]), *names):
            ids.append(id_)
            yield Song(os.fsdecode(path), *tags)

    tracks = keys_of(read_tracks())
    partners = np.full(len(songs), -1)
    _pair(_FIRST_RULE, songs, tracks, partners)
    if (partners < 0).any():
        rows = {ids[row]: row for row in np.setdiff1d(np.arange(len(ids)), partners)}
        for id_, path in service.store.read(rows, "path"):
            tracks["size"][rows[id_]] = _size(path)
        for rule in _LATER_RULES:
            _pair(rule, songs, tracks, partners)
    return np.append(np.array(ids, np.int64), NO_TRACK)[partners]


def _pair(rule: _Rule, songs: np.ndarray, tracks: np.ndarray, partners: Ints) -> None:
    """Enter a track's row in `partners` for each song that the rule pairs and that has none yet."""
    (song_rows, song_keys), (track_rows, track_keys) = _unique(rule, songs), _unique(rule, tracks)
    _, at_song, at_track = np.intersect1d(song_keys, track_keys, True, return_indices=True)
    song_rows, track_rows = song_rows[at_song], track_rows[at_track]
    good = (partners[song_rows] < 0) & ~np.isin(track_rows, partners)
    if "size" not in rule.known:  # With equal sizes, another duration is just another estimate.
        for name, most in ("seconds", _SECONDS_APART), ("recording", 0):
            ours, theirs = tracks[name][track_rows], songs[name][song_rows]
            good &= (ours == UNKNOWN) | (theirs == UNKNOWN) | (abs(ours - theirs) <= most)
    partners[song_rows[good]] = track_rows[good]


def _unique(rule: _Rule, records: np.ndarray) -> tuple[Ints, Ints]:
    """The rows that the rule tells apart from all others, and a hash of each one's keys."""
    rows = np.flatnonzero(np.all([records[name] != UNKNOWN for name in rule.known], axis=0))
    hashes = np.zeros(len(rows), np.int64)
    for name in (*rule.known, *rule.perhaps_empty):
        hashes = hashes * 1_000_003 + records[name][rows]
    hashes, firsts, counts = np.unique(hashes, return_index=True, return_counts=True)
    return rows[firsts[counts == 1]], hashes[counts == 1]


def _keys(song: Song) -> tuple[int, ...]:
    *folders, file = fold_name(song.path).replace("\\", "/").split("/")[-len(_PATHS) :]
    # Without the suffix, a converted copy of the library has the same paths.
    parts = [*folders, stem := file.rpartition(".")[0] or file]
    title = fold_name(song.title)
    return (
        *(hash(tuple(parts[-n:])) if stem and n <= len(parts) else UNKNOWN for n in (1, 2, 3, 4)),
        hash(stem if title in ("", file) else title),  # Servers show the file's name for none.
        _hash_name(song.artist),
        _hash_name(song.album),
        hash(f"{max(song.disc, 1)} {max(song.track, 1)}"),
        hash(song.recording.lower()),
        max(song.size, 0),
        round(song.seconds),
    )


@lru_cache(maxsize=256)
def _hash_name(name: str) -> int:
    folded = fold_name(name)
    return UNKNOWN if folded in _PLACEHOLDERS else hash(folded)


def _size(path: bytes) -> int:
    try:
        return os.path.getsize(syspath(path))  # noqa: PTH202 (beets' paths are bytes)
    except (OSError, ValueError):
        return UNKNOWN
