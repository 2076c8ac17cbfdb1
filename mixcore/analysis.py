"""From a file to its model, and to whatever else is learned from its sound, in one pass."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from mixcore.arrays import Floats
from mixcore.audio import open_recording
from mixcore.block import Block, Listener
from mixcore.features import mfcc
from mixcore.mixture.learner import MixtureLearner
from mixcore.model import Fingerprint, TrackModel
from mixcore.texture.groups import TEXTURE_LENGTH
from mixcore.texture.vector import block_texture

DEFAULT_SECONDS = 30
Name = TypeVar("Name")


def analyse(
    path: str | bytes | PathLike[str], *, seconds: float | None = DEFAULT_SECONDS
) -> TrackModel:
    """Model `seconds` of the file, or all of it for None. Raises AudioError."""
    with open_recording(path) as recording:
        return analyse_blocks(recording.blocks(seconds), recording.fingerprint)


def analyse_blocks(blocks: Iterable[Floats], fingerprint: Fingerprint) -> TrackModel:
    """Model blocks of 1 to 15 s of mono 22,050 Hz sound."""
    model: TrackModel = listen(blocks, {"model": ModelListener(fingerprint)})["model"]
    return model


# Threads add sums up in another order, and the same file must always give the same results.
@ThreadpoolController().wrap(limits=1)
def listen(blocks: Iterable[Floats], listeners: Mapping[Name, Listener[Any]]) -> dict[Name, Any]:
    """Play the blocks to all the listeners, holding one at a time. Returns each one's result."""
    for block in map(Block, blocks):
        for listener in listeners.values():
            listener.add(block)
    return {name: listener.finish() for name, listener in listeners.items()}


class ModelListener:
    """A Listener that learns the track's model."""

    def __init__(self, fingerprint: Fingerprint) -> None:
        self._fingerprint = fingerprint
        self._learner = MixtureLearner()
        self._texture = np.zeros(TEXTURE_LENGTH)
        self._heard = 0

    def add(self, block: Block) -> None:
        self._learner.add(mfcc(block.log_bands))
        self._texture += len(block.samples) * block_texture(block)
        self._heard += len(block.samples)

    def finish(self) -> TrackModel:
        return TrackModel(self._learner.finish(), self._texture / self._heard, self._fingerprint)
