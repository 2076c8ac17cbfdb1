"""The whole quality table for a folder laid out as genre/.../track, beside the peers.

Usage: python -m benchmarks.quality FOLDER [--wheel FILE] [--held-out] [--quick] [--floors FILE]
"""

import argparse
import sys
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import novelty, playlists, similarity
from benchmarks.collection import Collection, add_modes, for_each_file, load, modes
from benchmarks.novelty import five_nearest
from benchmarks.table import print_table
from mixcore.evaluation.excerpt import em_mixture
from mixcore.evaluation.trials import Trial
from mixcore.likelihood import likelihood_distances
from mixcore.novelty.reject import RatioRule
from mixcore.points import cosine_distances, unit
from mixcore.search import Search
from mixcore.tags import Tags

Figures = dict[str, float]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quick", action="store_true", help="fewer trials, and no slow peers")
    parser.add_argument("--floors", type=Path, help="fail outside the ranges in this TOML file")
    add_modes(parser)
    options = parser.parse_args()
    loaded = load(options.folder, wheel=options.wheel, held_out=options.held_out)
    trials, columns = novelty.make_trials(loaded, quick=options.quick), {}
    for name, music in modes(loaded).items():
        columns[name] = similarity.measure(music)
        columns[name] |= novelty.measure(music, trials, music.tags_with_genres)
    collection = modes(loaded)["timbre"]
    columns["timbre"] |= playlists.measure(collection)
    bare = similarity.learned(collection.vectors, Tags.unknown(len(collection.tags)))
    columns["no tags"] = similarity.figures_of(bare, collection)
    if options.wheel:
        columns["musicnn"] = _musicnn(loaded, trials)
    if not options.quick:
        columns["no genres"] = novelty.measure(collection, trials, collection.tags)
        columns |= _others(collection, trials)
    print_table(columns)
    if not options.quick:
        print()
        print_table(similarity.poor_tags(collection, libraries=20))
    if options.floors:
        _check(columns, tomllib.loads(options.floors.read_text()))


def _musicnn(collection: Collection, trials: novelty.Trials) -> Figures:
    """The plain cosine distance between the network's embeddings."""
    matrix = cosine_distances(unit(collection.embeddings), unit(collection.embeddings))
    return (
        similarity.figures_of(Search.of_matrix(matrix), collection)
        | novelty.separation(trials, partial(novelty.peer_scores, matrix))
        | novelty.albums_caught_by(matrix, trials["narrow"], collection.tags)
    )


def _others(collection: Collection, trials: novelty.Trials) -> dict[str, Figures]:
    from benchmarks import peers

    def figures(matrix: np.ndarray, score: Callable[[Trial], np.ndarray]) -> Figures:
        found = similarity.figures_of(Search.of_matrix(matrix), collection)
        return found | novelty.separation(trials, score)

    def ratios(trial: Trial) -> np.ndarray:
        return RatioRule.fit(Search.of_matrix(paper), trial.train).ratios(trial.queries)

    mixtures = for_each_file(em_mixture, collection.paths)
    paper = likelihood_distances(mixtures, mixtures)
    bliss = peers.bliss_distances(for_each_file(peers.bliss_track, collection.paths, ours=False))
    musly = for_each_file(peers.musly_track, collection.paths, ours=False)
    return {
        "Musly": figures(
            peers.musly_distances(musly),
            lambda trial: five_nearest(peers.musly_distances_to(musly, trial.queries, trial.train)),
        ),
        "bliss": figures(bliss, partial(novelty.peer_scores, bliss)),
        "Flexer": figures(paper, ratios),
    }


def _check(columns: dict[str, Figures], ranges: dict[str, dict[str, list[float]]]) -> None:
    misses = [
        f"{name} ({column}) is {columns[column][name]:.3f}, outside {low} to {high}"
        for column, figures in ranges.items()
        for name, (low, high) in figures.items()
        if not low <= columns[column][name] <= high
    ]
    if misses:
        sys.exit("\n".join(misses))


if __name__ == "__main__":
    main()
