import numpy as np
import pytest
from scipy import ndimage, signal, stats

from mixcore.block import Block
from mixcore.features import SAMPLE_RATE, log_mel, power_spectrogram
from mixcore.texture import dynamics, statistics
from mixcore.texture.fine_spectrum import FineSpectrum
from mixcore.texture.groups import GROUP_SIZES
from mixcore.texture.vector import block_texture
from tests.support.sound import music

TIME = np.arange(10 * SAMPLE_RATE) / SAMPLE_RATE
NOISE = np.random.default_rng(0).normal(size=len(TIME))


def texture(samples):
    vector = block_texture(Block(samples.astype(np.float32)))
    return dict(
        zip(GROUP_SIZES, np.split(vector, np.cumsum([*GROUP_SIZES.values()])), strict=False)
    )


def tones(semitones):
    """Five partials, over faint noise, that follow a pitch given for each sample."""
    phase = 2 * np.pi * np.cumsum(440 * 2 ** (semitones / 12)) / SAMPLE_RATE
    return sum(np.sin(n * phase) / n for n in range(1, 6)) + 0.01 * NOISE


def tune(note_seconds, *, transposed=0.0, out_of_tune=0.0):
    rng = np.random.default_rng(1)
    notes = rng.choice([0, 2, 4, 5, 7, 9, 11], 200) + out_of_tune * rng.uniform(-1, 1, 200)
    return tones(notes[(TIME / note_seconds).astype(int)] + transposed)


def drum(beats_a_minute):
    return NOISE * (np.exp(-20 * (TIME % (60 / beats_a_minute))) + 0.01)


def test_modulation_power_is_a_periodogram():
    series = np.random.default_rng(0).normal(size=(500, 3)).astype(np.float32)
    window = np.sqrt(np.hanning(500))
    expected = signal.periodogram(series, window=window, nfft=1024, axis=0)[1]
    np.testing.assert_allclose(statistics.modulation_power(series)[1:-1], expected[1:-1] / 4, 1e-2)


def test_ripple_is_the_spectrum_less_its_moving_average():
    spectrum = FineSpectrum(music(2))
    expected = spectrum.log_power - ndimage.uniform_filter1d(spectrum.log_power, 15, axis=1)
    np.testing.assert_allclose(spectrum.ripple, expected, atol=1e-4)


def test_change_skew_is_the_skewness_of_the_steps():
    bands = log_mel(power_spectrogram(music(3)))
    expected = stats.skew(np.diff(bands.reshape(-1, 9, 4).mean(axis=2), axis=0))
    found = dynamics.describe(bands)["change_skew"][0]
    np.testing.assert_allclose(np.sinh(found) / 2, expected, rtol=1e-2)


@pytest.mark.parametrize("tempo", [75, 90, 105])
def test_meter_finds_the_beat(tempo):
    frames_a_beat = 45 * 2 ** texture(drum(tempo))["meter"][-1]
    assert 60 * statistics.FRAME_RATE / frames_a_beat == pytest.approx(tempo, rel=0.02)


@pytest.mark.parametrize(("rate", "row"), [(2.64, 4), (13.9, 8)])
def test_tremolo_shows_at_its_rate(rate, row):
    found = texture(NOISE * (1.2 + np.sin(2 * np.pi * rate * TIME)))["band_modulation"]
    assert found.reshape(11, 6).mean(axis=1).argmax() == row


def test_vibrato_glides_and_a_held_tone_does_not():
    held, wavering = (texture(tones(depth * np.sin(2 * np.pi * 5 * TIME))) for depth in (0, 0.5))
    assert (wavering["glide_depth"][2:4] > held["glide_depth"][2:4] + 0.5).all()


def test_long_notes_sustain():
    assert texture(tune(1))["sustain"][-4] > texture(tune(0.1))["sustain"][-4] + 0.3


def test_tuning_hears_the_grid_but_not_where_it_lies():
    shifted, loose = tune(0.2, transposed=0.5), tune(0.2, out_of_tune=0.5)
    assert texture(shifted)["tuning"][1] > 2 * texture(loose)["tuning"][1]


def test_harmony_does_not_depend_on_the_key():
    first, transposed, other = (
        texture(samples)["harmony"] for samples in (tune(0.3), tune(0.3, transposed=3), tune(1))
    )
    assert np.abs(first - transposed).mean() < np.abs(first - other).mean() / 4


def test_the_level_changes_nothing():
    loud, quiet = texture(music(5)), texture(music(5) / 1000)
    for name in GROUP_SIZES:
        np.testing.assert_allclose(quiet[name], loud[name], atol=0.01, err_msg=name)


@pytest.mark.parametrize("seconds", [1, 15])
@pytest.mark.parametrize("kind", ["tone", "offset", "click", "blast"])
def test_odd_sounds_give_moderate_numbers(kind, seconds):
    time = np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
    samples = {
        "tone": np.sin(2 * np.pi * SAMPLE_RATE / 32 * time),
        "offset": np.ones(len(time)),
        "click": 1.0 * (time == 0.5),
        "blast": 1e6 * np.resize(NOISE, len(time)),
    }
    assert np.abs(np.concatenate([*texture(samples[kind]).values()])).max() < 30
