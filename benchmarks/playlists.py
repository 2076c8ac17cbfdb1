"""How good the playlists are, in a library without genre tags, at the default settings.

Usage: python -m benchmarks.playlists FOLDER
"""

import sys
from itertools import permutations, product
from pathlib import Path

import numpy as np

from beetsplug.timbre.settings import DEFAULTS
from benchmarks.collection import Collection, load
from mixcore.playlist import modes
from mixcore.playlist.pool import Pool, Track
from mixcore.playlist.programme import Length
from mixcore.playlist.pruning import examine
from mixcore.playlist.sequencer import Rules, sequence
from mixcore.points import distances
from mixcore.space import Space
from mixcore.tags import groups

LENGTH = DEFAULTS["playlist_length"]
RULES = Rules(Length(LENGTH), DEFAULTS["artist_gap"], DEFAULTS["album_gap"])
SEEDS = 300
SEEDS_PER_GENRE = 12
RARE = 6
LISTS_PER_GENRE = 50
MEMBERS, INTRUDERS = 18, 2
PATH_END = 4


def measure(collection: Collection) -> dict[str, float]:
    """Every playlist figure by name. Shares are in percent."""
    genres = collection.genres
    pool = pool_of(collection, np.arange(len(genres)))
    return (
        _lists(pool, genres)
        | _one_genre(collection)
        | _rare_genre(collection)
        | _pruning(pool, genres)
        | _paths(pool, genres)
    )


def pool_of(collection: Collection, rows: np.ndarray) -> Pool:
    """A library of only these tracks."""
    vectors, tags = collection.vectors[rows], collection.tags[rows]
    space = Space.fit(vectors, tags)

    def tracks(row: int) -> list[Track]:
        fingerprint = collection.models[rows[row]].fingerprint
        return [Track(row, fingerprint.duration, frozenset([fingerprint]))]

    allowed = np.ones(len(rows), dtype=bool)
    deviation = space.metric.deviations(vectors).__getitem__
    return Pool(space.place(vectors, tags), tags, allowed, tracks, deviation)


def _rows(mode: modes.Near) -> np.ndarray:
    return np.array([pick.row for pick in sequence(mode, RULES).picks])


def _near(pool: Pool, seed: int) -> np.ndarray:
    return _rows(modes.Near(pool, np.array([seed]), LENGTH))


def _lists(pool: Pool, genres: np.ndarray) -> dict[str, float]:
    """Lists from one seed each: the other artists' tracks that share its genre."""
    artists = groups(pool.tags.artist)
    seeds = np.random.default_rng(0).permutation(len(genres))[:SEEDS]
    figures = {}
    for name, mode in ("Playlist", modes.Near), ("Walk", modes.Walk):
        hits, lengths = [], []
        for seed in seeds:
            rows = _rows(mode(pool, np.array([seed]), LENGTH))
            hits.extend(genres[rows[artists[rows] != artists[seed]]] == genres[seed])
            lengths.append(len(rows))
        figures[f"{name} tracks in the seed's genre, %"] = 100 * float(np.mean(hits))
        figures[f"{name} length"] = float(np.mean(lengths))
    return figures


def _one_genre(collection: Collection) -> dict[str, float]:
    """Each genre as a library of its own, where every list should be full."""
    rng = np.random.default_rng(0)
    lengths = []
    for genre in np.unique(collection.genres):
        pool = pool_of(collection, np.flatnonzero(collection.genres == genre))
        seeds = rng.permutation(len(pool.points))[:SEEDS_PER_GENRE]
        lengths += [len(_near(pool, seed)) for seed in seeds]
    return {
        "One-genre library: full lists, %": 100 * float(np.mean(np.equal(lengths, LENGTH))),
        "One-genre library: length": float(np.mean(lengths)),
    }


def _rare_genre(collection: Collection) -> dict[str, float]:
    """A few tracks of each genre among one to three others, where their lists should be short."""
    rng = np.random.default_rng(0)
    genres, names = collection.genres, np.unique(collection.genres)
    lists = []
    for genre, count in product(names, [1, 2, 3]):
        rare = rng.permutation(np.flatnonzero(genres == genre))[:RARE]
        others = np.isin(genres, rng.permutation(names[names != genre])[:count])
        pool = pool_of(collection, np.append(rare, np.flatnonzero(others)))
        lists += [_near(pool, seed) < len(rare) for seed in range(len(rare))]
    return {
        "Rare genre: short lists, %": 100 * float(np.mean([len(own) < LENGTH for own in lists])),
        "Rare genre: its own tracks in a list": float(np.mean([own.sum() for own in lists])),
        "Rare genre: other tracks in a list": float(np.mean([(~own).sum() for own in lists])),
    }


def _pruning(pool: Pool, genres: np.ndarray) -> dict[str, float]:
    """Lists of one genre with two intruders, and the same lists without them."""
    rng = np.random.default_rng(0)
    mixed, pure = [], []
    for genre in np.unique(genres):
        own, others = np.flatnonzero(genres == genre), np.flatnonzero(genres != genre)
        for _ in range(LISTS_PER_GENRE if len(own) >= MEMBERS else 0):
            members = rng.choice(own, MEMBERS, replace=False)
            rows = np.append(members, rng.choice(others, INTRUDERS, replace=False))
            mixed.append([assessment.misfit for assessment in examine(pool, rows, RULES)])
            pure.append([assessment.misfit for assessment in examine(pool, members, RULES)])
    of_members, of_intruders = np.split(np.array(mixed), [MEMBERS], axis=1)
    losing_a_tenth = np.quantile(of_members, 0.9)
    shares = {
        "Intruders removed at 10% of members lost, %": of_intruders > losing_a_tenth,
        "Intruders removed by default, %": of_intruders > RULES.tolerance,
        "Members lost by default, %": of_members > RULES.tolerance,
        "Members of a pure list lost by default, %": np.array(pure) > RULES.tolerance,
    }
    figures = {name: 100 * float(removed.mean()) for name, removed in shares.items()}
    return {**figures, "Tolerance that loses 10% of members": float(losing_a_tenth)}


def _paths(pool: Pool, genres: np.ndarray) -> dict[str, float]:
    """A path between random tracks of each ordered pair of genres."""
    rng = np.random.default_rng(0)
    at_home, smooth, lengths = [], [], []
    for first, last in permutations(np.unique(genres), 2):
        start, end = (rng.choice(np.flatnonzero(genres == genre), 1) for genre in (first, last))
        rows = _rows(modes.Path(pool, start, end))
        at_home += [*(genres[rows[:PATH_END]] == first), *(genres[rows[-PATH_END:]] == last)]
        between = distances(pool.points[rows], pool.points[rows])
        smooth.append(np.diagonal(between, 1).max() < between[0, -1])
        lengths.append(len(rows))
    return {
        "Path ends in their genre, %": 100 * float(np.mean(at_home)),
        "Paths with every step under the direct jump, %": 100 * float(np.mean(smooth)),
        "Path length": float(np.mean(lengths)),
    }


if __name__ == "__main__":
    for name, figure in measure(load(Path(sys.argv[1]))).items():
        print(f"{name:<50}{figure:6.2f}")
