"""The Basic Sequential Algorithmic Scheme, as Balkema uses it to count a song's components."""

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.mixture.compiled import compiled
from mixcore.mixture.gaussian import MAX_COMPONENTS

# The paper's 4 belongs to its own MFCC scale. `python -m benchmarks.mixtures` calibrates both.
THRESHOLD = 6.5
SMALLEST_SHARE = 80 / 9000
MAX_CLUSTERS = 400
MIN_COMPONENTS = 4
_LANES = 32


def cluster(
    frames: Floats, *, threshold: float = THRESHOLD, max_clusters: int = MAX_CLUSTERS
) -> Ints:
    """The cluster of each frame, numbered in order of appearance."""
    frames = np.ascontiguousarray(frames, dtype=np.float32)
    centres = np.zeros((max_clusters // _LANES + 1, frames.shape[1], _LANES), dtype=np.float32)
    labels = np.empty(len(frames), dtype=np.int64)
    sizes = np.zeros(max_clusters, dtype=np.float32)
    _assign(frames, float(threshold), centres, sizes, labels)
    return labels


def large_clusters(labels: Ints, *, smallest_share: float = SMALLEST_SHARE) -> Ints:
    """The clusters that the small-cluster rule keeps, largest first."""
    sizes = np.bincount(labels)
    by_size = np.argsort(-sizes, kind="stable")
    return by_size[sizes[by_size] >= smallest_share * len(labels)]


def component_count(cluster_count: int) -> int:
    """How many components a song with this many large clusters gets."""
    estimate = round((cluster_count - 8) * 1.5)  # Equation 8
    return min(max(estimate, MIN_COMPONENTS), MAX_COMPONENTS)


@compiled
def _assign(frames: Floats, threshold: float, centres: Floats, sizes: Floats, labels: Ints) -> None:
    """The paper's pseudocode. Centres lie side by side, so that _LANES are compared at once."""
    squares = np.empty(_LANES, dtype=np.float32)
    count = 0
    for i in range(len(frames)):
        nearest, least = 0, np.float32(1e30)
        for group in range((count + _LANES - 1) // _LANES):  # Line 4
            for lane in range(_LANES):
                squares[lane] = 0
            for axis in range(frames.shape[1]):
                value = frames[i, axis]
                for lane in range(_LANES):
                    gap = value - centres[group, axis, lane]
                    squares[lane] += gap * gap
            for lane in range(min(_LANES, count - group * _LANES)):
                if squares[lane] < least:
                    nearest, least = group * _LANES + lane, squares[lane]
        if least > threshold * threshold and count < len(sizes):  # Line 5
            nearest = count
            count += 1
        labels[i] = nearest  # Lines 7 and 9
        sizes[nearest] += 1
        step = np.float32(1) / sizes[nearest]
        group, lane = nearest // _LANES, nearest % _LANES
        for axis in range(frames.shape[1]):
            centres[group, axis, lane] += step * (frames[i, axis] - centres[group, axis, lane])
