"""Which genre tags the sound contradicts."""

from dataclasses import dataclass

import numpy as np

from mixcore.arrays import Floats, Ints, Mask

# A tag is contradicted if its score is below this share of the best genre's score. On GTZAN, that
# accuses 4% of the albums that are tagged rightly.
_OUTSCORED = 1 / 3
# A rare genre is always outscored by a common relative. So the score must also be this far below
# what the genre's own music gets.
_SHORTFALL = 0.1
# Nothing is known about a genre with fewer artists, or with more of them contradicted. It is too
# rare to be learned, or it is no sound, like "Soundtrack".
_MIN_ARTISTS = 5
_MAX_CONTRADICTED = 0.35


@dataclass(frozen=True)
class Claims:
    """An entry for each genre of each group of tracks, with scores in which it had no vote."""

    group: Ints
    owner: Ints
    genre: Ints
    score: Floats
    best_score: Floats

    def mismatched(self) -> Ints:
        """The groups whose known genres are all contradicted, the clearest first."""
        support = self.score / np.maximum(self.best_score, 1e-6)
        usual = self._genre_means(self.score)
        contradicted = (support < _OUTSCORED) & (self.score < usual - _SHORTFALL)
        known = self._known(contradicted) & (usual > _SHORTFALL)
        cleared = self.group[(support >= _OUTSCORED) | (known & ~contradicted)]
        accused = known & ~np.isin(self.group, cleared)
        ordered = self.group[accused][np.argsort(support[accused], kind="stable")]
        return ordered[np.sort(np.unique(ordered, return_index=True)[1])]

    def _known(self, contradicted: Mask) -> Mask:
        artists = np.bincount(self.genre, self._weights())[self.genre].round()
        return (artists >= _MIN_ARTISTS) & (self._genre_means(contradicted) <= _MAX_CONTRADICTED)

    def _genre_means(self, values: Floats | Mask) -> Floats:
        """For each entry, the mean over its genre's artists."""
        weights = self._weights()
        sums = np.bincount(self.genre, weights * values)
        return sums[self.genre] / np.bincount(self.genre, weights)[self.genre]

    def _weights(self) -> Floats:
        """An artist's entries for a genre add up to 1."""
        pairs = self.owner * (self.genre.max() + 1) + self.genre
        _, pair, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        return 1 / counts[pair]
