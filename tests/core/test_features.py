import librosa
import numpy as np
import pytest

from mixcore import features
from mixcore.features import FRAME_LENGTH, HOP_LENGTH, SAMPLE_RATE

FRAMING = {"hop_length": HOP_LENGTH, "center": False}


@pytest.fixture(scope="module")
def sound():
    time = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    glide = np.sin(2 * np.pi * (200 + 1500 * time) * time)
    noise = np.random.default_rng(0).normal(size=len(time))
    return (0.3 * glide + 0.1 * time * noise).astype(np.float32)


@pytest.fixture(scope="module")
def power(sound):
    return np.abs(librosa.stft(sound, n_fft=FRAME_LENGTH, **FRAMING)) ** 2


def mfccs(samples):
    return features.mfcc(features.log_mel(features.power_spectrogram(samples)))


def test_power_spectrogram(sound, power):
    np.testing.assert_allclose(features.power_spectrogram(sound), power.T, rtol=1e-3, atol=1e-5)


def test_mfccs_are_coefficients_1_to_20(sound, power):
    bands = librosa.feature.melspectrogram(
        S=power,
        sr=SAMPLE_RATE,
        n_mels=features.N_MELS,
        fmax=features.MAX_FREQUENCY,
        htk=True,
        norm=None,
    )
    expected = librosa.feature.mfcc(
        S=np.log(bands + features.POWER_FLOOR * bands.mean()), n_mfcc=21
    )
    np.testing.assert_allclose(mfccs(sound), expected[1:].T, atol=2e-3)


@pytest.mark.parametrize("gain", [1e-4, 0.25, 100])
def test_mfccs_do_not_hear_the_level(sound, gain):
    np.testing.assert_allclose(mfccs(sound * gain), mfccs(sound), atol=2e-3)


def test_zero_crossing_rate_counts_each_crossing_twice_a_second(sound):
    share = librosa.feature.zero_crossing_rate(sound[1:], frame_length=FRAME_LENGTH, **FRAMING)[0]
    np.testing.assert_allclose(features.zero_crossing_rate(sound[1:]), 2 * share * SAMPLE_RATE)


def test_spectral_centroid(sound, power):
    hertz = librosa.feature.spectral_centroid(S=power, sr=SAMPLE_RATE)[0]
    bins = features.spectral_centroid(features.power_spectrogram(sound))
    np.testing.assert_allclose(bins * SAMPLE_RATE / FRAME_LENGTH, hertz, rtol=1e-3)


def test_silence_has_finite_features():
    silence = np.zeros(4 * FRAME_LENGTH, dtype=np.float32)
    assert np.isfinite(mfccs(silence)).all()
    assert not features.spectral_centroid(features.power_spectrogram(silence)).any()
