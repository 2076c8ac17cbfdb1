"""Seeded synthetic music, for demonstrations and tests.

A style is a line-up of instruments. Each artist plays it with their own tempo, register, tone
and balance, and each track has its own tune and strays a little from its artist's sound.
"""

from dataclasses import dataclass
from functools import cache
from zlib import crc32

import numpy as np

from mixcore.arrays import Floats
from mixcore.features import SAMPLE_RATE

_PENTATONIC = np.array([0, 3, 5, 7, 10, 12, 15])
_TABLE_LENGTH = 2048


@dataclass(frozen=True)
class Instrument:
    rhythm: str  # one bar in sixteenths, with an x where a note starts
    pitch: float  # Hz: the lowest note, or the centre of the noise
    decay: float  # seconds
    level: float = 1.0
    attack: float = 0.003  # seconds
    rolloff: float = 1.5  # partial n has the amplitude n ** -rolloff
    chord: tuple[float, ...] = (1.0,)  # frequency ratios that sound together
    drive: float = 0.0  # distortion
    noise: float = 0.0  # octaves of bandwidth; 0 for a pitched instrument


@dataclass(frozen=True)
class Style:
    tempo: float  # beats a minute
    band: tuple[Instrument, ...]


STYLES = {
    "rock": Style(
        140,
        (
            Instrument("x.x.x.x.x.x.x.x.", 110, 0.3, 0.6, rolloff=1, chord=(1, 1.5), drive=8),
            Instrument("....x.......x...", 1800, 0.09, 0.8, noise=1.2),
            Instrument("x...x...x...x...", 5000, 0.25, 0.25, noise=0.7),
        ),
    ),
    "techno": Style(
        128,
        (
            Instrument("x...x...x...x...", 70, 0.07, 1.6, noise=0.4),
            Instrument(".xxx.xxx.xxx.xxx", 220, 0.035, 0.7, rolloff=0.9),
            Instrument("..x...x...x...x.", 6500, 0.02, 0.6, noise=0.3),
        ),
    ),
    "dub": Style(
        76,
        (
            Instrument("x..x..x...x.x...", 45, 0.3, 1.5, attack=0.01, rolloff=2.2),
            Instrument("..x...x...x...x.", 330, 0.05, 0.6, rolloff=1.3, chord=(1, 1.2, 1.5)),
            Instrument("........x.......", 1100, 0.12, 0.7, noise=0.8),
        ),
    ),
    "folk": Style(
        100,
        (
            Instrument("x.xx.xx.x.xx.xx.", 196, 0.2, rolloff=1.5),
            Instrument("x.......x.......", 98, 0.5, 0.7, rolloff=1.8, chord=(1, 1.5, 2)),
            Instrument("x.x.x.x.x.x.x.x.", 3500, 0.04, 0.06, attack=0.02, noise=0.6),
        ),
    ),
    "ambient": Style(
        56,
        (
            Instrument("x...x...x...x...", 700, 1.2, attack=0.7, rolloff=6, chord=(1, 1.5, 2.01)),
            Instrument("x.....x....x....", 1300, 1.5, 0.5, attack=0.4, rolloff=6, chord=(1, 2.76)),
        ),
    ),
}


def synthesise(style: str, artist: int = 0, track: int = 0, *, seconds: float = 5.0) -> Floats:
    """Mono float32 samples at SAMPLE_RATE. The same arguments always give the same sound."""
    seed = crc32(style.encode())
    artist_rng = np.random.default_rng([seed, artist])
    rng = np.random.default_rng([seed, artist, track + 1])

    def varied(value: float, spread: float) -> float:
        return float(value * np.exp(spread * (artist_rng.normal() + 0.5 * rng.normal())))

    sixteenth = SAMPLE_RATE * 15 / varied(STYLES[style].tempo, 0.05)
    mix = varied(0.001, 0.3) * rng.standard_normal(round(seconds * SAMPLE_RATE), dtype=np.float32)
    for usual in STYLES[style].band:
        played = Instrument(
            usual.rhythm,
            varied(usual.pitch, 0.12),
            varied(usual.decay, 0.15),
            varied(usual.level, 0.2),
            usual.attack,
            varied(usual.rolloff, 0.08),
            usual.chord,
            usual.drive,
            usual.noise,
        )
        _play(played, mix, sixteenth, rng)
    return mix * np.float32(0.7 / np.abs(mix).max())


def _play(instrument: Instrument, mix: Floats, sixteenth: float, rng: np.random.Generator) -> None:
    time = np.arange(round(5 * instrument.decay * SAMPLE_RATE), dtype=np.float32) / SAMPLE_RATE
    envelope = np.minimum(time / instrument.attack, 1) * np.exp(-time / instrument.decay)

    @cache
    def note(semitones: int) -> Floats:
        if instrument.noise:
            return envelope * _noise(instrument, len(time), rng)
        return envelope * _tone(instrument, instrument.pitch * 2 ** (semitones / 12), time)

    for step, start in enumerate(np.arange(0, len(mix), sixteenth).astype(int)):
        if instrument.rhythm[step % len(instrument.rhythm)] == "x":
            sound = note(int(rng.choice(_PENTATONIC)))[: len(mix) - start]
            mix[start : start + len(sound)] += instrument.level * rng.uniform(0.7, 1) * sound


def _tone(instrument: Instrument, frequency: float, time: Floats) -> Floats:
    partials = np.arange(1, max(2, SAMPLE_RATE / 2 / (frequency * max(instrument.chord))))
    cycle = np.fft.irfft(np.r_[0, 1j * partials**-instrument.rolloff], _TABLE_LENGTH)
    cycle = (cycle / np.abs(cycle).max()).astype(np.float32)
    phase = time * (frequency * _TABLE_LENGTH)
    voices = [cycle[(phase * ratio).astype(int) % _TABLE_LENGTH] for ratio in instrument.chord]
    tone = np.mean(voices, axis=0)
    return np.tanh(instrument.drive * tone) if instrument.drive else tone


def _noise(instrument: Instrument, length: int, rng: np.random.Generator) -> Floats:
    padded = 1 << length.bit_length()
    octaves = np.log2((np.fft.rfftfreq(padded, 1 / SAMPLE_RATE) + 1) / instrument.pitch)
    shape = np.exp(-0.5 * (octaves / instrument.noise) ** 2)
    noise = np.fft.irfft(shape * np.exp(2j * np.pi * rng.random(len(shape))))[:length]
    return (0.4 * noise / noise.std()).astype(np.float32)
