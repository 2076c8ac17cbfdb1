"""Test sound, and files of it in any format."""

import struct
from functools import cache

import av
import numpy as np
import soundfile
import soxr
from scipy.signal import correlate

from mixcore.audio import open_recording
from mixcore.features import SAMPLE_RATE


@cache
def _notes(seconds, seed):
    rng = np.random.default_rng(seed)
    count = int(seconds * 5) + 1
    time = np.arange(SAMPLE_RATE // 5) / SAMPLE_RATE
    pitches = np.exp(rng.uniform(np.log(100), np.log(7000), (count, 4, 1)))
    tones = np.sin(2 * np.pi * pitches * time, dtype=np.float32).sum(axis=1)
    notes = (tones + rng.normal(0, 0.3, tones.shape)) * np.exp(-8 * time)
    notes *= rng.uniform(0.03, 0.1, (count, 1))
    return notes.ravel()[: round(seconds * SAMPLE_RATE)].astype(np.float32)


def music(seconds, *, seed=0, rate=SAMPLE_RATE):
    """Chords over noise that never repeat: the same ones at every rate."""
    return soxr.resample(_notes(seconds, seed), SAMPLE_RATE, rate)


def drums(bpm, seconds):
    """A rock beat: bass drum and snare in turn on the beats, and a hi-hat on the eighths."""
    beats = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE * bpm / 60
    noise = np.random.default_rng(0).normal(size=len(beats) + 1)
    kick, snare, hat = (60 / bpm * since for since in (beats % 2, (beats + 1) % 2, beats % 0.5))
    kit = (
        4 * np.sin(2 * np.pi * 60 * kick) * np.exp(-15 * kick)
        + (noise[1:] + noise[:-1]) * np.exp(-20 * snare)
        + 0.2 * np.diff(noise) * np.exp(-50 * hat)
    )
    return (0.1 * (kit + 0.03 * noise[1:])).astype(np.float32)


def silence(seconds, *, rate=SAMPLE_RATE):
    return np.zeros(round(seconds * rate), np.float32)


def write(path, samples, rate=SAMPLE_RATE, **options):
    soundfile.write(path, samples, rate, **options)
    return path


def write_vorbis(path, samples, rate=SAMPLE_RATE):
    with soundfile.SoundFile(path, "w", rate, 1) as file:
        for start in range(0, len(samples), rate):  # libvorbis puts each write on the stack.
            file.write(samples[start : start + rate])
    return path


def add_sound(container, codec, samples, rate, bit_rate=None):
    """Add a stream to an open container, and return the function that writes its sound."""
    channels = np.ascontiguousarray(np.atleast_2d(samples), np.float32)
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[len(channels)]
    stream = container.add_stream(codec, rate, layout=layout)
    stream.codec_context.bit_rate = bit_rate or 64_000 * len(channels)
    frame = av.AudioFrame.from_ndarray(channels, "fltp", layout)
    frame.sample_rate, frame.pts = rate, 0
    return lambda: container.mux([*stream.encode(frame), *stream.encode()])


def encode(path, codec, samples, rate=SAMPLE_RATE, *, bit_rate=None, **muxer_options):
    """Write samples of shape (n,) or (channels, n) with one of FFmpeg's encoders."""
    with av.open(str(path), "w", container_options=muxer_options) as container:
        add_sound(container, codec, samples, rate, bit_rate)()
    return path


def write_dsf(path, samples):
    """Write mono DSD64 from samples at SAMPLE_RATE, with a first-order modulator."""
    rate = 128 * SAMPLE_RATE
    density = (1 + soxr.resample(samples, SAMPLE_RATE, rate)) / 2
    bits = np.diff(np.floor(np.cumsum(density, dtype=np.float64)), prepend=0) > 0
    data = np.packbits(bits, bitorder="little").tobytes()
    data += b"\x69" * (-len(data) % 4096)
    path.write_bytes(
        struct.pack("<4sQQQ", b"DSD ", 28, 92 + len(data), 0)
        + struct.pack("<4sQ6IQII", b"fmt ", 52, 1, 0, 1, 1, rate, 1, len(bits), 4096, 0)
        + struct.pack("<4sQ", b"data", 12 + len(data))
        + data
    )
    return path


def read_blocks(path, seconds=30):
    """The file's blocks, checked against what every block promises."""
    with open_recording(path) as recording:
        blocks = list(recording.blocks(seconds))
    for block in blocks:
        assert block.dtype == np.float32
        assert block.ndim == 1
        assert len(block) >= SAMPLE_RATE
        assert np.isfinite(block).all()
        assert block.std() > 0
    return blocks


def fingerprint(path):
    with open_recording(path) as recording:
        return recording.fingerprint


def locate(block, original):
    """When in the original the block's first second is, and how well it correlates there."""
    piece = block[:SAMPLE_RATE].astype(float)
    start = correlate(original, piece, "valid").argmax()
    return start / SAMPLE_RATE, np.corrcoef(piece, original[start : start + len(piece)])[0, 1]


def assert_is_from(blocks, original, *, seconds):
    """The blocks hold at least this much sound, and each begins with a part of the original."""
    assert sum(map(len, blocks)) >= seconds * SAMPLE_RATE
    assert min(locate(block, original)[1] for block in blocks) > 0.8
