"""How good the playlists are, in a library without genre tags, at the default settings.

Usage: python -m benchmarks.playlists FOLDER
"""

import sys
from itertools import permutations
from pathlib import Path

import numpy as np

from beetsplug.timbre.settings import DEFAULTS
from benchmarks.collection import Collection, load
from mixcore.neighbors import distances
from mixcore.playlist import modes
from mixcore.playlist.pool import Pool, Track
from mixcore.playlist.programme import Length
from mixcore.playlist.pruning import examine
from mixcore.playlist.sequencer import Rules, sequence
from mixcore.space import Space
from mixcore.tags import groups

LENGTH = DEFAULTS["playlist_length"]
RULES = Rules(Length(LENGTH), DEFAULTS["artist_gap"], DEFAULTS["album_gap"])
SEEDS = 300
LISTS_PER_GENRE = 50
MEMBERS, INTRUDERS = 18, 2
PATH_END = 4


def measure(collection: Collection) -> dict[str, float]:
    """Every playlist figure by name. Shares are in percent."""
    pool = pool_of(collection)
    genres = collection.genres
    return {**_lists(pool, genres), **_pruning(pool, genres), **_paths(pool, genres)}


def pool_of(collection: Collection) -> Pool:
    vectors, tags = collection.vectors, collection.tags
    points = Space.fit(vectors, tags).place(vectors, tags)

    def tracks(row: int) -> list[Track]:
        fingerprint = collection.models[row].fingerprint
        return [Track(row, fingerprint.duration, frozenset([fingerprint]))]

    return Pool(points, tags, np.ones(len(points), dtype=bool), tracks)


def _rows(mode: modes.Near) -> np.ndarray:
    return np.array([pick.row for pick in sequence(mode, RULES).picks])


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


def _pruning(pool: Pool, genres: np.ndarray) -> dict[str, float]:
    """Lists of one genre with two intruders, and the same lists without them."""
    rng = np.random.default_rng(0)
    mixed, pure = [], []
    for genre in np.unique(genres):
        own, others = np.flatnonzero(genres == genre), np.flatnonzero(genres != genre)
        for _ in range(LISTS_PER_GENRE if len(own) >= MEMBERS else 0):
            members = rng.choice(own, MEMBERS, replace=False)
            rows = np.append(members, rng.choice(others, INTRUDERS, replace=False))
            mixed.append([finding.misfit for finding in examine(pool, rows, RULES)])
            pure.append([finding.misfit for finding in examine(pool, members, RULES)])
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
