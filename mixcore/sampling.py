"""Seeded samples of a library."""

import numpy as np

from mixcore.arrays import Ints
from mixcore.tags import Tags, groups

SAMPLE_SIZE = 10_000


def spread_sample(tags: Tags, size: int = SAMPLE_SIZE) -> Ints:
    """Sorted rows of at most `size` tracks, with as many artists among them as will fit."""
    if len(tags) <= size:
        return np.arange(len(tags))
    artists = groups(tags.artist)
    luck = np.random.default_rng(0).random(len(tags))
    order = np.lexsort((luck, artists))
    turn = np.arange(len(order)) - np.searchsorted(artists[order], artists[order])
    return np.sort(order[np.argsort(turn + luck[order])[:size]])
