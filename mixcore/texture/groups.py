"""The layout of a texture vector. It is part of the stored model format."""

from itertools import accumulate

# Each group of statistics and its length, in stored order.
GROUP_SIZES = {
    "band_modulation": 66,
    "cepstral_modulation": 72,
    "burstiness": 32,
    "change_covariance": 78,
    "change_skew": 27,
    "attack_shape": 42,
    "meter": 31,
    "pulse_spectrum": 72,
    "rhythm_pattern": 48,
    "spectrum": 15,
    "flatness": 22,
    "sustain": 30,
    "steadiness": 36,
    "glide_depth": 12,
    "glide_pattern": 34,
    "tone_covariance": 78,
    "tuning": 10,
    "harmony": 35,
}
TEXTURE_LENGTH = sum(GROUP_SIZES.values())
_ENDS = dict(zip(GROUP_SIZES, accumulate(GROUP_SIZES.values()), strict=True))
GROUP_SLICES = {name: slice(end - GROUP_SIZES[name], end) for name, end in _ENDS.items()}
