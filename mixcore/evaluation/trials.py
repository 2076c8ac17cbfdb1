"""How a collection is split into library, known music and novel music."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mixcore.arrays import Ints
from mixcore.genres import Genres, genre_labels
from mixcore.sampling import assign_folds

FOLDS = 10
# As many as in Flexer's collection. Smaller genres stay in the library.
MAX_GENRES = 22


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
