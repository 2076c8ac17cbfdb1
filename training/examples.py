"""Sound to learn from: the blocks of real recordings, each altered at random."""

import zlib
from io import BytesIO
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import fft

from benchmarks.collection import load_network
from mixcore.analysis import ModelListener, listen
from mixcore.arrays import Floats
from mixcore.audio import open_recording
from mixcore.errors import AudioError
from mixcore.features import SAMPLE_RATE
from mixcore.model import Fingerprint
from mixcore.network.forward import Network
from mixcore.network.listener import EmbeddingListener

SECONDS = 60
MAX_SEMITONES = 4
# The equaliser's corners, and the standard deviation of its gain at each.
CORNERS_HERTZ = np.geomspace(50, 10_000, 7)
GAIN_DECIBELS = 4
REVERBERATED, SATURATED, ENCODED = 0.25, 0.2, 0.1

# The stored model of some sound, and the network's embedding of it.
Example = tuple[str, Floats]


def examples_of(path: Path, wheel: Path, alterations: int) -> list[Example]:
    """Several examples for each block of the file, and none for a file without sound."""
    try:
        with open_recording(path) as recording:
            blocks = list(recording.blocks(SECONDS))
    except AudioError:
        return []
    name, network = zlib.crc32(path.name.encode()), load_network(wheel)
    rngs = [np.random.default_rng([seed, name]) for seed in range(alterations)]
    sounds = (_alter(block, rng) for rng in rngs for block in blocks)
    return [_example(sound, network, recording.fingerprint) for sound in sounds]


def _example(block: Floats, network: Network, fingerprint: Fingerprint) -> Example:
    listeners = ModelListener(fingerprint), EmbeddingListener(network, fingerprint)
    model, embedding = listen([block], dict(enumerate(listeners))).values()
    return model.to_text(), embedding.vector


def _alter(block: Floats, rng: np.random.Generator) -> Floats:
    """The sound as another band, room and engineer might have made it."""
    speed = 2 ** (rng.uniform(-MAX_SEMITONES, MAX_SEMITONES) / 12)
    sound = soxr.resample(block, SAMPLE_RATE * speed, SAMPLE_RATE)
    length = fft.next_fast_len(len(sound), real=True)
    spectrum = fft.rfft(sound, length) * _equaliser(length, rng)
    if rng.random() < REVERBERATED:
        spectrum *= fft.rfft(_room(rng), length)
    sound = fft.irfft(spectrum, length)
    if rng.random() < SATURATED:
        sound = np.tanh(sound / sound.std() * rng.uniform(0.3, 1.5))
    sound *= 0.5 / np.abs(sound).max()
    return _encode(sound, rng) if rng.random() < ENCODED else sound


def _equaliser(length: int, rng: np.random.Generator) -> Floats:
    gains = 10 ** (rng.normal(0, GAIN_DECIBELS, len(CORNERS_HERTZ)) / 20)
    return np.interp(fft.rfftfreq(length, 1 / SAMPLE_RATE), CORNERS_HERTZ, gains).astype(np.float32)


def _room(rng: np.random.Generator) -> Floats:
    """An impulse response: the direct sound, then noise that falls by 60 dB in 0.3 to 2 s."""
    length = round(SAMPLE_RATE * rng.uniform(0.3, 2))
    response = rng.normal(size=length) * np.geomspace(1, 1e-3, length)
    response *= rng.uniform(0.2, 1) / np.linalg.norm(response)
    response[0] = 1
    return response.astype(np.float32)


def _encode(sound: Floats, rng: np.random.Generator) -> Floats:
    file = BytesIO()
    soundfile.write(file, sound, SAMPLE_RATE, format="MP3", compression_level=rng.uniform(0.5, 0.9))
    file.seek(0)
    return soundfile.read(file, dtype="float32")[0]
