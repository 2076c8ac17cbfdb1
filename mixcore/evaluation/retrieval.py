"""How good a distance's neighbours are: their precision by genre, and their hubness."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mixcore.arrays import Ints
from mixcore.errors import TooFewTracksError
from mixcore.genres import Genres, genre_labels
from mixcore.search import NO_TRACK, Search

PRECISION_AT = 10
HUBNESS_AT = 5


@dataclass(frozen=True)
class Retrieval:
    """Precision among the 10 nearest and for the nearest alone, and hubness among the 5 nearest."""

    precision: float
    first_precision: float
    hubness: float


def retrieval(search: Search, genres: Sequence[Genres]) -> Retrieval:
    """Score every track's neighbours. Set the artists `apart` for other artists only."""
    everyone = np.arange(len(genres))
    neighbors, _ = search.nearest(everyone, everyone, PRECISION_AT)
    return Retrieval(
        precision(neighbors, genres),
        precision(neighbors[:, :1], genres),
        hubness(neighbors[:, :HUBNESS_AT]),
    )


def precision(neighbors: Ints, genres: Sequence[Genres]) -> float:
    """The share of the neighbours, a row per track, that have a genre in common with the track."""
    labelled = [genre_labels(names) for names in genres]
    hits = [
        bool(own & labelled[neighbor])
        for own, row in zip(labelled, neighbors, strict=True)
        for neighbor in row[row != NO_TRACK]
    ]
    if not hits:
        raise TooFewTracksError("precision needs tracks by two artists or more")
    return float(np.mean(hits))


def hubness(neighbors: Ints) -> float:
    """The skewness of how often each track is among the neighbours, a row per track."""
    counts = np.bincount(neighbors[neighbors != NO_TRACK], minlength=len(neighbors))
    return float(np.mean((counts - counts.mean()) ** 3) / (counts.std() ** 3 or 1))
