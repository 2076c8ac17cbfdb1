"""Keeping an artist's or an album's tracks apart."""

from collections.abc import Sequence

import numpy as np

from mixcore.arrays import Ints, Mask
from mixcore.tags import Tags, groups


class Spacing:
    """The gaps of one list, for rows whose artists and albums are numbered from 0."""

    def __init__(self, artists: Ints, albums: Ints, artist_gap: int, album_gap: int) -> None:
        gaps = min(artist_gap, len(artists)), min(album_gap, len(albums))
        self.kinds = [kind for kind in zip((artists, albums), gaps, strict=True) if kind[1]]
        self.widest = max(gaps)
        self._wait = np.zeros(len(artists), dtype=np.int32)

    def crowding(self, rows: Ints, before: Sequence[int]) -> Ints:
        """By how many places each row would fall short of its gaps if it came after these."""
        total = np.zeros(len(rows), dtype=np.int32)
        for group, gap in self.kinds:
            recent = group[list(before[-gap:])]
            self._wait[recent] = np.arange(gap - len(recent), gap) + 1
            total += self._wait[group[rows]]
            self._wait[recent] = 0
        return total

    def crowding_at(self, rows: Ints, order: Sequence[int], place: int) -> Ints:
        """The same toward both sides, if the row were put in at this place of a list."""
        before, after = (
            order[max(place - self.widest, 0) : place],
            order[place : place + self.widest],
        )
        return self.crowding(rows, before) + self.crowding(rows, after[::-1])

    def blocked(self, lists: Ints, rows: Ints) -> Mask:
        """Which rows would break a gap at the end of which lists, shape (len(lists), len(rows))."""
        found = np.zeros((len(lists), len(rows)), dtype=bool)
        for group, gap in self.kinds:
            of_rows = group[rows]
            for recent in group[lists[:, -gap:]].T:
                found |= recent[:, None] == of_rows
        return found

    def total_crowding(self, order: Sequence[int]) -> int:
        """The crowding of all the rows of a list."""
        total = 0
        for group, gap in self.kinds:
            groups_in_order = group[list(order)]
            places = np.argsort(groups_in_order, kind="stable")
            between = np.diff(places)[np.diff(groups_in_order[places]) == 0] - 1
            total += int(np.maximum(gap - between, 0).sum())
        return total


def spread(tags: Tags, artist_gap: int, album_gap: int) -> list[int]:
    """A better spaced order of a list with the same opening, or the order that it has.

    Taking the best track each time can leave one artist's tracks in a heap at the end.
    """
    spacing = Spacing(groups(tags.artist), groups(tags.album), artist_gap, album_gap)
    given = list(range(len(tags)))
    if not (crowding := spacing.total_crowding(given)):
        return given
    order, left = [0], np.arange(1, len(tags))
    while len(left):
        room = [(np.bincount(g[left])[g[left]] - 1) * (gap + 1) + 1 for g, gap in spacing.kinds]
        needed = np.max(room, axis=0)
        urgency = np.where(needed + spacing.widest >= len(left), needed, 0)
        waits = spacing.crowding(left, order)
        best = np.where(waits == waits.min(), urgency, -1).argmax()
        order.append(int(left[best]))
        left = np.delete(left, best)
    return order if spacing.total_crowding(order) < crowding else given
