"""What the database says about its modelled tracks, without the models themselves."""

import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache as memoize
from typing import Self

import numpy as np
from beets.library import Item, Library
from beets.ui import UserError

from beetsplug.timbre import fields
from beetsplug.timbre.index import cache
from beetsplug.timbre.selection import among, select
from mixcore.arrays import Ints, Mask
from mixcore.model import PREFIX
from mixcore.tags import UNKNOWN, Tags, label

MAX_TRACKS = 500_000

# Whole columns come as one value each, which takes a third less time than rows do.
_ITEMS = """
    SELECT json_group_array(id), json_group_array(CAST(ifnull(album_id, 0) AS INTEGER)),
        json_group_array(CAST(artist AS TEXT)), json_group_array(CAST(genres AS TEXT))
    FROM items
"""
# A model beside an error is that of audio which the file no longer holds.
_MODELS = """
    SELECT json_group_array(entity_id), json_group_array(timbre_crc(CAST(value AS BLOB)))
    FROM item_attributes WHERE key = ? AND value GLOB ?
    AND entity_id NOT IN (SELECT entity_id FROM item_attributes WHERE key = ?)
"""
# The inner search is answered from an index, which spares reading every model again.
_FLAGS = f"""
    SELECT entity_id, {fields.SQL_IS_TRUE} FROM item_attributes
    WHERE id IN (SELECT id FROM item_attributes WHERE key = ?)
"""


@dataclass(frozen=True)
class Catalog:
    """One entry per track that seems to have a current model, in order of id."""

    ids: Ints
    contents: Ints  # A checksum of the stored text. Ids will not do, because beets reuses them.
    tags: Tags
    flagged: Mask
    accepted: Mask
    library_size: int  # With the tracks that have no model.

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Ints | Mask) -> "Catalog":
        return Catalog(
            self.ids[rows],
            self.contents[rows],
            self.tags[rows],
            self.flagged[rows],
            self.accepted[rows],
            self.library_size,
        )

    def to_arrays(self) -> cache.Arrays:
        return {key: value for key, value in vars(self).items() if key != "tags"} | vars(self.tags)

    @classmethod
    def from_arrays(cls, arrays: cache.Arrays) -> Self:
        return cls(
            arrays["ids"],
            arrays["contents"],
            Tags(arrays["artist"], arrays["album"], arrays["genre"]),
            arrays["flagged"],
            arrays["accepted"],
            int(arrays["library_size"]),
        )


def read_catalog(lib: Library) -> Catalog:
    """The catalog as of now: from the cache if nobody has written to the database since."""
    # Taken before the scan, so that a write in between makes the next reader scan again.
    state = _database_state(lib)

    def if_current(arrays: cache.Arrays) -> Catalog | None:
        return Catalog.from_arrays(arrays) if arrays["state"] == state else None

    catalog = cache.load(lib, "catalog", if_current)
    if catalog is None:
        catalog = _scan(lib)
        if state and len(catalog):
            cache.save(lib, "catalog", {"state": state, **catalog.to_arrays()})
    return catalog


def genre_label(genres: Sequence[str]) -> int:
    """The label under which a track with these genres is learned from: that of the first."""
    return label(genres[0]) if genres else UNKNOWN


def genre_list(stored: str | None) -> list[str]:
    """The genres in a value of the database's `genres` column."""
    return list(Item._type("genres").from_sql(stored))


def read_genres(lib: Library, ids: Ints) -> dict[int, list[str]]:
    """All the genres of each of these tracks, by id."""
    split = memoize(genre_list)
    rows = select(lib, f"SELECT id, genres FROM items WHERE {among('id', ids)}")
    return {id_: split(stored) for id_, stored in rows}


def find_rows(ids: Ints, wanted: Ints) -> Ints:
    """The position of each wanted id among the sorted ids, or -1."""
    if not len(ids):
        return np.full(len(wanted), -1)
    rows = np.minimum(np.searchsorted(ids, wanted), len(ids) - 1)
    return np.where(ids[rows] == wanted, rows, -1)


def _database_state(lib: Library) -> str | None:
    """A text that changes with every write, or None where there is no such thing."""
    path = cache.database_file(lib)
    # Closing a file drops all the process's POSIX locks on it, so SQLite must hold none.
    with lib.transaction():
        if path is None or lib._connection().in_transaction:
            return None
        with path.open("rb") as file:
            header = file.read(28)
        status = path.stat()
    write_ahead_log, change_counter = header[18:19] == b"\x02", header[24:28]
    if write_ahead_log:  # SQLite does not keep the counter up in that mode.
        return None
    return f"{change_counter.hex()} {status.st_size} {status.st_mtime_ns}"


def _scan(lib: Library) -> Catalog:
    with lib.transaction() as tx:
        library_size = tx.query("SELECT count(*) FROM items")[0][0]
        if library_size > MAX_TRACKS:
            raise UserError(
                f"the library has {library_size:,} tracks, "
                f"and the timbre plugin supports up to {MAX_TRACKS:,}"
            )
        [(item_ids, albums, artists, genres)] = tx.query(_ITEMS)
        lib._connection().create_function("timbre_crc", 1, zlib.crc32)
        [(owners, checksums)] = tx.query(_MODELS, (fields.MODEL, f"{PREFIX}*", fields.ERROR))
        flags = tx.query(_FLAGS, (fields.NOVEL,))
    ids, items, models = np.intersect1d(
        _numbers(item_ids), _numbers(owners), assume_unique=True, return_indices=True
    )
    tags = Tags(
        _labels(artists, lambda artist: label(artist or "")),
        _numbers(albums),
        _labels(genres, lambda stored: genre_label(genre_list(stored))),
    )
    return Catalog(
        ids,
        _numbers(checksums)[models],
        tags[items],
        np.isin(ids, [id_ for id_, flagged in flags if flagged]),
        np.isin(ids, [id_ for id_, flagged in flags if not flagged]),
        library_size,
    )


def _numbers(column: str) -> Ints:
    return np.fromstring(column[1:-1], np.int64, sep=",")


def _labels(column: str, label_of: Callable[[str | None], int]) -> Ints:
    return np.fromiter(map(memoize(label_of), json.loads(column)), np.int64)
