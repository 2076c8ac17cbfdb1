"""Telling sound from silence, relative to the track's own level."""

import numpy as np

from mixcore.arrays import Floats, Mask
from mixcore.features import SAMPLE_RATE

CELL_LENGTH = SAMPLE_RATE // 4
CELL_SECONDS = CELL_LENGTH / SAMPLE_RATE
# A pause of up to this many cells is part of the music.
PAUSE_CELLS = 6

# Levels, in dB. SILENT is relative to the track, and the others to full scale.
SILENT = -50.0
QUIET = -60.0
DITHER = -80.0
NOTHING = -150.0
# The level of dither stays within this range, and that of music does not.
STEADY = 1.0


def levels(samples: Floats) -> Floats:
    """The level of each whole cell. A constant offset is not sound."""
    cells = samples[: len(samples) // CELL_LENGTH * CELL_LENGTH].reshape(-1, CELL_LENGTH)
    centred = cells - cells.mean(axis=1, keepdims=True)
    return decibels(np.vecdot(centred, centred) / CELL_LENGTH)


def decibels(power: Floats) -> Floats:
    return 10 * np.log10(np.maximum(power, 10 ** (NOTHING / 10 - 1)))


def threshold(track_levels: Floats) -> float:
    """The level below which a track is silent, from the levels of all its cells."""
    heard = np.sort(track_levels[track_levels > NOTHING])
    if not len(heard):
        return NOTHING
    # The loudest second is passed over, as it may be a click.
    loud = float(heard[-4:][0])
    if loud < DITHER and loud - np.median(heard) < STEADY:
        return DITHER
    return max(loud + SILENT, NOTHING)


def with_pauses(sounding: Mask) -> Mask:
    """Add the cells that have sound shortly before and shortly after them."""
    nearby = np.convolve(sounding, np.ones(PAUSE_CELLS + 1)) > 0
    return nearby[:-PAUSE_CELLS] & nearby[PAUSE_CELLS:]


def without_silence(samples: Floats, threshold: float) -> Floats:
    """Cut the silence from both ends, and the long silences from within."""
    sounding = levels(samples) > threshold
    if not sounding.any():
        return samples[:0]
    if sounding.all():
        return samples
    kept = with_pauses(sounding).repeat(CELL_LENGTH)
    return samples[np.pad(kept, (0, len(samples) - len(kept)), mode="edge")]
