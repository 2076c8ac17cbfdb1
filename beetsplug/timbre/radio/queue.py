"""What the radio knows of MPD's queue: which entries are its own, and which are yet to come."""

import os
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from beetsplug.timbre.radio.player import Entry, State

# The shares of a track before which it counts as skipped, and from which as played through.
# The second is the mpdstats plugin's.
_SKIPPED_BEFORE, _PLAYED_FROM = 1 / 3, 0.85


class Mark(NamedTuple):
    """Enough to know one of the radio's entries again on a new connection."""

    id: int
    position: int
    checksum: int


class Change(NamedTuple):
    """What the listener has done between two states. Only the radio's entries are judged."""

    has_added: bool
    has_replaced: bool  # No entry is left of those before.
    skipped: Entry | None
    played_through: Entry | None


class Queue:
    """`own` has the radio's entries, and `passed` all that have had their turn."""

    def __init__(self, state: State, marks: Sequence[Mark], ahead: int) -> None:
        # Ids change when MPD restarts, and positions when it consumes. An entry that has neither
        # any more counts as the listener's, which is the safe mistake.
        by_id = {(mark.id, mark.checksum) for mark in marks}
        by_position = {(mark.position, mark.checksum) for mark in marks}
        places = [
            place
            for place, entry in enumerate(state.entries)
            if (entry.id, _checksum(entry)) in by_id or (place, _checksum(entry)) in by_position
        ]
        self.own = {state.entries[place] for place in places}
        self.passed: set[Entry] = set()
        if state.is_random and places:  # MPD does not tell what it has played.
            self.passed.update(state.entries[: places[-ahead:][0]])
        self._advance(state)

    def update(self, state: State) -> Change:
        known, present, left = set(self.state.entries), set(state.entries), self.state.current
        skipped = played = None
        if left in self.own and (share := _share_heard(self.state, state)) is not None:
            skipped = left if share < _SKIPPED_BEFORE and state.current in self.upcoming else None
            played = left if share >= _PLAYED_FROM else None
        self.own &= present
        self.passed &= present
        self._advance(state)
        return Change(not present <= known, known.isdisjoint(present), skipped, played)

    def append(self, entry: Entry) -> None:
        """Note an entry that the radio has added."""
        self.own.add(entry)
        self.state.entries.append(entry)

    def remove(self, entry: Entry) -> None:
        self.own.remove(entry)
        self.state.entries.remove(entry)

    @property
    def upcoming(self) -> list[Entry]:
        """The entries that MPD has yet to play. Going round again with repeat does not count."""
        state = self.state
        if state.position is not None and not state.is_random:
            return state.entries[state.position + 1 :]
        return [one for one in state.entries if one not in self.passed and one != state.current]

    @property
    def onward(self) -> list[Entry]:
        """The current entry and the upcoming ones."""
        return [*filter(None, [self.state.current]), *self.upcoming]

    @property
    def unheard(self) -> list[Entry]:
        """The radio's upcoming entries that have not had a turn."""
        return [one for one in self.upcoming if one in self.own and one not in self.passed]

    @property
    def spent(self) -> list[Entry]:
        """The radio's entries that will not be played again, the oldest first."""
        spent = self.own.difference(self.onward)
        return [entry for entry in self.state.entries if entry in spent]

    @property
    def marks(self) -> list[Mark]:
        entries = enumerate(self.state.entries)
        return [Mark(one.id, place, _checksum(one)) for place, one in entries if one in self.own]

    def _advance(self, state: State) -> None:
        self.state = state
        if state.current and state.activity != "stop":
            self.passed.add(state.current)
            if not state.is_random:
                self.passed.update(state.entries[: state.position])
            elif not state.has_next:
                self.passed.update(state.entries)


def _share_heard(before: State, after: State) -> float | None:
    """How far the current entry got, if it was playing and another has taken its place."""
    if after.current in (None, before.current):
        return None
    if before.activity == "stop" or not before.duration or after.has_failed:
        return None
    since = after.moment - before.moment - after.elapsed if before.activity == "play" else 0
    return (before.elapsed + since) / before.duration


def _checksum(entry: Entry) -> int:
    return zlib.crc32(os.fsencode(entry.file))
