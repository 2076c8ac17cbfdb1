"""Keeping an artist's or an album's tracks apart."""

import numpy as np

from mixcore.arrays import Ints
from mixcore.tags import Tags, groups


class Spacing:
    """Follows a list as it grows. A gap is how many others should come between two of a kind."""

    def __init__(self, tags: Tags, artist_gap: int, album_gap: int) -> None:
        gaps = min(artist_gap, len(tags)), min(album_gap, len(tags))
        self.kinds = list(zip((groups(tags.artist), groups(tags.album)), gaps, strict=True))
        self._free_from = [np.zeros(len(tags), dtype=np.int32) for _ in self.kinds]
        self._placed = 0

    def place(self, row: int) -> None:
        """Note the list's next row."""
        self._placed += 1
        for (group, gap), free_from in zip(self.kinds, self._free_from, strict=True):
            free_from[group == group[row]] = self._placed + gap

    def crowding(self) -> Ints:
        """By how many places each row would fall short of its gaps if it came next."""
        artist, album = (np.maximum(free - self._placed, 0) for free in self._free_from)
        return artist + album

    def crowding_before(self, row: int, between: int) -> Ints:
        """The same toward a later row, with `between` others to come before it."""
        artist, album = ((group == group[row]) * max(gap - between, 0) for group, gap in self.kinds)
        return artist + album


def spread(tags: Tags, artist_gap: int, album_gap: int) -> list[int]:
    """A better spaced order of a list with the same opening, or the order that it has.

    Taking the best track each time can leave one artist's tracks in a heap at the end.
    """
    given = list(range(len(tags)))
    crowding = _total_crowding(tags, artist_gap, album_gap)
    if not crowding:
        return given
    spacing = Spacing(tags, artist_gap, album_gap)
    order, left = [0], np.arange(1, len(tags))
    while len(left):
        spacing.place(order[-1])
        room = [(np.bincount(g[left])[g[left]] - 1) * (gap + 1) + 1 for g, gap in spacing.kinds]
        needed = np.maximum(*room)
        urgency = np.where(needed + max(artist_gap, album_gap) >= len(left), needed, 0)
        best = np.lexsort((-urgency, spacing.crowding()[left]))[0]
        order.append(int(left[best]))
        left = np.delete(left, best)
    improved = _total_crowding(tags[np.array(order)], artist_gap, album_gap) < crowding
    return order if improved else given


def _total_crowding(tags: Tags, artist_gap: int, album_gap: int) -> int:
    spacing = Spacing(tags, artist_gap, album_gap)
    total = 0
    for row in range(len(tags)):
        total += int(spacing.crowding()[row])
        spacing.place(row)
    return total
