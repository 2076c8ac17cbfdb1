"""Short-time power spectra, from a Fourier transform that compiles to vector instructions.

A frame is windowed, transformed and squared while it is in the processor's nearest cache, which
takes less than half the time of doing each step for all frames with scipy. Complex arrays have
their real and imaginary parts apart, as vector instructions need them.
"""

from functools import cache

import numpy as np

from mixcore.arrays import Floats, Ints
from mixcore.compiled import compiled, compiled_part


def frame_powers(samples: Floats, window: Floats, hop_length: int, bins: int) -> Floats:
    """The first `bins` of |rfft(frame * window)|², shape (frames, bins)."""
    if not 0 < bins <= len(window) // 2 + 1:
        raise ValueError(f"a frame of {len(window)} samples does not have {bins} bins")
    power = np.empty((max((len(samples) - len(window)) // hop_length + 1, 0), bins), np.float32)
    samples = np.ascontiguousarray(samples, np.float32)
    _transform(samples, window, hop_length, *_tables(len(window)), power)
    return power


@cache
def _tables(length: int) -> tuple[Floats, Ints, Floats]:
    """Each stage's twiddle factors, where each bin ends up, and the factors for unpacking."""
    size, stages = length // 2, length.bit_length() // 2 - 1
    if length != 2 * 4**stages:
        raise ValueError(f"the frame length must be twice a power of 4, not {length}")
    spans = 4 ** np.arange(stages)[:, None, None]
    exponents = np.arange(1, 4)[:, None] * (np.arange(size // 4) // spans * spans)
    digits_reversed = np.arange(size).reshape([4] * stages).T.ravel()
    # Unsigned, so that the loops need not look out for negative indices.
    places = np.append(digits_reversed, 0).astype(np.uint32)
    return _roots(exponents, size), places, _roots(np.arange(size + 1), length)


def _roots(exponents: Ints, order: int) -> Floats:
    roots = np.exp(-2j * np.pi * exponents / order)
    return np.stack([roots.real, roots.imag], axis=-2).astype(np.float32)


@compiled
def _transform(
    samples: Floats,
    window: Floats,
    hop_length: int,
    twiddles: Floats,
    places: Ints,
    unpacking: Floats,
    power: Floats,
) -> None:
    size = len(window) // 2
    re, im = np.empty(size, np.float32), np.empty(size, np.float32)
    next_re, next_im = np.empty(size, np.float32), np.empty(size, np.float32)
    for frame in range(len(power)):
        sound = samples[frame * hop_length :]
        # A real frame is transformed as a complex one of half the length.
        for i in range(size):
            re[i] = sound[2 * i] * window[2 * i]
            im[i] = sound[2 * i + 1] * window[2 * i + 1]
        for stage in range(len(twiddles)):
            _butterflies(re, im, twiddles[stage], next_re, next_im)
            re, im, next_re, next_im = next_re, next_im, re, im
        _unpack(re, im, places, unpacking, power[frame])


@compiled_part
def _butterflies(re: Floats, im: Floats, twiddles: Floats, out_re: Floats, out_im: Floats) -> None:
    """One radix-4 stage in Pease's form, where every stage is the same long loop."""
    quarter = len(re) // 4
    re1, re2, re3 = re[quarter:], re[2 * quarter :], re[3 * quarter :]
    im1, im2, im3 = im[quarter:], im[2 * quarter :], im[3 * quarter :]
    for i in range(quarter):
        # For the quarters x: a = x0 + x2, b = x0 - x2, c = x1 + x3 and d = -j (x1 - x3).
        a_re, a_im, b_re, b_im = re[i] + re2[i], im[i] + im2[i], re[i] - re2[i], im[i] - im2[i]
        c_re, c_im, d_re, d_im = re1[i] + re3[i], im1[i] + im3[i], im1[i] - im3[i], re3[i] - re1[i]
        first = _times(b_re + d_re, b_im + d_im, twiddles[0, 0, i], twiddles[0, 1, i])
        second = _times(a_re - c_re, a_im - c_im, twiddles[1, 0, i], twiddles[1, 1, i])
        third = _times(b_re - d_re, b_im - d_im, twiddles[2, 0, i], twiddles[2, 1, i])
        out_re[4 * i], out_im[4 * i] = a_re + c_re, a_im + c_im
        out_re[4 * i + 1], out_im[4 * i + 1] = first
        out_re[4 * i + 2], out_im[4 * i + 2] = second
        out_re[4 * i + 3], out_im[4 * i + 3] = third


@compiled_part
def _unpack(re: Floats, im: Floats, places: Ints, factors: Floats, power: Floats) -> None:
    """Each bin and its mirror image hold the transforms of the even and of the odd samples."""
    mirrored = places[::-1]
    for k in range(len(power)):
        p, q = places[k], mirrored[k]
        odd_re, odd_im = _times(im[p] + im[q], re[q] - re[p], factors[0, k], factors[1, k])
        twice_re, twice_im = re[p] + re[q] + odd_re, im[p] - im[q] + odd_im
        power[k] = np.float32(0.25) * (twice_re * twice_re + twice_im * twice_im)


@compiled_part
def _times(a_re: float, a_im: float, b_re: float, b_im: float) -> tuple[float, float]:
    return a_re * b_re - a_im * b_im, a_re * b_im + a_im * b_re
