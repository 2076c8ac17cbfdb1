"""From blocks of sound to the track's embedding."""

import numpy as np

from mixcore.block import Block
from mixcore.model import Fingerprint
from mixcore.network.embedding import DIMENSIONS, TAGS, Embedding
from mixcore.network.forward import Network
from mixcore.network.patches import patches


class EmbeddingListener:
    """A Listener that averages the network's output over the patches of all the blocks."""

    def __init__(self, network: Network, fingerprint: Fingerprint) -> None:
        self._network = network
        self._digest = fingerprint.digest
        self._vector = np.zeros(DIMENSIONS)
        self._tags = np.zeros(len(TAGS))
        self._count = 0

    def add(self, block: Block) -> None:
        for vector, tags in map(self._network, patches(block.samples)):
            self._vector += vector
            self._tags += tags
            self._count += 1

    def finish(self) -> Embedding:
        return Embedding(self._vector / self._count, self._tags / self._count, self._digest)
