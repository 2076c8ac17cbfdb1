"""How calm or intense a track is, how strong its beat and how bright its sound.

Each is a fixed function of the stored texture, so it needs no decoding, and depends on neither the
level nor the library. Each takes textures of shape (..., TEXTURE_LENGTH) and gives 0 to 1.
"""

import numpy as np

from mixcore.arrays import Floats
from mixcore.logistic import logistic
from mixcore.texture.groups import GROUP_SLICES

# Steady noise moves less than the first of these by chance, and all music more than the second.
_STILL, _MOVING = -1.7, -1.1
# Onsets that never recur, and a drum machine.
_NO_BEAT, _FULL_BEAT = 0.03, 0.55


def energy(textures: Floats) -> Floats:
    """Near 0 for a slow piano piece, about 0.6 for a rock song and 0.9 for thrash metal."""
    # Each cue is counted from its middle in popular music, in units of its spread there. The
    # weights follow what is known to raise arousal, and are not fitted to any ratings.
    score = (
        1.1 * (_fullness(textures) + 5.1) / 1.7
        - 0.4 * (_steadiness(textures) - 0.1) / 0.2
        + 0.2 * (_movement(textures, slice(8, 11)) + 1.5) / 0.3
        + 0.3 * (beat_strength(textures) - 0.45) / 0.3
    )
    # A fan or a waterfall fills the spectrum too, but nothing happens in it.
    return logistic(score) * (0.25 + 0.75 * _liveliness(textures))


def beat_strength(textures: Floats) -> Floats:
    """How regularly the onsets recur. Speech and free rhythm are under 0.1, and disco is 0.8."""
    recurrence = _group(textures, "meter")[..., :-1].reshape(*textures.shape[:-1], 3, 10)
    # At half a beat, and at one, two and four beats.
    regularity = recurrence[..., [2, 5, 7, 9]].mean(axis=(-2, -1))
    # The faint beating of a drone's partials is regular too.
    return np.interp(regularity, [_NO_BEAT, _FULL_BEAT], [0, 1]) * _liveliness(textures)


def brightness(textures: Floats) -> Floats:
    """How much treble there is beside the middle of the spectrum. Popular music is about 0.5."""
    spectrum = _group(textures, "spectrum")
    # 2 to 5 kHz against 180 to 1,000 Hz.
    tilt = spectrum[..., 12:].mean(axis=-1) - spectrum[..., 5:10].mean(axis=-1)
    return logistic((tilt + 3.3) / 1.1)


def _fullness(textures: Floats) -> Floats:
    """The mean log power from 2 to 5 kHz, which is high only if that range is always filled."""
    return _group(textures, "spectrum")[..., 12:].mean(axis=-1)


def _steadiness(textures: Floats) -> Floats:
    """How well tones from 160 to 1,280 Hz hold at their worst moments. Drums and distortion cut it.

    Above that range, Opus fills the gaps between the partials with noise.
    """
    return _group(textures, "steadiness")[..., 1:4].mean(axis=-1)


def _liveliness(textures: Floats) -> Floats:
    """0 where the level hardly moves at the rates of notes, 2.6 to 9 Hz, and else 1."""
    return np.interp(_movement(textures, slice(4, 8)), [_STILL, _MOVING], [0, 1])


def _movement(textures: Floats, rates: slice) -> Floats:
    """The log power of the bands' modulation at some of its 11 rates, from 0.5 to 32 Hz."""
    modulation = _group(textures, "band_modulation").reshape(*textures.shape[:-1], 11, 6)
    return modulation[..., rates, :].mean(axis=(-2, -1))


def _group(textures: Floats, name: str) -> Floats:
    return textures[..., GROUP_SLICES[name]]
