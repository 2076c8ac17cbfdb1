"""The forward pass, from a patch to its embedding and tags. It follows musicnn's models.py."""

from os import PathLike
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit

from mixcore.arrays import Floats
from mixcore.network.checkpoint import Layer, Normalisation, Weights, parse
from mixcore.network.files import read_weights
from mixcore.network.patches import PATCH_FRAMES

FRONT_LAYERS = 5
# Weight decay left 497 of the 561 first filters dead: whatever the input, their output is the
# same. A dead filter's gain is below 1e-8 and a live one's above 1e-3.
DEAD_GAIN = 1e-6


class Network:
    def __init__(self, weights: Weights) -> None:
        *convolutions, self._dense, self._output = weights.layers
        self._input_norm, *norms, self._pooled_norm, self._dense_norm = weights.normalisations
        pairs = list(zip(convolutions, norms, strict=True))
        self._front = [_FrontLayer(*pair) for pair in pairs[:FRONT_LAYERS]]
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
        middle = [norm(_relu(_convolve(layer, front)))]
        for layer, norm in self._residual:
            middle.append(middle[-1] + norm(_relu(_convolve(layer, middle[-1]))))

        pooled_front = np.stack([self._constants, self._constants], axis=1)
        pooled_front[self._live] = _pool(front)
        pooled = np.vstack([pooled_front, *map(_pool, middle)]).ravel()
        embedding = self._pooled_norm(pooled) @ self._dense.kernel + self._dense.bias
        logits = self._dense_norm(_relu(embedding)) @ self._output.kernel + self._output.bias
        return embedding, expit(logits)


class _FrontLayer:
    """A convolution of the patch, a ReLU, a normalisation, and the maximum over the bands."""

    def __init__(self, layer: Layer, norm: Normalisation) -> None:
        self.live = np.abs(layer.kernel * norm.scale).sum(axis=(0, 1)) > DEAD_GAIN
        self.constants = norm(_relu(layer.bias))
        self._bias = layer.bias[self.live]
        self._norm = Normalisation(norm.scale[self.live], norm.shift[self.live])
        # The maximum is taken first. Where the scale is negative, that must be the minimum.
        self._signs = np.sign(self._norm.scale)
        self._kernel = layer.kernel[..., self.live] * self._signs
        self._frames, self._bands, _ = layer.kernel.shape
        self._filters = self._kernel.T.reshape(len(self._signs), -1).copy()

    def __call__(self, patch: Floats) -> Floats:
        """The live filters' output, shape (frames, filters)."""
        windows = _windows(patch, self._frames)
        if self._bands == 1:
            peaks = (self._filters @ windows).max(axis=2)
        else:
            rows = windows.T.reshape(-1, len(patch))
            views = sliding_window_view(rows, self._bands * self._frames, axis=0)[:: self._frames]
            peaks = (self._filters @ views.mT).max(axis=0).T
        return self._norm(_relu(self._signs * peaks + self._bias))


def _windows(values: Floats, length: int) -> Floats:
    """A view of the frames around each frame, shape (frames, length, channels)."""
    padded = np.zeros((len(values) + length - 1, values.shape[1]), np.float32)
    padded[(length - 1) // 2 :][: len(values)] = values
    return sliding_window_view(padded, length, axis=0).mT


def _convolve(layer: Layer, values: Floats) -> Floats:
    """Convolve over time, from shape (frames, channels) to (frames, filters)."""
    return np.tensordot(_windows(values, len(layer.kernel)), layer.kernel) + layer.bias


def _pool(values: Floats) -> Floats:
    """Each channel's maximum and mean over time, shape (channels, 2)."""
    return np.stack([values.max(axis=0), values.mean(axis=0)], axis=1)


def _relu(values: Floats) -> Floats:
    return np.maximum(values, 0)
