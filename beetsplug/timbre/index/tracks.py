"""The one view of the library's modelled tracks: what the database says, as arrays."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from beets.ui import UserError

from beetsplug.timbre import fields
from beetsplug.timbre.store.database import Store, artist_list, genre_list
from mixcore.arrays import Ints, Mask, from_fields
from mixcore.descriptors import DESCRIPTORS
from mixcore.tags import UNKNOWN, Tags, artist_labels, label, lead_artist

MAX_TRACKS = 500_000
_CREDITS = "artist", "artists", "mb_artistid"
_SINGLETONS = 1 << 61  # Album labels that no album id will reach.


@dataclass(frozen=True)
class Tracks:
    """One entry per track, in order of id. The album label is the album's id, or UNKNOWN."""

    ids: Ints
    checksums: Ints  # Of the stored descriptions. Ids will not do, because beets reuses them.
    tags: Tags
    flagged: Mask
    accepted: Mask
    library_size: int  # With the tracks that have no model.

    @classmethod
    def scan(cls, store: Store) -> "Tracks":
        """The tracks that seem to have a current model."""
        if (size := store.size()) > MAX_TRACKS:
            limit = f"the timbre plugin supports up to {MAX_TRACKS:,}"
            raise UserError(f"the library has {size:,} tracks, and {limit}")
        numbers, albums, genres, *credits = store.columns("id", "album_id", "genres", *_CREDITS)
        ids = np.array(numbers, np.int64)
        tags = Tags(
            _artist_labels(*credits),
            _labels(albums, lambda album: album or UNKNOWN),
            _labels(genres, lambda stored: genre_label(genre_list(stored))),
        )
        stored = [store.checksums(one.name, one.prefix) for one in DESCRIPTORS]
        checksums = np.zeros_like(ids)
        for owners, values in stored:
            rows = find_rows(ids, owners)
            checksums[rows[rows >= 0]] ^= values[rows >= 0]
        flags = store.flags()
        flagged = np.isin(ids, [id_ for id_, flag in flags.items() if flag])
        tracks = cls(ids, checksums, tags, flagged, np.isin(ids, list(flags)) & ~flagged, size)
        # A model beside an error is that of audio which the file no longer holds.
        failed = list(store.attribute(fields.ERROR))
        return tracks[np.isin(ids, stored[0][0]) & ~np.isin(ids, failed)]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Ints | Mask) -> "Tracks":
        columns = self.ids, self.checksums, self.tags, self.flagged, self.accepted
        return Tracks(*(column[rows] for column in columns), self.library_size)  # type: ignore

    def find(self, ids: Iterable[int]) -> Ints:
        """The row of each id, or -1."""
        return find_rows(self.ids, ids if isinstance(ids, np.ndarray) else np.fromiter(ids, int))

    def rows_of(self, ids: Iterable[int]) -> Ints:
        """The rows of those ids that have one, in the order given."""
        rows = self.find(ids)
        return rows[rows >= 0]

    def mask(self, ids: Iterable[int]) -> Mask:
        """Which rows have one of these ids."""
        return np.bincount(self.rows_of(ids), minlength=len(self)) > 0

    @cached_property
    def release_tags(self) -> Tags:
        """The tags, with each singleton as an album of its own."""
        albums = np.where(self.tags.album == UNKNOWN, _SINGLETONS + self.ids, self.tags.album)
        return replace(self.tags, album=albums)

    def whole_albums(self, rows: Ints | Mask) -> Ints:
        """The sorted rows of these tracks, and of the other tracks on their albums."""
        albums = self.release_tags.album
        return np.flatnonzero(np.isin(albums, albums[rows]))

    @cached_property
    def placing_keys(self) -> Ints:
        """A number per track that changes with anything that its row is worked out from."""
        return self.checksums ^ self.tags.artist ^ (self.ids << 32)

    @cached_property
    def training_keys(self) -> Ints:
        """Sorted numbers, one per track, that change with anything that a fit learns from."""
        return np.sort(self.checksums ^ self.tags.artist ^ (self.tags.genre >> 1) ^ self.accepted)

    def to_arrays(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in Tracks.__annotations__ if name != "tags"}
        return own | vars(self.tags)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        others = {"tags": from_fields(Tags, arrays), "library_size": int(arrays["library_size"])}
        return from_fields(cls, {**arrays, **others})


def genre_label(genres: Sequence[str]) -> int:
    """The label under which a track with these genres is learned from: that of the first."""
    return label(genres[0]) if genres else UNKNOWN


def find_rows(ids: Ints, wanted: Ints) -> Ints:
    """The position of each wanted id among the sorted ids, or -1."""
    if not len(ids):
        return np.full(len(wanted), -1)
    rows = np.minimum(np.searchsorted(ids, wanted), len(ids) - 1)
    return np.where(ids[rows] == wanted, rows, -1)


def _artist_labels(credits: list[Any], lists: list[Any], ids: list[Any]) -> Ints:
    numbers: dict[tuple[Any, Any, Any], int] = {}
    of_track = [
        numbers.setdefault(key, len(numbers)) for key in zip(credits, lists, ids, strict=True)
    ]
    names = [lead_artist(credit or "", artist_list(listed)) for credit, listed, _ in numbers]
    return artist_labels(names, [id_ or "" for *_, id_ in numbers])[of_track]


def _labels(column: list[Any], label_of: Callable[[Any], int]) -> Ints:
    return np.fromiter(map(cache(label_of), column), np.int64)
