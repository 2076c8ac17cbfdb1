"""Seeking by an MP3's frame headers must give just what FFmpeg's own seeking gives."""

import numpy as np
import pytest
from mutagen.id3 import APIC, ID3, ID3v1SaveOptions

from mixcore.audio import ffmpeg, mp3, open_recording
from tests.support.sound import encode, music


def frame_count(path):
    """How many frames are read without FFmpeg's demuxer."""
    with path.open("rb") as file:
        decoder = ffmpeg.FFmpegDecoder(path, file)
        decoder.close()
    return len(decoder._mp3_frames.bounds) - 1 if decoder._mp3_frames else 0


def assert_same_as_ffmpeg(path, monkeypatch):
    def heard():
        with open_recording(path) as recording:
            return recording.fingerprint, np.concatenate(list(recording.blocks(10)))

    fingerprint, samples = heard()
    monkeypatch.setattr(ffmpeg, "frame_bounds", lambda *_: np.zeros(0, int))
    expected_fingerprint, expected = heard()
    assert fingerprint == expected_fingerprint
    np.testing.assert_array_equal(samples, expected)


@pytest.mark.parametrize("xing", ["0", "1"])
@pytest.mark.parametrize("rate", [8_000, 11_025, 22_050, 24_000, 32_000, 44_100, 48_000])
def test_every_version_and_rate(tmp_path, monkeypatch, rate, xing):
    samples = music(13, rate=rate)
    path = encode(tmp_path / "a.mp3", "libmp3lame", samples, rate, write_xing=xing)
    assert frame_count(path) == pytest.approx(
        len(samples) / (1152 if rate > 24_000 else 576), abs=4
    )
    assert_same_as_ffmpeg(path, monkeypatch)


def test_tags_at_both_ends_and_frames_across_reads(tmp_path, monkeypatch):
    path = encode(tmp_path / "a.mp3", "libmp3lame", music(13))
    count, tags = frame_count(path), ID3()
    tags.add(APIC(data=b"\xff\xfb\x90\x00" * 5_000))
    tags.save(path, v1=ID3v1SaveOptions.CREATE)
    monkeypatch.setattr(mp3, "_READ_BYTES", 419)
    assert frame_count(path) == count > 0
    assert_same_as_ffmpeg(path, monkeypatch)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[:-50],
        lambda data: data + bytes(128),
        lambda data: data[:50_000] + bytes(500) + data[50_500:],
        lambda data: data + data,
    ],
    ids=["cut", "padded", "damaged", "joined"],
)
def test_anything_odd_is_left_to_ffmpeg(tmp_path, spoil):
    path = encode(tmp_path / "a.mp3", "libmp3lame", music(13))
    path.write_bytes(spoil(path.read_bytes()))
    assert not frame_count(path)
