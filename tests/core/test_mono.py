"""The quick ways to mono sound at the analysis rate agree with the general ones."""

import numpy as np
import pytest
import soxr
from scipy import signal

from mixcore.audio import mono
from mixcore.audio.decoder import Chunk
from mixcore.features import SAMPLE_RATE

CD_RATE = 2 * SAMPLE_RATE


def halved(pieces):
    chunks = (Chunk(piece[None].astype(np.float32), CD_RATE) for piece in pieces)
    return np.concatenate(list(mono.to_mono(chunks, exact=False)))


def test_halving_is_soxr_up_to_8_khz():
    noise = np.random.default_rng(0).normal(0, 0.1, CD_RATE)
    difference = halved([noise]) - soxr.resample(noise, CD_RATE, SAMPLE_RATE)
    frequencies, density = signal.welch(difference, SAMPLE_RATE, "blackmanharris", detrend=False)
    assert 10 * np.log10(density[frequencies < 7_900].max() / (0.01 / SAMPLE_RATE)) < -85


@pytest.mark.parametrize("length", [1, 2, 45, 46, 1_001])
def test_halving_does_not_depend_on_the_chunks(length):
    rng = np.random.default_rng(length)
    samples = rng.normal(size=length)
    pieces = [p for p in np.split(samples, np.sort(rng.integers(0, length, 20))) if len(p)]
    assert len(halved(pieces)) == (length + 1) // 2
    np.testing.assert_allclose(halved(pieces), halved([samples]), atol=1e-6)


@pytest.mark.parametrize("right", ["other", "inverted", np.nan, np.inf, 1e38, 17.0])
def test_stereo_is_mixed_like_any_channels(right):
    samples = np.random.default_rng(0).normal(0, 0.1, (2, 1_000)).astype(np.float32)
    if right == "inverted":
        samples[1] = -0.9 * samples[0]
    elif right != "other":
        samples[1, 500] = right
    np.testing.assert_array_equal(mono._mono(samples), mono._mix(mono._to_float(samples)))
