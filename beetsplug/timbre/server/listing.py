"""All the songs that the upstream shows to one user, as compact arrays."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from beetsplug.timbre.index.catalog import MAX_TRACKS
from beetsplug.timbre.server.protocol import Credentials, Json, SubsonicError, objects
from beetsplug.timbre.server.upstream import Upstream, UpstreamError
from beetsplug.timbre.service.song_matching import Song, keys_of
from mixcore.arrays import Ints

_PAGE = 500  # The most that the protocol allows for albums.
_MAX_SONGS = 2 * MAX_TRACKS
_MAX_ID_BYTES = 256
# A scan on the server may shift the pages, but not so that this many in a row hold nothing new.
_REPEATED_PAGES = 3
_GROUPS = "artistId", "albumId", "parent"
_DETAILS = np.dtype([(name, np.int64) for name in ("digest", *_GROUPS)])


@dataclass(frozen=True)
class Listing:
    """A row for each song. Its entry is not kept, because each user is shown another."""

    ids: np.ndarray  # Of bytes, sorted.
    keys: np.ndarray  # For matching.
    details: np.ndarray

    def __len__(self) -> int:
        return len(self.ids)

    def id_at(self, row: int) -> str:
        return self.ids[row].decode()

    def row_of(self, entry: Json) -> int | None:
        """None if the entry's song is new, or if its id was another song's when it was listed."""
        id_ = _id(entry)
        row = int(self.ids.searchsorted(id_))
        is_listed = row < len(self) and self.ids[row] == id_
        return row if is_listed and self.details["digest"][row] == _digest(entry) else None

    def rows_in(self, group: str, ids: Iterable[Any]) -> Ints:
        """The songs whose artistId, albumId or parent is one of these."""
        return np.flatnonzero(np.isin(self.details[group], [hash(str(id_)) for id_ in ids]))


async def list_songs(upstream: Upstream, credentials: Credentials) -> Listing:
    """Raises LoginError or UpstreamError."""
    if await upstream.call(credentials, "ping") is None:
        raise UpstreamError("does not answer a ping; check timbre.serve.upstream")
    try:
        parts = [_arrays(page) async for page in _by_search(upstream, credentials)]
    except SubsonicError:
        parts = []
    # Airsonic finds nothing for an empty search. Asking for each album is slower, but works there.
    parts = parts or [_arrays(page) async for page in _by_album(upstream, credentials)]
    ids, keys, details = map(np.concatenate, zip(_arrays([]), *parts, strict=True))
    del parts
    ids, rows = np.unique(ids, return_index=True)
    return Listing(ids, keys[rows], details[rows])


async def _by_search(upstream: Upstream, credentials: Credentials) -> AsyncIterator[list[Json]]:
    async def page(offset: int) -> list[Json] | None:
        asked = {"songCount": _PAGE, "songOffset": offset, "artistCount": 0, "albumCount": 0}
        found = await upstream.call(credentials, "search3", query="", **asked)
        return None if found is None else objects(found.get("searchResult3"), "song")

    async for songs in _pages(page):
        yield songs


async def _by_album(upstream: Upstream, credentials: Credentials) -> AsyncIterator[list[Json]]:
    async def page(offset: int) -> list[Json] | None:
        asked = {"type": "alphabeticalByName", "size": _PAGE, "offset": offset}
        found = await upstream.call(credentials, "getAlbumList2", **asked)
        return None if found is None else objects(found.get("albumList2"), "album")

    async for albums in _pages(page):
        for album in albums:
            found = await upstream.call(credentials, "getAlbum", id=album["id"]) or {}
            yield objects(found.get("album"), "song")


async def _pages(page: Callable[[int], Awaitable[list[Json] | None]]) -> AsyncIterator[list[Json]]:
    """What is new on each page. A server may send fewer than asked for, or repeat some."""
    seen: set[int] = set()
    offset = repeats = 0
    while found := await page(offset):
        new = [one for one in found if hash(_id(one)) not in seen]
        seen.update(hash(_id(one)) for one in new)
        offset += len(found)
        repeats = 0 if new else repeats + 1
        if offset > _MAX_SONGS:
            raise UpstreamError(f"lists more than {_MAX_SONGS:,} songs")
        if repeats == _REPEATED_PAGES:
            raise UpstreamError("sends the same songs on every page")
        yield new
    if found is None:
        raise UpstreamError("does not list its songs")


def _arrays(entries: list[Json]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    entries = [entry for entry in entries if len(_id(entry)) <= _MAX_ID_BYTES]
    details = [(_digest(one), *(hash(str(one.get(name))) for name in _GROUPS)) for one in entries]
    ids = np.array(list(map(_id, entries)), np.bytes_)
    return ids, keys_of(map(_song, entries)), np.array(details, _DETAILS)


def _song(entry: Json) -> Song:
    def text(name: str) -> str:
        return str(entry.get(name) or "")

    def number(name: str) -> int:
        value = entry.get(name)
        return int(value) if isinstance(value, int | float) and 0 < value < 2**53 else 0

    return Song(
        *(text("path"), text("title"), text("artist"), text("album")),
        *(number("discNumber"), number("track"), text("musicBrainzId")),
        *(number("duration"), number("size")),
    )


def _id(entry: Json) -> bytes:
    return str(entry["id"]).encode(errors="replace")


def _digest(entry: Json) -> int:
    return hash(f"{entry.get('title')} {entry.get('duration')}")
