"""The genres that a library uses, and which of them each track has."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mixcore.arrays import Ints, Mask
from mixcore.genres import Genres, genre_labels
from mixcore.tags import UNKNOWN, label

# Rarer genres than these are neither suggested nor doubted.
MAX_GENRES = 1_000


@dataclass(frozen=True)
class Vocabulary:
    """`names` has each genre in its commonest spelling, and `columns` each track's among them."""

    names: list[str]
    columns: list[list[int]]
    tagged: Mask

    @classmethod
    def of(cls, genres: Sequence[Genres]) -> Self:
        spellings: dict[int, str] = {}
        for name, _ in Counter(name for names in genres for name in names).most_common():
            spellings.setdefault(label(name), name)
        spellings.pop(UNKNOWN, None)
        column_of = dict(zip(spellings, range(MAX_GENRES), strict=False))
        owned = [genre_labels(names) for names in genres]
        return cls(
            names=[spellings[genre] for genre in column_of],
            columns=[[column_of[genre] for genre in own if genre in column_of] for own in owned],
            tagged=np.array([bool(own) for own in owned], bool),
        )

    def marks(self, rows: Ints) -> Mask:
        """Which of these tracks have which genre, shape (len(rows), len(names))."""
        marks = np.zeros((len(rows), len(self.names)), bool)
        places = [place for place, row in enumerate(rows) for _ in self.columns[row]]
        marks[places, [column for row in rows for column in self.columns[row]]] = True
        return marks
