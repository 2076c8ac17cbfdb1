"""Learns mixcore/descriptors/estimator.npz from musicnn's embeddings of any music. No labels.

Usage: python -m training.estimator WHEEL FOLDER... [--test FOLDER...]

All the folders are learned from. For the benchmarks, those after --test also get estimators in
build/held-out that have not heard them. One of over 500 tracks is held out a fifth of its artists
at a time, and a smaller one whole.
"""

import argparse
import json
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from mediafile import MediaFile
from scipy.linalg import orthogonal_procrustes

from benchmarks.collection import HELD_OUT, audio_files, for_each_file, stored_texts
from mixcore.arrays import Floats, Ints, Mask
from mixcore.descriptors import read_description
from mixcore.descriptors.embedding import EMBEDDING
from mixcore.descriptors.estimator import COORDINATES, SHIPPED, Estimator
from mixcore.descriptors.timbre import MODEL
from mixcore.network.embedding import TAGS
from mixcore.scaling import mean_and_spread, standardize
from mixcore.tags import label
from training import perceptron
from training.examples import Example, examples_of

ALTERATIONS = 5
FOLDS = 5
LARGE_FOLDER = 500
# The tags for and against each of the readout's columns.
CONTRASTS = [
    (["male vocalists", "female vocalists", "hip-hop"], ["instrumental"]),
    (
        ["electronic", "electronica", "electro", "house"],
        ["acoustic", "folk", "guitar", "jazz", "rock", "metal", "beautiful"],
    ),
]


@dataclass(frozen=True)
class Corpus:
    """Examples, each from one of the files. The first ones are the files as they are."""

    files: Ints
    features: Floats
    embeddings: Floats
    log_odds: Floats
    """Of CONTRASTS, for each file."""


def gather(texts: list[dict[str, str]], altered: list[list[Example]]) -> Corpus:
    """From each file's stored texts and its altered examples."""
    embeddings = [EMBEDDING.from_text(found[EMBEDDING.name]) for found in texts]
    examples = [(t[MODEL.name], e.vector) for t, e in zip(texts, embeddings, strict=True)]
    examples += [example for own in altered for example in own]
    files = np.arange(len(texts))
    models = [read_description({MODEL.name: text}) for text, _ in examples]
    tags = dict(zip(TAGS, np.transpose([e.tags for e in embeddings]) + 1e-4, strict=True))
    odds = [sum(map(tags.get, pro)) / sum(map(tags.get, contra)) for pro, contra in CONTRASTS]
    return Corpus(
        np.append(files, files.repeat(list(map(len, altered)))),
        MODEL.vectors(models, np.empty(0)),
        np.array([vector for _, vector in examples], np.float32),
        np.log(odds).T,
    )


def learn(corpus: Corpus, heard: Mask) -> Estimator:
    """From the files that are marked."""
    rows = heard[corpus.files]
    features, embeddings = corpus.features[rows], corpus.embeddings[rows]
    # A long track has more examples, but is no more typical of music.
    weights = 1 / np.bincount(corpus.files)[corpus.files[rows]]
    centre = np.average(embeddings, axis=0, weights=weights)
    axes, variances, _ = np.linalg.svd(np.cov(embeddings.T, aweights=weights))
    deviations = np.sqrt(variances[:COORDINATES])
    axes = axes[:, :COORDINATES] / deviations
    coordinates = (embeddings - centre) @ axes

    # The errors count halfway between their size in the embedding and in the coordinates.
    scales = np.sqrt(deviations / deviations.mean())
    mean, spread = mean_and_spread(features)
    inputs = standardize(features, mean, spread) * MODEL.weights
    inner, bias, outer = perceptron.fit(inputs, (coordinates * scales).astype(np.float32))
    whole = np.column_stack([coordinates[: heard.sum()], np.ones(heard.sum())])
    readout = np.linalg.lstsq(whole, corpus.log_odds[heard])[0]
    inner *= MODEL.weights[:, None]
    scaled = Estimator(centre, axes, mean, spread, inner, bias, outer, readout)
    return _with_outputs_times(scaled, np.diag(1 / scales))


def aligned(estimator: Estimator, to: Estimator, embeddings: Floats) -> Estimator:
    """Turned to match another's coordinates, which changes none of its distances."""
    turn, _ = orthogonal_procrustes(estimator.coordinates(embeddings), to.coordinates(embeddings))
    readout = np.vstack([turn.T @ estimator.readout[:-1], estimator.readout[-1]])
    return replace(
        _with_outputs_times(estimator, turn), axes=estimator.axes @ turn, readout=readout
    )


def _with_outputs_times(estimator: Estimator, matrix: Floats) -> Estimator:
    inner, bias = estimator.inner.copy(), estimator.inner_bias.copy()
    inner[:, :COORDINATES] = inner[:, :COORDINATES] @ matrix
    bias[:COORDINATES] = bias[:COORDINATES] @ matrix
    return replace(estimator, inner=inner, inner_bias=bias, outer=estimator.outer @ matrix)


def held_out_names(folders: list[Path]) -> dict[Path, str]:
    """For each file, the name of the estimator that must not hear it."""
    names = {}
    for number, paths in enumerate(map(audio_files, folders)):
        for path in paths:
            fold = label(MediaFile(path).artist or "") % FOLDS if len(paths) > LARGE_FOLDER else 0
            names[path] = f"{number}-{fold}.npz"
    return names


def save_all(corpus: Corpus, paths: list[Path], held_out: dict[Path, str]) -> None:
    whole = learn(corpus, np.ones(len(paths), bool))
    whole.save(SHIPPED)
    HELD_OUT.parent.mkdir(parents=True, exist_ok=True)
    for name in set(held_out.values()):
        partly = learn(corpus, np.array([held_out.get(path) != name for path in paths]))
        aligned(partly, whole, corpus.embeddings).save(HELD_OUT.with_name(name))
    HELD_OUT.write_text(json.dumps({str(path): name for path, name in held_out.items()}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--test", type=Path, nargs="+", default=[])
    options = parser.parse_args()
    paths = [path for folder in options.test + options.folders for path in audio_files(folder)]
    found = for_each_file(partial(stored_texts, wheel=options.wheel), paths)
    texts = {path: own for path, own in zip(paths, found, strict=True) if own}
    paths = list(texts)
    alter = partial(examples_of, wheel=options.wheel, alterations=ALTERATIONS)
    corpus = gather(list(texts.values()), for_each_file(alter, paths))
    save_all(corpus, paths, held_out_names(options.test))


if __name__ == "__main__":
    main()
