"""How good the playlists are, in a library without genre tags, at the default settings.

Usage: python -m benchmarks.playlists FOLDER [--held-out]
"""

import argparse
from collections.abc import Sequence
from itertools import permutations, product
from pathlib import Path
from statistics import mode

import numpy as np

from beetsplug.timbre.settings import DEFAULTS
from benchmarks.collection import Collection, load
from benchmarks.table import print_table
from mixcore.playlist.mix import mix
from mixcore.playlist.ordering import smoothest
from mixcore.playlist.path import path
from mixcore.playlist.pool import Corpus, Pool
from mixcore.playlist.pruning import examine
from mixcore.playlist.rules import Length, Rules
from mixcore.playlist.songs import Track
from mixcore.points import distances, steps
from mixcore.space import Space
from mixcore.tags import alike

LENGTH = DEFAULTS["playlist_length"]
RULES = Rules(Length(LENGTH), DEFAULTS["artist_gap"], DEFAULTS["album_gap"])
SEEDS = 300
SEEDS_PER_GENRE = 12
RARE = 6
LISTS_PER_GENRE = 50
MEMBERS, INTRUDERS = 18, 2
PATH_END = 4
ARTIST_TRACKS = 5
SHUFFLED_LISTS = 20
MANY_SEEDS, DRAWS = 30, 4


def measure(collection: Collection) -> dict[str, float]:
    """Every playlist figure by name. Shares are in percent."""
    genres = collection.genres
    pool = pool_of(collection, np.arange(len(genres)))
    return (
        _lists(pool, genres)
        | _many_seeds(pool, genres)
        | _given_back(pool, genres)
        | _one_genre(collection)
        | _rare_genre(collection)
        | _pruning(pool, genres)
        | _paths(pool, genres)
        | _reordering(pool)
    )


def pool_of(collection: Collection, rows: np.ndarray) -> Pool:
    """A library of only these tracks."""
    vectors, tags = collection.vectors[rows], collection.tags[rows]
    space = Space.fit(vectors, tags)

    def tracks(some: np.ndarray) -> list[list[Track]]:
        prints = [collection.models[row].fingerprint for row in rows[some]]
        return [
            [Track(row, p.duration, fingerprint=p)] for row, p in zip(some, prints, strict=True)
        ]

    corpus = Corpus(space.place(vectors, tags), tags)
    deviations = space.metric.deviations(vectors).__getitem__
    return Pool(corpus, np.ones(len(rows), dtype=bool), tracks, deviations)


def _mix(pool: Pool, seeds: Sequence[int], *, walk: bool = False) -> np.ndarray:
    return np.array(mix(pool, np.array(seeds), RULES, walk=walk).rows)


def _lists(pool: Pool, genres: np.ndarray) -> dict[str, float]:
    """Lists from one seed each: the other artists' tracks that share its genre."""
    artists = pool.corpus.artists
    seeds = np.random.default_rng(0).permutation(len(genres))[:SEEDS]
    figures = {}
    for name, walk in ("Playlist", False), ("Walk", True):
        hits, lengths = [], []
        for seed in seeds:
            rows = _mix(pool, [seed], walk=walk)
            hits.extend(genres[rows[artists[rows] != artists[seed]]] == genres[seed])
            lengths.append(len(rows))
        figures[f"{name} tracks in the seed's genre, %"] = 100 * float(np.mean(hits))
        figures[f"{name} length"] = float(np.mean(lengths))
    return figures


def _many_seeds(pool: Pool, genres: np.ndarray) -> dict[str, float]:
    """Lists from all of an artist's tracks, from each of them alone, and from a whole genre."""
    artists = pool.corpus.artists
    together, alone = [], []
    for artist in np.flatnonzero(np.bincount(artists) >= ARTIST_TRACKS):
        own = np.flatnonzero(artists == artist)
        genre = mode(genres[own])
        lists = [_mix(pool, seeds) for seeds in [own, *own[:, None]]]
        purities = [np.mean(genres[rows[artists[rows] != artist]] == genre) for rows in lists]
        together.append(purities[0])
        alone.append(np.mean(purities[1:]))
    whole = [np.mean(genres[_mix(pool, np.flatnonzero(genres == g))] == g) for g in set(genres)]
    return {
        "From an artist: tracks in the genre, %": 100 * float(np.mean(together)),
        "... points above lists from one of their tracks": 100
        * float(np.mean(together) - np.mean(alone)),
        "From a genre: tracks in it, %": 100 * float(np.mean(whole)),
    }


def _given_back(pool: Pool, genres: np.ndarray) -> dict[str, float]:
    """Lists from many seeds of one genre, and of all: what they hold besides the seeds."""
    rng = np.random.default_rng(0)
    hits, repeats = [], []
    for genre in np.repeat(np.unique(genres), DRAWS):
        seeds = rng.permutation(np.flatnonzero(genres == genre))[:MANY_SEEDS]
        hits.extend(genres[np.setdiff1d(_mix(pool, seeds), seeds)] == genre)
        seeds = rng.permutation(len(genres))[:MANY_SEEDS]
        repeats.extend(np.isin(_mix(pool, seeds), seeds))
    return {
        "From many of a genre: other tracks in it, %": 100 * float(np.mean(hits)),
        "From many mixed seeds: seeds in the list, %": 100 * float(np.mean(repeats)),
    }


def _one_genre(collection: Collection) -> dict[str, float]:
    """Each genre as a library of its own, where every list should be full."""
    rng = np.random.default_rng(0)
    lengths = []
    for genre in np.unique(collection.genres):
        pool = pool_of(collection, np.flatnonzero(collection.genres == genre))
        seeds = rng.permutation(len(pool.points))[:SEEDS_PER_GENRE]
        lengths += [len(_mix(pool, [seed])) for seed in seeds]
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
        lists += [_mix(pool, [seed]) < len(rare) for seed in range(len(rare))]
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
    between = distances(pool.points, pool.points)
    artists = pool.corpus.tags.artist
    usable = np.where(alike(artists, artists), np.inf, between)
    at_home, ratios, leaps, lengths = [], [], [], []
    for first, last in permutations(np.unique(genres), 2):
        start, end = (rng.choice(np.flatnonzero(genres == genre), 1) for genre in (first, last))
        playlist = path(pool, [start, end], RULES)
        rows = np.array(playlist.rows)
        at_home += [*(genres[rows[:PATH_END]] == first), *(genres[rows[-PATH_END:]] == last)]
        ratios.append(
            between[rows[:-1], rows[1:]].max() / _least_longest_step(usable, *start, *end)
        )
        leaps.append(bool(playlist.leaps))
        lengths.append(len(rows))
    return {
        "Path ends in their genre, %": 100 * float(np.mean(at_home)),
        "Longest step over the least possible, median": float(np.median(ratios)),
        "Longest step over the least possible, 90th percentile": float(np.quantile(ratios, 0.9)),
        "Paths said to have no bridge, %": 100 * float(np.mean(leaps)),
        "Path length": float(np.mean(lengths)),
    }


def _least_longest_step(between: np.ndarray, start: int, end: int) -> float:
    """The minimax over all chains that are no longer than a list."""
    longest = np.where(np.arange(len(between)) == start, 0, between[start])
    changed = np.flatnonzero(longest < longest[end])
    for _ in range(LENGTH - 2):
        onward = np.maximum(longest[changed, None], between[changed]).min(axis=0, initial=np.inf)
        changed = np.flatnonzero(onward < np.minimum(longest, longest[end]))
        longest = np.minimum(longest, onward)
    return float(longest[end])


def _reordering(pool: Pool) -> dict[str, float]:
    """Random lists: their mean step in the smoothest order, as a share of what it was."""
    rng = np.random.default_rng(0)
    shares = []
    for _ in range(SHUFFLED_LISTS):
        points = pool.points[rng.permutation(len(pool.points))[: 5 * LENGTH]]
        shares.append(steps(points[smoothest(points)]).mean() / steps(points).mean())
    return {"Reordered: mean step as a share of the shuffled, %": 100 * float(np.mean(shares))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--held-out", action="store_true", help="as in benchmarks.quality")
    options = parser.parse_args()
    print_table({"timbre": measure(load(options.folder, held_out=options.held_out))})


if __name__ == "__main__":
    main()
