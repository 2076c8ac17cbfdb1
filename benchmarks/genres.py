"""How well genres are suggested, and wrong ones found.

Usage: python -m benchmarks.genres COLLECTION [--wheel FILE] [--held-out]

The collection has a subfolder for each genre, and artist and album tags.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.collection import add_modes, load, modes
from benchmarks.table import print_table
from mixcore.classifier.classifier import GenreClassifier
from mixcore.points import unit
from mixcore.sampling import assign_folds
from mixcore.space import Space
from mixcore.tags import Tags, groups

FOLDS = 10
WRONG_SHARE = 0.05
ROUNDS = 50
RARE_GENRES = 500
SUBGENRES = 3
LIBRARY_TRACKS = 100_000
# From each track's true genre and its artist, numbered from 0, to its tags.
Tagging = Callable[[int, int], list[str]]
TAGGINGS: dict[str, Tagging] = {
    "One genre": lambda genre, artist: [f"{genre}"],
    "And rare ones": lambda genre, artist: [
        f"{genre}",
        *(f"rare {number}" for number in np.random.default_rng(artist).choice(RARE_GENRES, 3)),
    ],
    "Subgenres only": lambda genre, artist: [f"{genre}.{artist % SUBGENRES}"],
}


def tag(tagging: Tagging, genres: np.ndarray, tags: Tags) -> list[list[str]]:
    return list(map(tagging, genres, groups(tags.artist)))


def guess_hidden(
    points: np.ndarray, tags: Tags, genres: Sequence[list[str]], hidden: np.ndarray, albums: bool
) -> list[tuple[float, bool, bool]]:
    """For each hidden track or album: the confidence, whether it is offered, and whether right."""
    shown = [[] if hide else names for hide, names in zip(hidden, genres, strict=True)]
    classifier = GenreClassifier(points, tags, shown, albums=albums)
    asked, firsts = np.unique(classifier.members[hidden], return_index=True)
    truths = [genres[row] for row in np.flatnonzero(hidden)[firsts]]
    guesses = zip(classifier.guess(asked), truths, strict=True)
    return [(guess.confidence, guess.fits, guess.genre in truth) for guess, truth in guesses]


def suggestions(
    trials: list[tuple[np.ndarray, np.ndarray]], tags: Tags, genres: list[list[str]], albums: bool
) -> tuple[np.ndarray, ...]:
    found = [guess_hidden(points, tags, genres, hidden, albums) for points, hidden in trials]
    confidences, offered, right = np.concatenate(found).T
    return confidences, offered > 0, right


def mismatches(
    points: np.ndarray, tags: Tags, truth: np.ndarray, tagging: Tagging, albums: bool
) -> tuple[float, float]:
    """The shares of the wrongly tagged music and of the rest that are listed."""
    rng, members, count = np.random.default_rng(0), groups(tags.album), truth.max() + 1
    album_count, found, accused = members.max() + 1, [], []
    for _ in range(ROUNDS):
        wrong = (rng.permutation(album_count) < WRONG_SHARE * album_count)[members]
        genres = (truth + wrong * rng.integers(1, count, album_count)[members]) % count
        classifier = GenreClassifier(points, tags, tag(tagging, genres, tags), albums=albums)
        listed = classifier.mismatched()
        found += list(np.isin(np.unique(classifier.members[wrong]), listed))
        accused += list(np.isin(np.unique(classifier.members[~wrong]), listed))
    return np.mean(found), np.mean(accused)


def seconds_at_scale(points: np.ndarray, truth: np.ndarray) -> float:
    """Guess for a tenth of a large library's tracks, and check the tags of the rest."""
    rng, tracks = np.random.default_rng(0), np.arange(LIBRARY_TRACKS)
    rows = rng.integers(len(points), size=LIBRARY_TRACKS // 10).repeat(10)
    points = unit(points[rows] + rng.normal(0, 0.05, points[rows].shape).astype(np.float32))
    tags = Tags(1 + tracks // 30, 1 + tracks // 10, 0 * tracks)
    genres = tag(TAGGINGS["And rare ones"], truth[rows], tags)
    genres[: LIBRARY_TRACKS // 10] = [[]] * (LIBRARY_TRACKS // 10)
    start = time.process_time()
    classifier = GenreClassifier(points, tags, genres)
    classifier.guess(np.flatnonzero(~classifier.tagged))
    classifier.mismatched()
    return time.process_time() - start


def report(vectors: np.ndarray, tags: Tags, truth: np.ndarray) -> None:
    def trial(hidden: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return Space.fit(vectors[~hidden], tags[~hidden]).place(vectors, tags), hidden

    folds = assign_folds(tags.artist, FOLDS)
    new_artists = [trial(folds == fold) for fold in range(FOLDS)]
    points = Space.fit(vectors, tags).place(vectors, tags)
    new_genres = [(points, truth == genre) for genre in np.unique(truth)]
    cases = [("Tracks", TAGGINGS["One genre"], False)]
    cases += [(f"Albums: {name.lower()}", tagging, True) for name, tagging in TAGGINGS.items()]
    columns = {}
    for name, tagging, albums in cases:
        genres = tag(tagging, truth, tags)
        confidences, offered, right = suggestions(new_artists, tags, genres, albums)
        _, misplaced, _ = suggestions(new_genres, tags, genres, albums)
        found, accused = mismatches(points, tags, truth, tagging, albums)
        shares = {
            "New artists given a genre": offered.mean(),
            "... that is right": right[offered].mean() if offered.any() else np.nan,
            "Mean confidence of all guesses": confidences.mean(),
            "... and those right": right.mean(),
            "Music of a missing genre given one": misplaced.mean(),
            "Wrong tags found": found,
            "Right tags accused": accused,
        }
        columns[name] = {f"{figure}, %": 100 * share for figure, share in shares.items()}
    print_table(columns)
    print(f"{LIBRARY_TRACKS:,} tracks take {seconds_at_scale(points, truth):.1f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection", type=Path)
    add_modes(parser)
    options = parser.parse_args()
    loaded = load(options.collection, wheel=options.wheel, held_out=options.held_out)
    for name, collection in modes(loaded).items():
        print(f"\n{name}")
        report(collection.vectors, collection.tags, groups(collection.genres))


if __name__ == "__main__":
    main()
