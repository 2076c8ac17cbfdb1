"""A radio's memory of what it has played, and its next tracks."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from beetsplug.timbre.index.cache import Cache
from beetsplug.timbre.index.tracks import Tracks
from beetsplug.timbre.service import Ids, Service
from beetsplug.timbre.service.playlist import History, Request, build
from mixcore.arrays import Ints
from mixcore.playlist.rules import Length

# Two weeks of music by day and night.
MAX_REMEMBERED = 5_000
_MAX_FEEDBACK = 100
_CACHE = "radio"


@dataclass(frozen=True)
class Music:
    """What a radio may play. Without `seeds`, it stays near what it is told to `follow`."""

    seeds: Sequence[int] | None
    only: Sequence[int] | None = None
    unlike: Sequence[int] | None = None


class Radio:
    """Tracks are given by id, and lists have the oldest first.

    What was played and followed outlasts the process, as do the `marks`: rows of numbers by which
    the player knows its own entries. `match` is called again whenever the library has changed.
    """

    def __init__(self, service: Service, match: Callable[[], Music]) -> None:
        self._service, self._match = service, match
        self._cache = Cache(service.store.file)
        self._version, self._music = service.store.version(), match()
        self._tracks = service.index.space().tracks
        if self._music.seeds is not None:
            service.modelled_rows(self._tracks, self._music.seeds)
        self._liked: list[int] = []
        self._skipped: list[int] = []
        saved = self._cache.load(_CACHE) or {}
        self._played = self._still_there(saved["played"]) if saved else []
        self.followed = self._still_there(saved["followed"]) if saved else []
        self.marks: Sequence[Sequence[int]] = saved["marks"].tolist() if saved else []
        self._saved: object = None

    @property
    def follows(self) -> bool:
        return self._music.seeds is None

    def refresh(self) -> None:
        """Catch up with the library, and forget tracks whose id has gone to another."""
        if (version := self._service.store.version()) == self._version:
            return
        tracks, music = self._service.index.space().tracks, self._match()
        lists = self._played, self.followed, self._liked, self._skipped
        before = [_with_checksums(self._tracks, ids) for ids in lists]
        self._version, self._tracks, self._music = version, tracks, music
        self._played, self.followed, self._liked, self._skipped = map(self._still_there, before)

    def modelled(self, ids: Iterable[int]) -> set[int]:
        return set(self._tracks.ids[self._tracks.rows_of(ids)].tolist())

    def follow(self, track: int | None, beside: Iterable[int] = ()) -> None:
        """Stay near a track, and near those `beside` it that are from its album."""
        self.followed, self._liked, self._skipped = [], [], []
        if track is not None:
            rows = self._tracks.rows_of([track, *beside])
            albums = self._tracks.release_tags.album[rows]
            self.followed = np.unique(self._tracks.ids[rows[albums == albums[0]]]).tolist()

    def remember(self, ids: Iterable[int]) -> None:
        self._played = _latest([*self._played, *ids])[-MAX_REMEMBERED:]

    def forget(self, ids: Collection[int]) -> None:
        self._played = [id_ for id_ in self._played if id_ not in ids]

    def judge(self, track: int, *, liked: bool) -> None:
        """Steer toward a track or away from it. The latest verdict on it counts."""
        for ids in self._liked, self._skipped:
            ids[:] = [id_ for id_ in ids[-_MAX_FEEDBACK:] if id_ != track]
        (self._liked if liked else self._skipped).append(track)

    def choose(
        self, count: int, earlier: Sequence[int], lead_in: Sequence[int], absent: Collection[int]
    ) -> list[int]:
        """Up to `count` tracks that go on from the `lead_in`, without its songs or the `absent`.

        The `earlier` tracks count as played before all that is remembered.
        """
        seeds = self.followed if self._music.seeds is None else self._music.seeds
        only: Ids | None = self._music.only
        if absent:
            only = np.setdiff1d(self._tracks.ids if only is None else only, list(absent))
        if not seeds or (only is not None and not len(only)):
            return []
        request = Request(Length(count), only, self._music.unlike, avoid=lead_in)
        history = History(_latest([*earlier, *self._played, *lead_in]), self._liked, self._skipped)
        return [id_ for id_, _ in build(self._service, seeds, request, history).tracks if id_]

    def save(self) -> None:
        """Write the memory, if it has changed."""
        if (state := (self._played, self.followed, self.marks)) != self._saved:
            played, followed = (_with_checksums(self._tracks, ids) for ids in state[:2])
            marks = np.array(self.marks, np.int64)
            self._cache.save(_CACHE, {"played": played, "followed": followed, "marks": marks})
            self._saved = state

    def _still_there(self, pairs: Ints) -> list[int]:
        ids, checksums = pairs
        rows = self._tracks.find(ids)
        return ids[(rows >= 0) & (self._tracks.checksums[rows] == checksums)].tolist()


def _with_checksums(tracks: Tracks, ids: Iterable[int]) -> Ints:
    """Shape (2, N). beets reuses ids, so each is kept with the checksum of its track's model."""
    rows = tracks.rows_of(ids)
    return np.stack([tracks.ids[rows], tracks.checksums[rows]])


def _latest(ids: Sequence[int]) -> list[int]:
    """Each id once, at its last place."""
    return list(dict.fromkeys(reversed(ids)))[::-1]
