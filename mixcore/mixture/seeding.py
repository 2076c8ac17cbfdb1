"""From BSAS's clusters to the components that start a mixture."""

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.mixture import bsas
from mixcore.mixture.gaussian import VARIANCE_FLOOR, Mixture


def start(frames: Floats) -> Mixture:
    """As many components as equation 8 asks for, and as the frames can support."""
    clusters, large = _clusters(frames)
    affordable = max(1, len(frames) // (2 * frames.shape[1]))
    count = min(bsas.component_count(len(large)), affordable)
    while len(clusters) < count:
        clusters = _split_largest(clusters)
    return _merged(clusters, count)


def _clusters(frames: Floats) -> tuple[Mixture, Ints]:
    """A component for each cluster, and which of them are large."""
    labels = bsas.cluster(frames, bsas.threshold(frames))
    sizes = np.bincount(labels)
    # Sorting 16-bit numbers takes linear time.
    grouped = frames.take(np.argsort(labels.astype(np.int16), kind="stable"), axis=0)
    starts = np.cumsum(sizes) - sizes
    means = np.add.reduceat(grouped, starts) / sizes[:, None]
    variances = np.add.reduceat(grouped**2, starts) / sizes[:, None] - means**2
    clusters = Mixture(sizes / len(frames), means, np.maximum(variances, VARIANCE_FLOOR))
    return clusters, bsas.large_clusters(labels)


def _merged(mixture: Mixture, count: int) -> Mixture:
    """Keep `count` components, heavy and far apart, and merge each other into the nearest."""
    weights, means = mixture.weights, mixture.means
    lengths = (means**2).sum(axis=1)
    squares = np.maximum(lengths[:, None] + lengths - 2 * means @ means.T, 1e-9)
    np.fill_diagonal(squares, 0)
    kept = [weights.argmax()]
    apart = squares[kept[0]]
    while len(kept) < count:
        kept.append((weights * apart).argmax())
        apart = np.minimum(apart, squares[kept[-1]])
    shares = (squares[kept].argmin(axis=0) == np.arange(count)[:, None]) * weights
    totals = shares.sum(axis=1)
    shares /= totals[:, None]
    centres = shares @ means
    variances = shares @ (mixture.variances + means**2) - centres**2
    return Mixture(totals / totals.sum(), centres, np.maximum(variances, VARIANCE_FLOOR))


def _split_largest(mixture: Mixture) -> Mixture:
    """Halve the heaviest component along its widest axis."""
    largest = mixture.weights.argmax()
    rows = np.append(np.arange(len(mixture)), largest)
    split = Mixture(mixture.weights[rows], mixture.means[rows], mixture.variances[rows])
    halves, axis = np.array([largest, -1]), mixture.variances[largest].argmax()
    split.weights[halves] /= 2
    split.means[halves, axis] += np.sqrt(split.variances[halves, axis] / 2) * [-1, 1]
    split.variances[halves, axis] /= 2
    return split
