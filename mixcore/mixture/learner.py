"""Learns a track's mixture from a stream of frames: BSAS starts it, and Zivkovic refines it."""

import numpy as np

from mixcore.arrays import Floats
from mixcore.errors import AudioError
from mixcore.mixture import bsas, zivkovic
from mixcore.mixture.gaussian import MAX_COMPONENTS, VARIANCE_FLOOR, Mixture

BUFFER_FRAMES = 9_000
# The clusters are a rough start, so they count for only this share of the frames behind them.
START_TRUST = 0.1
PASSES = 2


class MixtureLearner:
    """Takes frames in blocks of any size, and holds at most BUFFER_FRAMES of them.

    The result depends on the frames and their order, and not on how they were cut into blocks.
    """

    def __init__(self) -> None:
        self._waiting: list[Floats] = []
        self._room = BUFFER_FRAMES
        self._learned = 0
        self._mixture: Mixture | None = None
        self._rng = np.random.default_rng(0)

    def add(self, frames: Floats) -> None:
        """Take the next finite frames, shape (n, d)."""
        while len(frames):
            taken, frames = frames[: self._room], frames[self._room :]
            self._waiting.append(taken.astype(np.float32))
            self._room -= len(taken)
            if not self._room:
                self._learn_waiting()

    def finish(self) -> Mixture:
        """The mixture of all the frames so far."""
        if self._waiting:
            self._learn_waiting()
        if self._mixture is None:
            raise AudioError("no frames to model")
        return self._mixture

    def _learn_waiting(self) -> None:
        frames = np.concatenate(self._waiting)
        self._waiting, self._room = [], BUFFER_FRAMES
        total = self._learned + len(frames)
        if self._mixture is None:
            mixture = _start(frames)
            for _ in range(PASSES):
                memory = START_TRUST * total
                mixture = zivkovic.refine(mixture, self._shuffled(frames), memory=memory, total=total)
        else:
            mixture = zivkovic.refine(self._mixture, self._shuffled(frames), memory=self._learned, total=total)
        self._mixture, self._learned = mixture, total

    def _shuffled(self, frames: Floats) -> Floats:
        # In playing order the recursion would remember only the end.
        return frames.take(self._rng.permutation(len(frames)), axis=0)


def _start(frames: Floats) -> Mixture:
    """One component for each of the largest clusters, as many as equation 8 asks for."""
    labels = bsas.cluster(frames)
    large = bsas.large_clusters(labels)
    affordable = max(1, len(frames) // (2 * frames.shape[1]))
    count = min(bsas.component_count(len(large)), affordable)
    clusters = [frames[labels == label] for label in large[:count]] or [frames]
    while len(clusters) < count:
        clusters.sort(key=len)
        clusters += _halves(clusters.pop())
    return _mixture_of(clusters)


def _halves(cluster: Floats) -> list[Floats]:
    """Split at the median of the widest axis."""
    order = np.argsort(cluster[:, cluster.var(axis=0).argmax()], kind="stable")
    return np.array_split(cluster[order], 2)


def _mixture_of(clusters: list[Floats]) -> Mixture:
    clusters = [cluster for cluster in clusters if len(cluster)]
    sizes = np.array([len(cluster) for cluster in clusters])
    means = np.array([cluster.mean(axis=0) for cluster in clusters])
    variances = np.array([cluster.var(axis=0) for cluster in clusters])
    return Mixture(sizes / sizes.sum(), means, np.maximum(variances, VARIANCE_FLOOR))
