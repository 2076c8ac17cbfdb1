import numpy as np
import pytest
from scipy import ndimage

from mixcore import periodicity
from mixcore.analysis import listen
from mixcore.block import Block
from mixcore.features import SAMPLE_RATE
from mixcore.tempo import TempoListener
from tests.support.sound import drums, music

TIME = np.arange(30 * SAMPLE_RATE) / SAMPLE_RATE
NOISE = np.random.default_rng(0).normal(size=len(TIME))


def tempo(samples):
    blocks = np.array_split(samples.astype(np.float32), max(len(samples) // SAMPLE_RATE // 10, 1))
    return listen(blocks, {"bpm": TempoListener()})["bpm"]


def melody(starts, *, decay):
    """A note of five partials from each start to the next, over faint noise."""
    note = np.searchsorted(starts, TIME, side="right") - 1
    steps = np.random.default_rng(1).integers(1, 12, len(starts))
    phase = 2 * np.pi * np.cumsum(220 * 2 ** (np.cumsum(steps) % 12 / 12)[note]) / SAMPLE_RATE
    tone = sum(np.sin(n * phase) / n for n in range(1, 6))
    return tone * np.exp(-decay * (TIME - starts[note])) + 0.003 * NOISE


@pytest.mark.parametrize("bpm", [72, 88, 100.5, 120, 128, 145, 160, 170, 180])
def test_a_drum_kit_gives_its_tempo_and_no_multiple(bpm):
    assert tempo(drums(bpm, 20)) == pytest.approx(bpm, rel=0.005)


def test_legato_notes_have_a_tempo():
    assert tempo(melody(np.arange(0, 30, 60 / 104), decay=0)) == pytest.approx(104, rel=0.01)


def test_a_short_loop_has_a_tempo():
    assert tempo(drums(124, 4)) == pytest.approx(124, rel=0.01)


def test_a_block_without_a_beat_does_not_hide_the_others():
    samples = np.concatenate([0.1 * NOISE[: 10 * SAMPLE_RATE], drums(132, 20)])
    assert tempo(samples) == pytest.approx(132, rel=0.005)


def test_the_level_changes_nothing():
    assert tempo(drums(110, 10) / 3_000) == tempo(drums(110, 10))


@pytest.mark.parametrize("seconds", [1, 3, 10, 30])
def test_noise_has_no_tempo(seconds):
    assert tempo(NOISE[: seconds * SAMPLE_RATE]) is None


def test_free_rhythm_has_no_tempo():
    starts = np.cumsum(np.r_[0, np.random.default_rng(2).lognormal(-1.2, 0.5, 150)])
    assert tempo(melody(starts, decay=4)) is None


@pytest.mark.parametrize("ratios", [[1], [1, 1.5], [1, 1.003, 1.26]])
def test_a_drone_has_no_tempo_even_if_its_partials_beat(ratios):
    time = TIME[: 10 * SAMPLE_RATE]
    drone = sum(np.sin(2 * np.pi * 110 * n * r * time) / n for n in range(1, 9) for r in ratios)
    assert tempo(drone + 0.003 * NOISE[: len(time)]) is None


@pytest.mark.parametrize("samples", [np.ones(SAMPLE_RATE), 1.0 * (TIME[: 15 * SAMPLE_RATE] == 1)])
def test_an_offset_or_a_click_has_no_tempo(samples):
    assert tempo(samples) is None


def test_rises_are_the_flux_over_a_maximum_filter():
    log_power = Block(music(2)).fine_spectrum.log_power
    expected = np.maximum(log_power[2:] - ndimage.maximum_filter1d(log_power, 3)[:-2], 0)
    np.testing.assert_allclose(periodicity._rises(log_power)[:, 1:-1], expected[:, 1:-1])
