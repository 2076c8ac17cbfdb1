"""The reason for a verdict: the nearest genre and the nearest known tracks."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from beets.library import Library

from beetsplug.timbre.index.catalog import genre_list
from beetsplug.timbre.selection import among, select
from mixcore.arrays import Ints
from mixcore.genres import agreed_genre
from mixcore.novelty.reject import DEFAULT_K
from mixcore.tags import fold_name

NAMED = 2


@dataclass(frozen=True)
class Known:
    id: int
    name: str
    genres: list[str]


@dataclass(frozen=True)
class Reason:
    genre: str | None  # The nearest.
    fits: str | None  # The one that the music would be given.
    nearest: list[Known]

    def __str__(self) -> str:
        parts = []
        if self.genre:
            parts.append(
                f"fits {self.fits}" if self.fits else f"no genre fits, nearest is {self.genre}"
            )
        if self.nearest:
            parts.append("closest to " + ", ".join(track.name for track in self.nearest))
        return "; ".join(parts) or "nothing to compare with"


class Reasoner:
    """Explains verdicts whose neighbours are among the given item ids."""

    def __init__(self, lib: Library, ids: Ints, k: int = DEFAULT_K) -> None:
        sql = f"SELECT id, artist, title, genres FROM items WHERE {among('id', np.unique(ids))}"
        self._known = {
            id_: Known(id_, _name(id_, artist, title), genre_list(genres))
            for id_, artist, title, genres in select(lib, sql)
        }
        self._k = k

    def explain(self, neighbors: Ints, *, outside: bool) -> Reason:
        """For one track or album, from a row of neighbours per track. An album's tracks vote."""
        rows = [
            [self._known[id_] for id_ in row if id_ in self._known] for row in neighbors.tolist()
        ]
        genres = [[track.genres for track in row] for row in rows]
        closeness: dict[int, float] = {}
        for row in rows:
            for rank, track in enumerate(row, start=1):
                closeness[track.id] = closeness.get(track.id, 0) + 1 / rank
        closest = sorted(closeness, key=lambda id_: -closeness[id_])[:NAMED]
        return Reason(
            _commonest(filter(None, map(agreed_genre, genres))),
            None if outside else _commonest(agreed_genre(row, k=self._k) for row in genres),
            [self._known[id_] for id_ in closest],
        )


def _name(id_: int, artist: str | None, title: str | None) -> str:
    return " - ".join(map(str, filter(None, [artist, title or f"id:{id_}"])))


def _commonest(names: Iterable[str | None]) -> str | None:
    names = list(names)
    votes = Counter(name and fold_name(name) for name in names)
    return max(names, key=lambda name: votes[name and fold_name(name)], default=None)
