"""Fits one hidden layer beside a linear path, by least squares with AdamW."""

import numpy as np

from mixcore.arrays import Floats

HIDDEN = 208
EPOCHS = 30
BATCH = 128
LEARNING_RATE = 2e-3
WARM_UP_STEPS = 100
WEIGHT_DECAY = 0.5
DROPOUT = 0.05
# Each example is blended with up to this share of another, as a track is a mean of its blocks.
BLEND = 0.3
_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.99


def fit(inputs: Floats, targets: Floats) -> list[Floats]:
    """`inner`, `inner_bias` and `outer`, as in Estimator, for data of about unit variance."""
    rng, outputs = np.random.default_rng(0), targets.shape[1]
    inner = rng.normal(0, 0.01, (inputs.shape[1], outputs + HIDDEN))
    inner[:, :outputs] = 0
    start = inner, np.zeros(outputs + HIDDEN), rng.normal(0, 0.02, (HIDDEN, outputs))
    weights = [array.astype(np.float32) for array in start]
    means, squares = ([np.zeros_like(array) for array in weights] for _ in range(2))
    steps = EPOCHS * len(inputs) // BATCH
    for step in range(steps):
        rows, shares = rng.integers(len(inputs), size=BATCH), BLEND * rng.random((BATCH, 1), "f")
        x, y = (data + shares * (data[::-1] - data) for data in (inputs[rows], targets[rows]))
        kept = (rng.random((BATCH, HIDDEN), "f") > DROPOUT) / np.float32(1 - DROPOUT)
        rate = LEARNING_RATE * min(1, (step + 1) / WARM_UP_STEPS) * (1 - step / steps)
        found = gradients(weights, x, y, kept)
        for array, gradient, mean, square in zip(weights, found, means, squares, strict=True):
            mean += (1 - _MOMENTUM) * (gradient - mean)
            square += (1 - _SQUARES_MOMENTUM) * (gradient**2 - square)
            array -= rate * (mean / (np.sqrt(square) + 1e-8) + WEIGHT_DECAY * array)
    return weights


def gradients(weights: list[Floats], x: Floats, y: Floats, kept: Floats) -> list[Floats]:
    """Of half the mean squared error, with each hidden unit multiplied by `kept`."""
    inner, bias, outer = weights
    linear, hidden = np.split(x @ inner + bias, [y.shape[1]], axis=1)
    gates = kept * (hidden > 0)
    errors = (linear + hidden * gates @ outer - y) / len(x)
    inner_errors = np.hstack([errors, errors @ outer.T * gates])
    return [x.T @ inner_errors, inner_errors.sum(axis=0), (hidden * gates).T @ errors]
