"""musicnn's embedding as a descriptor. Every track has one, measured or estimated from its model.

An estimate lacks what only the network hears. Beside measured embeddings it would stand out for
that alone. So a vector holds both the estimate and the best that is known, and a library uses the
second only once most of its tracks are measured.
"""

from collections.abc import Sequence

import numpy as np

from mixcore.arrays import Floats
from mixcore.descriptors.descriptor import Description, Descriptor
from mixcore.descriptors.estimator import COORDINATES, Estimator, shipped
from mixcore.descriptors.timbre import MODEL
from mixcore.network.embedding import PREFIX, Embedding

_START = len(MODEL.weights)
ESTIMATED = slice(_START, _START + COORDINATES)
BEST = slice(ESTIMATED.stop, ESTIMATED.stop + COORDINATES)
MOSTLY_MEASURED = 0.8
# The embedding's weight, where all of the model's features together have 1.
_SHARE = 0.25
# The coordinates come in the order of their importance to the network.
_SHARES = 1 / (np.arange(COORDINATES) + 6)
_WEIGHTS = np.sqrt(_SHARE * _START * _SHARES / _SHARES.sum()).astype(np.float32)


def used_columns(library: Floats) -> slice:
    """Where a library with these vectors takes every track's embedding from."""
    measured = (library[:, ESTIMATED] != library[:, BEST]).any(axis=1)
    return BEST if measured.mean() >= MOSTLY_MEASURED else ESTIMATED


def unused_columns(library: Floats) -> slice:
    return ESTIMATED if used_columns(library) == BEST else BEST


def embedding_vectors(
    descriptions: Sequence[Description], features: Floats, estimator: Estimator | None = None
) -> Floats:
    """The ESTIMATED and BEST columns, from the columns before them."""
    estimator = estimator or shipped()
    estimated = estimator.estimate(features)
    best = estimated.copy()
    if measured := [row for row, found in enumerate(descriptions) if _is_measured(found)]:
        embeddings = np.array([descriptions[row][EMBEDDING.name].vector for row in measured])
        best[measured] = estimator.coordinates(embeddings)
    return np.hstack([estimated, best])


def _is_measured(description: Description) -> bool:
    """An embedding with another digest than the model's is of audio that has been replaced."""
    embedding = description.get(EMBEDDING.name)
    return embedding is not None and embedding.digest == description[MODEL.name].fingerprint.digest


EMBEDDING = Descriptor(
    "timbre_embedding", PREFIX, Embedding.from_text, embedding_vectors, np.tile(_WEIGHTS, 2)
)
