"""How a collection is sampled, and split into library, known music and novel music."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mixcore.arrays import Ints
from mixcore.genres import Genres, genre_labels
from mixcore.tags import groups

FOLDS = 10
# As many as in Flexer's collection. Smaller genres stay in the library.
MAX_GENRES = 22
_TRACKS_AN_ARTIST = 10


@dataclass(frozen=True)
class Trial:
    """Track numbers, named as in Flexer's Table 3."""

    train: Ints
    test: Ints
    new: Ints

    @property
    def queries(self) -> Ints:
        """The test tracks, then the new ones."""
        return np.concatenate([self.test, self.new])


def sample_by_artist(artists: Ints, size: int) -> Ints:
    """Sorted rows of a seeded sample, in which artists keep several tracks each.

    One track an artist would make a split by track the same as a split by artist.
    """
    rng = np.random.default_rng(0)
    owners = groups(artists)
    order = np.lexsort((rng.random(len(owners)), owners))
    turn = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
    luck = rng.random(len(owners))[owners[order]]
    batch = min(_TRACKS_AN_ARTIST, max(1, size // 50))
    return np.sort(order[np.lexsort((luck, turn // batch))[:size]])


def assign_folds(artists: Ints, count: int = FOLDS, *, seed: int = 0) -> Ints:
    """A fold for each track, the same for all of one artist's. UNKNOWN artists split by track."""
    owners = groups(artists)
    return np.random.default_rng(seed).permutation(owners.max(initial=-1) + 1)[owners] % count


def table_3(
    genres: Sequence[Genres], artists: Ints, *, folds: int = FOLDS, thinned: bool = False
) -> list[Trial]:
    """Hold out each genre in turn, and cross-validate on the tracks that do not have it.

    For a method that is slow to fit, `thinned` runs only enough folds of each genre to make
    `folds` trials in all, and at least one.
    """
    labelled = [genre_labels(names) for names in genres]
    sizes = Counter(genre for own in labelled for genre in sorted(own))
    held_out = [genre for genre, size in sizes.most_common() if size < len(genres)][:MAX_GENRES]
    trials = []
    for seed, genre in enumerate(held_out):
        is_new = np.array([genre in own for own in labelled])
        new, data = np.flatnonzero(is_new), np.flatnonzero(~is_new)
        fold = assign_folds(artists[data], folds, seed=seed)
        runs = -(-folds // len(held_out)) if thinned else folds
        trials += [Trial(data[fold != c], data[fold == c], new) for c in range(runs)]
    return [trial for trial in trials if len(trial.train) and len(trial.test)]
