"""Finding the minutes of hiss that some albums have before a hidden track.

Hiss is too loud to count as silence. It is told from quiet music by being steady and having no
tones, and from noise music by being faint, with something louder in the same track.
"""

import numpy as np
from scipy import ndimage

from mixcore.arrays import Floats
from mixcore.audio.silence import CELL_SECONDS, NOTHING, levels, threshold
from mixcore.features import power_spectrogram

# In dB of full scale. Anything louder is meant to be heard.
LOUDEST = -40.0
# This much sound tells whether it is hiss.
SAMPLE_SECONDS = 3.0
# A shorter run of hiss is a part of the piece, and so is hiss with less music than this around it.
MIN_HISS_SECONDS, MIN_MUSIC_SECONDS = 30.0, 20.0
# In dB: how much the level of hiss strays, and how far music and tones stand out from it.
_STRAY, _MUSIC_ABOVE, _TONE_ABOVE = 2.0, 6.0, 10.0
# The majority of this many cells decides, so that a crackle does not end the hiss.
_VOTING_CELLS = 9
_FRAME_LENGTH, _ENVELOPE_BINS = 2_048, 31

Span = tuple[float, float]
WHOLE_TRACK: list[Span] = [(0.0, np.inf)]


def is_hiss(sample: Floats) -> bool:
    """Whether SAMPLE_SECONDS of sound are faint, steady and without tones."""
    heard = levels(sample)
    if len(heard) < _VOTING_CELLS or not NOTHING < np.median(heard) < LOUDEST:
        return False
    # Rumble is left out, as its level wanders by chance.
    low, high = np.percentile(levels(np.diff(sample)), [20, 80])
    return bool(high - low < _STRAY) and not _has_tones(sample)


def spans_between(track_levels: Floats, sample: Floats) -> list[Span]:
    """The start and end times of what lies between the long runs of hiss like the sample."""
    low, middle, high = np.percentile(levels(sample), [20, 50, 80])
    alike = np.abs(track_levels - middle) < _STRAY + 2 * (high - low)
    hissing = ndimage.median_filter(alike, _VOTING_CELLS)
    music = ~hissing & (track_levels > max(high + _MUSIC_ABOVE, threshold(track_levels)))
    if music.sum() * CELL_SECONDS < MIN_MUSIC_SECONDS:
        return WHOLE_TRACK
    changes = np.flatnonzero(np.diff(hissing, prepend=False, append=False))
    runs = changes.reshape(-1, 2) * CELL_SECONDS
    edges = [0.0, *runs[runs[:, 1] - runs[:, 0] >= MIN_HISS_SECONDS].ravel().tolist(), np.inf]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _has_tones(sample: Floats) -> bool:
    """Whether most of the power is in narrow peaks, as in a drone or a held chord."""
    power = power_spectrogram(sample, frame_length=_FRAME_LENGTH, hop_length=_FRAME_LENGTH)
    # Below the fourth bin there is only rumble, and an offset.
    spectrum = power.mean(axis=0)[4:]
    envelope = ndimage.median_filter(spectrum, _ENVELOPE_BINS, mode="nearest")
    return bool(spectrum[spectrum > envelope * 10 ** (_TONE_ABOVE / 10)].sum() > spectrum.sum() / 2)
