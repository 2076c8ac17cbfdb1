"""The one view of the library's modelled tracks: what the database says, as arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from mixcore.arrays import Ints, Mask, from_fields
from mixcore.tags import UNKNOWN, Tags, label

ABSENT = -1
_MIN_USABLE = 10
_SINGLETONS = 1 << 61  # Album labels that no album id will reach.


@dataclass(frozen=True)
class Tracks:
    """One entry per track, in order of id. The album label is the album's id, or UNKNOWN."""

    ids: Ints
    checksums: Ints  # Of the stored descriptions. Ids will not do, because beets reuses them.
    signatures: Ints  # The checksum of each, or ABSENT.
    tags: Tags
    flagged: Mask
    accepted: Mask
    excluded: Mask  # By the setting.
    library_size: int  # With the tracks that have no model.

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Ints | Mask) -> "Tracks":
        names = (name for name in Tracks.__annotations__ if name != "library_size")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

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

    def training_keys(self, *, with_genres: bool) -> Ints:
        """Sorted numbers, one per track, that change with anything that a fit learns from."""
        keys = self.checksums ^ self.tags.artist ^ (self.tags.album << 32)
        return np.sort(keys ^ (self.tags.genre >> 1) ^ self.accepted if with_genres else keys)

    def usable(self, among: Mask | bool = True) -> Mask:
        """Which of those are not excluded; or all, if too few would be left to learn from."""
        kept = among & ~self.excluded
        return kept if kept.sum() >= _MIN_USABLE else among & np.ones(len(self), bool)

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
