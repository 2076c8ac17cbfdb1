"""What a track is described by, and its vector. Every track has a model; the rest is optional."""

import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.descriptors.timbre import MODEL, TEXTURE_COLUMNS
from mixcore.errors import ModelError
from mixcore.model import TrackModel

DESCRIPTORS = (MODEL,)
WEIGHTS = np.concatenate([descriptor.weights for descriptor in DESCRIPTORS])

# A track's value for each descriptor that it has, by name.
Description = Mapping[str, Any]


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
        values = [description.get(descriptor.name) for description in descriptions]
        vectors = np.hstack([vectors, descriptor.vectors(values, vectors)])
    return vectors


def embed(models: Sequence[TrackModel]) -> Floats:
    """The vectors of tracks that have only a model."""
    return vectors_of([{MODEL.name: model} for model in models])


def track_keys(vectors: Floats) -> Ints:
    """A number by which each track is recognised, in whatever batch its vector was made."""
    # The texture is copied from the model, so no rounding can change it.
    return np.array([zlib.crc32(row[TEXTURE_COLUMNS].tobytes()) for row in vectors], np.int64)
