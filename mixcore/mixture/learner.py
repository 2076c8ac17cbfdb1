"""Learns a track's mixture from a stream of frames: BSAS starts it, and Zivkovic refines it."""

import numpy as np

from mixcore.arrays import Floats
from mixcore.errors import AudioError
from mixcore.mixture import seeding, zivkovic
from mixcore.mixture.gaussian import Mixture

BUFFER_FRAMES = 9_000
# What the mixture counts for in each pass over the first frames, as a share of them. A short
# memory moves the components far, and a long one settles them. Only the last pass prunes.
_ROUGH_MEMORIES = 0.02, 0.02, 0.02, 0.1
_SETTLING_MEMORY = 0.3


class MixtureLearner:
    """Takes frames in playing order, in blocks of any size, and holds at most BUFFER_FRAMES.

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
            mixture, memory = seeding.first_mixture(frames), _SETTLING_MEMORY * total
            for share in _ROUGH_MEMORIES:
                mixture = self._refined(mixture, frames, share * total, penalty=0)
        else:
            mixture = seeding.extended(self._mixture, frames, share=len(frames) / total)
            memory = total
        # Zivkovic's c = αN/2, for N = 2d parameters and α = 1 / total
        self._mixture = self._refined(mixture, frames, memory, penalty=frames.shape[1] / total)
        self._learned = total

    def _refined(self, mixture: Mixture, frames: Floats, memory: float, penalty: float) -> Mixture:
        # In playing order the recursion would remember only the end.
        shuffled = frames.take(self._rng.permutation(len(frames)), axis=0)
        return zivkovic.refine(mixture, shuffled, memory=memory, penalty=penalty)
