"""Seeded samples of a library."""

import numpy as np

from mixcore.arrays import Ints
from mixcore.tags import UNKNOWN, Tags, groups

SAMPLE_SIZE = 10_000


def spread_sample(tags: Tags, size: int = SAMPLE_SIZE, *, each_turn: int = 3) -> Ints:
    """Sorted rows of at most `size` tracks, dealt from each artist in turn.

    A turn is several tracks, since one would not show how an artist varies.
    """
    if len(tags) <= size:
        return np.arange(len(tags))
    artists = groups(tags.artist)
    # Every draw is a hash of what the track itself has, so other tracks can come and go.
    records = _hashed(_hashed(tags.artist) ^ tags.album)
    draws = _hashed(records ^ _ranks(records, np.arange(len(tags))))
    turns = _ranks(artists, draws) // each_turn
    seats = np.where(tags.artist == UNKNOWN, draws, _hashed(tags.artist))
    return np.sort(np.lexsort((seats, turns))[:size])


def assign_folds(artists: Ints, count: int, *, seed: int = 0) -> Ints:
    """A fold for each track, the same for all of one artist's. UNKNOWN artists split by track."""
    owners = groups(artists)
    return np.random.default_rng(seed).permutation(owners.max(initial=-1) + 1)[owners] % count


def _ranks(members: Ints, values: Ints) -> Ints:
    """How many tracks of each track's group have a lower value."""
    order, ranks = np.lexsort((values, members)), np.empty_like(members)
    ranks[order] = np.arange(len(order)) - np.searchsorted(members[order], members[order])
    return ranks


def _hashed(numbers: Ints) -> Ints:
    """Positive numbers that look random, by the steps of Steele, Lea and Flood's SplitMix64."""
    mixed = numbers.astype(np.uint64) + 0x9E3779B97F4A7C15
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB
    return ((mixed ^ mixed >> 31) >> 1).astype(np.int64)
