"""Points of a library's space. Each is a unit direction, followed by its hub factor."""

import numpy as np

from mixcore.arrays import Floats


def directions(points: Floats) -> Floats:
    """The unit vectors of the points."""
    return points[:, :-1]


def distances(a: Floats, b: Floats) -> Floats:
    """Shape (len(a), len(b)): the cosine distance, times the two points' hub factors."""
    return np.maximum(cosine_distances(directions(a), directions(b)), 0) * a[:, -1:] * b[:, -1]


def cosine_distances(a: Floats, b: Floats) -> Floats:
    """Between unit rows, shape (len(a), len(b))."""
    products = a @ b.T
    return np.subtract(1, products, out=products)


def steps(points: Floats) -> Floats:
    """The distance from each point to the next."""
    cosines = np.vecdot(directions(points[:-1]), directions(points[1:]))
    return np.maximum(1 - cosines, 0) * points[:-1, -1] * points[1:, -1]


def similarity(distance: Floats) -> Floats:
    """From 1 for the same sound down toward 0."""
    return 1 / (1 + distance.astype(np.float64))


def blend(points: Floats, weights: Floats) -> Floats:
    """The point at each weighted mean of the points; `weights` has shape (m, len(points))."""
    means = (weights / weights.sum(axis=1, keepdims=True) @ points).astype(np.float32)
    means[:, :-1] = unit(directions(means))
    return means


def unit(rows: Floats) -> Floats:
    """The rows scaled to length 1."""
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def squared_distances(a: Floats, b: Floats) -> Floats:
    """Euclidean, between any rows, shape (len(a), len(b)). Rounding can leave a little below 0."""
    left = np.column_stack([-2 * a, np.vecdot(a, a), np.ones(len(a), a.dtype)])
    return left @ np.column_stack([b, np.ones(len(b), b.dtype), np.vecdot(b, b)]).T
