"""Distances between the points of a library's space, and nearest-neighbour search."""

import numpy as np

from mixcore.arrays import Floats, Ints

_BLOCK_CELLS = 4_000_000


def directions(points: Floats) -> Floats:
    """The unit vectors of the points, without their hub correction."""
    return points[:, :-1]


def distances(a: Floats, b: Floats) -> Floats:
    """Shape (len(a), len(b)): the cosine distance over the two points' local scales."""
    cosine = np.maximum(1 - directions(a) @ directions(b).T, 0)
    return cosine * a[:, -1:] * b[:, -1]


def blend(points: Floats, weights: Floats) -> Floats:
    """The point at each weighted mean of the points; `weights` has shape (m, len(points))."""
    means = (weights / weights.sum(axis=1, keepdims=True) @ points).astype(np.float32)
    means[:, :-1] = unit(directions(means))
    return means


def unit(rows: Floats) -> Floats:
    """The rows scaled to length 1."""
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def smallest(values: Floats, k: int) -> tuple[Ints, Floats]:
    """The columns and values of each row's k smallest, in rising order."""
    k = min(k, values.shape[1])
    columns = np.argpartition(values, max(k - 1, 0), axis=1)[:, :k]
    found = np.take_along_axis(values, columns, axis=1)
    order = np.argsort(found, axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1), np.take_along_axis(found, order, axis=1)


def row_blocks(rows: int, columns: int) -> list[slice]:
    """Slices of a rows-by-columns matrix that each fit in little memory; at least one."""
    step = max(1, _BLOCK_CELLS // max(columns, 1))
    return [slice(start, start + step) for start in range(0, max(rows, 1), step)]


def nearest(queries: Floats, points: Floats, k: int) -> tuple[Ints, Floats]:
    """The rows and distances of each query's k nearest points, nearest first."""
    blocks = row_blocks(len(queries), len(points))
    rows, values = zip(*(smallest(distances(queries[b], points), k) for b in blocks), strict=True)
    return np.concatenate(rows), np.concatenate(values)
