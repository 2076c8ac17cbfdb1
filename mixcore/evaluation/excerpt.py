"""The middle of a track, as the papers analyse it, and the mixtures that they fit to it."""

from dataclasses import dataclass
from os import PathLike

import numpy as np

from mixcore import features
from mixcore.arrays import Floats
from mixcore.audio import open_recording
from mixcore.errors import AudioError
from mixcore.mixture import figueiredo
from mixcore.mixture.gaussian import Mixture

Path = str | bytes | PathLike[str]
BALKEMA_FRAMES = 9_000
_FRAME_RATE = features.SAMPLE_RATE / features.HOP_LENGTH


@dataclass(frozen=True)
class Excerpt:
    """Balkema's three features, for the same frames."""

    zero_crossings: Floats
    centroids: Floats
    mfccs: Floats


def middle(path: Path, frames: int) -> Excerpt:
    """So many frames from the centre of a file, or all of a shorter one. Raises AudioError."""
    table = np.empty((0, 2 + features.N_MFCC), dtype=np.float32)
    with open_recording(path) as recording:
        left = round(max(frames, (recording.fingerprint.duration * _FRAME_RATE + frames) / 2))
        for block in recording.blocks(None):
            power = features.power_spectrogram(block)
            columns = features.zero_crossing_rate(block), features.spectral_centroid(power)
            rows = np.column_stack([*columns, features.mfcc(features.log_mel(power))])[:left]
            # The latest frames are always kept, in case the sound ends sooner than it should.
            table = np.concatenate([table, rows])[-frames:]
            left -= len(rows)
            if not left:
                break
    if not len(table):
        raise AudioError("no sound")
    return Excerpt(table[:, 0], table[:, 1], table[:, 2:])


def em_mixture(path: Path) -> Mixture:
    """Flexer's model of a song."""
    from mixcore.mixture import em  # Late, as Balkema's study needs no scikit-learn.

    return em.fit(middle(path, round(em.SECONDS * _FRAME_RATE)).mfccs)


def figueiredo_mixture(path: Path) -> Mixture:
    """A mixture of Balkema's optimal size, with the diagonal covariances that distances need."""
    from mixcore.mixture import em

    mfccs = middle(path, BALKEMA_FRAMES).mfccs
    return em.fit(mfccs, len(figueiredo.fit(mfccs)))
