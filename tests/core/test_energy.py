import numpy as np
import pytest
from scipy import signal

from mixcore.block import Block
from mixcore.energy import beat_strength, brightness, energy
from mixcore.features import SAMPLE_RATE
from mixcore.synth import synthesise
from mixcore.texture.groups import TEXTURE_LENGTH
from mixcore.texture.vector import block_texture
from tests.support.sound import drums, encode, music, read_blocks

NOISE = np.random.default_rng(0).normal(size=10 * SAMPLE_RATE)
MEASURES = [energy, beat_strength, brightness]


def texture(samples):
    return block_texture(Block(samples.astype(np.float32)))


def test_rock_is_more_intense_than_folk_and_folk_than_ambient():
    rock, folk, ambient = (
        energy(np.array([texture(synthesise(style, artist)) for artist in range(3)]))
        for style in ("rock", "folk", "ambient")
    )
    assert rock.min() > folk.max() + 0.3
    assert folk.min() > ambient.max()


def test_steady_noise_is_calm_and_has_no_beat():
    assert energy(texture(NOISE)) < 0.3
    assert beat_strength(texture(NOISE)) < 0.1


def test_drums_have_a_beat_and_a_beating_drone_has_none():
    time = np.arange(len(NOISE)) / SAMPLE_RATE
    drone = np.sin(2 * np.pi * 220 * time) * (1 + 0.05 * np.sin(2 * np.pi * 2 * time))
    assert beat_strength(texture(drums(120, 10))) > 0.8
    assert beat_strength(texture(drone + 1e-4 * NOISE)) < 0.1


def test_cutting_the_treble_darkens():
    dull = signal.sosfilt(signal.butter(2, 1_000, fs=SAMPLE_RATE, output="sos"), music(5))
    assert brightness(texture(dull)) < brightness(texture(music(5))) - 0.3


@pytest.mark.parametrize("measure", MEASURES)
def test_a_quiet_lossy_copy_measures_the_same(tmp_path, measure):
    original = synthesise("techno", seconds=8)
    (copy,) = read_blocks(encode(tmp_path / "copy.mp3", "libmp3lame", original / 20))
    assert measure(texture(copy)) == pytest.approx(measure(texture(original)), abs=0.05)


@pytest.mark.parametrize("measure", MEASURES)
def test_any_stack_of_textures_gives_shares(measure):
    textures = (
        np.random.default_rng(0).normal(size=(50, TEXTURE_LENGTH)) * np.arange(50)[:, None] ** 2
    )
    found = measure(textures)
    assert ((found >= 0) & (found <= 1)).all()
    np.testing.assert_allclose(found, [measure(one) for one in textures])
    assert measure(textures[:0]).shape == (0,)
