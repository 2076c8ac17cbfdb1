"""From the upstream's ids to the service's lists, and back to the upstream's own entries."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, NamedTuple, TypeVar

import numpy as np
from beets.ui import UserError

from beetsplug.timbre.index import NoMusicError
from beetsplug.timbre.server.listing import Listing
from beetsplug.timbre.server.pairing import Pairing, Pairings, Playable
from beetsplug.timbre.server.protocol import Credentials, Json, SubsonicError, objects
from beetsplug.timbre.server.upstream import LoginError
from beetsplug.timbre.service import Service
from beetsplug.timbre.service.playlist import Request, build
from beetsplug.timbre.service.similar import similar_artists
from mixcore.arrays import Ints
from mixcore.errors import MixcoreError
from mixcore.playlist.rules import Length
from mixcore.points import distances, similarity

# How long a call waits for a new pairing, if the one at hand will not do.
_PATIENCE_SECONDS = 5
_TRIES = 3
_ENVELOPE = "version", "type", "serverVersion", "openSubsonic"

T = TypeVar("T")
# Given the tracks that may be played, it picks some, each with its distance.
Picker = Callable[[Ints], Sequence[tuple[Any, Any]]]


class UnknownMusicError(Exception):
    """The caller may not see the music, or it has no track with a model."""


class Kind(Enum):
    """What an id may stand for: the call that describes it, and the key of the description."""

    SONG = "getSong", "song"
    ALBUM = "getAlbum", "album"
    ARTIST = "getArtist", "artist"
    FOLDER = "getMusicDirectory", "directory"


class Match(NamedTuple):
    entry: Json
    similarity: float


@dataclass(frozen=True)
class Seeds:
    kind: Kind
    ids: list[int]  # Of tracks.


class Finder:
    """Serves one call. Each song goes through the upstream with the caller's own credentials.

    Every method raises UnknownMusicError or SubsonicError.
    """

    def __init__(
        self, service: Service, workers: Executor, pairings: Pairings, caller: Credentials
    ) -> None:
        self.envelope: Json = {}  # What the upstream says of itself.
        self._service, self._workers, self._pairings = service, workers, pairings
        self._caller, self._owner = caller, pairings.owner_for(caller)
        self._entries: dict[str, Json | None] = {}

    async def seeds(self, id_: str, kinds: Sequence[Kind] = (Kind.SONG,)) -> Seeds:
        """The tracks of the first kind of thing that the upstream knows by this id."""
        for kind in kinds:
            if found := await self._describe(self._caller, kind, id_):
                break
        else:
            raise UnknownMusicError
        follower = self._pairings.of(self._owner)

        def look_up(pairing: Pairing | None) -> tuple[object, int, list[int]]:
            version = self._service.store.version()
            if not pairing:
                return version, 0, []
            songs = _songs_in(pairing.listing, kind, found)
            return version, len(songs), self._playable(pairing).among(pairing.track_ids[songs])

        version, listed, ids = await self._run(look_up, self._pairing())
        follower.update(self._owner, version)
        if not ids:
            if not listed:
                follower.relist(self._owner)
            await follower.settle(_PATIENCE_SECONDS)
            _, listed, ids = await self._run(look_up, self._pairing())
        if not listed and follower.error:
            raise SubsonicError(f"cannot match the songs: {follower.error}")
        if not ids:
            raise UnknownMusicError
        return Seeds(kind, ids)

    async def mix(self, seeds: Seeds, count: int, *, spaced: bool = True) -> list[Match]:
        """A song's mix leaves that song out. One that is not `spaced` has the nearest first."""
        request = Request(Length(count), keep_missing=True)
        if seeds.kind is Kind.SONG:
            request = replace(request, avoid=seeds.ids)
        if not spaced:
            request = replace(request, artist_gap=0, album_gap=0)

        def pick(pool: Ints) -> Sequence[tuple[Any, Any]]:
            return build(self._service, seeds.ids, replace(request, only=pool)).tracks

        found = list((await self._matches(pick)).values()) if count else []
        return found if spaced else sorted(found, key=lambda match: -match.similarity)

    async def path(self, start: Seeds, end: Seeds, count: int) -> list[Match]:
        """Similarity is to the start."""
        ends = start.ids + end.ids
        request = Request(Length(max(count, 2)), exempt=ends, stops=[end.ids], keep_missing=True)

        def pick(pool: Ints) -> Sequence[tuple[Any, Any]]:
            tracks = build(self._service, start.ids, replace(request, only=pool)).tracks
            if tracks and tracks[-1][0] == end.ids[0]:
                return tracks
            # A list holds no song twice, so none leads to its start or to another version of it.
            space = self._service.index.space()
            points = space.rows[self._service.modelled_rows(space.tracks, ends)]
            return list(zip(ends, distances(points[:1], points)[0], strict=False))

        return list((await self._matches(pick)).values())[:count]

    async def artists(self, seeds: Seeds, count: int, *, songs: bool) -> list[list[Json]]:
        """Typical songs of the seeds' artist, and then of each of the nearest other artists.

        Without `songs`, each has just one, which names the artist.
        """
        groups: list[list[int]] = []

        def pick(pool: Ints) -> Sequence[tuple[Any, Any]]:
            if not (found := similar_artists(self._service, seeds.ids, max(count, 1), pool)):
                raise UnknownMusicError
            # What the server calls one artist may be several to beets.
            own, others = max(found, key=lambda pair: np.isin(pair[0].tracks, seeds.ids).sum())
            groups[:] = [one.tracks if songs else one.tracks[:1] for one in (own, *others[:count])]
            return [(id_, 0) for group in groups for id_ in group]

        matches = await self._matches(pick)
        return [[matches[id_].entry for id_ in group if id_ in matches] for group in groups]

    async def _matches(self, pick: Picker) -> dict[int, Match]:
        """By track id. If the upstream does not confirm a song, the tracks are picked again."""
        barred: list[int] = []
        for _ in range(_TRIES):
            if not (pairing := self._pairing()):
                raise UnknownMusicError
            picks = await self._run(self._pick, pick, pairing, barred)
            names = [pairing.listing.id_at(song) for _, song, _ in picks]
            await self._fetch(names)
            found, lost = {}, []
            for (id_, song, alike), name in zip(picks, names, strict=True):
                if (entry := self._entries[name]) and pairing.listing.row_of(entry) == song:
                    found[id_] = Match(entry, alike)
                else:
                    barred.append(id_)
                    lost.append(name)
            if not lost:
                break
            await self._recover(lost[0])
        return found

    def _pick(
        self, pick: Picker, pairing: Pairing, barred: list[int]
    ) -> list[tuple[int, int, float]]:
        """The id, the song and the similarity of each track."""
        playable = self._playable(pairing)
        picks = dict(pick(np.setdiff1d(playable.ids, barred, True) if barred else playable.ids))
        alike = similarity(np.array([*picks.values()])).round(5).tolist()
        found = zip(picks, playable.songs_of([*picks]), alike, strict=True)
        return [(id_, song, value) for id_, song, value in found if song >= 0]

    async def _recover(self, lost: str) -> None:
        """A song is gone or changed, or else it is hidden from this caller alone."""
        is_hidden = self._owner.identity != self._caller.identity and not self._entries[lost]
        with suppress(LoginError):  # The caller is not to blame for the account's password.
            is_hidden = is_hidden and bool(await self._describe(self._owner, Kind.SONG, lost))
        if is_hidden:
            self._owner = self._caller
        follower = self._pairings.of(self._owner)
        follower.relist(self._owner)
        if is_hidden:
            await follower.settle(_PATIENCE_SECONDS)

    async def _fetch(self, names: list[str]) -> None:
        async def fetch(name: str) -> None:
            self._entries[name] = await self._describe(self._caller, Kind.SONG, name)

        try:
            async with asyncio.TaskGroup() as tasks:
                for name in dict.fromkeys(name for name in names if name not in self._entries):
                    tasks.create_task(fetch(name))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _describe(self, credentials: Credentials, kind: Kind, id_: str) -> Json | None:
        call, key = kind.value
        content = await self._pairings.upstream.call(credentials, call, id=id_) or {}
        self.envelope = self.envelope or {
            name: content[name] for name in _ENVELOPE if name in content
        }
        # A server may read only the number in an id, and so describe another thing.
        return next((one for one in objects(content, key) if str(one["id"]) == id_), None)

    def _pairing(self) -> Pairing | None:
        """The account's stands in while a caller's own is being made."""
        own, account = self._pairings.of(self._owner).pairing, self._pairings.account
        return own or (self._pairings.of(account).pairing if account else None)

    def _playable(self, pairing: Pairing) -> Playable:
        return pairing.playable(self._service.index.space().tracks)

    async def _run(self, work: Callable[..., T], *arguments: Any) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._workers, work, *arguments)
        except NoMusicError:
            raise UnknownMusicError from None
        except (UserError, MixcoreError) as error:
            raise SubsonicError(str(error)) from None


def _songs_in(listing: Listing, kind: Kind, found: Json) -> Ints:
    """The rows of the songs of what the upstream has described."""
    if kind is Kind.ARTIST:
        own = listing.rows_in("artistId", [found["id"]])
        albums = [album["id"] for album in objects(found, "album")]
        return own if len(own) else listing.rows_in("albumId", albums)
    entries = [found] if kind is Kind.SONG else objects(found, "song") + objects(found, "child")
    rows = np.array([row for row in map(listing.row_of, entries) if row is not None], np.int64)
    folders = [entry["id"] for entry in entries if entry.get("isDir")]
    return np.append(rows, listing.rows_in("parent", folders)) if folders else rows
