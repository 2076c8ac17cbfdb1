"""What a list holds so far, and what that rules out: a song again, or more than its length."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from mixcore.playlist.rules import Length, Refusal
from mixcore.playlist.songs import Songs, Track

# A list that has found this many candidates too long for its last minutes is full.
_TRIES_TO_FILL = 50


class Contents:
    """Admits the tracks of one row at a time. `refused` has the reason for each that it did not."""

    def __init__(self, length: Length, avoided: Iterable[Track] = ()) -> None:
        self.length = length
        self.count = 0
        self.seconds = 0.0
        self.refused: dict[int, Refusal] = {}
        self._tracks = 0
        self._too_long = 0
        self._songs, self._avoided = Songs(), Songs(avoided)

    @property
    def progress(self) -> float:
        """From 0 when the list is empty to 1 when it is full."""
        return max(self.count / self.length.count, self.seconds / self.length.seconds)

    @property
    def is_full(self) -> bool:
        return (
            self.count >= self.length.count or self._time_is_met or self._too_long >= _TRIES_TO_FILL
        )

    @property
    def is_short(self) -> bool:
        """Is there room for another row that is as long as those so far?"""
        return (
            self.count < self.length.count
            and self.seconds * (1 + 1 / max(self.count, 1)) <= self.length.seconds
        )

    @property
    def misses_time(self) -> bool:
        """Is the list over its time by more than a track, or under it with places to spare?"""
        over = self.seconds - self.length.seconds > self._average_track
        open_ended = self.length.seconds < math.inf and self.count < self.length.count
        return over or (open_ended and not self._time_is_met)

    def new_songs(self, tracks: Sequence[Track]) -> list[Track]:
        """Those of a row's tracks whose songs may still be played.

        An album keeps its own versions of a song, but not two copies of one recording.
        """
        new, recordings = [], Songs()
        for track in tracks:
            if track in self._songs or track in recordings:
                self.refused[track.id] = Refusal.SAME_SONG
            elif track in self._avoided:
                self.refused[track.id] = Refusal.AVOIDED
            else:
                new.append(track)
                if len(tracks) > 1:
                    recordings.add(replace(track, song=None))
        return new

    def may_repeat(self, track: Track) -> bool:
        """Does a track share its artist and title with one that it may be a version of?"""
        return self._songs.may_contain(track) or self._avoided.may_contain(track)

    def admit(self, tracks: Sequence[Track]) -> bool:
        """Add a row's tracks if there is time for them. There always is for the first row."""
        durations = [track.seconds for track in tracks]
        overrun = fmean(durations) if len(tracks) > 1 else 0  # An album may end a track late.
        if self.count and self.seconds + sum(durations) > self.length.seconds + overrun:
            self._too_long += 1
            return False
        self.count += 1
        self.seconds += sum(durations)
        self._tracks += len(tracks)
        for track in tracks:
            self._songs.add(track)
        return True

    @property
    def _average_track(self) -> float:
        return self.seconds / max(self._tracks, 1)

    @property
    def _time_is_met(self) -> bool:
        return self.length.seconds - self.seconds < self._average_track
