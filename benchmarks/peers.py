"""Musly and bliss, the tools that the benchmarks compare with. Install the `peers` extra."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import bliss_audio
import numpy as np
import pymusly
from scipy.spatial.distance import cdist

from mixcore.arrays import Floats, Ints

MUSLY_SECONDS = 30


def musly_track(path: Path) -> bytes:
    """Musly's `timbre` model of the file's middle 30 s. It runs ffprobe and ffmpeg."""
    # A negative start asks for the middle, but no later than that many seconds in.
    track = _analyser().track_from_audiofile(str(path), MUSLY_SECONDS, -1e9)
    return _analyser().serialize_track(track)


def musly_jukebox(
    tracks: Sequence[bytes], library: Ints | None = None
) -> tuple[pymusly.MuslyJukebox, list[tuple[int, pymusly.MuslyTrack]]]:
    """A jukebox of the tracks, and its entries. Mutual proximity is fitted on rows `library`."""
    jukebox = pymusly.MuslyJukebox("timbre")
    models = [jukebox.deserialize_track(track) for track in tracks]
    jukebox.set_style(models if library is None else [models[row] for row in library])
    return jukebox, list(zip(jukebox.add_tracks(models), models, strict=True))


def musly_distances(tracks: Sequence[bytes]) -> Floats:
    """Distances between all the tracks, shape (n, n)."""
    jukebox, entries = musly_jukebox(tracks)
    return np.array([jukebox.compute_similarity(entry, entries) for entry in entries])


def musly_distances_to(tracks: Sequence[bytes], queries: Ints, library: Ints) -> Floats:
    """Distances from the rows `queries` to the rows `library`, fitted on those alone."""
    jukebox, entries = musly_jukebox(tracks, library)
    known = [entries[row] for row in library]
    return np.array([jukebox.compute_similarity(entries[row], known) for row in queries])


def bliss_track(path: Path) -> Floats:
    """bliss's 20 features of the whole file."""
    return np.array(bliss_audio.Song(str(path)).analysis)


def bliss_distances(tracks: Sequence[Floats]) -> Floats:
    """Euclidean distances, as bliss recommends; shape (n, n)."""
    return cdist(tracks, tracks)


@cache
def _analyser() -> pymusly.MuslyJukebox:
    return pymusly.MuslyJukebox("timbre")
