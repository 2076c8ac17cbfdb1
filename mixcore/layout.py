"""A two-dimensional map of points, on which tracks that sound alike lie close together."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout

import numpy as np
from threadpoolctl import threadpool_limits

from mixcore.arrays import Floats, Mask
from mixcore.points import blend, directions
from mixcore.search import nearest

Advance = Callable[[int], object]

# t-SNE places at most this many tracks, and the others go beside their nearest.
LANDMARKS = 10_000
ANCHORS = 5
STEPS = 600
CANDIDATES = 25_000
_STEPS_PER_REPORT = 50
_GROUP_SIZE = 100


def lay_out(points: Floats, *, advance: Advance = int, landmarks: int = LANDMARKS) -> Floats:
    """Positions in the unit square, shape (n, 2). `advance` counts up to about STEPS."""
    rng = np.random.default_rng(0)
    chosen, others = np.split(rng.permutation(len(points)), [landmarks])
    positions = np.empty((len(points), 2), np.float32)
    positions[chosen] = _fill_square(_tsne(directions(points[chosen]), advance))
    if len(others):
        anchors, _ = nearest(points[others], points[chosen], ANCHORS)
        # A mean would fall into the gaps between clusters. The scatter keeps dots apart.
        scatter = rng.normal(0, 0.4 / np.sqrt(landmarks), (len(others), 2))
        positions[others] = np.median(positions[chosen][anchors], axis=1) + scatter
    return _fill_square(positions)


def neighbor_lists(
    points: Floats,
    k: int,
    allowed: Mask | None = None,
    *,
    advance: Advance = int,
    candidates: int = CANDIDATES,
) -> list[list[int]]:
    """The rows of each point's k nearest allowed others. `advance` counts the points.

    Exact up to `candidates` points. Beyond that, each group of similar points is compared with
    only that many around its centre, so that time does not grow with the square.
    """
    lists: list[list[int]] = [[] for _ in points]
    among = np.arange(len(points)) if allowed is None else np.flatnonzero(allowed)
    targets = points[among]
    pivots = np.random.default_rng(0).permutation(len(points))[: len(points) // _GROUP_SIZE + 1]
    group_of = nearest(points, points[pivots], 1)[0][:, 0]
    for group in np.unique(group_of) if len(among) else ():
        members = np.flatnonzero(group_of == group)
        centre = blend(points[members], np.ones((1, len(members))))
        around = np.sort(nearest(centre, targets, candidates)[0][0])
        found = among[around[nearest(points[members], targets[around], k + 1)[0]]]
        for member, rows in zip(members.tolist(), found.tolist(), strict=True):
            lists[member] = [row for row in rows if row != member][:k]
        advance(len(members))
    return lists


def _tsne(vectors: Floats, advance: Advance) -> Floats:
    from sklearn.manifold import TSNE

    # Identical tracks would give t-SNE's first guess no spread to scale by.
    vectors = vectors + np.random.default_rng(0).normal(0, 1e-4, vectors.shape)
    if len(vectors) < 3:
        return vectors[:, :2]
    perplexity = min(30, (len(vectors) - 1) / 3 + 1)
    tsne = TSNE(perplexity=perplexity, max_iter=STEPS, angle=0.7, random_state=0, verbose=2)
    # More threads gain little, and spin away their time when another program wants a core.
    with redirect_stdout(_Reports(advance)), threadpool_limits(1, "openmp"):
        return tsne.fit_transform(vectors)


def _fill_square(positions: Floats) -> Floats:
    low, span = positions.min(axis=0), np.ptp(positions, axis=0)
    return np.divide(positions - low, span, out=np.full_like(positions, 0.5), where=span > 0)


class _Reports(io.TextIOBase):
    """scikit-learn's t-SNE tells of its progress only by printing."""

    def __init__(self, advance: Advance) -> None:
        self._advance = advance

    def write(self, text: str) -> int:
        if "gradient norm" in text:
            self._advance(_STEPS_PER_REPORT)
        return len(text)
