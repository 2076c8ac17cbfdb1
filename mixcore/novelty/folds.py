"""Splits a library into folds, and those into parts, that share no artist and no recording."""

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.metric import credible
from mixcore.points import cosine_distances, squared_distances, unit
from mixcore.sampling import assign_folds
from mixcore.search import nearest
from mixcore.tags import UNKNOWN, Tags, groups

FOLDS = 5
# A part's fold is its number modulo FOLDS.
PARTS = 4 * FOLDS
# A track's nearest are looked for along the strongest principal axes, and copies among a few.
_STRONG_AXES, _CANDIDATES = 48, 6
# A copy's squared distance is under this share of that to the last of those, and of its median.
_COPY_SHARE = 0.2


def split(scores: Floats, tags: Tags) -> Ints:
    """A part for each track: by artist, or else by album, or else by track, to fill every fold.

    The tags' artists must be credible. A track without one goes by its album, unless that is a
    compilation. Then it goes with its nearest, which is the likeliest to be by the same artist.
    """
    albums = credible(scores, tags.album)
    sources = np.where(tags.artist == UNKNOWN, albums, tags.artist)
    for labels in _with_nearest(scores, sources), tags.album:
        if groups(labels).max() + 1 >= FOLDS:
            return assign_folds(labels, PARTS)
    return assign_folds(np.zeros_like(tags.artist), PARTS)


def _with_nearest(scores: Floats, labels: Ints) -> Ints:
    """Labels from 1, in which each unknown track shares its nearest's."""
    rows, unknown = np.arange(len(labels)), np.flatnonzero(labels == UNKNOWN)
    directions, leaders = unit(scores[:, -_STRONG_AXES:]), rows.copy()
    apart = unknown + 1, rows + 1
    found, _ = nearest(directions[unknown], directions, 1, measure=cosine_distances, apart=apart)
    leaders[unknown] = found[:, 0]
    # Of two tracks that are each other's nearest, the first leads.
    leaders = np.where(leaders[leaders] == rows, np.minimum(leaders, rows), leaders)
    return groups(labels)[_chain_ends(leaders)] + 1


def _chain_ends(leaders: Ints) -> Ints:
    """Follow each row to the one that leads itself. Each round doubles the steps taken."""
    for _ in range(len(leaders).bit_length()):
        leaders = leaders[leaders]
    return leaders


def originals(scores: Floats, tags: Tags) -> Ints:
    """For each track, the row of the best tagged track with the same sound. Mostly its own."""
    strong = scores[:, -_STRONG_AXES:]
    found, _ = nearest(strong, strong, _CANDIDATES, measure=squared_distances)
    squares = np.stack([np.sum((scores - scores[rows]) ** 2, axis=1) for rows in found.T], axis=1)
    ranks = tag_ranks(tags)
    reach = squares.max(axis=1, keepdims=True)
    same = squares < _COPY_SHARE * np.minimum(reach, np.median(reach))
    best = _chain_ends(np.where(same, ranks[found], ranks[:, None]).min(axis=1) % len(tags))
    return best if len(np.unique(best)) >= FOLDS else np.arange(len(tags))


def tag_ranks(tags: Tags) -> Ints:
    """Lower for better tagged tracks. Divided by their number, it leaves the track's row."""
    missing = (tags.artist == UNKNOWN).astype(int) + (tags.album == UNKNOWN)
    return missing * len(tags) + np.arange(len(tags))
