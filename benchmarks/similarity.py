"""How good the nearest tracks by other artists are, also where the tags are poor."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.preprocessing import scale

from benchmarks.collection import Collection
from mixcore.descriptors import weights_for
from mixcore.evaluation.retrieval import retrieval
from mixcore.hubs import Anchors
from mixcore.points import unit
from mixcore.search import Search
from mixcore.space import Space
from mixcore.tags import Tags, groups

SMALL_LIBRARY = 50
Method = Callable[[np.ndarray, Tags], Search]


def figures_of(search: Search, collection: Collection) -> dict[str, float]:
    """The figures of any distance."""
    found = retrieval(replace(search, apart=collection.tags.artist), collection.genre_names)
    return {
        "Precision at 10, %": 100 * found.precision,
        "Nearest track in the same genre, %": 100 * found.first_precision,
        "Hubness": found.hubness,
        "Hubness with the track's own artist allowed": retrieval(
            search, collection.genre_names
        ).hubness,
    }


def learned(vectors: np.ndarray, tags: Tags) -> Search:
    return Search.of_points(Space.fit(vectors, tags).place(vectors, tags))


def unlearned(vectors: np.ndarray) -> Search:
    """The cosine of the standardised features, with the same correction for hubs."""
    directions = unit(scale(vectors.astype(float)) * weights_for(vectors))
    artists = Tags.unknown(len(vectors)).artist
    factors = Anchors.fit(directions, artists).hub_factors(directions, artists)
    return Search.of_points(np.column_stack([directions, factors]))


def measure(collection: Collection) -> dict[str, float]:
    return figures_of(learned(collection.vectors, collection.tags), collection)


def poor_tags(collection: Collection, *, libraries: int) -> dict[str, dict[str, float]]:
    """Precision at 10 in awkward libraries, by method."""
    rng = np.random.default_rng(0)
    tags, everyone = collection.tags, np.arange(len(collection.tags))
    various = Tags.from_names(rng.choice(["Various Artists", ""], len(tags)))
    catch_all = replace(tags, artist=np.where(rng.random(len(tags)) < 0.5, 1, tags.artist))
    kinds = {
        "50 tracks": [(_small(tags, rng), tags) for _ in range(libraries)],
        "one artist owns half": [(_one_sided(collection, n, rng), tags) for n in range(libraries)],
        "one name on a random half": [(everyone, catch_all)],
        "only Various Artists and empty artists": [(everyone, various)],
    }
    methods = {
        "timbre": learned,
        "no tags": lambda vectors, _: learned(vectors, Tags.unknown(len(vectors))),
        "unlearned": lambda vectors, _: unlearned(vectors),
    }
    return {
        name: {
            f"Precision at 10, {kind}, %": np.mean(
                [_precision(collection, method, *c) for c in cases]
            )
            for kind, cases in kinds.items()
        }
        for name, method in methods.items()
    }


def _small(tags: Tags, rng: np.random.Generator) -> np.ndarray:
    """Up to five tracks each by random artists."""
    artists = groups(tags.artist)
    picks = [np.flatnonzero(artists == one)[:5] for one in rng.permutation(artists.max() + 1)]
    return np.concatenate(picks)[:SMALL_LIBRARY]


def _one_sided(collection: Collection, rank: int, rng: np.random.Generator) -> np.ndarray:
    """All by one of the largest artists, and as many others from their genre and another."""
    artists, genres = groups(collection.tags.artist), collection.genres
    own = artists == np.argsort(-np.bincount(artists))[rank]
    genre = genres[own][0]
    others = ~own & np.isin(genres, [genre, rng.choice(genres[genres != genre])])
    return np.append(np.flatnonzero(own), rng.permutation(np.flatnonzero(others))[: own.sum()])


def _precision(collection: Collection, method: Method, rows: np.ndarray, tags: Tags) -> float:
    search = method(collection.vectors[rows], tags[rows])
    search, names = replace(search, apart=collection.tags.artist[rows]), collection.genre_names
    return 100 * retrieval(search, [names[row] for row in rows]).precision
