"""Genre classification by nearest neighbours. A track has any number of genres."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from operator import and_

from mixcore.tags import UNKNOWN, label

Genres = Sequence[str]
_label = lru_cache(maxsize=4_096)(label)


def genre_labels(genres: Genres) -> frozenset[int]:
    """The genres as labels, so that case and spacing do not count and "Unknown" is none."""
    return frozenset(map(_label, genres)) - {UNKNOWN}


def shared_genres(genres_of_neighbors: Sequence[Genres]) -> list[frozenset[int]]:
    """For each k, the genres that the k nearest tagged neighbours all have: Flexer's equation 6."""
    return list(accumulate(filter(None, map(genre_labels, genres_of_neighbors)), and_))


def agreed_genre(genres_of_neighbors: Sequence[Genres], *, k: int = 1) -> str | None:
    """A genre of the k nearest tagged neighbours; of several, the one that most others share."""
    if not (shared := shared_genres(genres_of_neighbors)[:k]):
        return None
    votes = Counter(genre for genres in genres_of_neighbors for genre in genre_labels(genres))
    names = (name for genres in genres_of_neighbors for name in genres)
    fitting = (name for name in names if _label(name) in shared[-1])
    return max(fitting, key=lambda name: votes[_label(name)], default=None)


def commonest(genres: Sequence[str | None]) -> str | None:
    """The winner of a vote, such as that of an album's tracks. None is a vote for no genre."""
    votes = Counter(_label(genre or "") for genre in genres)
    return max(genres, key=lambda genre: votes[_label(genre or "")], default=None)
