import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from mixcore.fourier import frame_powers


@pytest.mark.parametrize(
    ("length", "hop", "bins"), [(8, 1, 5), (32, 7, 3), (512, 256, 257), (2_048, 512, 465)]
)
def test_the_powers_are_numpys(length, hop, bins):
    rng = np.random.default_rng(length)
    samples, window = rng.normal(size=5_000), rng.random(length, np.float32)
    expected = np.abs(np.fft.rfft(sliding_window_view(samples, length)[::hop] * window)) ** 2
    found = frame_powers(samples, window, hop, bins)
    np.testing.assert_allclose(found, expected[:, :bins], rtol=1e-4, atol=1e-6 * length)


def test_less_than_a_frame_gives_no_frames():
    assert frame_powers(np.ones(100), np.ones(512, np.float32), 256, 10).shape == (0, 10)


@pytest.mark.parametrize(("length", "bins"), [(1_024, 10), (500, 10), (512, 258)])
def test_what_it_cannot_transform_is_refused(length, bins):
    with pytest.raises(ValueError, match="frame"):
        frame_powers(np.ones(5_000), np.ones(length, np.float32), 256, bins)
