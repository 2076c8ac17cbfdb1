"""A song, minutes of hiss and a hidden song: the music is sampled, and quiet music is kept."""

import numpy as np
import pytest
from scipy import signal

from mixcore.audio import Recording
from mixcore.audio.decoder import Chunk
from mixcore.features import SAMPLE_RATE
from tests.support.sound import encode, locate, music, read_blocks

SONG, HIDDEN = music(40), music(20, seed=1)


class InMemory:
    """A Decoder that counts the seconds that it hands out."""

    def __init__(self, *parts):
        self.samples = np.concatenate(parts, dtype=np.float32)
        self.duration, self.decoded = len(self.samples) / SAMPLE_RATE, 0

    def read(self, start, chunk_seconds):
        size = round(chunk_seconds * SAMPLE_RATE)
        for at in range(round(start * SAMPLE_RATE), len(self.samples), size):
            self.decoded += chunk_seconds
            yield Chunk(self.samples[None, at : at + size], SAMPLE_RATE)


def heard(*parts, seconds=30):
    return np.concatenate(list(Recording(InMemory(*parts)).blocks(seconds)))


def at_level(samples, decibels):
    return samples * (10 ** (decibels / 20) / samples.std())


def noise(seconds, decibels, kind="white"):
    rng = np.random.default_rng(0)
    samples = rng.standard_normal(seconds * SAMPLE_RATE, np.float32)
    if kind == "rumble":
        samples = signal.lfilter([1], [1, -0.995], samples)
    elif kind == "crackle":
        samples[rng.integers(len(samples), size=seconds // 3)] = 100
    return at_level(samples, decibels)


def faint_seconds(samples):
    cells = samples[: len(samples) // SAMPLE_RATE * SAMPLE_RATE].reshape(-1, SAMPLE_RATE)
    return (cells.std(axis=1) < 0.01).sum()


@pytest.mark.parametrize(
    ("decibels", "kind"), [(-60, "white"), (-45, "white"), (-48, "rumble"), (-52, "crackle")]
)
def test_hiss_does_not_move_the_blocks(decibels, kind):
    found = heard(SONG, noise(200, decibels, kind), HIDDEN).reshape(3, -1)
    starts = [locate(block, np.r_[SONG, HIDDEN])[0] for block in found]
    assert starts == pytest.approx([9, 25, 41], abs=1)
    assert not faint_seconds(found.ravel())


@pytest.mark.parametrize(
    "layout",
    [
        lambda: (SONG, noise(400, -50), HIDDEN),
        lambda: (SONG, noise(100, -50)),
        lambda: (noise(100, -50), SONG),
        lambda: (SONG, noise(60, -50), HIDDEN, noise(60, -50), HIDDEN),
        lambda: (np.tile(SONG, 6), noise(100, -50), np.tile(SONG, 2)),
    ],
    ids=["at every probe", "at the end", "at the start", "twice", "between the probes"],
)
def test_hiss_anywhere(layout):
    samples = heard(*layout())
    assert len(samples) >= 30 * SAMPLE_RATE
    assert not faint_seconds(samples)


def test_the_whole_of_a_track_is_all_its_music():
    samples = heard(SONG, noise(100, -50), HIDDEN, seconds=None)
    assert len(samples) / SAMPLE_RATE == pytest.approx(60, abs=1)


def test_a_hidden_track_in_an_mp3(tmp_path):
    path = encode(tmp_path / "a.mp3", "libmp3lame", np.r_[SONG, noise(60, -48), HIDDEN])
    assert not faint_seconds(np.concatenate(read_blocks(path)))


@pytest.mark.parametrize(
    "passage",
    [
        lambda: at_level(music(100, seed=2), -50),
        lambda: at_level(np.sin(np.arange(100 * SAMPLE_RATE) / 10), -50) + noise(100, -65),
    ],
    ids=["notes", "drone"],
)
def test_a_long_quiet_passage_is_music_and_needs_no_survey(passage):
    decoder = InMemory(SONG, passage(), HIDDEN)
    assert faint_seconds(np.concatenate(list(Recording(decoder).blocks(30)))) >= 20
    assert decoder.decoded < 45


@pytest.mark.parametrize(
    "layout",
    [
        lambda: (noise(100, -50),),
        lambda: (noise(50, -50), music(5), noise(50, -50)),
        lambda: (noise(40, -8), noise(100, -30), SONG),
        lambda: (SONG, noise(20, -50), SONG),
    ],
    ids=["nothing else", "one event", "loud", "short"],
)
def test_noise_that_is_the_piece_is_heard(layout):
    parts = layout()
    assert len(heard(*parts, seconds=None)) == sum(map(len, parts))


def test_an_ordinary_track_is_only_probed():
    decoder = InMemory(SONG, SONG, SONG)
    list(Recording(decoder).blocks(30))
    assert decoder.decoded < 32
