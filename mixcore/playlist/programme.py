"""What a list holds so far, and what that rules out: a song again, or more than its length."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import Enum
from statistics import fmean

from mixcore.playlist.pool import Track

# A list that has found this many candidates too long for its last minutes is full.
_TRIES_TO_FILL = 50


class Refusal(Enum):
    OUTLIER = "it does not fit the list"
    UNLIKE = "it is nearer to the unwanted sound than to the list"
    SAME_SONG = "the same song is in the list"
    MISSING = "its file is gone"
    BARRED = "it is excluded or outside the pool"
    TOO_LONG = "there is no room left for it"


@dataclass(frozen=True)
class Length:
    """A list ends at whichever limit it meets first. `count` is in rows of the pool."""

    count: float = math.inf
    seconds: float = math.inf


class Programme:
    """Admits a row's tracks one row at a time, and records why it refused any."""

    def __init__(self, length: Length) -> None:
        self.length = length
        self.count = 0
        self.seconds = 0.0
        self.refused: dict[int, Refusal] = {}
        self._tracks = 0
        self._too_long = 0
        self._songs: set[Hashable] = set()

    @property
    def time_is_met(self) -> bool:
        """Is there less time left than an average track takes?"""
        return self.length.seconds - self.seconds < self._average_track

    @property
    def misses_time(self) -> bool:
        """Is the list over its time by more than a track, or under it with places to spare?"""
        over = self.seconds - self.length.seconds > self._average_track
        open_ended = self.length.seconds < math.inf and self.count < self.length.count
        return over or (open_ended and not self.time_is_met)

    @property
    def _average_track(self) -> float:
        return self.seconds / max(self._tracks, 1)

    @property
    def is_full(self) -> bool:
        return (
            self.count >= self.length.count or self.time_is_met or self._too_long >= _TRIES_TO_FILL
        )

    @property
    def places_left(self) -> float:
        """How many more rows will fit, if they are as long as those so far."""
        by_time = math.inf
        if self.seconds:
            by_time = (self.length.seconds - self.seconds) * self.count / self.seconds
        return min(self.length.count - self.count, by_time)

    def admit(self, tracks: Sequence[Track]) -> list[Track]:
        """Those of a row's tracks that join the list: none, unless at least half can."""
        playable: list[Track] = []
        songs: set[Hashable] = set()
        for track in tracks:
            if track.missing:
                self.refused[track.id] = Refusal.MISSING
            elif track.song & self._songs or track.song & songs:
                self.refused[track.id] = Refusal.SAME_SONG
            else:
                playable.append(track)
                songs |= track.song
        if not playable or 2 * len(playable) < len(tracks):
            return []
        lengths = [track.seconds for track in playable]
        overrun = fmean(lengths) if len(playable) > 1 else 0  # An album may end a track late.
        if self.count and self.seconds + sum(lengths) > self.length.seconds + overrun:
            self._too_long += 1
            return []
        self.count += 1
        self.seconds += sum(lengths)
        self._tracks += len(playable)
        self._songs |= songs
        return playable
