"""Which parts of a track are heard, and what its fingerprint notices."""

import tracemalloc

import mediafile
import numpy as np
import pytest
import soundfile
from mutagen.apev2 import APEv2
from mutagen.id3 import ID3, ID3v1SaveOptions
from scipy.signal import welch

from mixcore.audio import BLOCK_SECONDS, open_recording
from mixcore.audio.mono import regroup
from mixcore.features import MAX_FREQUENCY, SAMPLE_RATE
from tests.support.sound import (
    assert_is_from,
    encode,
    fingerprint,
    locate,
    music,
    read_blocks,
    silence,
    write,
    write_vorbis,
)


def starts(blocks, original):
    return np.array([locate(block, original)[0] for block in blocks])


def quietest_second(blocks):
    return min(
        block[: len(block) // SAMPLE_RATE * SAMPLE_RATE].reshape(-1, SAMPLE_RATE).std(axis=1).min()
        for block in blocks
    )


@pytest.mark.parametrize("seconds", [1, 30, 45, 80])
def test_blocks_are_spread_without_overlap(tmp_path, seconds):
    blocks = read_blocks(write(tmp_path / "a.wav", music(100)), seconds)
    found = starts(blocks, music(100))
    assert seconds <= sum(map(len, blocks)) / SAMPLE_RATE < seconds + BLOCK_SECONDS
    assert (np.diff(found) > BLOCK_SECONDS - 0.01).all()
    assert found[0] > 9.99
    assert found.mean() + BLOCK_SECONDS / 2 == pytest.approx(50, abs=0.01)


@pytest.mark.parametrize(("length", "seconds"), [(1.1, 30), (30.7, 30), (37, None), (41, 1e9)])
def test_all_of_a_short_track_comes_in_order(tmp_path, length, seconds):
    blocks = read_blocks(write(tmp_path / "a.wav", music(length), subtype="FLOAT"), seconds)
    np.testing.assert_allclose(np.concatenate(blocks), music(length), atol=1e-6)
    assert max(map(len, blocks)) <= 1.5 * BLOCK_SECONDS * SAMPLE_RATE


@pytest.mark.parametrize(("before", "after"), [(240, 0), (0, 240), (40, 0), (100, 100)])
@pytest.mark.parametrize("dither", [0, 2**-15])
def test_long_silence_does_not_move_the_spread_blocks(tmp_path, before, after, dither):
    padded = np.r_[silence(before), music(60), silence(after)]
    padded += dither * np.random.default_rng(0).integers(-1, 2, len(padded), np.int8)
    expected = starts(read_blocks(write(tmp_path / "a.wav", music(60))), music(60))
    found = starts(read_blocks(write(tmp_path / "b.wav", padded)), music(60))
    assert found == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("seconds", [30, 60, None])
def test_silence_between_the_probes_is_left_out(tmp_path, seconds):
    parts = [music(20), silence(25), music(15, seed=1), silence(20), music(7, seed=2), silence(13)]
    blocks = read_blocks(write(tmp_path / "a.wav", np.concatenate(parts)), seconds)
    assert sum(map(len, blocks)) / SAMPLE_RATE >= min(seconds or 42, 42)
    assert quietest_second(blocks) > 0.01


def test_short_pauses_are_part_of_the_music(tmp_path):
    staccato = np.r_[music(1), silence(0.75), music(1, seed=1), silence(1), music(1, seed=2)]
    [block] = read_blocks(write(tmp_path / "a.wav", np.r_[silence(2), staccato, silence(3)]))
    assert len(staccato) <= len(block) <= len(staccato) + SAMPLE_RATE // 2
    assert locate(staccato[-SAMPLE_RATE:], block)[0] == pytest.approx(3.75, abs=0.01)


def test_a_click_does_not_drown_quiet_music(tmp_path):
    samples = np.r_[silence(20), music(5) * 1e-4]
    samples[1000] = 1
    blocks = read_blocks(write(tmp_path / "a.wav", samples, subtype="FLOAT"))
    assert sum(map(len, blocks)) >= 5 * SAMPLE_RATE


@pytest.mark.parametrize("rate", [16_000, 44_100, 48_000, 96_000])
def test_the_spectrum_is_flat_and_free_of_aliases(tmp_path, rate):
    noise = np.random.default_rng(0).normal(0, 0.1, 20 * rate)
    sound = np.concatenate(read_blocks(write(tmp_path / "a.wav", noise, rate)))
    frequencies, density = welch(sound, SAMPLE_RATE, nperseg=128, detrend=False)
    used = (frequencies > 0) & (frequencies < min(MAX_FREQUENCY, 0.45 * rate))
    assert np.abs(10 * np.log10(density[used] / (0.01 / (rate / 2)))).max() < 0.3


def test_memory_does_not_grow_with_the_track(tmp_path):
    def peak(minutes):
        with soundfile.SoundFile(tmp_path / "a.wav", "w", 8_000, 1) as file:
            for _ in range(minutes):
                file.write(music(60, rate=8_000))
        tracemalloc.start()
        with open_recording(tmp_path / "a.wav") as recording:
            assert sum(map(len, recording.blocks(None))) == minutes * 60 * SAMPLE_RATE
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(1) * 1.2 > peak(20)


def test_regrouping_keeps_every_sample():
    rng = np.random.default_rng(0)
    for length in (1, 7, 100, 5_000):
        samples = rng.normal(size=1_000)
        pieces = list(regroup(np.split(samples, np.sort(rng.integers(0, 1_000, 30))), length))
        assert np.array_equal(np.concatenate(pieces), samples)
        assert all(len(piece) == length for piece in pieces[:-1])


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp3", "libmp3lame"),
        ("a.flac", "flac"),
        ("a.m4a", "aac"),
        ("a.opus", "libopus"),
        ("a.ogg", None),
        ("a.wv", "wavpack"),
        ("a.wma", "wmav2"),
        ("a.aiff", "pcm_s16be"),
        ("a.wav", "pcm_s16le"),
    ],
)
def test_tags_cover_art_and_moves_change_nothing(tmp_path, name, codec):
    path, samples = tmp_path / name, music(16, rate=48_000)
    if codec:
        encode(path, codec, samples, 48_000)
    else:
        write_vorbis(path, samples, 48_000)
    before, blocks = fingerprint(path), read_blocks(path, 10)
    assert_is_from(blocks, music(16), seconds=10)
    for size in (3_000, 1_500_000, 70_000):
        tags = mediafile.MediaFile(path)
        tags.title = "ü" * (size // 1000)
        tags.art = b"\xff\xd8\xff\xe0\0\x10JFIF\0" + np.random.default_rng(size).bytes(size)
        tags.save()
        path = path.rename(tmp_path / f"{size}{path.suffix}")
        assert fingerprint(path) == before
        assert np.array_equal(read_blocks(path, 10), blocks)


def test_tags_at_the_end_of_an_mp3_without_a_length_change_nothing(tmp_path):
    path = encode(tmp_path / "a.mp3", "libmp3lame", music(16), write_xing="0")
    before = fingerprint(path)
    ape = APEv2()
    ape["Lyrics"] = "la " * 10_000
    ape.save(path)
    assert fingerprint(path) == before
    ID3().save(path, v1=ID3v1SaveOptions.CREATE)
    assert path.read_bytes()[-128:].startswith(b"TAG")
    assert fingerprint(path) == before


def tone(hertz):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(20 * SAMPLE_RATE) / SAMPLE_RATE)


@pytest.mark.parametrize(
    "make",
    [
        lambda n: music(20, seed=n),
        lambda n: np.r_[silence(60), music(3, seed=n)],
        lambda n: np.r_[music(3, seed=n), silence(60)],
        lambda n: np.r_[music(14), music(6, seed=n)],
        lambda n: music(20) / n,
        lambda n: tone(400 * n),
    ],
    ids=["other music", "after silence", "before silence", "other ending", "level", "pitch"],
)
def test_replaced_audio_of_the_same_length_has_another_digest(tmp_path, make):
    old, new = (fingerprint(write(tmp_path / "a.wav", make(n))) for n in (1, 2))
    assert old.duration == new.duration
    assert old.digest != new.digest


def test_the_digest_ignores_a_decoders_rounding(tmp_path):
    noise = np.random.default_rng(0).normal(0, 1e-8, 20 * SAMPLE_RATE)
    exact = fingerprint(write(tmp_path / "a.wav", music(20), subtype="FLOAT"))
    assert fingerprint(write(tmp_path / "a.wav", music(20) + noise, subtype="FLOAT")) == exact
