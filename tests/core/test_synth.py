import numpy as np
import pytest

from mixcore.features import SAMPLE_RATE, log_mel, mfcc, power_spectrogram
from mixcore.synth import STYLES, synthesise


@pytest.mark.parametrize("style", STYLES)
def test_a_track_is_repeatable_unclipped_and_its_own(style):
    samples = synthesise(style, 1, 1, seconds=2)
    assert samples.shape == (2 * SAMPLE_RATE,)
    assert samples.dtype == np.float32
    assert 0.5 < np.abs(samples).max() < 1
    assert np.array_equal(samples, synthesise(style, 1, 1, seconds=2))
    assert not np.allclose(samples, synthesise(style, 1, 2, seconds=2))
    assert not np.allclose(samples, synthesise(style, 2, 1, seconds=2))


def test_plain_mfcc_statistics_tell_the_styles_apart():
    styles = [style for style in STYLES for _ in range(4)]
    sounds = [synthesise(style, artist, seconds=3) for artist, style in enumerate(styles)]
    frames = [mfcc(log_mel(power_spectrogram(sound))) for sound in sounds]
    summary = np.array([np.r_[each.mean(axis=0), each.std(axis=0)] for each in frames])
    distances = np.linalg.norm(summary[:, None] - summary, axis=2)
    np.fill_diagonal(distances, np.inf)
    assert [styles[row] for row in distances.argmin(axis=1)] == styles
