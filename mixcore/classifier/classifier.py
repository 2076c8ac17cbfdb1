"""Flexer's classifier with a reject option, for tracks or whole albums.

Music with a genre is always judged as if its artist were new to the library. That keeps a tag from
voting for itself, and gives the scores on which the confidence is calibrated.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mixcore.arrays import Floats, Ints, Mask
from mixcore.classifier.confidence import Confidence
from mixcore.classifier.mismatch import Claims
from mixcore.classifier.regression import FOLDS, NO_FOLD, Regression
from mixcore.classifier.remoteness import Remoteness
from mixcore.classifier.vocabulary import Vocabulary
from mixcore.errors import TooFewTracksError
from mixcore.genres import Genres
from mixcore.points import directions
from mixcore.sampling import assign_folds
from mixcore.tags import UNKNOWN, Tags, group_means, groups

MIN_CONFIDENCE = 0.75
MIN_OWNERS = 5
# Music gets no genre if it is more remote than all but this share of the music that has one.
_REJECTED = 0.02
_CALIBRATION_SAMPLE = 2_000
_GROUPS_AT_ONCE = 500


@dataclass(frozen=True)
class Guess:
    """The likeliest genre, the probability that it is right, and whether to offer it."""

    genre: str
    confidence: float
    fits: bool


class GenreClassifier:
    """Judges groups of tracks: albums, or else single tracks.

    `members` has each track's group, and `tagged` says which groups have a genre.
    """

    def __init__(
        self, points: Floats, tags: Tags, genres: Sequence[Genres], *, albums: bool = False
    ) -> None:
        self._vocabulary = Vocabulary.of(genres)
        tagged = self._vocabulary.tagged
        self._owners = _owners(tags, tagged)
        self.members = groups(tags.album) if albums else np.arange(len(tags))
        self.tagged = np.bincount(self.members, tagged) > 0
        self._sizes = np.bincount(self.members)
        self._rows = np.split(np.argsort(self.members, kind="stable"), np.cumsum(self._sizes)[:-1])
        held_out = self.tagged[self.members]
        self._folds = np.full(len(tags), NO_FOLD)
        self._folds[held_out] = assign_folds(self._owners[held_out], FOLDS)

        self._directions = directions(points)
        # An artist's tracks are not independent evidence.
        weights = tagged / np.sqrt(np.bincount(self._owners, tagged).clip(1))[self._owners]
        self._regression = Regression.fit(self._directions, self._vocabulary, self._folds, weights)
        self._remoteness = Remoteness(self._directions, self._owners, tagged)

        shuffled = np.random.default_rng(0).permutation(np.flatnonzero(self.tagged))
        sample = shuffled[:_CALIBRATION_SAMPLE]
        scores = self._scores(sample)
        right = self._marks(sample)[np.arange(len(sample)), scores.argmax(axis=1)]
        self._confidence = Confidence.fit(scores, self._sizes[sample], right)
        self._limit = np.quantile(self._remote(sample), 1 - _REJECTED, method="higher")

    def guess(self, asked: Ints) -> list[Guess]:
        """A guess for each of these groups."""
        guesses: list[Guess] = []
        for batch in _batches(asked):
            scores = self._scores(batch)
            confidences = self._confidence.of(scores, self._sizes[batch])
            fits = (confidences >= MIN_CONFIDENCE) & (self._remote(batch) <= self._limit)
            names = [self._vocabulary.names[column] for column in scores.argmax(axis=1)]
            guesses += map(Guess, names, confidences.tolist(), fits.tolist())
        return guesses

    def mismatched(self) -> Ints:
        """The groups whose genres the sound contradicts, the clearest first."""
        owners = np.zeros(len(self._sizes), np.int64)
        owners[self.members] = self._owners
        parts = []
        for batch in _batches(np.flatnonzero(self.tagged)):
            scores = self._scores(batch)
            places, genres = np.nonzero(self._marks(batch))
            group, best = batch[places], scores.max(axis=1)[places]
            parts.append((group, owners[group], genres, scores[places, genres], best))
        return Claims(*map(np.concatenate, zip(*parts, strict=True))).mismatched()

    def _tracks(self, asked: Ints) -> tuple[Ints, Ints]:
        """The rows of the groups' tracks, and the place of each one's group in `asked`."""
        rows = np.concatenate([self._rows[group] for group in asked])
        return rows, np.arange(len(asked)).repeat(self._sizes[asked])

    def _scores(self, asked: Ints) -> Floats:
        rows, places = self._tracks(asked)
        scores = self._regression.scores(self._directions[rows], self._folds[rows])
        return group_means(scores, places)

    def _marks(self, asked: Ints) -> Mask:
        rows, places = self._tracks(asked)
        return group_means(self._vocabulary.marks(rows).astype(np.float32), places) > 0

    def _remote(self, asked: Ints) -> Floats:
        rows, places = self._tracks(asked)
        passed_over = np.where(self._folds[rows] == NO_FOLD, UNKNOWN, self._owners[rows])
        return group_means(self._remoteness.of(rows, passed_over), places)


def _owners(tags: Tags, tagged: Mask) -> Ints:
    """Labels for what is held out together: an artist's albums, or among few artists, one album.

    A compilation stays whole, with the artist of its first track.
    """
    albums = groups(tags.album)
    first_artists = tags.artist[np.unique(albums, return_index=True)[1]]
    for owners in groups(first_artists)[albums], albums:
        if len(np.unique(owners[tagged])) >= MIN_OWNERS:
            return owners + 1
    raise TooFewTracksError(f"genres are learned from {MIN_OWNERS} or more albums that have one")


def _batches(asked: Ints) -> list[Ints]:
    starts = range(0, len(asked), _GROUPS_AT_ONCE)
    return [asked[start : start + _GROUPS_AT_ONCE] for start in starts]
