"""The layers in musicnn's TensorFlow checkpoint, whose bytes are fixed by their hash."""

import math
from dataclasses import dataclass

import numpy as np

from mixcore.arrays import Floats

# TensorFlow's names. A convolution's kernel has shape (frames, bands, filters).
KERNELS = {
    "conv2d": (7, 38, 204),
    "conv2d_1": (7, 67, 204),
    "conv2d_2": (128, 1, 51),
    "conv2d_3": (64, 1, 51),
    "conv2d_4": (32, 1, 51),
    "conv2d_5": (7, 561, 64),
    "conv2d_6": (7, 64, 64),
    "conv2d_7": (7, 64, 64),
    "dense": (1506, 200),
    "dense_1": (200, 50),
}
# The channels of each batch normalisation: of the input, after each convolution, and before each
# dense layer.
CHANNELS = (1, 204, 204, 51, 51, 51, 64, 64, 64, 1506, 200)
EPSILON = 0.001  # TensorFlow's default.
# Smaller weights are read as zero. They change nothing, and subnormal numbers are slow.
NEGLIGIBLE = 1e-12


@dataclass(frozen=True, eq=False)
class Layer:
    kernel: Floats
    bias: Floats


@dataclass(frozen=True, eq=False)
class Normalisation:
    """A trained batch normalisation. Its scale may be negative."""

    scale: Floats
    shift: Floats

    def __call__(self, values: Floats) -> Floats:
        return values * self.scale + self.shift


@dataclass(frozen=True, eq=False)
class Weights:
    layers: list[Layer]
    """In the order of KERNELS."""
    normalisations: list[Normalisation]
    """In the order of CHANNELS."""


def parse(data: bytes) -> Weights:
    """Read the checkpoint's data file: float32 arrays, end to end in the order of their names."""
    values, arrays = np.frombuffer(data, "<f4"), {}
    for name, shape in sorted(_shapes().items()):
        array, values = np.split(values, [math.prod(shape)])
        arrays[name] = np.where(np.abs(array) < NEGLIGIBLE, 0, array).reshape(shape)
    layers = [Layer(arrays[f"{name}/kernel"], arrays[f"{name}/bias"]) for name in KERNELS]
    normalisations = []
    for name in _normalisations():
        scale = arrays[f"{name}/gamma"] / np.sqrt(arrays[f"{name}/moving_variance"] + EPSILON)
        shift = arrays[f"{name}/beta"] - scale * arrays[f"{name}/moving_mean"]
        normalisations.append(Normalisation(scale, shift))
    return Weights(layers, normalisations)


def _normalisations() -> dict[str, int]:
    names = ["batch_normalization"] + [f"batch_normalization_{n}" for n in range(1, len(CHANNELS))]
    return dict(zip(names, CHANNELS, strict=True))


def _shapes() -> dict[str, tuple[int, ...]]:
    """Every array in the file, with those that only the Adam optimiser used."""
    trained: dict[str, tuple[int, ...]] = {}
    others: dict[str, tuple[int, ...]] = {"beta1_power": (), "beta2_power": ()}
    for name, shape in KERNELS.items():
        trained |= {f"{name}/kernel": shape, f"{name}/bias": shape[-1:]}
    for name, size in _normalisations().items():
        trained |= {f"{name}/beta": (size,), f"{name}/gamma": (size,)}
        others |= {f"{name}/moving_mean": (size,), f"{name}/moving_variance": (size,)}
    suffixes = "", "/Adam", "/Adam_1"
    return others | {name + end: shape for name, shape in trained.items() for end in suffixes}
