"""Reading the tracks from the database, but for the parts that the cache still has right."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from beets.ui import UserError

from beetsplug.timbre import fields
from beetsplug.timbre.index.cache import Cache
from beetsplug.timbre.index.tracks import ABSENT, Tracks, find_rows, genre_label
from beetsplug.timbre.store import journal
from beetsplug.timbre.store.database import Store, artist_list, genre_list
from mixcore import signature
from mixcore.arrays import Ints, Mask
from mixcore.descriptors import DESCRIPTORS
from mixcore.tags import UNKNOWN, Tags, artist_labels, lead_artist

MAX_TRACKS = 500_000
_PREFIXES = {one.name: one.prefix for one in DESCRIPTORS} | {fields.SIGNATURE: signature.PREFIX}


def read_tracks(store: Store, kept: Cache, excluded: list[int]) -> Tracks:
    """The tracks that seem to have a current model."""
    parts: dict[str, Any] = {}
    with store.snapshot() as state:
        cached = kept.load("catalog") if state else None
        for name, (sources, read) in _PARTS.items():
            if (
                state
                and cached
                and journal.is_unchanged(store, str(cached["state"]), state, sources)
            ):
                parts[name] = cached[name]
            else:
                parts[name] = read(store, parts.get("ids"))
    ids, flags, (checksums, signatures) = parts["ids"], parts["flags"], parts["checksums"].T
    # A model beside an error is that of audio which the file no longer holds.
    modelled = (checksums != ABSENT) & ~parts["failed"]
    if state and modelled.any() and not (cached and cached["state"] == state):
        kept.save("catalog", {"state": state, **parts})
    tags = Tags(parts["artist"], parts["album"], parts["genre"])
    marks = flags == 1, flags == 0, np.isin(ids, excluded)
    return Tracks(ids, checksums, signatures, tags, *marks, len(ids))[modelled]


def _ids(store: Store, _: object) -> Ints:
    if (size := store.size()) > MAX_TRACKS:
        limit = f"the timbre plugin supports up to {MAX_TRACKS:,}"
        raise UserError(f"the library has {size:,} tracks, and {limit}")
    return np.array(store.columns("id")[0], np.int64)


def _artists(store: Store, _: object) -> Ints:
    numbers: dict[tuple[Any, ...], int] = {}
    credits = zip(*store.columns(*_PARTS["artist"][0]), strict=True)
    of_track = [numbers.setdefault(credit, len(numbers)) for credit in credits]
    names = [lead_artist(name or "", artist_list(listed)) for name, listed, _ in numbers]
    return artist_labels(names, [id_ or "" for *_, id_ in numbers])[of_track]


def _albums(store: Store, _: object) -> Ints:
    return np.array([album or UNKNOWN for album in store.columns("album_id")[0]], np.int64)


def _genres(store: Store, _: object) -> Ints:
    label = cache(lambda stored: genre_label(genre_list(stored)))
    return np.fromiter(map(label, store.columns("genres")[0]), np.int64)


def _checksums(store: Store, ids: Ints) -> Ints:
    """Two columns: for all the descriptors together, and for the signature."""
    found = store.checksums(_PREFIXES)
    signatures = _aligned(ids, *found.pop(fields.SIGNATURE), ABSENT)
    described = _aligned(ids, *found.pop(fields.MODEL), ABSENT)
    for other in found.values():
        described ^= _aligned(ids, *other, 0) * (described != ABSENT)
    return np.column_stack([described, signatures])


def _flags(store: Store, ids: Ints) -> Ints:
    flags = store.flags()
    return _aligned(ids, np.array(list(flags)), np.array(list(flags.values())), ABSENT)


def _failed(store: Store, ids: Ints) -> Mask:
    return np.isin(ids, list(store.attribute(fields.ERROR)))


def _aligned(ids: Ints, owners: Ints, values: Ints, default: int) -> Ints:
    """A value for each of the ids."""
    column, rows = np.full(len(ids), default), find_rows(ids, owners)
    column[rows[rows >= 0]] = values[rows >= 0]
    return column


# Each part has an entry for every track of the library: the fields that it comes from, and how.
_PARTS: dict[str, tuple[list[str], Callable[[Store, Any], Any]]] = {
    "ids": ([], _ids),
    "artist": (["artist", "artists", "mb_artistid"], _artists),
    "album": (["album_id"], _albums),
    "genre": (["genres"], _genres),
    "checksums": (list(_PREFIXES), _checksums),
    "flags": ([fields.NOVEL], _flags),
    "failed": ([fields.ERROR], _failed),
}
