"""Genre classification by nearest neighbours. A track has any number of genres."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from mixcore.tags import UNKNOWN, label

Genres = Sequence[str]
_label = lru_cache(maxsize=4_096)(label)


def genre_labels(genres: Genres) -> frozenset[int]:
    """The genres as labels, so that case and spacing do not count and "Unknown" is none."""
    return frozenset(map(_label, genres)) - {UNKNOWN}


def nearest_genre(genres_of_neighbors: Sequence[Genres]) -> str | None:
    """The genre of the nearest neighbour that has one; of several, the one most others share."""
    return agreed_genre(genres_of_neighbors, k=1)


def agreed_genre(genres_of_neighbors: Sequence[Genres], *, k: int) -> str | None:
    """A genre that the k nearest neighbours with genres all have, or None if none fits."""
    tagged = [genres for genres in genres_of_neighbors if genre_labels(genres)]
    if not tagged:
        return None
    labelled = [genre_labels(genres) for genres in tagged]
    shared = frozenset.intersection(*labelled[:k])  # Flexer's equation 6
    votes = Counter(genre for genres in labelled for genre in genres)
    names = (name for name in tagged[0] if _label(name) in shared)
    return max(names, key=lambda name: votes[_label(name)], default=None)
