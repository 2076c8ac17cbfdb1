"""The Basic Sequential Algorithmic Scheme, as Balkema uses it to count a song's components."""

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.compiled import LANES, compiled, fixed_size
from mixcore.mixture.gaussian import MAX_COMPONENTS, VARIANCE_FLOOR

# `python -m benchmarks.mixtures calibration` measures both. The paper has a threshold of 4 on its
# own MFCC scale, and 80 frames in 9,000.
THRESHOLD_STEPS = 1.85
SMALLEST_SHARE = 30 / 9000
MAX_CLUSTERS = 400
MIN_COMPONENTS = 4


def threshold(frames: Floats, *, steps: float = THRESHOLD_STEPS) -> float:
    """The paper's Θ for frames in playing order, as a multiple of the usual step between two.

    That step is how much frames scatter while the sound stays the same.
    """
    moves = np.diff(frames, axis=0)
    usual = np.median(np.einsum("nd,nd->n", moves, moves)) if len(moves) else 0.0
    return steps * float(np.sqrt(max(usual, VARIANCE_FLOOR * frames.shape[1])))


def cluster(frames: Floats, threshold: float) -> Ints:
    """The cluster of each frame, numbered in order of appearance."""
    frames = np.ascontiguousarray(frames, dtype=np.float32)
    labels = np.empty(len(frames), dtype=np.int64)
    _assign(frames, fixed_size(frames.shape[1]), float(threshold), labels)
    return labels


def large_clusters(labels: Ints, *, smallest_share: float = SMALLEST_SHARE) -> Ints:
    """The clusters that the small-cluster rule keeps."""
    return np.flatnonzero(np.bincount(labels) >= smallest_share * len(labels))


def component_count(cluster_count: int) -> int:
    """How many components a song with this many large clusters gets."""
    estimate = round((cluster_count - 8) * 1.5)  # Equation 8
    return min(max(estimate, MIN_COMPONENTS), MAX_COMPONENTS)


@compiled
def _assign(frames: Floats, axes: tuple[int, ...], threshold: float, labels: Ints) -> None:
    """The paper's pseudocode. Centres lie side by side, so that LANES are compared at once."""
    centres = np.zeros((len(axes), MAX_CLUSTERS + LANES), dtype=np.float32)
    squares = np.empty(MAX_CLUSTERS + LANES, dtype=np.float32)
    sizes = np.zeros(MAX_CLUSTERS, dtype=np.float32)
    count = 0
    for i in range(len(frames)):
        for j in range((count + LANES - 1) // LANES * LANES):
            square = np.float32(0)
            for axis in range(len(axes)):
                gap = frames[i, axis] - centres[axis, j]
                square += gap * gap
            squares[j] = square
        nearest, least = 0, np.float32(1e30)
        for j in range(count):  # Line 4
            if squares[j] < least:
                nearest, least = j, squares[j]
        if least > threshold * threshold and count < MAX_CLUSTERS:  # Line 5
            nearest = count
            count += 1
        labels[i] = nearest  # Lines 7 and 9
        sizes[nearest] += 1
        step = np.float32(1) / sizes[nearest]
        for axis in range(len(axes)):
            centres[axis, nearest] += step * (frames[i, axis] - centres[axis, nearest])
