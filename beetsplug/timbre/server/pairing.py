"""The upstream's songs, each with its track, kept up to date as either side changes."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from beets.ui import UserError

from beetsplug.timbre.index.tracks import Tracks, find_rows
from beetsplug.timbre.reporting import plural
from beetsplug.timbre.server.listing import Listing, list_songs
from beetsplug.timbre.server.protocol import Credentials, SubsonicError
from beetsplug.timbre.server.upstream import LoginError, Upstream
from beetsplug.timbre.service import Service
from beetsplug.timbre.service.song_matching import NO_TRACK, match_songs
from mixcore.arrays import Ints
from mixcore.errors import MixcoreError

# Listing and matching each rest this many times as long as they last took.
_REST = 3
# While calls come in, a listing is renewed once it is so many times as old as it took to make.
_LIFETIME, _LEAST_LIFETIME_SECONDS = 30, 10
_SONGS_KEPT = 400_000  # Over all users' pairings, at 160 bytes a song.


class Playable:
    """The songs whose track has a model, and is still the track that they were matched with."""

    def __init__(self, ids: Ints, songs: Ints) -> None:
        order = np.argsort(ids)
        self.ids, self._songs = ids[order], songs[order]

    def songs_of(self, ids: list[int]) -> list[int]:
        """The rows of these tracks' songs, or -1."""
        rows = find_rows(self.ids, np.array(ids, np.int64))
        return np.where(rows < 0, -1, self._songs[rows]).tolist()

    def among(self, ids: Ints) -> list[int]:
        return ids[find_rows(self.ids, ids) >= 0].tolist()


class Pairing:
    """A listing, and the id of each song's track at one `version` of the library."""

    def __init__(self, service: Service, listing: Listing) -> None:
        service.refresh()
        self.version, tracks = service.store.version(), service.index.tracks()
        self.listing, self.track_ids = listing, match_songs(service, listing.keys)
        self._checksums = self._checksums_in(tracks)
        self._playable: tuple[Tracks, Playable] | None = None
        matched = int((self.track_ids != NO_TRACK).sum())
        self.summary = f"Matched {matched:,} of the server's {plural(len(listing), 'song')}."
        if unmodelled := matched - int((self._checksums >= 0).sum()):
            self.summary += f" No model yet for {unmodelled:,} of them; run `beet timbre`."

    def playable(self, tracks: Tracks) -> Playable:
        """beets reuses ids, so a match holds only while the track has the model that it had."""
        known = self._playable
        if known is None or known[0] is not tracks:
            now = self._checksums_in(tracks)
            songs = np.flatnonzero((now >= 0) & (now == self._checksums))
            known = self._playable = tracks, Playable(self.track_ids[songs], songs)
        return known[1]

    def _checksums_in(self, tracks: Tracks) -> Ints:
        return np.append(tracks.checksums, -1)[tracks.find(self.track_ids)]


class _Job:
    """Background work that runs on request, never twice at once, and rests between runs."""

    def __init__(self) -> None:
        self.task: asyncio.Task[None] | None = None
        self.ended, self.seconds = -np.inf, 0.0

    @property
    def is_running(self) -> bool:
        return self.task is not None and not self.task.done()

    def request(self, work: Callable[[], Awaitable[None]]) -> None:
        if not self.is_running:
            self.task = asyncio.create_task(self._run(work))

    async def _run(self, work: Callable[[], Awaitable[None]]) -> None:
        await asyncio.sleep(max(0, self.ended + _REST * self.seconds - time.monotonic()))
        start = time.monotonic()
        try:
            await work()
        finally:
            self.ended = time.monotonic()
            self.seconds = self.ended - start


class Follower:
    """Keeps one user's pairing. The old one goes on serving while a new one is made.

    It holds no credentials beyond a listing. `error` is why the last try failed, if it did.
    """

    def __init__(self, pairings: "Pairings") -> None:
        self.pairing: Pairing | None = None
        self.error: SubsonicError | None = None
        self._pairings = pairings
        self._listing: Listing | None = None
        self._relisting, self._rematching = _Job(), _Job()

    def update(
        self, credentials: Credentials, version: object, lifetime: float = _LEAST_LIFETIME_SECONDS
    ) -> None:
        """Start whatever is due, for this version of the library."""
        age = time.monotonic() - self._relisting.ended
        if self._listing is None or age > max(lifetime, _LIFETIME * self._relisting.seconds):
            self.relist(credentials)
        if self._listing is not None and (not self.pairing or self.pairing.version != version):
            self._rematching.request(self._match)

    def relist(self, credentials: Credentials) -> None:
        self._relisting.request(partial(self._list, credentials))

    async def settle(self, seconds: float | None) -> None:
        """Wait for the work that has been started, for at most so long."""
        jobs = self._relisting, self._rematching
        if tasks := [job.task for job in jobs if job.task and job.is_running]:
            await asyncio.wait(tasks, timeout=seconds)

    async def _list(self, credentials: Credentials) -> None:
        try:
            self._listing = await list_songs(self._pairings.upstream, credentials)
        except SubsonicError as error:
            self._fail(error)
        else:
            await self._match()

    async def _match(self) -> None:
        assert self._listing is not None
        try:
            pairing = await self._pairings.match(self._listing)
        except (UserError, MixcoreError) as error:
            return self._fail(SubsonicError(str(error)))
        if self.error or not self.pairing or pairing.summary != self.pairing.summary:
            self._pairings.tell(pairing.summary)
        self.pairing, self.error = pairing, None
        return self._pairings.forget_unused()

    def _fail(self, error: SubsonicError) -> None:
        # A login that is refused at the start ends the command, which says so itself.
        if str(error) != str(self.error) and (self.pairing or not isinstance(error, LoginError)):
            self._pairings.tell(f"Cannot match the songs: {error}.")
        self.error = error.with_traceback(None)


class Pairings:
    """The account's pairing serves all callers, except those who are shown fewer songs."""

    def __init__(
        self,
        service: Service,
        upstream: Upstream,
        account: Credentials | None,
        tell: Callable[[str], None],
    ) -> None:
        self.upstream, self.account, self.tell = upstream, account, tell
        self._service = service
        self._followers: dict[object, Follower] = {}  # The last one used comes last.
        # With one thread, matches end in the order in which they were asked for.
        self._matcher = ThreadPoolExecutor(1)

    def owner_for(self, caller: Credentials) -> Credentials:
        """Whose pairing serves this caller."""
        if self.account is None:
            return caller
        has_own = caller.identity != self.account.identity and caller.identity in self._followers
        return caller if has_own else self.account

    def of(self, owner: Credentials) -> Follower:
        follower = self._followers.pop(owner.identity, None) or Follower(self)
        self._followers[owner.identity] = follower
        return follower

    async def match(self, listing: Listing) -> Pairing:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._matcher, Pairing, self._service, listing)

    def forget_unused(self) -> None:
        """Drop the callers' pairings that were used longest ago, if there are too many songs."""
        songs = 0
        for place, (identity, follower) in enumerate(reversed([*self._followers.items()])):
            songs += len(follower.pairing.listing) if follower.pairing else 0
            is_account = self.account and identity == self.account.identity
            if place and songs > _SONGS_KEPT and not is_account:
                del self._followers[identity]
