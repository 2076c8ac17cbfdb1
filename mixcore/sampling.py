"""Seeded samples of a library."""

import numpy as np

from mixcore.arrays import Ints
from mixcore.tags import Tags, groups

SAMPLE_SIZE = 10_000


def spread_sample(tags: Tags, size: int = SAMPLE_SIZE, *, each_turn: int = 3) -> Ints:
    """Sorted rows of at most `size` tracks, dealt from each artist in turn.

    A turn is several tracks, since one would not show how an artist varies.
    """
    if len(tags) <= size:
        return np.arange(len(tags))
    rng = np.random.default_rng(0)
    artists = groups(tags.artist)
    order = np.lexsort((rng.random(len(tags)), artists))
    artists = artists[order]
    turns = (np.arange(len(order)) - np.searchsorted(artists, artists)) // each_turn
    seats = rng.permutation(artists[-1] + 1)[artists]
    return np.sort(order[np.lexsort((seats, turns))[:size]])


def assign_folds(artists: Ints, count: int, *, seed: int = 0) -> Ints:
    """A fold for each track, the same for all of one artist's. UNKNOWN artists split by track."""
    owners = groups(artists)
    return np.random.default_rng(seed).permutation(owners.max(initial=-1) + 1)[owners] % count
