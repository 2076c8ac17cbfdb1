"""Estimates musicnn's embedding from a track's model, with a small network that we trained.

`python -m training.estimator` learns it. It also fixes the coordinates of all embeddings.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from mixcore.arrays import Floats, from_fields
from mixcore.scaling import standardize

SHIPPED = Path(__file__).with_name("estimator.npz")
# These hold over 99.5% of the variance of musicnn's 200 numbers.
COORDINATES = 32


@dataclass(frozen=True)
class Estimator:
    """One hidden layer, beside a linear path, from the model's features to the coordinates.

    The coordinates are white over varied music: centred, uncorrelated and of variance 1.
    """

    centre: Floats
    axes: Floats
    feature_mean: Floats
    feature_spread: Floats
    inner: Floats
    """To the linear path's COORDINATES, then the hidden units."""
    inner_bias: Floats
    outer: Floats
    readout: Floats
    """From the coordinates and a constant to two log odds: of a voice, and of electronic sound."""

    def coordinates(self, embeddings: Floats) -> Floats:
        """Of embeddings that the network measured, shape (n, COORDINATES)."""
        return (embeddings - self.centre) @ self.axes

    def estimate(self, features: Floats) -> Floats:
        """From the vectors of tracks' models, shape (n, COORDINATES)."""
        sums = standardize(features, self.feature_mean, self.feature_spread) @ self.inner
        linear, hidden = np.split(sums + self.inner_bias, [COORDINATES], axis=1)
        return linear + np.maximum(hidden, 0) @ self.outer

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{name: a.astype("<f2") for name, a in vars(self).items()})

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            return from_fields(cls, {name: file[name].astype(np.float32) for name in file})


@cache
def shipped() -> Estimator:
    return Estimator.load(SHIPPED)
