"""What a track is described by, and its vector. Every track has a model; the rest is optional."""

import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.descriptors.descriptor import Description
from mixcore.descriptors.embedding import EMBEDDING, unused_columns
from mixcore.descriptors.timbre import MODEL, TEXTURE_COLUMNS
from mixcore.errors import ModelError
from mixcore.model import TrackModel

DESCRIPTORS = (MODEL, EMBEDDING)
WEIGHTS = np.concatenate([descriptor.weights for descriptor in DESCRIPTORS])


def read_description(texts: Mapping[str, str | None]) -> Description | None:
    """The valid ones among a track's stored texts, or None if its model is not among them."""
    description = {}
    for descriptor in DESCRIPTORS:
        with suppress(ModelError):
            description[descriptor.name] = descriptor.from_text(texts.get(descriptor.name) or "")
    return description if MODEL.name in description else None


def vectors_of(descriptions: Sequence[Description]) -> Floats:
    """One vector per track, shape (len(descriptions), len(WEIGHTS))."""
    vectors: Floats = np.empty((len(descriptions), 0), np.float32)
    for descriptor in DESCRIPTORS:
        vectors = np.hstack([vectors, descriptor.vectors(descriptions, vectors)])
    return vectors


def embed(models: Sequence[TrackModel]) -> Floats:
    """The vectors of tracks that have only a model."""
    return vectors_of([{MODEL.name: model} for model in models])


def weights_for(library: Floats) -> Floats:
    """The features' weights in a library with these vectors."""
    weights = WEIGHTS.copy()
    weights[unused_columns(library)] = 0
    return weights


def track_keys(vectors: Floats) -> Ints:
    """A number by which each track is recognised, in whatever batch its vector was made."""
    # The texture is copied from the model, so no rounding can change it.
    return np.array([zlib.crc32(row[TEXTURE_COLUMNS].tobytes()) for row in vectors], np.int64)
