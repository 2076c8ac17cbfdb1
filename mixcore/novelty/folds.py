"""Splits a library into folds that share no artist, no album without one, and no recording."""

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.points import squared_distances
from mixcore.sampling import assign_folds
from mixcore.search import nearest
from mixcore.tags import UNKNOWN, Tags, groups

FOLDS = 5
# Copies are looked for among a track's nearest along the strongest axes.
_CANDIDATES, _STRONG_AXES = 6, 32
# A copy's squared distance is under this share of that to the last of those, and of its median.
_COPY_SHARE = 0.2


def split(tags: Tags) -> Ints:
    """A fold for each track: by artist, or else by album, or else by track, to fill them all."""
    by_album = np.where(tags.artist == UNKNOWN, tags.album, tags.artist)
    for labels in by_album, tags.album:
        if groups(labels).max() + 1 >= FOLDS:
            return assign_folds(labels, FOLDS)
    return assign_folds(np.zeros_like(tags.artist), FOLDS)


def originals(scores: Floats, tags: Tags) -> Ints:
    """For each track, the row of the best tagged track with the same sound. Mostly its own."""
    strong = scores[:, -_STRONG_AXES:]
    found, _ = nearest(strong, strong, _CANDIDATES, measure=squared_distances)
    squares = np.stack([np.sum((scores - scores[rows]) ** 2, axis=1) for rows in found.T], axis=1)
    ranks = tag_ranks(tags)
    reach = squares.max(axis=1, keepdims=True)
    same = squares < _COPY_SHARE * np.minimum(reach, np.median(reach))
    best = np.where(same, ranks[found], ranks[:, None]).min(axis=1) % len(tags)
    while not np.array_equal(best, best[best]):
        best = best[best]
    return best if len(np.unique(best)) >= FOLDS else np.arange(len(tags))


def tag_ranks(tags: Tags) -> Ints:
    """Lower for better tagged tracks. Divided by their number, it leaves the track's row."""
    missing = (tags.artist == UNKNOWN).astype(int) + (tags.album == UNKNOWN)
    return missing * len(tags) + np.arange(len(tags))
