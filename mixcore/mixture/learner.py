"""Learns a track's mixture from a stream of frames: BSAS starts it, and Zivkovic refines it."""

import numpy as np

from mixcore.arrays import Floats
from mixcore.errors import AudioError
from mixcore.mixture import seeding, zivkovic
from mixcore.mixture.gaussian import Mixture
from mixcore.mixture.joining import join

BUFFER_FRAMES = 9_000
# For each pass: what the mixture counts for, as a share of the frames, and whether to prune.
# A short memory moves the components far, and a long one settles them. Pruning skews the
# weights, so the last pass goes without.
_PASSES = (0.01, False), (0.02, False), (0.03, False), (0.1, True), (0.3, False)


class MixtureLearner:
    """Takes frames in playing order, in blocks of any size, and holds at most BUFFER_FRAMES.

    The result depends on the frames and their order, and not on how they were cut into blocks.
    """

    def __init__(self) -> None:
        self._waiting: list[Floats] = []
        self._room = BUFFER_FRAMES
        self._learned = 0
        self._mixture: Mixture | None = None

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
        self._learned += len(frames)
        # Recursing on from the earlier mixture would drag its components away from the earlier
        # sounds, so each bufferful gets components of its own first.
        mixture = _learn(frames)
        if self._mixture is not None:
            mixture = join(self._mixture, mixture, later_share=len(frames) / self._learned)
        self._mixture = mixture


def _learn(frames: Floats) -> Mixture:
    rng = np.random.default_rng(0)
    mixture = seeding.start(frames)
    for memory, prunes in _PASSES:
        # In playing order the recursion would remember only the end.
        shuffled = frames.take(rng.permutation(len(frames)), axis=0)
        # Zivkovic's c = N / 2T, for N = 2d parameters and T frames
        penalty = frames.shape[1] / len(frames) if prunes else 0
        mixture = zivkovic.refine(mixture, shuffled, memory=memory * len(frames), penalty=penalty)
    return mixture
