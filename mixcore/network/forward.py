"""The forward pass, from a patch to its embedding and tags. It follows musicnn's models.py."""

from os import PathLike
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit

from mixcore.arrays import Floats
from mixcore.network.checkpoint import Layer, Weights, parse
from mixcore.network.files import read_weights
from mixcore.network.front import FrontLayer, pad, relu
from mixcore.network.patches import PATCH_FRAMES

FRONT_LAYERS = 5


class Network:
    def __init__(self, weights: Weights) -> None:
        *convolutions, self._dense, self._output = weights.layers
        self._input_norm, *norms, self._pooled_norm, self._dense_norm = weights.normalisations
        pairs = list(zip(convolutions, norms, strict=True))
        self._front = [FrontLayer(*pair) for pair in pairs[:FRONT_LAYERS]]
        self._live = np.concatenate([layer.live for layer in self._front])
        self._constants = np.concatenate([layer.constants for layer in self._front])
        (first, norm), *self._residual = pairs[FRONT_LAYERS:]
        # What the dead filters pass on is a bias, which differs near the padded ends.
        dead = np.tile(np.where(self._live, 0, self._constants), (PATCH_FRAMES, 1))
        self._middle = Layer(first.kernel[:, self._live].copy(), _convolve(first, dead)), norm

    @classmethod
    def load(cls, source: str | PathLike[str]) -> Self:
        """From a folder with musicnn's files, or from its wheel. Raises WeightsError."""
        return cls(parse(read_weights(source)))

    def __call__(self, patch: Floats) -> tuple[Floats, Floats]:
        """The embedding and the tags' probabilities, for a patch of shape (frames, bands)."""
        patch = self._input_norm(patch)
        front = np.hstack([layer(patch) for layer in self._front])
        layer, norm = self._middle
        middle = [norm(relu(_convolve(layer, front)))]
        for layer, norm in self._residual:
            middle.append(middle[-1] + norm(relu(_convolve(layer, middle[-1]))))

        pooled_front = np.stack([self._constants, self._constants], axis=1)
        pooled_front[self._live] = _pool(front)
        pooled = np.vstack([pooled_front, *map(_pool, middle)]).ravel()
        embedding = self._pooled_norm(pooled) @ self._dense.kernel + self._dense.bias
        logits = self._dense_norm(relu(embedding)) @ self._output.kernel + self._output.bias
        return embedding, expit(logits)


def _convolve(layer: Layer, values: Floats) -> Floats:
    """Convolve over time, from shape (frames, channels) to (frames, filters)."""
    shifted = sliding_window_view(pad(values, len(layer.kernel)), len(values), axis=0).mT
    return (shifted @ layer.kernel).sum(axis=0) + layer.bias


def _pool(values: Floats) -> Floats:
    """Each channel's maximum and mean over time, shape (channels, 2)."""
    return np.stack([values.max(axis=0), values.mean(axis=0)], axis=1)
