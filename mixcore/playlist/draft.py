"""A list in the making. Every kind of list takes its rows through here, so all keep the rules."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.errors import MixcoreError
from mixcore.playlist.contents import Contents
from mixcore.playlist.pool import Pool
from mixcore.playlist.rules import MAX_TRACKS, Refusal, Rules
from mixcore.playlist.songs import Track
from mixcore.playlist.spacing import Spacing
from mixcore.playlist.styles import distance_from
from mixcore.points import distances
from mixcore.search import smallest

# A track belongs in a list if it lasts from a third as long as the seeds to four times as long.
_SHORTER, _LONGER = 3, 4
# Even beside a symphony, this is a piece of music and not a jingle.
_ALWAYS_LONG_ENOUGH = 90
_SEEDS_TIMED = 30
# What the distances from unwanted and from liked rows count for, beside that from the seeds.
_PUSH, _PULL = 0.6, 0.3
_DISLIKED_NEIGHBORS = 20
# Of a longer history, the older rows do not come again, but other versions of their songs may.
_SONGS_REMEMBERED = 2_000
_READ_AT_ONCE = 16


@dataclass(frozen=True)
class Playlist:
    """The rows in playing order, and the tracks of each.

    `outliers` has the misfit of rows, and `refused` the reason of track ids, that were passed over.
    `is_far` says that nothing in the pool fits the seeds, so the list starts from what is nearest.
    A path has the row at each of its `stops`, if any could be played, and in `leaps` the places
    after which it found no bridge.
    """

    rows: list[int]
    tracks: list[Sequence[Track]]
    outliers: dict[int, float]
    refused: dict[int, Refusal]
    is_short: bool
    misses_time: bool
    is_far: bool = False
    stops: list[int | None] = field(default_factory=list)
    leaps: list[int] = field(default_factory=list)


class Draft:
    """`available` has the rows that have not been tried yet, and `taken` those that got in.

    `places` is about how many rows the list will have, if they are as long as the seeds.
    The songs of the rows in `after` have been played already.
    """

    def __init__(self, pool: Pool, rules: Rules, seeds: Ints, after: Sequence[int] = ()) -> None:
        self.pool, self.rules = pool, rules
        corpus = pool.corpus
        self.spacing = Spacing(corpus.artists, corpus.albums, rules.artist_gap, rules.album_gap)
        self.available = pool.allowed.copy()
        self.available[list(after)] = False
        self.taken: dict[int, Sequence[Track]] = {}
        self.outliers: dict[int, float] = {}
        self._put_off: dict[int, Track] = {}
        self.rng = None if rules.variety is None else np.random.default_rng(rules.variety)
        self._read: dict[int, Sequence[Track]] = {}
        played = self.tracks(np.array(after[-_SONGS_REMEMBERED:], dtype=int))
        self.contents = Contents(rules.length, chain(rules.avoid, *played))
        durations = self.seconds(seeds[:: math.ceil(len(seeds) / _SEEDS_TIMED)])
        short, usual, long = np.quantile(durations, [0.25, 0.5, 0.75])
        self._durations = min(short / _SHORTER, _ALWAYS_LONG_ENOUGH), long * _LONGER or math.inf
        by_time = rules.length.seconds / max(usual, 1)
        self.places = max(1, round(min(rules.length.count, by_time, self.available.sum())))
        if self.places > MAX_TRACKS:
            raise MixcoreError(f"a list can have at most {MAX_TRACKS:,} tracks")

    def tracks(self, rows: Ints) -> list[Sequence[Track]]:
        """The tracks of each row. Asking about many at once is faster than about each."""
        if new := [row for row in rows.tolist() if row not in self._read]:
            self._read.update(zip(new, self.pool.tracks(np.array(new)), strict=True))
        return [self._read[row] for row in rows.tolist()]

    def seconds(self, rows: Ints) -> Floats:
        """How long each row lasts."""
        return np.array([sum(track.seconds for track in row) for row in self.tracks(rows)])

    def discard_unplayable(self, rows: Ints) -> bool:
        """Make those of the rows unavailable that could not join the list. Were there any?"""
        self.tracks(rows)
        unplayable = [row for row in rows.tolist() if not self._playable(row)]
        self.available[unplayable] = False
        return bool(unplayable)

    def _playable(self, row: int, *, named: bool = False) -> list[Track]:
        """Those of a row's tracks that could join the list: none, unless at least half could.

        A row that the user has `named` may have any duration.
        """
        [tracks] = self.tracks(np.array([row]))
        shortest, longest = self._durations
        seconds = sum(track.seconds for track in tracks)
        suits = named or self.rules.any_duration or shortest <= seconds <= longest
        found = []
        for track in tracks:
            if not suits:
                self.contents.refused[track.id] = Refusal.DURATION
            elif track.missing and not self.rules.keep_missing:
                self.contents.refused[track.id] = Refusal.MISSING
            else:
                found.append(track)
        found = self.contents.new_songs(found)
        if len(tracks) == len(found) == 1 and self.contents.may_repeat(found[0]):
            self.contents.refused[found[0].id] = Refusal.SAME_TITLE
            self._put_off[row] = found.pop()
        return found if 2 * len(found) >= len(tracks) else []

    def take(self, row: int, *, named: bool = False) -> bool:
        """Add the row if the rules let it in. Either way it is no longer available."""
        if not self.available[row] or self.contents.is_full:
            return False
        self.available[row] = False
        tracks = self._playable(row, named=named)
        if tracks and self.contents.admit(tracks):
            self.taken[row] = tracks
        return row in self.taken

    def take_put_off(self) -> list[int]:
        """Fill the places that are left with rows that were refused only for their titles."""
        contents = self.contents
        for row, track in self._put_off.items():
            if not contents.is_full and contents.new_songs([track]) and contents.admit([track]):
                self.taken[row] = [track]
                del contents.refused[track.id]
        return [row for row in self._put_off if row in self.taken]

    def ranked(self, rows: Ints, costs: Floats, read_ahead: int = _READ_AT_ONCE) -> Iterator[int]:
        """The rows by rising cost. With variety, the chance of coming first falls as 1 / rank.

        Reading ahead pays where the next place will choose among the same rows.
        """
        rows = rows[np.argsort(costs, kind="stable")]
        if self.rng:
            luck = self.rng.exponential(size=len(rows))
            rows = rows[np.argsort(luck * np.arange(1, len(rows) + 1))]
        for place, row in enumerate(map(int, rows)):
            if row not in self._read:
                self.tracks(rows[place : place + read_ahead])
            yield row

    def fits(self, misfits: Floats) -> Mask:
        """Which misfits the rules tolerate."""
        return misfits <= (math.inf if self.rules.tolerance is None else self.rules.tolerance)

    def playlist(self, rows: list[int]) -> Playlist:
        """The finished list, with the taken rows in this order."""
        outliers = {row: misfit for row, misfit in self.outliers.items() if row not in self.taken}
        tracks, contents = [self.taken[row] for row in rows], self.contents
        return Playlist(
            rows, tracks, outliers, contents.refused, contents.is_short, contents.misses_time
        )


def bias(pool: Pool, rules: Rules) -> Floats:
    """What each row costs for being near the unwanted sound, or far from the liked one."""
    costs = np.zeros(len(pool.points), dtype=np.float32)
    if rules.unlike is not None:
        costs -= _PUSH * distance_from(pool.corpus, rules.unlike, pool.points)
    if rules.like is not None:
        costs += _PULL * distance_from(pool.corpus, rules.like, pool.points)
    if rules.dislike is not None:
        # These lie within the wanted style, so a push without an end would drive a list out of it.
        away = distances(pool.points[rules.dislike], pool.points)
        reach = smallest(away, _DISLIKED_NEIGHBORS)[1][:, -1:]
        costs += _PUSH * np.maximum(reach - away, 0).max(axis=0)
    return costs - costs.min()
